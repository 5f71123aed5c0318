"""Whether the fingers hold an object, which then is a part of the arm."""

import math

from stess_ray.clock import CONTROL_DT
from stess_ray.jit import Record, Records, jitable
from stess_ray.safety.proximity import HELD_MARGINS, pair_index
from stess_ray.safety.state import MAX_PARTS
from stess_ray.safety.yielding import count_sides, gap_between, side_of
from stess_ray.scene.bodies import box_gap
from stess_ray.scene.vectors import (
    AXES,
    ZERO,
    Vector,
    add,
    dot,
    load_pose,
    norm,
    relative,
    rotate,
    row,
    store_pose,
    sub,
)

_NO_PART = MAX_PARTS
FREE, WEDGED, FIRM = range(3)
_OPPOSITE = 0.9  # a cosine, between the two pushes of a firm grasp
_LAST_SINK, _LAST_DROP, _SINK_RATE = 0.05, 0.03, 2.5  # m/s over the last m, and 1/s above that
_SINK_RANGE, _BELOW = 0.4, 0.95  # m, and a normal's z
_SLIPPING = 0.08  # m/s
_CLOSING_GAP = 0.012  # m in all, that closing fingers have left when an object counts as held
_STEEPEST_GRASP = 0.45  # of a normal, along the fingers
_FOOT = 0.0075  # m around its centre that an object needs, to be set on a body
_LEVEL = 0.999


@jitable
def judge_grasp(state: Record, handling: Record, bodies: Records, index: int) -> int:
    shape = bodies[handling.first + index]
    left, left_normal = gap_between(state, shape, bodies[handling.fingers])
    right, right_normal = gap_between(state, shape, bodies[handling.fingers + 1])
    is_pinched = handling.is_held[index] > 0 or dot(left_normal, right_normal) < -0.5
    # Fingers that sit on top of it cannot take it along, however near they are.
    pointing = rotate(load_pose(state.trial.poses[0, state.chain.joints]), row(state.model.tip, 2))
    is_beside = min(dot(left_normal, pointing), dot(right_normal, pointing)) > -_STEEPEST_GRASP
    if not (left + right < _CLOSING_GAP and is_pinched and is_beside):
        return FREE
    return FIRM if dot(left_normal, right_normal) < -_OPPOSITE else WEDGED


@jitable
def _is_over(state: Record, body: Record, centre: Vector, reach: float) -> bool:
    """Whether the body has a level top there, unlike the edge of a wall."""
    state.point.radius = state.point.bound = 0.0
    for corner in range(3):
        angle = corner * math.tau / 3
        foot = add(centre, (_FOOT * math.cos(angle), _FOOT * math.sin(angle), 0.0))
        store_pose(state.point.pose, (AXES[0], AXES[1], AXES[2], foot))
        is_level = False
        for side in range(count_sides(state, body, state.point, reach)):
            is_level |= side_of(state, body, side)[1][2] > _LEVEL
        if not is_level:
            return False
    return True


@jitable
def hold(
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
            can_be_set_on = is_near and _is_over(state, bodies[other], pose[3], 3 * shape.bound)
            margin = handling.margin if can_be_set_on else HELD_MARGINS * state.stack.margin
            pairs[pair_index(state, other, slot)].margin = margin


@jitable
def sinking_speed(state: Record, handling: Record, bodies: Records, index: int) -> float:
    """So slow that the hand can stop above the held object, should that slip out and land."""
    shape, drop = bodies[handling.first + index], math.inf
    for other in range(handling.first, len(bodies)):
        is_object = other < handling.first + handling.objects and other != handling.first + index
        is_solid = is_object or other >= state.model.first_obstacle
        if is_solid and box_gap(bodies[other], row(shape.pose, 3), ZERO) < _SINK_RANGE:
            for side in range(count_sides(state, bodies[other], shape, _SINK_RANGE)):
                gap, normal = side_of(state, bodies[other], side)
                if normal[2] > _BELOW:
                    drop = min(drop, gap)
    return _LAST_SINK + _SINK_RATE * max(drop - _LAST_DROP, 0.0)


@jitable
def is_slipping(handling: Record, bodies: Records, index: int) -> bool:
    """Whether an object that was held has left its place in the hand since the last tick."""
    part, shape = bodies[handling.first_held + index], bodies[handling.first + index]
    moved = norm(sub(row(shape.pose, 3), row(part.pose, 3)))
    return handling.is_held[index] > 0 and moved > _SLIPPING * CONTROL_DT
