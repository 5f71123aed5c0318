"""The braking motion, and the proof that it is free of contact (docs/safety.md).

Braking scales all joint velocities down together, as fast as the slowest joint allows. The tick
that a command causes and the braking after it therefore lie on one segment in joint space:
q + s u for s from 0 to S seconds, where u is the joint velocity after the command.
"""

import math

from stess_ray.arrays import Array
from stess_ray.jit import Record, Records, jitable
from stess_ray.panda import CONTROL_DT, JOINTS, LOWER, UPPER
from stess_ray.safety.kinematics import part_pose
from stess_ray.safety.proximity import (
    closing_speed,
    list_near_pairs,
    pair_index,
    pose_between,
    top_speed,
)
from stess_ray.scene.distance import gap_along, separation
from stess_ray.scene.links import place_links
from stess_ray.scene.vectors import Pose, load_pose, relative, vector

SAFE = -1
_POSITION_MARGIN = 0.001  # rad
_MAX_SAG = 0.0005  # m that a point's arc may leave the chord between two checked poses
_PLAY = 0.01  # of its widest gap, that a pair within half the margin may give up, once
_GAP_ERROR = 1e-6  # m by which a measured gap may fall short of the true one
_ROUNDING = 1e-10  # m


@jitable
def _ticks_to_rest(dq: Array, max_acceleration: Array) -> float:
    ticks = 1.0
    for joint in range(JOINTS):
        ticks = max(ticks, abs(dq[joint]) / (max_acceleration[joint] * CONTROL_DT))
    return ticks


@jitable
def brake(state: Record) -> None:
    """Set `ddq` to the next tick of the braking motion.

    It is at least as hard as the last proof assumed, even if the limits have been lowered since.
    """
    for joint in range(JOINTS):
        state.deceleration[joint] = max(state.deceleration[joint], state.max_acceleration[joint])
    duration = _ticks_to_rest(state.dq, state.deceleration) * CONTROL_DT
    for joint in range(JOINTS):
        state.ddq[joint] = -state.dq[joint] / duration


@jitable
def _segment_length(state: Record) -> float:
    """S = dt sum_k max(0, 1 - k / ticks), as the velocity k ticks on is u (1 - k / ticks)."""
    ticks = _ticks_to_rest(state.next_dq, state.max_acceleration)
    whole = math.floor(ticks)
    return CONTROL_DT * (whole + 1) * (1 - whole / (2 * ticks))


@jitable
def _curvature(state: Record, part: int, first_joint: int) -> float:
    """Bounds |d2p/ds2| over the part's points, as |d2p/dqi dqj| <= lever of the outer joint."""
    total, inner = 0.0, 0.0
    for joint in range(first_joint, JOINTS):
        speed = abs(state.next_dq[joint])
        total += speed * (2 * inner + speed) * state.lever[part, joint]
        inner += speed
    return total


@jitable
def _stops_within_limits(state: Record, length: float) -> bool:
    for joint in range(JOINTS):
        q = state.q[joint]
        stop = q + length * state.next_dq[joint]
        low, high = LOWER[joint] + _POSITION_MARGIN, UPPER[joint] - _POSITION_MARGIN
        if not min(low, q) <= stop <= max(high, q):
            return False
    return True


@jitable
def _floor(earlier: float, gap: float, gap_at_most: float) -> float:
    """The least gap allowed to a pair that is within half the margin.

    It may slide or part. The floor is remembered, or each tick could give up a little more. The
    arm never takes a pair below it, so a pair that is found there was put there, and starts anew.
    """
    floor = gap - _PLAY * max(gap, 0.0)
    return floor if gap_at_most < earlier - _ROUNDING else max(floor, earlier)


@jitable
def _list_doubtful_pairs(state: Record, bodies: Records, pairs: Records, length: float) -> int:
    """Keep the pairs that a Taylor bound on their travel cannot clear, with the gap each needs."""
    least = state.margin / 2
    for index in range(state.parts):
        speed = top_speed(state, bodies[index], state.next_dq)
        state.reach[index] = least + speed * length + _curvature(state, index, 0) * length**2 / 2
    first = 0 if state.self_collision_task >= 0 else state.parts
    last = len(bodies) if state.obstacles_task >= 0 else state.parts

    count = 0
    for near in range(list_near_pairs(state, bodies, pairs, (first, last), 0.0)):
        body_index, part_index = pairs[near].body, pairs[near].part
        body, part = bodies[body_index], bodies[part_index]
        memory, pose = pairs[pair_index(state, body_index, part_index)], pose_between(body, part)
        axis = memory.axis
        travel = closing_speed(state, body, part, vector(axis), state.next_dq) * length
        travel += _curvature(state, part_index, body.link) * length**2 / 2
        gap = gap_along(state.search, body, part, pose, vector(axis))
        if gap - travel >= least:
            continue
        if gap <= least:
            gap = separation(state.search, body, part, (pose, pose), axis, least)
        required = least
        if gap <= -body.radius - part.radius:
            required = math.inf  # overlapping cores have no known way apart
        elif gap < least:
            required = _floor(memory.floor, gap, state.search.at_most)
        pairs[count].body, pairs[count].part = body_index, part_index
        pairs[count].gap = required
        count += 1
    return count


@jitable
def _pose_at(state: Record, bodies: Records, pair: Record, poses: Array) -> Pose:
    body = bodies[pair.body]
    frame = part_pose(poses, body) if pair.body < state.parts else load_pose(body.pose)
    return relative(frame, part_pose(poses, bodies[pair.part]))


@jitable
def _place_knot(state: Record, poses: Array, seconds: float) -> None:
    for joint in range(JOINTS):
        state.sweep_q[joint] = state.q[joint] + seconds * state.next_dq[joint]
    place_links(poses, load_pose(state.poses[0]), state.sweep_q)


@jitable
def _first_pair_too_near(
    state: Record, bodies: Records, pairs: Records, count: int, length: float
) -> int:
    """Sweeps the `count` listed pairs along the segment. Returns -1 if all keep their gaps."""
    least, curvature, on_a_floor = state.margin / 2, 0.0, False
    for index in range(count):
        link = bodies[pairs[index].body].link
        curvature = max(curvature, _curvature(state, pairs[index].part, link))
        on_a_floor |= pairs[index].gap < least

    # Over a piece of length h, a point stays within curvature h^2 / 8 of its chord.
    pieces_per_second = math.sqrt(curvature / (8 * _MAX_SAG))
    if on_a_floor:  # the first piece, which forgives an error, then ends before the tick does
        pieces_per_second = max(pieces_per_second, 1.5 / CONTROL_DT)
    pieces = 1 + int(length * pieces_per_second)
    sag = curvature * (length / pieces) ** 2 / 8

    before, after = state.sweep_poses[0], state.sweep_poses[1]
    _place_knot(state, before, 0.0)
    for knot in range(1, pieces + 1):
        _place_knot(state, after, length * knot / pieces)
        for index in range(count):
            pair, required = pairs[index], pairs[index].gap
            if required < least:  # half the margin has room for the sag, but a floor has none
                required += sag - (_GAP_ERROR if knot == 1 else 0.0)
            body, part = bodies[pair.body], bodies[pair.part]
            swept = _pose_at(state, bodies, pair, before), _pose_at(state, bodies, pair, after)
            axis = pairs[pair_index(state, pair.body, pair.part)].axis
            if not separation(state.search, body, part, swept, axis, required) >= required:
                return index
        before, after = after, before
    return -1


@jitable
def task_against_braking(state: Record, bodies: Records, pairs: Records) -> int:
    """`SAFE` if the arm can brake to rest after reaching `next_dq`, or else the task in the way.

    What a safe command's proof rests on is kept, for the ticks that follow it.
    """
    length = _segment_length(state)
    if not _stops_within_limits(state, length):
        return state.limits_task
    count = _list_doubtful_pairs(state, bodies, pairs, length)
    index = _first_pair_too_near(state, bodies, pairs, count, length) if count else -1
    if index >= 0:
        state.culprit[0], state.culprit[1] = pairs[index].body, pairs[index].part
        of_arm = pairs[index].body < state.parts
        return state.self_collision_task if of_arm else state.obstacles_task

    for joint in range(JOINTS):
        state.deceleration[joint] = state.max_acceleration[joint]
    for index in range(count):
        pair = pairs[index]
        if pair.gap < state.margin / 2:
            pairs[pair_index(state, pair.body, pair.part)].floor = pair.gap
    return SAFE
