"""Packs declared tasks into terms: the few kinds of scalar error that the kernels evaluate."""

import math
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from stess_ray.arrays import Array
from stess_ray.clock import CONTROL_DT
from stess_ray.config import stack as tasks
from stess_ray.config.chain import MAX_JOINTS
from stess_ray.poses import rotation_matrix, transformed
from stess_ray.robots import RobotModel
from stess_ray.safety.state import GAINS, record

OBSTACLES, SELF_COLLISION, PLANE, RADIAL, TRACKING, COSINE, TILT, JOINT = range(8)
TIP_ACTION, JOINT_ACTION = 8, 9
SPIN_LEVER = 0.25  # m/rad; weighs an action's spin against its velocity where not both can be had

TERM = record(
    kind="i8",
    task="i8",
    priority="i8",
    side="f8",  # 0 asks for e = 0, +1 for e >= 0 and -1 for e <= 0
    gains=GAINS,
    link="i8",  # or joint
    local=("f8", 3),  # a point or an axis of the link
    origin=("f8", 3),
    direction=("f8", 3),
    across=("f8", 3),
    value="f8",
    row="i8",  # its first in this tick
    # For the braking check; see keep_outs.py.
    is_keep_out="?",
    scale="f8",  # from e to m or rad
    lever=("f8", MAX_JOINTS),  # bounds scale |d probe / dq|
    is_doubtful="?",
    required="f8",
    floor="f8",
)

_SIDES = {"=": 0, ">": 1, "<": -1}
Fields = dict[str, Any]


def discrete_gains(kp: float, kd: float, cap: float) -> tuple[float, float, float]:
    """Implicit Euler for e'' = -kp e - kd e', which is stable for any gains and any tick."""
    divisor = 1 + kd * CONTROL_DT + kp * CONTROL_DT**2
    return kp / divisor, (kd + kp * CONTROL_DT) / divisor, cap


def pack_terms(
    declared: Iterable[tasks.AnyTask], robot: RobotModel, action_kind: int = TIP_ACTION
) -> Array:
    """The terms of the ranked tasks that are on, in order of priority."""
    terms: list[Fields] = [
        {"task": index, "priority": task.priority, "gains": task_gains(task), "kind": action_kind}
        | fields
        for index, task in enumerate(declared)
        if task.enabled and isinstance(task, tasks.RankedTask | tasks.Action)
        for fields in _expand(task, robot)
    ]
    packed = np.zeros(len(terms), TERM)
    for term, fields in zip(packed, sorted(terms, key=lambda t: t["priority"]), strict=True):
        for name, value in fields.items():
            term[name] = value
    return packed


def task_gains(task: tasks.AnyTask) -> tuple[float, float, float]:
    if isinstance(task, tasks.Action):
        return discrete_gains(0.0, task.kd, task.max_acceleration)
    return discrete_gains(task.kp, task.kd, task.max_error)


def _expand(task: tasks.AnyTask, robot: RobotModel) -> Iterator[Fields]:
    match task:
        case tasks.Obstacles():
            yield {"kind": OBSTACLES, "side": 1}
        case tasks.SelfCollision():
            yield {"kind": SELF_COLLISION, "side": 1}
        case tasks.Action():
            yield _point("tip", (0, 0, 0), robot)
        case tasks.Tracking():
            yield {"kind": TRACKING, "origin": task.target} | _point(task.link, task.offset, robot)
        case tasks.Walls():
            yield from (_point(task.link, task.offset, robot) | wall for wall in _walls(task))
        case tasks.Projection():
            yield from (_point(task.link, task.offset, robot) | term for term in _projection(task))
        case tasks.Alignment():
            yield from _alignment(task, robot)
        case tasks.Orientation():
            yield from _orientation(task, robot)
        case tasks.JointPose():
            side = _SIDES[task.relation]
            for joint, target in task.targets():
                yield {"kind": JOINT, "link": joint - 1, "value": target, "side": side}


def _point(link: str, offset: tuple[float, ...], robot: RobotModel) -> Fields:
    frame = robot.frames[link]
    return {"link": frame.link, "local": transformed(frame.pose, np.array(offset))}


def _axis(link: str, axis: tuple[float, ...], robot: RobotModel) -> Fields:
    frame = robot.frames[link]
    return {"link": frame.link, "local": frame.pose[:3, :3] @ axis}


def _perpendiculars(direction: Any) -> Array:
    return np.linalg.svd(np.array([direction]))[2][1:]


def _walls(task: tasks.Walls) -> Iterator[Fields]:
    for normal, bounds in zip(np.eye(3), (task.x, task.y, task.z), strict=True):
        if bounds:
            yield {"kind": PLANE, "direction": normal, "value": bounds[0], "side": 1}
            yield {"kind": PLANE, "direction": -normal, "value": -bounds[1], "side": 1}


def _projection(task: tasks.Projection) -> Iterator[Fields]:
    common = {"origin": task.origin, "value": task.distance, "side": _SIDES[task.relation]}
    if task.onto == "plane":
        yield common | {"kind": PLANE, "direction": task.direction}
    elif task.distance == 0 and task.relation != ">":
        # A distance has no gradient at zero, but the planes that meet there do.
        normals = _perpendiculars(task.direction) if task.onto == "line" else np.eye(3)
        yield from (common | {"kind": PLANE, "direction": normal, "side": 0} for normal in normals)
    else:
        yield common | {"kind": RADIAL, "direction": task.direction if task.onto == "line" else 0}


def _tilts(axis: Fields, direction: Any) -> Iterator[Fields]:
    for across in _perpendiculars(direction):
        yield axis | {"kind": TILT, "direction": direction, "across": across}


def _alignment(task: tasks.Alignment, robot: RobotModel) -> Iterator[Fields]:
    axis = _axis(task.link, task.axis, robot)
    if task.angle == 0 and task.relation != ">":
        yield from _tilts(axis, task.direction)
    else:
        side = -_SIDES[task.relation]  # the cosine falls as the angle grows
        cosine = math.cos(task.angle)
        yield axis | {"kind": COSINE, "direction": task.direction, "value": cosine, "side": side}


def _orientation(task: tasks.Orientation, robot: RobotModel) -> Iterator[Fields]:
    x, y, z = rotation_matrix(task.quat_xyzw).T
    yield from _tilts(_axis(task.link, (0, 0, 1), robot), z)
    yield _axis(task.link, (1, 0, 0), robot) | {"kind": TILT, "direction": x, "across": y}
