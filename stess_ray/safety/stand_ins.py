"""Puts each object's stand-ins where it would stop yielding to the hand (docs/objects.md).

A part that is beside an object may push it, so its stand-in is moved away by the room that the
object has. A part that is above it would press it on the table, so its stand-in stays in place.
"""

import math

from stess_ray.arrays import Array
from stess_ray.jit import Record, Records, jitable, tick_kernel
from stess_ray.robots.kinematics import part_pose, place_links
from stess_ray.safety.proximity import HELD_MARGINS, pair_index, pose_between
from stess_ray.safety.state import MAX_PARTS
from stess_ray.scene.bodies import box_gap, support
from stess_ray.scene.distance import separation_or_depth
from stess_ray.scene.vectors import (
    AXES,
    ZERO,
    Pose,
    Vector,
    add,
    dot,
    load_pose,
    norm,
    relative,
    rotate,
    row,
    store_pose,
    store_row,
    times,
    transform,
    unrotate,
    vector,
)

AWAY = (0.0, 0.0, -1e4)  # where a stand-in is of no account
_UP, _DOWN = (0.0, 0.0, 1.0), (0.0, 0.0, -1.0)
_NO_PART = MAX_PARTS
_MOST_GIVE = 1.0  # m
_RANGE = 0.5  # m up to which a body can be in an object's way
_SWING = 2.0  # a corner of an object that turns moves this much faster than what pushes it
_RESERVE = 0.004  # m of its room that is never counted on
_BESIDE = 0.005  # m below an object's top that a part must reach
_TIPPING_SHARE = 0.6
_LOWEST_PUSH = 0.015  # m; the fingers hardly get lower, so a slender object may be toppled
_LYING = 0.75  # the most z of an axis that counts toward the width
_FLOOR = 0.9  # a normal's z, from which a body carries an object instead of standing in its way
_OPPOSED = 0.2  # the least cosine between a push and the way to a body that can stop it
_ALONG_WALL = 0.015  # m that an object may always yield along a body
_CLOSING_GAP = 0.012  # m in all, that closing fingers have left when an object counts as held
_STEEPEST_GRASP = 0.45  # of a normal, along the fingers
_PAUSE_WITHIN = 0.002  # m from the room that the fingers move through
_FOOT = 0.0075  # m around its centre that an object needs, to be set on a body
_LEVEL = 0.999


@jitable
def _pose_of(values: Array) -> Pose:
    """From a position and an xyzw quaternion."""
    x, y, z, w = values[3], values[4], values[5], values[6]
    scale = 2 / (x * x + y * y + z * z + w * w)
    return (
        (1 - scale * (y * y + z * z), scale * (x * y + z * w), scale * (x * z - y * w)),
        (scale * (x * y - z * w), 1 - scale * (x * x + z * z), scale * (y * z + x * w)),
        (scale * (x * z + y * w), scale * (y * z - x * w), 1 - scale * (x * x + y * y)),
        vector(values),
    )


@jitable
def _gap(state: Record, body: Record, other: Record) -> tuple[float, Vector]:
    """With the normal that points from `body` to `other`, in the world."""
    gap = separation_or_depth(state.search, body, other, pose_between(body, other), _RANGE)
    return gap, rotate(load_pose(body.pose), vector(state.search.axis))


@jitable
def _end(state: Record, body: Record, direction: Vector) -> float:
    """The height of the core's top or bottom."""
    pose = load_pose(body.pose)
    return transform(pose, support(body, state.search.points, unrotate(pose, direction)))[2]


@jitable
def _is_between_fingers(state: Record, handling: Record, bodies: Records, index: int) -> bool:
    shape = bodies[handling.first + index]
    left, left_normal = _gap(state, shape, bodies[handling.fingers])
    right, right_normal = _gap(state, shape, bodies[handling.fingers + 1])
    is_pinched = handling.is_held[index] > 0 or dot(left_normal, right_normal) < -0.5
    # Fingers that sit on top of it cannot take it along, however near they are.
    pointing = rotate(load_pose(state.trial.poses[0, state.chain.joints]), row(state.model.tip, 2))
    is_beside = min(dot(left_normal, pointing), dot(right_normal, pointing)) > -_STEEPEST_GRASP
    return left + right < _CLOSING_GAP and is_pinched and is_beside


@jitable
def _is_over(state: Record, body: Record, centre: Vector) -> bool:
    """Whether the body has a level top there, unlike the edge of a wall."""
    state.point.radius = 0.0
    for corner in range(3):
        angle = corner * math.tau / 3
        foot = add(centre, (_FOOT * math.cos(angle), _FOOT * math.sin(angle), 0.0))
        store_pose(state.point.pose, (AXES[0], AXES[1], AXES[2], foot))
        if not _gap(state, body, state.point)[1][2] > _LEVEL:
            return False
    return True


@jitable
def _hold(
    state: Record, handling: Record, bodies: Records, pairs: Records, index: int, is_held: bool
) -> None:
    """A held object is a part of the arm, which may come nearer to what it can be set on."""
    slot, shape = handling.first_held + index, bodies[handling.first + index]
    part, pose = bodies[slot], load_pose(shape.pose)
    if is_held != handling.is_held[index]:
        handling.is_held[index], part.ignores_obstacles = is_held, not is_held
        for other in range(state.model.parts):
            state.model.guarded[other, slot] = is_held and bodies[other].link < part.link
        shape.only_part = _NO_PART if is_held else -1
        state.shortlist.cover[slot] = -math.inf
    if is_held:
        store_pose(part.local, relative(load_pose(state.trial.poses[0, part.link]), pose))
        store_pose(part.pose, pose)
        for other in range(state.model.first_obstacle, len(bodies)):
            is_near = box_gap(bodies[other], pose[3], ZERO) < 2 * shape.bound
            can_be_set_on = is_near and _is_over(state, bodies[other], pose[3])
            margin = handling.margin if can_be_set_on else HELD_MARGINS * state.stack.margin
            pairs[pair_index(state, other, slot)].margin = margin


@jitable
def _is_fixed(state: Record, bodies: Records, index: int) -> bool:
    """Link 1 only turns on the spot, so it cannot make way either."""
    if index < state.model.parts:
        return bodies[index].link <= 1
    return index >= state.model.first_obstacle


@jitable
def _wall_gap(state: Record, body: Record, shape: Record) -> tuple[float, Vector]:
    """Infinite for a body that is far, above or below."""
    if box_gap(body, row(shape.pose, 3), ZERO) > _RANGE:
        return math.inf, ZERO
    gap, normal = _gap(state, body, shape)
    return (
        max(gap - _RESERVE, 0.0) if gap < _RANGE and abs(normal[2]) < _FLOOR else math.inf
    ), normal


@jitable
def _find_rooms(state: Record, handling: Record, bodies: Records) -> None:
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
def _find_gives(state: Record, handling: Record, bodies: Records, index: int) -> None:
    """How far the object can yield to each part that may touch it."""
    shape, can_be_pushed = bodies[handling.first + index], False
    top, bottom = _end(state, shape, _UP) + shape.radius, _end(state, shape, _DOWN) - shape.radius
    low_enough = min(top - _BESIDE, bottom + _highest_push(shape, handling.friction[index]))
    for slot in range(handling.touching_count):
        part, handling.gives[slot] = bodies[handling.touching[slot]], 0.0
        store_row(handling.pushes, slot, ZERO)
        if handling.touching[slot] != handling.swept and _end(state, part, _DOWN) < low_enough:
            normal = _gap(state, shape, part)[1]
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


@jitable
def _place(
    state: Record, handling: Record, bodies: Records, pairs: Records, index: int, is_moving: bool
) -> None:
    x, y, z, centre = load_pose(bodies[handling.first + index].pose)
    is_held = handling.is_held[index] > 0
    for slot in range(handling.touching_count):
        part, at = handling.touching[slot], AWAY
        is_absent = 0 <= handling.fingers <= part - 2 and bodies[part].ignores_obstacles
        if part == handling.swept:
            # Moving fingers may get over the object, so the hand does not come down meanwhile.
            # Around it, the hand waits for them, or they might catch it by an edge.
            shape = bodies[handling.first + index]
            if is_moving and _end(state, bodies[part], _DOWN) > _end(state, shape, _UP):
                at = AWAY if is_held else centre
            elif is_moving and _gap(state, shape, bodies[part])[0] < _PAUSE_WITHIN:
                state.action.is_paused = state.stack.obstacles_task >= 0
        elif not (is_held or is_absent):
            at = add(centre, times(row(handling.pushes, slot), handling.gives[slot]))
        stand_in = handling.first + (1 + slot) * handling.objects + index
        store_pose(bodies[stand_in].pose, (x, y, z, at))
        # An object that is pushed turns, which its stand-in only follows, so it needs more margin.
        margin = 0.0 if norm(row(handling.pushes, slot)) else handling.margin
        pairs[pair_index(state, stand_in, part)].margin = margin


@tick_kernel
def place_stand_ins(
    states: Records,
    handlings: Records,
    bodies: Records,
    pairs: Records,
    q: Array,
    poses: Array,
    gap: float,
    is_closing: bool,
    is_moving: bool,
) -> bool:
    """The arm is taken to be on its plan, or at `q` without one. False if a value is not finite."""
    state, handling, total = states[0], handlings[0], gap
    for index in range(handling.objects):
        pose = _pose_of(poses[index])
        total += norm(pose[0]) + norm(pose[1]) + norm(pose[3])
    if not math.isfinite(total):
        return False
    if handling.fingers >= 0:
        for side in range(2):
            opened = times(row(handling.directions, side), gap / 2)
            centre = add(row(handling.closed, side), opened)
            store_row(bodies[handling.fingers + side].local, 3, centre)
    for joint in range(len(q)):
        state.trial.knots[0, joint] = state.plan.q[joint] if state.plan.is_started else q[joint]
    place_links(state.chain, state.trial.knots[0], state.trial.poses[0])
    for index in range(state.model.parts):
        store_pose(bodies[index].pose, part_pose(state.trial.poses[0], bodies[index]))
    for index in range(handling.objects):
        shape = bodies[handling.first + index]
        store_pose(shape.pose, _pose_of(poses[index]))
        if handling.fingers >= 0:
            is_held = is_closing and _is_between_fingers(state, handling, bodies, index)
            _hold(state, handling, bodies, pairs, index, is_held)
    state.action.is_paused = False
    if handling.objects > 1:
        _find_rooms(state, handling, bodies)
    for index in range(handling.objects):
        if not handling.is_held[index]:
            _find_gives(state, handling, bodies, index)
        _place(state, handling, bodies, pairs, index, is_moving)
    return True
