"""Time a whole control tick (filter, physics, audit) beside the bare PyBullet loop.

python benchmarks/tick.py
"""

import time
from pathlib import Path

import gymnasium
import numpy as np
import pybullet_data

from stess_ray.arms.engine import bullet

ROUNDS, STEPS, TICKS_PER_STEP = 15, 200, 22


def bare_loop():
    """PyBullet's stock Panda: set velocities, step, read. Yields seconds per tick."""
    client, joints = bullet.connect(bullet.DIRECT), list(range(7))
    bullet.setTimeStep(0.005, client)
    bullet.setGravity(0, 0, -9.81, client)
    urdf = str(Path(pybullet_data.getDataPath(), "franka_panda/panda.urdf"))
    robot = bullet.loadURDF(urdf, useFixedBase=True, physicsClientId=client)
    for joint, angle in enumerate((0, -0.785, 0, -2.356, 0, 1.571, 0.785)):
        bullet.resetJointState(robot, joint, angle, 0, client)
    while True:
        began = time.perf_counter()
        for step in range(STEPS):
            velocities = [0.1 * (-1) ** step] * 7
            for _ in range(TICKS_PER_STEP):
                bullet.setJointMotorControlArray(
                    robot,
                    joints,
                    bullet.VELOCITY_CONTROL,
                    targetVelocities=velocities,
                    physicsClientId=client,
                )
                bullet.stepSimulation(client)
                bullet.getJointStates(robot, joints, client)
        yield (time.perf_counter() - began) / (STEPS * TICKS_PER_STEP)


def our_loop(preset, *overrides):
    """Noisy actions toward the goal, through Gymnasium and with resets. Yields seconds per tick."""
    env = gymnasium.make("stess_ray:StessReach-v0", config=preset, overrides=overrides)
    rng, size = np.random.default_rng(1000), env.action_space.shape[0]
    observation, _ = env.reset(seed=1000)
    while True:
        began = time.perf_counter()
        for noise in rng.normal(0, 0.5, (STEPS, size)):
            action = np.sign(observation[-size:] - observation[:size]) + noise
            observation, _, terminated, truncated, _ = env.step(action.clip(-1, 1))
            if terminated or truncated:
                observation, _ = env.reset()
        yield (time.perf_counter() - began) / (STEPS * TICKS_PER_STEP)


if __name__ == "__main__":
    loops = {
        "bare PyBullet loop": bare_loop(),
        "cylinders": our_loop("cylinders"),
        "pocket": our_loop("pocket"),
        "reach3d": our_loop("reach3d"),
        "cylinders with OSQP": our_loop("cylinders", "filter.solver=osqp"),
    }
    # The loops take turns, so that a busy machine slows them alike. The first round warms up.
    seconds = np.array([[next(loop) for loop in loops.values()] for _ in range(ROUNDS + 1)])[1:]
    for name, column in zip(loops, seconds.T, strict=True):
        low, middle, high = np.percentile(column / seconds[:, 0], [25, 50, 75])
        print(
            f"{name:20} {np.median(column) * 1e6:6.1f} us per tick, "
            f"{middle:.2f} bare loops (quartiles {low:.2f} to {high:.2f})"
        )
