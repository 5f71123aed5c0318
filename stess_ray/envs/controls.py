"""What an action means under each `task.control`."""

import math

import numpy as np

from stess_ray.arrays import Array
from stess_ray.config.task import TaskSettings
from stess_ray.poses import rotation_vector
from stess_ray.robots import RobotModel
from stess_ray.robots.state import ArmState

_LEAST_ACTION, _STUCK_BELOW = 0.2, 0.05


def executed_action(
    task: TaskSettings, model: RobotModel, before: ArmState, after: ArmState
) -> Array:
    """The action that asks for the motion of a step."""
    if task.control == "joints":
        return (after.q - before.q) / (model.chain.max_velocity * task.step_seconds)
    moved = (after.tip - before.tip)[: task.dimensions] / task.step_length
    if task.control == "tip":
        return moved
    turned = rotation_vector(after.rotation @ before.rotation.T)
    return np.append(moved, turned / (task.max_spin * task.step_seconds))


def is_stuck(action: Array, executed: Array) -> bool:
    """Whether a step that was asked to move made next to none of that motion, in any direction."""
    asked = math.hypot(*(min(max(share, -1.0), 1.0) for share in action.tolist()))
    return asked >= _LEAST_ACTION and math.hypot(*executed.tolist()) < _STUCK_BELOW * asked


def action_in_words(task: TaskSettings, has_gripper: bool) -> str:
    return _motion_in_words(task) + ", then the fingers: close below 0, open above" * has_gripper


def _motion_in_words(task: TaskSettings) -> str:
    if task.control == "joints":
        return "each joint's velocity, as a share of its limit"
    velocity = f"the tip's velocity along {task.axes} in units of {task.max_speed:g} m/s"
    spin = f", then its angular velocity in units of {task.max_spin:g} rad/s"
    return velocity + spin * (task.control == "pose")
