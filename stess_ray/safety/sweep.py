"""Proves that the trial's braking keeps every gap, and stays out of every keep-out."""

import math

from stess_ray.arrays import Array
from stess_ray.clock import CONTROL_DT
from stess_ray.config.schema import SAG
from stess_ray.jit import Record, Records, jitable
from stess_ray.robots.kinematics import part_pose, place_links
from stess_ray.safety.braking import last_tick, of_joint, travel_after
from stess_ray.safety.keep_outs import PLAY, first_order_loss, floor_for, least_room, probe
from stess_ray.safety.proximity import (
    HELD_MARGINS,
    closing_speed,
    list_near_pairs,
    margin_of,
    pair_index,
    pose_between,
    top_speed,
)
from stess_ray.safety.sides import memory_of
from stess_ray.safety.terms import JOINT
from stess_ray.scene.bodies import SURFACE
from stess_ray.scene.distance import gap_along
from stess_ray.scene.surfaces import gap_to, remembered_gap
from stess_ray.scene.vectors import Pose, load_pose, relative, vector

SAFE = -1
_BEND_SAG = 0.4 * SAG  # the rest is for the arcs that points make while the joints move in a line
_GAP_PLAY = 0.01  # of its widest gap, that a pair within half the margin may give up, once
_GAP_ERROR = 1e-6  # m by which a measured gap may fall short of the true one
_ROUNDING = 1e-10  # m


@jitable
def _curvature(state: Record, lever: Array, first_joint: int, step: Array) -> float:
    """Bounds |d2p/ds2| along q + s step.

    |d2p/dqi dqj| is at most the outer joint's lever if the inner one turns, and 0 if it slides.
    """
    total, inner = 0.0, 0.0
    for joint in range(first_joint, state.chain.joints):
        speed = abs(step[joint])
        spin = 0.0 if state.chain.slides[joint] else speed
        total += speed * (2 * inner + spin) * lever[joint]
        inner += spin
    return total


@jitable
def _bend_speed(state: Record, lever: Array, first_joint: int) -> float:
    """How far a point moves, at most, for each unit of the braking's bend."""
    total = 0.0
    for joint in range(first_joint, state.chain.joints):
        total += lever[joint] * abs(state.trial.braking.start[joint])
    return total


@jitable
def _off_course(state: Record, lever: Array, first_joint: int) -> float:
    """How far a point gets from where its velocity at `heading` would take it."""
    bent = _bend_speed(state, lever, first_joint) * state.trial.bend
    return bent + _curvature(state, lever, first_joint, state.trial.span) / 2


@jitable
def _floor(earlier: float, gap: float, gap_at_most: float) -> float:
    """The least gap allowed to a pair that is within half the margin.

    It may slide or part. The floor is remembered, or each tick could give up a little more. The
    arm never takes a pair below it, so a pair that is found there was put there, and starts anew.
    """
    floor = gap - _GAP_PLAY * max(gap, 0.0)
    return floor if gap_at_most < earlier - _ROUNDING else max(floor, earlier)


@jitable
def _sweep_with(state: Record, lever: Array) -> None:
    for joint in range(state.chain.joints):
        state.trial.lever[joint] = max(state.trial.lever[joint], lever[joint])


@jitable
def _list_doubtful_pairs(state: Record, bodies: Records, pairs: Records) -> tuple[int, bool]:
    """Keep the pairs that a Taylor bound on their travel cannot clear, with the gap each needs.

    Returns their count, and whether one of them is on a floor.
    """
    stack, parts, levers = state.stack, state.model.parts, state.model.lever
    heading, length = state.trial.braking.heading, state.trial.length
    for index in range(parts):
        least = stack.margin / 2 * (HELD_MARGINS if index >= state.model.own_parts else 1.0)
        reach = least + top_speed(state, bodies[index], heading) * length
        state.shortlist.reach[index] = reach + _off_course(state, levers[index], 0)
    first = 0 if stack.self_collision_task >= 0 else parts
    last = len(bodies) if stack.obstacles_task >= 0 else parts

    count, on_a_floor = 0, False
    for near in range(list_near_pairs(state, bodies, pairs, (first, last), 0.0)):
        body_index, part_index = pairs[near].body, pairs[near].part
        body, part = bodies[body_index], bodies[part_index]
        memory, pose = pairs[pair_index(state, body_index, part_index)], pose_between(body, part)
        axis, least = memory.axis, margin_of(state, memory) / 2
        if body.core == SURFACE:  # no one plane keeps it away
            travel = top_speed(state, part, heading) * length
            gap = remembered_gap(
                memory_of(state, pair_index(state, body_index, part_index)), part, pose
            )
        else:
            travel = closing_speed(state, body, part, vector(axis), heading) * length
            gap = gap_along(state.search, body, part, pose, vector(axis))
        travel += _off_course(state, levers[part_index], body.link)
        if gap - travel >= least:
            continue
        if gap <= least:
            gap = gap_to(state.search, body, part, (pose, pose), axis, least, 0.0, -math.inf)
        required = least
        if gap <= -body.radius - part.radius:
            required = math.inf  # overlapping cores have no known way apart
        elif gap < least:
            required, on_a_floor = _floor(memory.floor, gap, state.search.at_most), True
        pairs[count].body, pairs[count].part = body_index, part_index
        pairs[count].gap = required
        _sweep_with(state, levers[part_index])
        count += 1
    return count, on_a_floor


@jitable
def _mark_doubtful_terms(state: Record, terms: Records) -> tuple[bool, bool]:
    """The same for keep-outs: whether there is any, and whether one is near its floor."""
    any_doubt, on_a_floor = False, False
    for term in terms:
        term.is_doubtful = False
        if term.is_keep_out and not state.rows.yielding >> term.task & 1:
            room = term.scale * term.side * state.rows.error[term.row]
            term.required, loss = floor_for(term, room), first_order_loss(state, term)
            if term.kind != JOINT:
                loss += _curvature(state, term.lever, 0, state.trial.span) / 2
            if not room - loss >= term.required:
                term.is_doubtful = any_doubt = True
                on_a_floor |= room - term.required < PLAY / 2
                _sweep_with(state, term.lever)
    return any_doubt, on_a_floor


@jitable
def _pose_at(state: Record, bodies: Records, pair: Record, poses: Array) -> Pose:
    body = bodies[pair.body]
    frame = part_pose(poses, body) if pair.body < state.model.parts else load_pose(body.pose)
    return relative(frame, part_pose(poses, bodies[pair.part]))


@jitable
def _task_against_piece(
    state: Record, terms: Records, bodies: Records, pairs: Records, count: int, sag: float
) -> int:
    """Between the trial's two knots, where no point leaves its chord by more than `sag`."""
    stack, knots, poses = state.stack, state.trial.knots, state.trial.poses
    for index in range(count):
        pair, required = pairs[index], pairs[index].gap
        memory = pairs[pair_index(state, pair.body, pair.part)]
        if required < margin_of(state, memory) / 2:  # that has room for the sag; a floor has none
            required += sag
        body, part = bodies[pair.body], bodies[pair.part]
        swept = _pose_at(state, bodies, pair, poses[0]), _pose_at(state, bodies, pair, poses[1])
        gap = gap_to(state.search, body, part, swept, memory.axis, required, 0.0, required)
        if not gap >= required:
            state.trial.culprit[0], state.trial.culprit[1] = pair.body, pair.part
            of_arm = pair.body < state.model.parts
            return stack.self_collision_task if of_arm else stack.obstacles_task
    for term in terms:
        if term.is_doubtful:
            ends = probe(term, knots[0], poses[0]), probe(term, knots[1], poses[1])
            if not least_room(term, ends[0], ends[1]) >= term.required + sag:
                return term.task
    return SAFE


@jitable
def _next_corner(braking: Record, tick: int, most_bend: float) -> int:
    """The farthest tick up to which the path is straight within `most_bend`."""
    bent = travel_after(braking, tick)[1]
    for ahead in range(tick + 2, braking.ramp):
        if travel_after(braking, ahead)[1] - bent > most_bend:
            return ahead - 1
    return last_tick(braking)


@jitable
def _sweep(
    state: Record, terms: Records, bodies: Records, pairs: Records, count: int, on_a_floor: bool
) -> int:
    """Follows the path in straight edges, and each edge in pieces."""
    trial, braking, joints = state.trial, state.trial.braking, state.chain.joints
    bend_speed, knots = _bend_speed(state, trial.lever, 0), 0
    for joint in range(joints):
        trial.knots[0, joint] = state.links.q[joint]
    place_links(state.chain, state.links.q, trial.poses[0])
    tick = -1
    while tick < last_tick(braking):
        corner = _next_corner(braking, tick, 0.0 if on_a_floor else _BEND_SAG / bend_speed)
        start, end = travel_after(braking, tick), travel_after(braking, corner)
        shares = end[0] - start[0], end[1] - start[1]
        for joint in range(joints):
            trial.edge[joint] = of_joint(braking, shares, joint)

        # Over one of n pieces, a point stays within curvature / 8 n^2 of its chord.
        curvature = _curvature(state, trial.lever, 0, trial.edge)
        pieces = 1 + int(math.sqrt(curvature / (8 * (SAG - _BEND_SAG))))
        if on_a_floor:  # the first piece, which forgives an error, then ends before the tick does
            pieces = max(pieces, 2, int(1.5 * shares[0] / CONTROL_DT))
        sag = curvature / (8 * pieces**2) + (bend_speed * shares[1] if corner > tick + 1 else 0.0)
        for _ in range(pieces):
            old, new = knots % 2, 1 - knots % 2
            for joint in range(joints):
                trial.knots[new, joint] = trial.knots[old, joint] + trial.edge[joint] / pieces
            place_links(state.chain, trial.knots[new], trial.poses[new])
            forgiven = _GAP_ERROR if on_a_floor and not knots else 0.0
            task = _task_against_piece(state, terms, bodies, pairs, count, sag - forgiven)
            if task != SAFE:
                return task
            knots += 1
        tick = corner
    return SAFE


@jitable
def task_in_the_way(state: Record, terms: Records, bodies: Records, pairs: Records) -> int:
    """`SAFE`, or a task.

    The floors that a safe braking rests on are kept, for the ticks that follow it.
    """
    for joint in range(state.chain.joints):
        state.trial.lever[joint] = 0.0
    count, on_a_floor = _list_doubtful_pairs(state, bodies, pairs)
    any_term, at_a_floor = _mark_doubtful_terms(state, terms)
    if count or any_term:
        task = _sweep(state, terms, bodies, pairs, count, on_a_floor or at_a_floor)
        if task != SAFE:
            return task
    for index in range(count):
        pair = pairs[index]
        memory = pairs[pair_index(state, pair.body, pair.part)]
        if pair.gap < margin_of(state, memory) / 2:
            memory.floor = pair.gap
    for term in terms:
        term.floor = term.required
    return SAFE
