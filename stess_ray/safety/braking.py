"""The braking motion, and the proof that it is free of contact (docs/safety.md).

Braking scales all joint velocities down together, as fast as the slowest joint allows. The tick
that a command causes and the braking after it therefore lie on one segment in joint space:
q + s u for s from 0 to S seconds, where u is the joint velocity after the command.
"""

import math

from stess_ray.arrays import Array
from stess_ray.clock import CONTROL_DT
from stess_ray.jit import Record, Records, jitable
from stess_ray.robots.kinematics import part_pose, place_links
from stess_ray.safety.proximity import (
    closing_speed,
    list_near_pairs,
    pair_index,
    pose_between,
    top_speed,
)
from stess_ray.scene.distance import gap_along, separation
from stess_ray.scene.vectors import Pose, load_pose, relative, vector

SAFE = -1
_POSITION_MARGIN = 0.001  # rad or m
_MAX_SAG = 0.0005  # m that a point's arc may leave the chord between two checked poses
_PLAY = 0.01  # of its widest gap, that a pair within half the margin may give up, once
_GAP_ERROR = 1e-6  # m by which a measured gap may fall short of the true one
_ROUNDING = 1e-10  # m


@jitable
def _ticks_to_rest(joints: int, dq: Array, max_acceleration: Array) -> float:
    ticks = 1.0
    for joint in range(joints):
        ticks = max(ticks, abs(dq[joint]) / (max_acceleration[joint] * CONTROL_DT))
    return ticks


@jitable
def brake(state: Record) -> None:
    """Set `ddq` to the next tick of the braking motion.

    It is at least as hard as the last proof assumed, even if the limits have been lowered since.
    """
    joints, deceleration = state.chain.joints, state.command.deceleration
    for joint in range(joints):
        deceleration[joint] = max(deceleration[joint], state.stack.max_acceleration[joint])
    duration = _ticks_to_rest(joints, state.links.dq, deceleration) * CONTROL_DT
    for joint in range(joints):
        state.command.ddq[joint] = -state.links.dq[joint] / duration


@jitable
def _segment_length(ticks: float) -> float:
    """S = dt sum_k max(0, 1 - k / ticks), as the velocity k ticks on is u (1 - k / ticks)."""
    whole = math.floor(ticks)
    return CONTROL_DT * (whole + 1) * (1 - whole / (2 * ticks))


@jitable
def _curvature(state: Record, part: int, first_joint: int) -> float:
    """Bounds |d2p/ds2| over the part's points.

    |d2p/dqi dqj| is at most the outer joint's lever if the inner one turns, and 0 if it slides.
    """
    total, inner = 0.0, 0.0
    for joint in range(first_joint, state.chain.joints):
        speed = abs(state.command.next_dq[joint])
        spin = 0.0 if state.chain.slides[joint] else speed
        total += speed * (2 * inner + spin) * state.model.lever[part, joint]
        inner += spin
    return total


@jitable
def _slows_in_time(model: Record, joint: int, speed: float, room: float, ticks: float) -> bool:
    """Whether (v + offset)^2 <= slope d at each speed v of the braking, with the stop d away.

    `room` is d at rest. At a deceleration a, at least v^2 / 2a - v dt / 2 is still to go at v.
    """
    slope, offset = model.slope[joint], model.offset[joint]
    square, linear = (
        1 - slope * ticks * CONTROL_DT / (2 * speed),
        2 * offset + slope * CONTROL_DT / 2,
    )
    worst = min(speed, -linear / (2 * square)) if square < 0 else speed
    return (square * worst + linear) * worst + offset**2 <= slope * room


@jitable
def _stops_within_limits(state: Record, ticks: float) -> bool:
    model, length = state.model, _segment_length(ticks)
    for joint in range(state.chain.joints):
        q, dq = state.links.q[joint], state.command.next_dq[joint]
        end = q + length * dq
        low, high = model.lower[joint] + _POSITION_MARGIN, model.upper[joint] - _POSITION_MARGIN
        if not min(low, q) <= end <= max(high, q):
            return False
        room = model.upper_stop[joint] - end if dq > 0 else end - model.lower_stop[joint]
        if dq and room < math.inf and not _slows_in_time(model, joint, abs(dq), room, ticks):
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
    stack, parts, dq = state.stack, state.model.parts, state.command.next_dq
    least = stack.margin / 2
    for index in range(parts):
        travel = top_speed(state, bodies[index], dq) * length
        state.shortlist.reach[index] = least + travel + _curvature(state, index, 0) * length**2 / 2
    first = 0 if stack.self_collision_task >= 0 else parts
    last = len(bodies) if stack.obstacles_task >= 0 else parts

    count = 0
    for near in range(list_near_pairs(state, bodies, pairs, (first, last), 0.0)):
        body_index, part_index = pairs[near].body, pairs[near].part
        body, part = bodies[body_index], bodies[part_index]
        memory, pose = pairs[pair_index(state, body_index, part_index)], pose_between(body, part)
        axis = memory.axis
        travel = closing_speed(state, body, part, vector(axis), dq) * length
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
    frame = part_pose(poses, body) if pair.body < state.model.parts else load_pose(body.pose)
    return relative(frame, part_pose(poses, bodies[pair.part]))


@jitable
def _place_knot(state: Record, poses: Array, seconds: float) -> None:
    command = state.command
    for joint in range(state.chain.joints):
        command.sweep_q[joint] = state.links.q[joint] + seconds * command.next_dq[joint]
    place_links(state.chain, command.sweep_q, poses)


@jitable
def _first_pair_too_near(
    state: Record, bodies: Records, pairs: Records, count: int, length: float
) -> int:
    """Sweeps the `count` listed pairs along the segment. Returns -1 if all keep their gaps."""
    least, curvature, on_a_floor = state.stack.margin / 2, 0.0, False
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

    before, after = state.command.sweep_poses[0], state.command.sweep_poses[1]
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
    command, stack = state.command, state.stack
    ticks = _ticks_to_rest(state.chain.joints, command.next_dq, stack.max_acceleration)
    length = _segment_length(ticks)
    if not _stops_within_limits(state, ticks):
        return stack.limits_task
    count = _list_doubtful_pairs(state, bodies, pairs, length)
    index = _first_pair_too_near(state, bodies, pairs, count, length) if count else -1
    if index >= 0:
        command.culprit[0], command.culprit[1] = pairs[index].body, pairs[index].part
        of_arm = pairs[index].body < state.model.parts
        return stack.self_collision_task if of_arm else stack.obstacles_task

    for joint in range(state.chain.joints):
        command.deceleration[joint] = stack.max_acceleration[joint]
    for index in range(count):
        pair = pairs[index]
        if pair.gap < stack.margin / 2:
            pairs[pair_index(state, pair.body, pair.part)].floor = pair.gap
    return SAFE
