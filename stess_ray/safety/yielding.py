"""How far an object can give way to a part that pushes it, before something would stop it."""

import math

from stess_ray.jit import Record, Records, jitable
from stess_ray.safety.proximity import pose_between
from stess_ray.scene.bodies import box_gap, support
from stess_ray.scene.distance import separation_or_depth
from stess_ray.scene.vectors import (
    ZERO,
    Vector,
    dot,
    load_pose,
    norm,
    rotate,
    row,
    store_row,
    times,
    transform,
    unrotate,
    vector,
)

UP, DOWN = (0.0, 0.0, 1.0), (0.0, 0.0, -1.0)
_MOST_GIVE = 1.0  # m
RANGE = 0.5  # m up to which a body can be in an object's way
_SWING = 2.0  # a corner of an object that turns moves this much faster than what pushes it
_RESERVE = 0.004  # m of its room that is never counted on
_BESIDE = 0.005  # m below an object's top that a part must reach
_TIPPING_SHARE = 0.6
_LOWEST_PUSH = 0.015  # m; the fingers hardly get lower, so a slender object may be toppled
_LYING = 0.75  # the most z of an axis that counts toward the width
_FLOOR = 0.9  # a normal's z, from which a body carries an object instead of standing in its way
_OPPOSED = 0.2  # the least cosine between a push and the way to a body that can stop it
_ALONG_WALL = 0.015  # m that an object may always yield along a body


@jitable
def gap_between(state: Record, body: Record, other: Record) -> tuple[float, Vector]:
    """With the normal that points from `body` to `other`, in the world."""
    gap = separation_or_depth(state.search, body, other, pose_between(body, other), RANGE)
    return gap, rotate(load_pose(body.pose), vector(state.search.axis))


@jitable
def height_of(state: Record, body: Record, direction: Vector) -> float:
    """The height of the core's top or bottom."""
    pose = load_pose(body.pose)
    return transform(pose, support(body, state.search.points, unrotate(pose, direction)))[2]


@jitable
def _is_fixed(state: Record, bodies: Records, index: int) -> bool:
    """Link 1 only turns on the spot, so it cannot make way either."""
    if index < state.model.parts:
        return bodies[index].link <= 1
    return index >= state.model.first_obstacle


@jitable
def _wall_gap(state: Record, body: Record, shape: Record) -> tuple[float, Vector]:
    """Infinite for a body that is far, above or below."""
    if box_gap(body, row(shape.pose, 3), ZERO) > RANGE:
        return math.inf, ZERO
    gap, normal = gap_between(state, body, shape)
    return (
        max(gap - _RESERVE, 0.0) if gap < RANGE and abs(normal[2]) < _FLOOR else math.inf
    ), normal


@jitable
def find_rooms(state: Record, handling: Record, bodies: Records) -> None:
    """For an object that is pushed by another, whose direction is anyone's guess."""
    room = handling.room
    for index in range(handling.objects):
        room[index] = _MOST_GIVE
        for other in range(len(bodies)):
            if _is_fixed(state, bodies, other):
                gap = _wall_gap(state, bodies[other], bodies[handling.first + index])[0]
                room[index] = min(room[index], gap / _SWING)
    for _ in range(handling.objects - 2):  # the longest row of them that can be in the way
        for index in range(handling.objects):
            for other in range(index):
                gap = (
                    _wall_gap(
                        state, bodies[handling.first + other], bodies[handling.first + index]
                    )[0]
                    / _SWING
                )
                room[index] = min(room[index], gap + room[other])
                room[other] = min(room[other], gap + room[index])


@jitable
def _limit_gives(state: Record, handling: Record, body: Record, shape: Record, room: float) -> None:
    """By a body that itself yields by `room`."""
    gap, normal = _wall_gap(state, body, shape)
    for slot in range(handling.touching_count):
        cosine = -dot(normal, row(handling.pushes, slot))
        if cosine > _OPPOSED:
            handling.gives[slot] = min(handling.gives[slot], (gap / _SWING + room) / cosine)
        elif cosine > -_OPPOSED:  # friction can drag it there, and it jams if that happens fast
            handling.gives[slot] = min(handling.gives[slot], gap + room + _ALONG_WALL)


@jitable
def _highest_push(shape: Record, friction: float) -> float:
    """It tips above half its width over the friction, and the hand would then ride up on it."""
    half_width = math.inf
    for axis in range(3):
        if abs(shape.pose[axis, 2]) < _LYING:
            half_width = min(half_width, shape.half_size[axis] + shape.radius)
    return max(_TIPPING_SHARE * half_width / friction, _LOWEST_PUSH)


@jitable
def find_gives(state: Record, handling: Record, bodies: Records, index: int) -> None:
    """How far the object can yield to each part that may touch it."""
    shape, can_be_pushed = bodies[handling.first + index], False
    top, bottom = (
        height_of(state, shape, UP) + shape.radius,
        height_of(state, shape, DOWN) - shape.radius,
    )
    low_enough = min(top - _BESIDE, bottom + _highest_push(shape, handling.friction[index]))
    for slot in range(handling.touching_count):
        part, handling.gives[slot] = bodies[handling.touching[slot]], 0.0
        store_row(handling.pushes, slot, ZERO)
        if handling.touching[slot] != handling.swept and height_of(state, part, DOWN) < low_enough:
            normal = gap_between(state, shape, part)[1]
            if abs(normal[2]) < handling.steepest[index]:
                level = -normal[0], -normal[1], 0.0
                store_row(handling.pushes, slot, times(level, 1 / norm(level)))
                handling.gives[slot], can_be_pushed = _MOST_GIVE, True
    if can_be_pushed:
        for other in range(len(bodies)):
            if _is_fixed(state, bodies, other):
                _limit_gives(state, handling, bodies[other], shape, 0.0)
        for other in range(handling.objects):
            if other != index and not handling.is_held[other]:
                _limit_gives(
                    state, handling, bodies[handling.first + other], shape, handling.room[other]
                )
