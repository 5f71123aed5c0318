"""How far an object can give way to a part that pushes it, before something would stop it."""

import math

from stess_ray.jit import Record, Records, jitable
from stess_ray.safety.proximity import pose_between
from stess_ray.scene.bodies import SURFACE, box_gap, support
from stess_ray.scene.distance import MAX_SIDES, separation_or_depth
from stess_ray.scene.surfaces import add_other_sides, add_side, gap_or_depth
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
_ROUGHNESS, _SLACK = 0.05, 0.0002  # a slope and m, in the search for a mesh's or a cloud's sides


@jitable
def gap_between(state: Record, body: Record, other: Record) -> tuple[float, Vector]:
    """Of two convex bodies, with the normal that points from `body` to `other`, in the world."""
    gap = separation_or_depth(state.search, body, other, pose_between(body, other), RANGE)
    return gap, rotate(load_pose(body.pose), vector(state.search.axis))


@jitable
def count_sides(state: Record, body: Record, shape: Record, reach: float) -> int:
    """Finds where the body faces the shape within `reach`. A convex one has at most one side."""
    search, pose = state.search, pose_between(body, shape)
    gap = gap_or_depth(search, body, shape, pose, reach, _SLACK)
    search.side_count, search.slope = 0, _ROUGHNESS
    if gap < reach:
        add_side(search, body, shape, gap, vector(search.axis))
        if body.core == SURFACE:
            add_other_sides(search, body, shape, pose, reach, _SLACK, MAX_SIDES)
    return search.side_count


@jitable
def side_of(state: Record, body: Record, index: int) -> tuple[float, Vector]:
    """The gap and the normal, as from `gap_between`, of a side that has just been counted."""
    side = state.search.sides[index]
    return side.gap, rotate(load_pose(body.pose), vector(side.normal))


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
def _count_walls(state: Record, body: Record, shape: Record) -> int:
    is_far = box_gap(body, row(shape.pose, 3), ZERO) > RANGE
    return 0 if is_far else count_sides(state, body, shape, RANGE)


@jitable
def _wall(state: Record, body: Record, side: int) -> tuple[float, Vector]:
    """The gap is infinite for a side that is above or below.

    The last side that there is room for stands for all that are farther, and so has no normal.
    """
    gap, normal = side_of(state, body, side)
    normal = ZERO if side == MAX_SIDES - 1 else normal
    return max(gap - _RESERVE, 0.0) if abs(normal[2]) < _FLOOR else math.inf, normal


@jitable
def _wall_gap(state: Record, body: Record, shape: Record) -> float:
    least = math.inf
    for side in range(_count_walls(state, body, shape)):
        least = min(least, _wall(state, body, side)[0])
    return least


@jitable
def find_rooms(state: Record, handling: Record, bodies: Records) -> None:
    """For an object that is pushed by another, whose direction is anyone's guess."""
    room = handling.room
    for index in range(handling.objects):
        room[index] = _MOST_GIVE
        for other in range(len(bodies)):
            if _is_fixed(state, bodies, other):
                gap = _wall_gap(state, bodies[other], bodies[handling.first + index])
                room[index] = min(room[index], gap / _SWING)
    for _ in range(handling.objects - 2):  # the longest row of them that can be in the way
        for index in range(handling.objects):
            for other in range(index):
                first = handling.first
                gap = _wall_gap(state, bodies[first + other], bodies[first + index]) / _SWING
                room[index] = min(room[index], gap + room[other])
                room[other] = min(room[other], gap + room[index])


@jitable
def _limit_gives(state: Record, handling: Record, body: Record, shape: Record, room: float) -> None:
    """By a body that itself yields by `room`."""
    for side in range(_count_walls(state, body, shape)):
        gap, normal = _wall(state, body, side)
        for slot in range(handling.touching_count):
            push = row(handling.pushes, slot)
            cosine = norm(push) if normal == ZERO else -dot(normal, push)
            if cosine > _OPPOSED:
                handling.gives[slot] = min(handling.gives[slot], (gap / _SWING + room) / cosine)
            elif cosine > -_OPPOSED:  # friction can drag it there, and it jams if that is fast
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
