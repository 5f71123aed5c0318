"""Train tasks with objects through `stess train`, and test their policies on 200 new episodes.

python benchmarks/manipulation.py OUT CONFIG... [--set KEY=VALUE]... [--seeds 100-102] [--at STEPS]
python benchmarks/manipulation.py OUT push --peer SAC|TQC [--helped] [--set KEY=VALUE]...

Run it on one core, with `taskset`. Each snapshot is tested in turn, until one reaches the level.
With --peer, the keys are those of benchmarks/peers/pushing.py, and `steps`.
"""

import argparse
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import gymnasium
import numpy as np
import yaml

from stess_ray import load_config, load_policy
from stess_ray.experiments.sweep import parse_seeds
from stess_ray.runs.folder import RunFolder

EPISODES = 200
FIRST_TEST_SEED = 9_000_000  # training and its evaluations draw theirs from 2**63
PEER_TEST_PERIOD = 250  # steps, or a tenth of those so far


def open_env(config):
    if config.gymnasium:
        return gymnasium.make(config.gymnasium)
    return gymnasium.make("stess_ray:Stess-v0", config=config, trace=True)


def test(env, policy, level=0.0):
    """The figures, or None as soon as the level is out of reach."""
    successes, fresh, contacts, force = [], [], 0, 0.0
    for episode in range(EPISODES):
        (observation, info), over = env.reset(seed=FIRST_TEST_SEED + episode), False
        fresh.append(not info.get("is_success"))
        while not over:
            observation, _, terminated, truncated, info = env.step(policy(observation))
            force, over = max(force, info.get("force", 0)), terminated or truncated
        successes.append(bool(info["is_success"]))
        contacts += info.get("contacts", 0) > 0
        if successes.count(False) > round((1 - level) * EPISODES):
            return None
    unsolved = np.mean(np.array(successes)[fresh])
    return (
        f"{np.mean(successes):.1%} ({unsolved:.1%} of those that start unsolved), "
        f"{contacts} with a contact, at most {force:.1f} N"
    )


def ours(source, seed, options):
    out = options.out / f"{Path(source).stem},{','.join(options.set)},seed={seed}"
    command = [sys.executable, "-m", "stess_ray", "train", source, f"seed={seed}", *options.set]
    began = time.perf_counter()
    subprocess.run([*command, "--out", out], check=False, capture_output=True)
    seconds, run = time.perf_counter() - began, RunFolder.open(out)
    summary, curve = run.summary, run.evaluations
    overhead = seconds - summary["wall_s"]  # all of it is counted as starting
    yield f"{summary['env_steps']} steps in {seconds:.0f} s, {summary['contacts']} contacts"
    with closing(open_env(run.config)) as env:
        rows = list(zip(curve["episode"], curve["env_steps"], curve["wall_s"], strict=True))[1:]
        for episode, steps, wall in rows:
            if figures := test(env, load_policy(out, int(episode)), options.level):
                yield f"first at {steps:.0f} steps and {wall + overhead:.1f} s: {figures}"
                break
        else:
            yield f"never at {options.level:.0%}"
        if options.at and options.at < summary["env_steps"]:
            episode, steps, _ = min(rows, key=lambda row: abs(row[1] - options.at))
            yield f"at {steps:.0f} steps: {test(env, load_policy(out, int(episode)))}"
        if not options.race:
            yield f"the last policy: {test(env, load_policy(out, 'last'))}"


def peer(source, seed, options):
    began = time.perf_counter()
    from peers.pushing import Pusher

    settings = {k: yaml.safe_load(v) for k, _, v in (one.partition("=") for one in options.set)}
    budget, config = settings.pop("steps", 20_000), load_config(source, [f"seed={seed}"])
    learner, steps = Pusher(options.peer, config, options.helped, **settings), 0
    seconds = time.perf_counter() - began
    with closing(open_env(config)) as env:
        while steps < budget:
            more, began = max(PEER_TEST_PERIOD, steps // 10), time.perf_counter()
            learner.train(more)
            steps, seconds = steps + more, seconds + time.perf_counter() - began
            if figures := test(env, learner.act, options.level):
                yield f"first at {steps} steps and {seconds:.1f} s: {figures}"
                return
        yield f"not in {steps} steps and {seconds:.0f} s: {test(env, learner.act)}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("sources", nargs="+")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    parser.add_argument("--seeds", default="100-102")
    parser.add_argument("--level", type=float, default=0.9)
    parser.add_argument("--at", type=int, help="also test the snapshot nearest to so many steps")
    parser.add_argument("--race", action="store_true", help="do not test the last policy")
    parser.add_argument("--peer", choices=["SAC", "TQC"], help="SBX's, with hindsight replay")
    parser.add_argument("--helped", action="store_true", help="give it our view and approach")
    options = parser.parse_args()
    for source in options.sources:
        for seed in parse_seeds(options.seeds):
            lines = list((peer if options.peer else ours)(source, seed, options))
            name = options.peer and options.peer + " helped" * options.helped
            print(
                name or "ours", source, *options.set, f"seed {seed}", *lines, sep="\n  ", flush=True
            )


if __name__ == "__main__":
    main()
