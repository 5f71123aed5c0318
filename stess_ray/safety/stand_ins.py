"""Puts each object's stand-ins where it would stop yielding to the hand (docs/objects.md).

A part that is beside an object may push it, so its stand-in is moved away by the room that the
object has. A part that is above it would press it on the table, so its stand-in stays in place.
"""

import math

from stess_ray.arrays import Array
from stess_ray.jit import Record, Records, jitable, tick_kernel
from stess_ray.robots.kinematics import part_pose, place_links
from stess_ray.safety.holding import FREE, WEDGED, hold, is_slipping, judge_grasp, sinking_speed
from stess_ray.safety.proximity import pair_index
from stess_ray.safety.state import PAUSED
from stess_ray.safety.yielding import DOWN, UP, find_gives, find_rooms, gap_between, height_of
from stess_ray.scene.vectors import (
    Pose,
    add,
    load_pose,
    norm,
    row,
    store_pose,
    store_row,
    times,
    vector,
)

AWAY = (0.0, 0.0, -1e4)  # where a stand-in is of no account
_WEDGED_CUT = 0.7  # an object that may slip out at any time must not be followed down fast
_PAUSE_WITHIN = 0.002  # m from the room that the fingers move through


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
            if is_moving and height_of(state, bodies[part], DOWN) > height_of(state, shape, UP):
                at = AWAY if is_held else centre
            elif is_moving and gap_between(state, shape, bodies[part])[0] < _PAUSE_WITHIN:
                state.action.cut = PAUSED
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
    for values in poses:
        for value in values:
            total += value
        total += 1 / (norm(vector(values[3:])) + abs(values[6]))  # a quaternion of zeros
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
    state.action.cut, state.action.most_sink = 0.0, math.inf
    for index in range(handling.objects):
        shape = bodies[handling.first + index]
        store_pose(shape.pose, _pose_of(poses[index]))
        if handling.fingers >= 0:
            grasp = judge_grasp(state, handling, bodies, index) if is_closing else FREE
            if is_slipping(handling, bodies, index):
                state.action.cut = PAUSED
            hold(state, handling, bodies, pairs, index, grasp != FREE)
            if grasp != FREE:
                state.action.most_sink = sinking_speed(state, handling, bodies, index)
            if grasp == WEDGED:
                state.action.cut = max(state.action.cut, _WEDGED_CUT)
    if handling.objects > 1:
        find_rooms(state, handling, bodies)
    for index in range(handling.objects):
        if not handling.is_held[index]:
            find_gives(state, handling, bodies, index)
        _place(state, handling, bodies, pairs, index, is_moving)
    if state.stack.obstacles_task < 0:
        state.action.cut, state.action.most_sink = 0.0, math.inf
    return True
