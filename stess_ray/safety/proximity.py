"""Finds the pairs of a body and a part of the arm that are near each other."""

import math

from stess_ray.arrays import Array
from stess_ray.jit import Record, Records, jitable
from stess_ray.panda import CONTROL_DT
from stess_ray.safety.kinematics import part_pose, twist
from stess_ray.scene.bodies import box_gap
from stess_ray.scene.vectors import (
    ZERO,
    Pose,
    Vector,
    cross,
    dot,
    load_pose,
    norm,
    relative,
    rotate,
    row,
    store_pose,
    store_row,
    sub,
    vector,
)

_SKIN = 0.05  # m; a thicker one makes the shortlist longer, and last longer


@jitable
def place_parts(state: Record, bodies: Records) -> None:
    for index in range(state.parts):
        store_pose(bodies[index].pose, part_pose(state.poses, bodies[index]))


@jitable
def pose_between(body: Record, part: Record) -> Pose:
    return relative(load_pose(body.pose), load_pose(part.pose))


@jitable
def pair_index(state: Record, body: int, part: int) -> int:
    return body * state.parts + part


@jitable
def top_speed(state: Record, part: Record, dq: Array) -> float:
    """No point of the part moves faster."""
    velocity, spin = twist(state, (0, part.link), row(part.pose, 3), dq)
    return norm(velocity) + norm(spin) * part.bound


@jitable
def closing_speed(state: Record, body: Record, part: Record, axis: Vector, dq: Array) -> float:
    """No point of the part moves faster against `axis`, which is fixed in the body's frame."""
    velocity, spin = twist(state, (body.link, part.link), row(part.pose, 3), dq)
    normal = rotate(load_pose(body.pose), axis)
    return max(norm(cross(spin, normal)) * part.bound - dot(normal, velocity), 0.0)


@jitable
def _covered_box(state: Record, axis: int) -> tuple[float, float]:
    low, high = math.inf, -math.inf
    for index in range(1, state.parts):
        centre, radius = state.anchor[index, axis], state.cover[index]
        low, high = min(low, centre - radius), max(high, centre + radius)
    return (low + high) / 2, (high - low) / 2


@jitable
def _renew_shortlist(state: Record, bodies: Records, pairs: Records, oncoming: float) -> None:
    """Put a ball around each part, and list the obstacles in it and the parts that it can touch.

    Link 0 never moves, so it is no part of a pair, though it is a body that the other parts avoid.
    """
    for index in range(1, state.parts):
        store_row(state.anchor, index, row(bodies[index].pose, 3))
        state.cover[index] = bodies[index].bound + state.reach[index] + oncoming + _SKIN
    x, y, z = _covered_box(state, 0), _covered_box(state, 1), _covered_box(state, 2)
    count = 0
    for index in range(len(bodies)):
        body, of_arm = bodies[index], index < state.parts
        if not of_arm and box_gap(body, (x[0], y[0], z[0]), (x[1], y[1], z[1])) > 0:
            continue
        for part in range(1, state.parts):
            gap = box_gap(body, row(state.anchor, part), ZERO)
            if state.can_touch[index, part] if of_arm else gap <= state.cover[part]:
                pairs[count].listed_body, pairs[count].listed_part = index, part
                count += 1
    state.listed = count


@jitable
def list_near_pairs(
    state: Record, bodies: Records, pairs: Records, span: tuple[int, int], lookahead: float
) -> int:
    """List, and count, the pairs with a body in `span` that may be within `state.reach`.

    An obstacle adds what it travels in `lookahead` seconds. The shortlist holds all such pairs
    for as long as each part, with its reach, stays inside its ball.
    """
    oncoming = lookahead * state.fastest_obstacle
    for index in range(1, state.parts):
        moved = norm(sub(row(bodies[index].pose, 3), row(state.anchor, index)))
        if not moved + bodies[index].bound + state.reach[index] + oncoming <= state.cover[index]:
            _renew_shortlist(state, bodies, pairs, oncoming)
    count = 0
    for entry in range(state.listed):
        index, part = pairs[entry].listed_body, pairs[entry].listed_part
        if index >= span[1]:
            break
        if index < span[0]:
            continue
        body, of_arm = bodies[index], index < state.parts
        own_reach = state.reach[index] if of_arm else lookahead * norm(vector(body.velocity))
        gap = box_gap(body, row(bodies[part].pose, 3), ZERO) - bodies[part].bound
        if gap <= own_reach + state.reach[part]:
            pairs[count].body, pairs[count].part = index, part
            count += 1
    return count


@jitable
def advance_obstacles(state: Record, bodies: Records) -> None:
    """By one tick. The balls shrink by as much as an obstacle can have entered them."""
    if state.fastest_obstacle:
        for index in range(state.parts, len(bodies)):
            for axis in range(3):
                bodies[index].pose[3, axis] += CONTROL_DT * bodies[index].velocity[axis]
        for index in range(1, state.parts):
            state.cover[index] -= CONTROL_DT * state.fastest_obstacle
