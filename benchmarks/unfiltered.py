"""What the learner hits when the collision tasks are off.

python benchmarks/unfiltered.py CONFIG [KEY=VALUE]...

The hand is still held upright and between its walls, and a contact ends the episode.
"""

import sys
import tempfile
from collections import Counter

import gymnasium

from stess_ray import load_config
from stess_ray.envs import make_env
from stess_ray.experiments.training import train

OFF = [f"filter.tasks.{task}.enabled=false" for task in ("obstacles", "self_collision")]


class Counted(gymnasium.Wrapper):
    hits, force = Counter(), 0.0

    def step(self, action):
        result = *_, info = self.env.step(action)
        self.force = max(self.force, info["force"])
        if info["contacts"]:
            self.hits[" on ".join(info["nearest"])] += 1
        return result


if __name__ == "__main__":
    config = load_config(sys.argv[1], [*OFF, *sys.argv[2:]])
    with tempfile.TemporaryDirectory() as folder:
        summary = train(config, f"{folder}/run", env=(env := Counted(make_env(config))))
    print(*sys.argv[1:], f"{env.hits.total()} of {summary.episodes} episodes end in a contact")
    print(f"  {dict(env.hits.most_common())}, at most {env.force:.0f} N on an object")
    print(f"  the last evaluation: {summary.final['success_rate']:.0%}")
