"""Packs declared tasks into terms: the few kinds of scalar error that the kernels evaluate."""

import math
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from stess_ray import panda
from stess_ray.arrays import Array
from stess_ray.config import tasks
from stess_ray.jit import Record
from stess_ray.scene.bodies import rotation_matrix

OBSTACLES, SELF_COLLISION, PLANE, RADIAL, TRACKING, COSINE, TILT, JOINT, ACTION = range(9)

TERM = np.dtype(
    [
        ("kind", "i8"),
        ("task", "i8"),
        ("priority", "i8"),
        ("side", "f8"),  # 0 asks for e = 0, +1 for e >= 0 and -1 for e <= 0
        ("gains", "f8", 3),  # see `discrete_gains`
        ("link", "i8"),  # or joint
        ("local", "f8", 3),  # a point or an axis of the link
        ("origin", "f8", 3),
        ("direction", "f8", 3),
        ("across", "f8", 3),
        ("value", "f8"),
    ],
    align=True,
)

_SIDES = {"=": 0, ">": 1, "<": -1}
Fields = dict[str, Any]


def discrete_gains(kp: float, kd: float, cap: float) -> tuple[float, float, float]:
    """Implicit Euler for e'' = -kp e - kd e', which is stable for any gains and any tick."""
    dt = panda.CONTROL_DT
    divisor = 1 + kd * dt + kp * dt**2
    return kp / divisor, (kd + kp * dt) / divisor, cap


def install_stack(state: Record, stack: Mapping[str, tasks.AnyTask], tool: str) -> Array:
    """Write the stack's settings into the state, and return its terms in order of priority."""
    state["obstacles_task"] = state["self_collision_task"] = -1
    state["posture_gains"] = discrete_gains(0.0, 10.0, 1.0)  # without a posture, come to rest
    for index, task in enumerate(stack.values()):
        match task:
            case tasks.JointLimits():
                state["limits_task"], state["limits_gains"] = index, _gains(task)
                state["max_velocity"] = task.velocity_share * panda.MAX_VELOCITY
                state["max_acceleration"] = task.acceleration_share * panda.MAX_ACCELERATION
            case tasks.Posture(enabled=True):
                state["posture"], state["posture_gains"] = task.positions, _gains(task)
            case tasks.Obstacles(enabled=True) | tasks.SelfCollision(enabled=True):
                state[f"{task.type}_task"] = index
    return pack_terms(stack.values(), tool)


def pack_terms(stack: Iterable[tasks.AnyTask], tool: str) -> Array:
    """The terms of the ranked tasks that are on, in order of priority."""
    terms: list[Fields] = [
        {"task": index, "priority": task.priority, "gains": _gains(task)} | fields
        for index, task in enumerate(stack)
        if task.enabled and isinstance(task, tasks.RankedTask | tasks.Action)
        for fields in _expand(task, tool)
    ]
    packed = np.zeros(len(terms), TERM)
    for record, fields in zip(packed, sorted(terms, key=lambda t: t["priority"]), strict=True):
        for name, value in fields.items():
            record[name] = value
    return packed


def _gains(task: tasks.AnyTask) -> tuple[float, float, float]:
    if isinstance(task, tasks.Action):
        return discrete_gains(0.0, task.kd, task.max_acceleration)
    return discrete_gains(task.kp, task.kd, task.max_error)


def _expand(task: tasks.AnyTask, tool: str) -> Iterator[Fields]:
    match task:
        case tasks.Obstacles():
            yield {"kind": OBSTACLES, "side": 1}
        case tasks.SelfCollision():
            yield {"kind": SELF_COLLISION, "side": 1}
        case tasks.Action():
            yield {"kind": ACTION} | _point("tip", (0, 0, 0), tool)
        case tasks.Tracking():
            yield {"kind": TRACKING, "origin": task.target} | _point(task.link, task.offset, tool)
        case tasks.Walls():
            yield from (_point(task.link, task.offset, tool) | wall for wall in _walls(task))
        case tasks.Projection():
            yield from (_point(task.link, task.offset, tool) | term for term in _projection(task))
        case tasks.Alignment():
            yield from _alignment(task, tool)
        case tasks.Orientation():
            yield from _orientation(task, tool)
        case tasks.JointPose():
            listed = task.positions
            targets = listed.items() if isinstance(listed, dict) else enumerate(listed, start=1)
            side = _SIDES[task.relation]
            for joint, target in targets:
                yield {"kind": JOINT, "link": joint - 1, "value": target, "side": side}


def _frame(link: str, tool: str) -> tuple[int, Array, Array]:
    """The link that carries a named frame, with the frame's rotation and origin in it."""
    if link != "tip":
        return panda.LINKS.index(link), np.eye(3), np.zeros(3)
    half_yaw = panda.HAND_YAW / 2 if tool == "hand" else 0.0
    rotation = rotation_matrix((0, 0, math.sin(half_yaw), math.cos(half_yaw)))
    return panda.JOINTS, rotation, np.array([0, 0, panda.TIP_OFFSET[tool]])


def _point(link: str, offset: tuple[float, ...], tool: str) -> Fields:
    index, rotation, origin = _frame(link, tool)
    return {"link": index, "local": origin + rotation @ offset}


def _axis(link: str, axis: tuple[float, ...], tool: str) -> Fields:
    index, rotation, _ = _frame(link, tool)
    return {"link": index, "local": rotation @ axis}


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


def _alignment(task: tasks.Alignment, tool: str) -> Iterator[Fields]:
    axis = _axis(task.link, task.axis, tool)
    if task.angle == 0 and task.relation != ">":
        yield from _tilts(axis, task.direction)
    else:
        side = -_SIDES[task.relation]  # the cosine falls as the angle grows
        cosine = math.cos(task.angle)
        yield axis | {"kind": COSINE, "direction": task.direction, "value": cosine, "side": side}


def _orientation(task: tasks.Orientation, tool: str) -> Iterator[Fields]:
    x, y, z = rotation_matrix(task.quat_xyzw).T
    yield from _tilts(_axis(task.link, (0, 0, 1), tool), z)
    yield _axis(task.link, (1, 0, 0), tool) | {"kind": TILT, "direction": x, "across": y}
