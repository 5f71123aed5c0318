"""Rows e >= 0 for each near pair, where e is their distance less the margin.

A pair has a row at its nearest point. Where a face or an edge lies along another, that point jumps
from end to end. So the last few nearest points keep rows too, and hold both ends at once.
A mesh or a cloud also has a row for each other side from which it faces the part.
"""

import math

from stess_ray.jit import Record, Records, jitable
from stess_ray.robots.joint_space import dot_joints
from stess_ray.robots.kinematics import point_motion
from stess_ray.safety.limits import caution
from stess_ray.safety.proximity import (
    HELD_MARGINS,
    closing_speed,
    list_near_pairs,
    margin_of,
    obstacle_speed,
    pair_index,
    pose_between,
    top_speed,
)
from stess_ray.safety.rows import (
    bow,
    finish_row,
    point_jacobian,
    pull_for_room,
    tick_rate,
)
from stess_ray.safety.sides import memory_of, update_sides
from stess_ray.safety.state import MAX_COLLISION_ROWS, MAX_CONTACTS
from stess_ray.safety.terms import SELF_COLLISION
from stess_ray.safety.tracking import expected_approach
from stess_ray.scene.bodies import SURFACE, is_ball
from stess_ray.scene.distance import separation
from stess_ray.scene.vectors import (
    AXES,
    Vector,
    cross,
    dot,
    load_pose,
    norm,
    rotate,
    row,
    store,
    store_row,
    sub,
    transform,
    unrotate,
    vector,
)

# m/s^2. A row that would allow this much acceleration toward the body is left out. Rows only
# steer; the braking check, which leaves nothing out, is what prevents contact.
_IRRELEVANT_ACCELERATION = 4.0
_CONTACT_RANGE = 0.05  # m beyond the margin, within which a pair remembers its nearest points
_SAME_CONTACT = 0.003  # m
_BOW_SHARE = 0.2  # of the margin, that the curve of a braking may take
_SAME_SIDE = 0.95  # a cosine
_UPWARD = 0.9  # a normal's z


@jitable
def add_collision_rows(
    state: Record, term: Record, bodies: Records, pairs: Records, is_tick: bool
) -> None:
    kp = term.gains.kp / caution(state.rows.stopping_time)
    lookahead = term.gains.kd / kp
    margin, parts, dq = state.stack.margin, state.model.parts, state.links.dq
    at_rest = margin + _IRRELEVANT_ACCELERATION / kp
    now, reach = state.shortlist.now, at_rest + state.shortlist.tracked_reach
    for index in range(parts):
        state.shortlist.reach[index] = reach + lookahead * top_speed(state, bodies[index], dq)
    span = (0, parts) if term.kind == SELF_COLLISION else (parts, len(bodies))

    term.row = state.rows.count
    for near in range(list_near_pairs(state, bodies, pairs, span, lookahead)):
        body, part = bodies[pairs[near].body], bodies[pairs[near].part]
        index = pair_index(state, pairs[near].body, pairs[near].part)
        pair = pairs[index]
        axis, frame, pose = pair.axis, load_pose(body.pose), pose_between(body, part)
        if body.core == SURFACE:
            memory = memory_of(state, index)
            enough = state.shortlist.reach[pairs[near].part] + lookahead * obstacle_speed(body)
            if not update_sides(state, body, part, pair, memory, pose, enough):
                continue
            store(axis, vector(memory.nearest.normal))
            for kept in range(memory.side_count):
                side = memory.sides[kept]
                if dot(vector(side.normal), vector(axis)) < _SAME_SIDE:
                    distance = _above(
                        state, body, part, side, transform(pose, vector(side.witness))
                    )
                    _add_row(state, term, body, part, pair, distance, vector(side.normal))
            point = transform(pose, vector(memory.nearest.witness))
            distance = _above(state, body, part, memory.nearest, point)
        else:
            normal = rotate(frame, vector(axis))
            nearer, oncoming = expected_approach(body, normal, now)
            oncoming += max(dot(normal, vector(body.velocity)), 0.0)
            speed = closing_speed(state, body, part, vector(axis), dq) + oncoming
            enough = at_rest + nearer + lookahead * speed
            distance = separation(state.search, body, part, (pose, pose), axis, enough)
        if distance > enough or distance <= -body.radius - part.radius:
            continue  # overlapping cores have no normal, and the braking check stops the arm

        nearest = unrotate(pose, sub(vector(state.search.witness), pose[3]))
        _add_row(state, term, body, part, pair, distance, vector(axis))
        if is_tick and distance < margin + _CONTACT_RANGE and not (is_ball(body) or is_ball(part)):
            _add_earlier_contacts(state, term, body, part, pair, index, nearest)


@jitable
def _above(state: Record, body: Record, part: Record, side: Record, point: Vector) -> float:
    """The gap from a side's plane to a point of the part's core, which becomes the witness."""
    store(state.search.witness, point)
    return dot(vector(side.normal), point) - side.height - body.radius - part.radius


@jitable
def _add_earlier_contacts(
    state: Record,
    term: Record,
    body: Record,
    part: Record,
    pair: Record,
    owner: int,
    nearest: Vector,
) -> None:
    """Then `nearest` takes the place of the same point, or a free one, or the least urgent."""
    pose, axis = pose_between(body, part), state.search.axis
    state.point.radius, place, most_slack = part.radius, -1, -math.inf
    for index in range(pair.contact_count):
        contact, slack = row(pair.contacts, index), math.inf
        if norm(sub(contact, nearest)) > _SAME_CONTACT:
            at = AXES[0], AXES[1], AXES[2], transform(pose, contact)
            store(axis, vector(pair.axis))
            if body.core == SURFACE:
                distance = _above(state, body, part, memory_of(state, owner).nearest, at[3])
            else:
                distance = separation(state.search, body, state.point, (at, at), axis, math.inf)
            slack = _add_row(state, term, body, part, pair, distance, vector(axis))
        if slack > most_slack:
            place, most_slack = index, slack
    if most_slack < _IRRELEVANT_ACCELERATION and pair.contact_count < MAX_CONTACTS:
        place = pair.contact_count
        pair.contact_count += 1
    store_row(pair.contacts, place, nearest)


@jitable
def _add_row(
    state: Record,
    term: Record,
    body: Record,
    part: Record,
    pair: Record,
    distance: float,
    axis: Vector,
) -> float:
    """At the search's witness. Returns by how much the plan's acceleration meets the row."""
    frame, rows, margin = load_pose(body.pose), state.rows, margin_of(state, pair)
    normal, point = rotate(frame, axis), transform(frame, vector(state.search.witness))
    if body.core == SURFACE and pair.margin and normal[2] < _UPWARD:
        margin = HELD_MARGINS * state.stack.margin  # a held object is set on floors, not on walls
    nearer, oncoming = expected_approach(body, normal, state.shortlist.now)
    rate, drift = _gap_motion(state, body, part, point, normal)
    motion = distance - margin - nearer, rate - oncoming, drift
    room = motion[0] - max(bow(state, drift) - _BOW_SHARE * margin, 0.0)
    desired = pull_for_room(state, term.gains, room) - term.gains.kd * tick_rate(motion)
    if desired - drift <= -_IRRELEVANT_ACCELERATION:
        return _IRRELEVANT_ACCELERATION
    point_jacobian(state, (body.link, part.link), point, normal)
    slack = dot_joints(rows.jacobian[rows.count], state.plan.ddq) + drift - desired
    rows.is_fleeing |= desired > 0 and oncoming + dot(normal, vector(body.velocity)) > 0
    finish_row(state, term, motion, desired)
    if rows.count - term.row == MAX_COLLISION_ROWS:
        _drop_least_urgent(rows, state.chain.joints, term.row)
    return slack


@jitable
def _gap_motion(
    state: Record, body: Record, part: Record, point: Vector, normal: Vector
) -> tuple[float, float]:
    """e' and J' q' of the part's point along a normal that is fixed in the body."""
    part_velocity, part_drift = point_motion(state.links, part.link, point)
    body_velocity, body_drift = point_motion(state.links, body.link, point)
    velocity = sub(sub(part_velocity, body_velocity), vector(body.velocity))
    coriolis = 2 * dot(normal, cross(row(state.links.spin, body.link), velocity))
    return dot(normal, velocity), dot(normal, sub(part_drift, body_drift)) - coriolis


@jitable
def _drop_least_urgent(rows: Record, joints: int, first_row: int) -> None:
    rows.count -= 1
    last = dropped = rows.count
    for index in range(first_row, last):
        if rows.lower[joints + index] < rows.lower[joints + dropped]:
            dropped = index
    for joint in range(joints):
        rows.jacobian[dropped, joint] = rows.jacobian[last, joint]
    rows.lower[joints + dropped] = rows.lower[joints + last]
    rows.error[dropped], rows.rate[dropped] = rows.error[last], rows.rate[last]
    rows.drift[dropped], rows.desired[dropped] = rows.drift[last], rows.desired[last]
