"""Finds the pairs of a body and a part of the arm that are near each other."""

import math

from stess_ray.arrays import Array
from stess_ray.jit import Record, Records, jitable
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
    vector,
)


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
def _reachable_box(state: Record, bodies: Records, axis: int) -> tuple[float, float]:
    low, high = math.inf, -math.inf
    for index in range(1, state.parts):
        centre, radius = bodies[index].pose[3, axis], bodies[index].bound + state.reach[index]
        low, high = min(low, centre - radius), max(high, centre + radius)
    return (low + high) / 2, (high - low) / 2


@jitable
def list_near_pairs(
    state: Record, bodies: Records, pairs: Records, span: tuple[int, int], lookahead: float
) -> int:
    """List, and count, the pairs with a body in `span` that may be within `state.reach`.

    An obstacle adds what it travels in `lookahead` seconds. Link 0 never moves, so it is no part
    of a pair, though it is a body that the other parts avoid.
    """
    x = _reachable_box(state, bodies, 0)
    y = _reachable_box(state, bodies, 1)
    z = _reachable_box(state, bodies, 2)
    count = 0
    for index in range(span[0], span[1]):
        body, of_arm = bodies[index], index < state.parts
        own_reach = state.reach[index] if of_arm else lookahead * norm(vector(body.velocity))
        if box_gap(body, (x[0], y[0], z[0]), (x[1], y[1], z[1])) > own_reach:
            continue
        for part in range(1, state.parts):
            if of_arm and not state.can_touch[index, part]:
                continue
            gap = box_gap(body, row(bodies[part].pose, 3), ZERO) - bodies[part].bound
            if gap <= own_reach + state.reach[part]:
                pairs[count].body, pairs[count].part = index, part
                count += 1
    return count
