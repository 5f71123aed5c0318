"""Writes what a stack asks of the whole tick: its limits, its margins and its keep-outs."""

import math
from collections.abc import Iterable

import numpy as np

from stess_ray.arrays import Array
from stess_ray.clock import CONTROL_DT, SERVO_CYCLE
from stess_ray.config import stack as tasks
from stess_ray.config.schema import Filter
from stess_ray.jit import Record
from stess_ray.robots import RobotModel
from stess_ray.safety.following import JOINT_LEVER
from stess_ray.safety.state import SPEED, SPIN
from stess_ray.safety.terms import (
    COSINE,
    JOINT,
    OBSTACLES,
    SELF_COLLISION,
    discrete_gains,
    task_gains,
)

_PLAN_SHARE, _COMMAND_SHARE = 0.95, 0.995  # of the jerk, without and with the correction
_JERK_LEVER = 0.2  # m/rad, or the share for an angle
_LEAST_SINE = 0.01
_FLANGE_SHARE = 0.99
# With a tracking error, the arm's controller needs room to correct it.
_TRACKING_SPEED, _TRACKING_EFFORT = 0.95, 0.8


def install_stack(
    stack: Record, declared: Iterable[tasks.AnyTask], robot: RobotModel, settings: Filter
) -> None:
    """Write the settings of the tasks that have no terms, or more than their terms."""
    joints = slice(robot.joints)
    stack["margin"] = settings.kept_margin
    stack["joint_allowance"] = settings.allowance / JOINT_LEVER
    stack["obstacles_task"] = stack["self_collision_task"] = -1
    stack["posture_gains"] = discrete_gains(0.0, 10.0, 1.0)  # without a posture, come to rest
    for index, task in enumerate(declared):
        match task:
            case tasks.JointLimits():
                stack["limits_task"], stack["limits_gains"] = index, task_gains(task)
                _install_limits(stack, task, robot, settings)
            case tasks.Posture(enabled=True):
                stack["posture"][joints], stack["posture_gains"] = task.positions, task_gains(task)
            case tasks.Obstacles(enabled=True) | tasks.SelfCollision(enabled=True):
                stack[f"{task.type}_task"] = index


def _install_limits(
    stack: Record, task: tasks.JointLimits, robot: RobotModel, settings: Filter
) -> None:
    chain, joints, loads = robot.chain, slice(robot.joints), stack["max_load"]
    speed, effort = (_TRACKING_SPEED, _TRACKING_EFFORT) if settings.tracking_error else (1, 1)
    stack["max_velocity"][joints] = min(task.velocity_share, speed) * chain.max_velocity
    stack["max_acceleration"][joints] = (
        min(task.acceleration_share, effort) * chain.max_acceleration
    )
    change = np.minimum(task.max_jerk * CONTROL_DT, chain.max_jerk * SERVO_CYCLE)
    stack["max_command_change"][joints] = _COMMAND_SHARE * change
    stack["max_change"][joints] = min(_PLAN_SHARE, effort) * change
    stack["task_jerk"] = _JERK_LEVER * stack["max_change"][joints].min() / CONTROL_DT
    loads[:], loads[joints] = np.inf, min(task.torque_share, effort) * robot.max_torque
    loads[[SPEED, SPIN]] = min(_FLANGE_SHARE, speed) * np.array([chain.max_speed, chain.max_spin])
    stack["has_load_limits"] = np.isfinite(loads).any()


def mark_keep_outs(
    terms: Array, declared: Iterable[tasks.AnyTask], robot: RobotModel, allowance: float
) -> None:
    """They join the guarantee, and move out by the allowance for the arm's tracking error."""
    last = tasks.action_rank(declared)
    for term in terms:
        kind, link, value = term["kind"], term["link"], term["value"]
        if not term["side"] or term["priority"] >= last or kind in (OBSTACLES, SELF_COLLISION):
            continue
        lever, scale = term["lever"][: robot.joints], 1.0
        if kind == JOINT:
            lever[link] = 1
        elif kind == COSINE:
            scale = 1 / max(math.sqrt(1 - value**2), _LEAST_SINE)
            lever[:link] = scale * ~robot.slides[:link]
        else:
            lever[:] = robot.levers(link, term["local"][None])
        term["is_keep_out"], term["scale"] = True, scale
        term["floor"] = term["required"] = -math.inf
        per_metre = 1 / JOINT_LEVER if kind in (JOINT, COSINE) else 1
        term["value"] += term["side"] * allowance * per_metre / scale
