"""Pandas in PyBullet with no filter. Each loop yields seconds per physics tick."""

import time
from pathlib import Path

import gymnasium
import numpy as np
import pybullet_data

from stess_ray.arms.engine import bullet

STOCK_URDF = str(Path(pybullet_data.getDataPath(), "franka_panda/panda.urdf"))
PANDA_GYM_DT = 0.002
_STEPS, _TICKS_PER_STEP = 200, 22


def bare_loop():
    """PyBullet's stock Panda: set velocities, step, read."""
    client, joints = bullet.connect(bullet.DIRECT), list(range(7))
    bullet.setTimeStep(0.005, client)
    bullet.setGravity(0, 0, -9.81, client)
    robot = bullet.loadURDF(STOCK_URDF, useFixedBase=True, physicsClientId=client)
    for joint, angle in enumerate((0, -0.785, 0, -2.356, 0, 1.571, 0.785)):
        bullet.resetJointState(robot, joint, angle, 0, client)
    while True:
        began = time.process_time()
        for step in range(_STEPS):
            velocities = [0.1 * (-1) ** step] * 7
            for _ in range(_TICKS_PER_STEP):
                bullet.setJointMotorControlArray(
                    robot,
                    joints,
                    bullet.VELOCITY_CONTROL,
                    targetVelocities=velocities,
                    physicsClientId=client,
                )
                bullet.stepSimulation(client)
                bullet.getJointStates(robot, joints, client)
        yield (time.process_time() - began) / (_STEPS * _TICKS_PER_STEP)


def panda_gym_loop(seed):
    """PandaReach under random actions, with resets."""
    env, rng = gymnasium.make("panda_gym:PandaReach-v3"), np.random.default_rng(seed)
    simulator = env.unwrapped.sim
    assert simulator.timestep == PANDA_GYM_DT
    env.reset(seed=seed)
    while True:
        began = time.process_time()
        for action in rng.uniform(-1, 1, (_STEPS, 3)):
            if any(env.step(action)[2:4]):
                env.reset()
        yield (time.process_time() - began) / (_STEPS * simulator.n_substeps)
