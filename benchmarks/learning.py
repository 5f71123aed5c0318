"""Train the default recipe on seeds that it was not tuned on, and print every seed's result.

python benchmarks/learning.py OUT CONFIG... [--set KEY=VALUE]... [--seeds 100-109]
python benchmarks/learning.py OUT pocket --sac --seeds 100-101

Finished runs in OUT are reused, including those of `stess reproduce --out OUT`.
"""

import argparse
import runpy
from contextlib import closing
from itertools import product
from pathlib import Path

import numpy as np

from stess_ray import load_config, load_policy
from stess_ray.actors.evaluator import Evaluator
from stess_ray.experiments.sweep import parse_seeds, run_jobs, seeded_jobs
from stess_ray.report.statistics import first_episode, settled_episode
from stess_ray.runs.folder import RunFolder
from stess_ray.seeds import Stream
from stess_ray.tasks.goal_envs import as_dict

SEEDS = {"pendulum": "200-209", "pocket": "100-104", "reach3d": "100-102"}
TEST_EPISODES = {"pendulum": 100} | dict.fromkeys(("pocket", "reach3d", "ur5e", "own_task"), 300)
TEST_SEED = 1  # tuning looked at the episodes of seed 0


def leaves_the_pocket(env, act):
    """From points inside the U to points behind it."""
    starts, goals = product((-0.2, -0.15, -0.1), (-0.005, 0.03)), (-0.2, -0.15, -0.1)
    results = []
    for start, goal_x in product(starts, goals):
        options = {"start": [*start, 0.77], "goal": [goal_x, -0.12, 0.77]}
        (observation, _), over = env.reset(options=options), False
        while not over:
            observation, _, terminated, truncated, info = env.step(act(observation))
            over = terminated or truncated
        results.append(info["is_success"])
    return f"{sum(results)}/{len(results)}"


def thesis_scene_columns(runs):
    good = [run.evaluations["steps_mean"] < 100 for run in runs]
    return {
        "first under 100 steps": list(map(first_episode, runs, good, strict=True)),
        "under 100 steps from episode": list(map(settled_episode, runs, good, strict=True)),
        "final steps": [run.evaluations["steps_mean"][-1] for run in runs],
        "best steps": [run.summary["best"]["steps_mean"] for run in runs],
        "straight line steps": [runs[0].summary["straight_line"]["steps_mean"]],
    }


def sac_policy(config):
    """Trains examples/sac_her.py, which is for `pocket`."""
    example = runpy.run_path(str(Path(__file__).parents[1] / "examples/sac_her.py"))
    example["torch"].set_num_threads(1)
    model = example["make_sac"](example["make_env"](), config.seed).learn(config.train.steps)
    task = model.env.envs[0].unwrapped.task
    return lambda row: model.predict(as_dict(row, task.achieved, task.goal), deterministic=True)[0]


def tested_columns(preset, config, policies, runs, test_seed):
    with closing(Evaluator(config, TEST_EPISODES[preset], test_seed, Stream.TEST)) as tester:
        tests = [tester.run(policy) for policy in policies]
        if preset == "pendulum":
            passed = [first_episode(run, run.evaluations["return_mean"] > -250) for run in runs]
            returns = [test.figures()["return_mean"] for test in tests]
            return {"above -250 at episode": passed, "test return": returns} | {
                "the last policy's return": [
                    tester.run(load_policy(run.path, "last")).figures()["return_mean"]
                    for run in runs
                ]
            }
        columns = {
            "test success %": [100 * test.figures()["success_rate"] for test in tests],
            "test steps": [test.figures()["steps_mean"] for test in tests],
            "test contacts": [test.contacts for test in tests],
        }
        if line := tester.straight_line():
            columns["straight line success %"] = [100 * line.figures()["success_rate"]]
        if runs:
            lasts = [tester.run(load_policy(run.path, "last")).figures() for run in runs]
            columns["the last policy's success %"] = [100 * f["success_rate"] for f in lasts]
            columns["the last policy's steps"] = [f["steps_mean"] for f in lasts]
        if preset == "pocket":
            print("  out of the U:", *(leaves_the_pocket(tester.env, p) for p in policies))
        return columns


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("presets", nargs="+")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    parser.add_argument("--seeds")
    parser.add_argument("--test-seed", type=int, default=TEST_SEED)
    parser.add_argument("--workers", type=int)
    parser.add_argument("--sac", action="store_true", help="instead of NAF, on pocket")
    options = parser.parse_args()
    if options.sac and options.presets != ["pocket"]:
        parser.error("--sac is for pocket alone")
    for source in options.presets:
        preset = Path(source).stem
        seeds = parse_seeds(options.seeds or SEEDS.get(preset, "100-109"))
        out = options.out / (",".join(options.set) or "default") / preset
        config = load_config(source, options.set)
        jobs = seeded_jobs(config, seeds, out)
        if options.sac:
            runs, policies = [], [sac_policy(job.config) for job in jobs]
        else:
            if failures := run_jobs(jobs, out, options.workers, lambda job, state: None):
                raise SystemExit("\n".join(failures))
            runs = [RunFolder.open(job.out) for job in jobs]
            policies = [load_policy(run.path) for run in runs]

        print(preset, *options.set, f"seeds {seeds}")
        if preset in TEST_EPISODES:
            columns = tested_columns(preset, config, policies, runs, options.test_seed)
        else:
            columns = thesis_scene_columns(runs)
        if runs:
            columns |= {key: [run.summary[key] for run in runs] for key in ("contacts", "wall_s")}
        for name, values in columns.items():
            listed = " ".join(f"{value:.4g}" for value in values)
            print(f"  {name}: {listed} (median {np.median(values):.4g})", flush=True)


if __name__ == "__main__":
    main()
