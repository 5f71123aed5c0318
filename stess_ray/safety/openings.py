"""The actions that the higher tasks leave open (thesis 7.3)."""

import numpy as np
from numpy.typing import ArrayLike

from stess_ray.arrays import Array
from stess_ray.panda import JOINTS
from stess_ray.safety.filter import SafetyFilter


def open_actions(safety: SafetyFilter, q: ArrayLike, dq: ArrayLike) -> tuple[Array, Array]:
    """(A, b) such that a steady action u with A u <= b meets no inequality task.

    In steady motion a bound e'' >= -kp e - kd e' reads e' >= -(kp / kd) e. The joints are taken to
    move as little as the equality tasks allow, so an elbow that could swing aside counts as a wall.
    """
    safety.prepare(q, dq)
    state = safety.world.state
    if not safety.is_action.any():
        return np.empty((0, safety.config.task.dimensions)), np.empty(0)
    count = state["count"]
    rows, owners = state["rows"][:count], state["task"][:count]
    lower, upper = state["lower"][JOINTS:][:count], state["upper"][JOINTS:][:count]
    sides = np.isfinite(lower) * 1.0 - np.isfinite(upper)
    equalities, bounds = lower == upper, sides != 0

    is_action = safety.is_action[owners[equalities]]
    held = rows[equalities]
    joint_speeds = np.linalg.solve(held @ held.T + 1e-6 * np.eye(len(held)), held).T[:, is_action]
    normals = -(sides[:, None] * rows)[bounds] @ joint_speeds * safety.config.task.max_speed
    return normals, (sides * safety.steady_gains[owners] * state["error"][:count])[bounds]
