"""Long runs against the rehearsal robot, in real time. The figures are in docs/robot.md.

    python benchmarks/rehearsal.py signals [--trials 20]
    python benchmarks/rehearsal.py alone|joined [--seed 0] [--episodes 6]

`joined` starts Ray in private namespaces, so it needs root.
"""

import argparse
import os
import signal
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1] / "tests/support"))
from cluster_nodes import Network
from commands import STESS
from dashes import DASHES, TRACK, trial
from rehearsed_robot import GUEST, ROD, Rehearsal, join_a_job

from stess_ray.runs.folder import RunFolder

NETWORKS = {"clean": (0, 0, 0), "bad": (0, 0.02, 0.05)}
CASES = [
    (number, network, whom)
    for whom, networks in (("both", NETWORKS), ("actor", ["bad"]))
    for network in networks
    for number in (signal.SIGKILL, signal.SIGSTOP)
]


def signals(folder, options):
    rng = np.random.default_rng(options.seed)
    with closing(Rehearsal(folder, "reach3d", *TRACK)) as robot:
        for number, network, whom in (CASES[index] for index in options.cases):
            robot.tell("network", *NETWORKS[network])
            targets = np.resize(list(DASHES), options.trials)
            speeds, reports = zip(
                *(trial(robot, to, number, rng.uniform(0.02, 0.1), whom) for to in targets),
                strict=True,
            )
            clearances = [report["least_clearance"] * 1000 for report in reports]
            print(
                f"{number.name} to {whom}, {network} network, {len(reports)} trials: "
                f"tip at {min(speeds):.2f} to {max(speeds):.2f} m/s, "
                f"clearance {min(clearances):.1f} mm least and {np.median(clearances):.1f} median, "
                f"{describe(reports)}",
                flush=True,
            )


def alone(folder, options):
    """Learn on the arm from nothing, then run the policy on it."""
    run, seed = RunFolder(folder / "run"), f"seed={options.seed}"
    with closing(Rehearsal(folder, "cylinders")) as robot:
        command = [*STESS, "robot", "run", "cylinders", seed, "--confirm", ROD]
        for words in (
            [f"train.episodes={options.episodes}", "--out", run.path],
            ["--policy", run.path],
        ):
            subprocess.run([*command, *words], env=os.environ | robot.environment, check=True)
        summarise(run, 0, robot.report())


def joined(folder, options):
    (folder / "network").mkdir()
    with closing(Network(folder / "network")) as network:
        overrides = [f"seed={options.seed}", "train.eval_every=50"]
        run, printed, report = join_a_job(network, folder, overrides, options.episodes)
    print(printed, f"The job had {run.summary['episodes']} episodes in all.")
    summarise(run, GUEST, report)


def summarise(run, actor, report):
    ours = run.episodes["actor"] == actor
    for column in ("steps", "success"):
        print(f"{column} on the arm:", run.episodes[column][ours].astype(int).tolist())
    print("success in evaluation:", run.evaluations["success_rate"][-10:].tolist())
    print(f"clearance {report['least_clearance'] * 1000:.1f} mm least, {describe([report])}")


def describe(reports):
    sums = ("contacts", "commands", "lost", "not_finite", "not_ending_at_rest", "slipped_seconds")
    figures = {name: sum(report[name] for report in reports) for name in sums}
    for name in ("velocity_use", "acceleration_use"):
        figures[name] = max(report[name] for report in reports)
    events = [event for report in reports for event in report["events"]]
    figures["reflexes"] = sum(event not in ("start", "stop") for event in events)
    return ", ".join(f"{name} {round(value, 3)}" for name, value in figures.items())


def main():
    runs = {run.__name__: run for run in (signals, alone, joined)}
    parser = argparse.ArgumentParser()
    parser.add_argument("run", choices=runs)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--trials", type=int, default=20)
    parser.add_argument("--cases", type=int, nargs="+", default=range(len(CASES)))
    parser.add_argument("--episodes", type=int, default=6)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        runs[options.run](Path(folder), options)


if __name__ == "__main__":
    main()
