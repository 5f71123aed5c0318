"""Scripted motions among objects."""

import runpy
from pathlib import Path

import numpy as np

SCRIPT = Path(__file__).parents[2] / "examples" / "scripted_pick.py"
scripted_pick = runpy.run_path(str(SCRIPT))["act"]


def hold(env, action, steps):
    return [env.step(np.array(action, float))[-1] for _ in range(steps)]


def go(env, point, *fingers, steps=10):
    infos, tip = [], env.safety.world.tip(env.arm.q)[0]
    for _ in range(steps):
        infos.append(env.step([*((point - tip) / 0.1).clip(-1, 1), *fingers])[-1])
        tip = infos[-1]["tip"]
    return infos


def grasp(env, cube):
    """From above. Returns the steps' infos."""
    infos = go(env, np.add(cube, (0, 0, 0.05)), 1, steps=7) + go(env, np.array(cube), 1, steps=6)
    return infos + hold(env, (0, 0, 0, -1), 6)


def poses(infos, name="cube"):
    return np.vstack([info["objects"][name] for info in infos])


def contacts(infos):
    return sum(info["contacts"] for info in infos)


def force(infos):
    return max(info["force"] for info in infos)


def hide_objects(env):
    """A planted fault: the filter is told that they are far away."""
    place = env.safety.place_objects
    env.safety.place_objects = lambda q, poses, *rest: place(q, poses + np.eye(7)[2] * 5, *rest)
