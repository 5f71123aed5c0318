"""One row e >= 0 for each near pair, where e is their distance less the margin."""

from stess_ray.jit import Record, Records, jitable
from stess_ray.safety.kinematics import point_motion
from stess_ray.safety.proximity import (
    closing_speed,
    list_near_pairs,
    pair_index,
    pose_between,
    top_speed,
)
from stess_ray.safety.rows import finish_row, pd_acceleration, point_jacobian
from stess_ray.safety.state import MAX_COLLISION_ROWS
from stess_ray.safety.terms import SELF_COLLISION
from stess_ray.safety.tracking import expected_approach
from stess_ray.scene.distance import separation
from stess_ray.scene.vectors import (
    Vector,
    cross,
    dot,
    load_pose,
    rotate,
    row,
    sub,
    transform,
    vector,
)

# m/s^2. A row that would allow this much acceleration toward the body is left out. Rows only
# steer; the braking check, which leaves nothing out, is what prevents contact.
_IRRELEVANT_ACCELERATION = 4.0


@jitable
def add_collision_rows(state: Record, term: Record, bodies: Records, pairs: Records) -> None:
    lookahead = term.gains.kd / term.gains.kp
    margin, parts, dq = state.stack.margin, state.model.parts, state.links.dq
    at_rest = margin + _IRRELEVANT_ACCELERATION / term.gains.kp
    now, reach = state.shortlist.now, at_rest + state.shortlist.tracked_reach
    for index in range(parts):
        state.shortlist.reach[index] = reach + lookahead * top_speed(state, bodies[index], dq)
    span = (0, parts) if term.kind == SELF_COLLISION else (parts, len(bodies))

    first_row = state.rows.count
    for near in range(list_near_pairs(state, bodies, pairs, span, lookahead)):
        body, part = bodies[pairs[near].body], bodies[pairs[near].part]
        axis = pairs[pair_index(state, pairs[near].body, pairs[near].part)].axis
        frame, pose = load_pose(body.pose), pose_between(body, part)
        normal = rotate(frame, vector(axis))
        nearer, oncoming = expected_approach(body, normal, now)
        oncoming += max(dot(normal, vector(body.velocity)), 0.0)
        speed = closing_speed(state, body, part, vector(axis), dq) + oncoming
        enough = at_rest + nearer + lookahead * speed
        distance = separation(state.search, body, part, (pose, pose), axis, enough)
        if distance > enough or distance <= -body.radius - part.radius:
            continue  # overlapping cores have no normal, and the braking check stops the arm

        normal, point = rotate(frame, vector(axis)), transform(frame, vector(state.search.witness))
        nearer, oncoming = expected_approach(body, normal, now)
        rate, drift = _gap_motion(state, body, part, point, normal)
        motion = distance - margin - nearer, rate - oncoming, drift
        desired = pd_acceleration(term, motion)
        if desired - motion[2] > -_IRRELEVANT_ACCELERATION:
            point_jacobian(state, (body.link, part.link), point, normal)
            finish_row(state, term, motion, desired)
            if state.rows.count - first_row == MAX_COLLISION_ROWS:
                _drop_least_urgent(state.rows, state.chain.joints, first_row)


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
