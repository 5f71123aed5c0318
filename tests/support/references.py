"""Joint trajectories of the presets under seeded actions, which a redesign must keep.

Run this file to record them anew, after a change that is meant to alter how the arm moves.
"""

from pathlib import Path

import gymnasium
import numpy as np

FILE = Path(__file__).with_name("trajectories.npz")
PRESETS = ("cylinders", "spheres", "pocket", "reach3d")


def trajectory(preset):
    """For each step: the observation, the reward and the joints."""
    env, rows = gymnasium.make("stess_ray:StessReach-v0", config=preset, trace=True), []
    for seed in range(3):
        rng, (observation, _) = np.random.default_rng(seed), env.reset(seed=seed)
        size = len(observation) // 3
        for noise in rng.normal(0, 0.5, (40, size)):
            action = np.sign(observation[-size:] - observation[:size]) + noise
            observation, reward, *_, info = env.step(action)
            rows.append([*observation, reward, *info["q"][-1]])
    env.close()
    return np.array(rows, np.float32)


if __name__ == "__main__":
    np.savez_compressed(FILE, **{preset: trajectory(preset) for preset in PRESETS})
