"""SAC with HER on `pocket`, tested on the episodes that benchmarks/learning.py tests NAF on.

python benchmarks/sac_pocket.py SEED... [--settings '{"gamma": 0.98}']
"""

import argparse
import json
import runpy
import time
from pathlib import Path

import torch
from learning import TEST_EPISODES, TEST_SEED, leaves_the_pocket

from stess_ray import load_config
from stess_ray.actors.evaluator import Evaluator
from stess_ray.seeds import Stream

example = runpy.run_path(str(Path(__file__).parents[1] / "examples/sac_her.py"))


def train_and_test(seed, settings, evaluator):
    began = time.process_time()
    model = example["make_sac"](example["make_env"](), seed, **settings).learn(30_000)
    seconds = time.process_time() - began

    def act(flat):
        parts = {"observation": flat[:4], "achieved_goal": flat[:2], "desired_goal": flat[4:]}
        return model.predict(parts, deterministic=True)[0]

    evaluation = evaluator.run(act)
    figures = evaluation.figures()
    print(
        f"seed {seed} {settings}: success {figures['success_rate']:.1%}, "
        f"{figures['steps_mean']:.1f} steps, out of the U {leaves_the_pocket(evaluator.env, act)}, "
        f"{evaluation.contacts} contacts, {seconds:.0f} CPU s",
        flush=True,
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seeds", type=int, nargs="+")
    parser.add_argument("--settings", type=json.loads, default={})
    options = parser.parse_args()
    torch.set_num_threads(1)
    tester = Evaluator(load_config("pocket"), TEST_EPISODES["pocket"], TEST_SEED, Stream.TEST)
    for one_seed in options.seeds:
        train_and_test(one_seed, options.settings, tester)
