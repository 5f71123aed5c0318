"""Finds the pairs of a body and a part of the arm that are near each other."""

import math

from stess_ray.arrays import Array
from stess_ray.clock import CONTROL_DT
from stess_ray.jit import Record, Records, jitable
from stess_ray.robots.kinematics import part_pose
from stess_ray.safety.kinematics import twist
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

HELD_MARGINS = 2.0  # that a held object keeps, as it can slip and turn between the fingers
_SKIN = 0.05  # m; a thicker one makes the shortlist longer, and last longer


@jitable
def place_parts(state: Record, bodies: Records) -> None:
    for index in range(state.model.parts):
        store_pose(bodies[index].pose, part_pose(state.links.poses, bodies[index]))


@jitable
def pose_between(body: Record, part: Record) -> Pose:
    return relative(load_pose(body.pose), load_pose(part.pose))


@jitable
def pair_index(state: Record, body: int, part: int) -> int:
    return body * state.model.parts + part


@jitable
def margin_of(state: Record, pair: Record) -> float:
    return pair.margin if pair.margin else state.stack.margin


@jitable
def top_speed(state: Record, part: Record, dq: Array) -> float:
    """No point of the part moves faster."""
    velocity, spin = twist(state, (0, part.link), row(part.pose, 3), dq)
    return norm(velocity) + norm(spin) * part.bound


@jitable
def obstacle_speed(body: Record) -> float:
    return norm(vector(body.velocity)) + norm(vector(body.tracked_velocity))


@jitable
def closing_speed(state: Record, body: Record, part: Record, axis: Vector, dq: Array) -> float:
    """No point of the part moves faster against `axis`, which is fixed in the body's frame."""
    velocity, spin = twist(state, (body.link, part.link), row(part.pose, 3), dq)
    normal = rotate(load_pose(body.pose), axis)
    return max(norm(cross(spin, normal)) * part.bound - dot(normal, velocity), 0.0)


@jitable
def _covered_box(shortlist: Record, parts: int, axis: int) -> tuple[float, float]:
    low, high = math.inf, -math.inf
    for index in range(parts):
        centre, radius = shortlist.anchor[index, axis], shortlist.cover[index]
        low, high = min(low, centre - radius), max(high, centre + radius)
    return (low + high) / 2, (high - low) / 2


@jitable
def _renew_shortlist(state: Record, bodies: Records, pairs: Records, oncoming: float) -> None:
    """Put a ball around each part, and list the obstacles in it and the parts to keep it from.

    What is on link 0 never moves, so it is only a body that the other parts avoid.
    """
    shortlist, parts = state.shortlist, state.model.parts
    for index in range(parts):
        store_row(shortlist.anchor, index, row(bodies[index].pose, 3))
        shortlist.cover[index] = bodies[index].bound + shortlist.reach[index] + oncoming + _SKIN
    x, y = _covered_box(shortlist, parts, 0), _covered_box(shortlist, parts, 1)
    z, count = _covered_box(shortlist, parts, 2), 0
    for index in range(len(bodies)):
        body, is_obstacle = bodies[index], index >= state.model.first_obstacle
        if is_obstacle and box_gap(body, (x[0], y[0], z[0]), (x[1], y[1], z[1])) > 0:
            continue
        for part in range(parts):
            if index < parts:
                is_listed = state.model.guarded[index, part] > 0
            elif is_obstacle:
                gap = box_gap(body, row(shortlist.anchor, part), ZERO)
                is_listed = bodies[part].link > 0 and gap <= shortlist.cover[part]
                is_listed &= not bodies[part].ignores_obstacles
            elif body.only_part >= 0:  # objects jump about, so they are listed wherever they are
                is_listed = body.only_part == part
            else:
                is_listed = bodies[part].link > 0 and not bodies[part].may_touch
            if is_listed:
                pairs[count].listed_body, pairs[count].listed_part = index, part
                count += 1
    shortlist.count = count


@jitable
def list_near_pairs(
    state: Record, bodies: Records, pairs: Records, span: tuple[int, int], lookahead: float
) -> int:
    """List, and count, the pairs with a body in `span` that may be within their `reach`.

    An obstacle adds what it travels in `lookahead` seconds. The shortlist holds all such pairs
    for as long as each part, with its reach, stays inside its ball.
    """
    shortlist, reach, parts = state.shortlist, state.shortlist.reach, state.model.parts
    oncoming = lookahead * shortlist.fastest_obstacle
    for index in range(parts):
        moved = norm(sub(row(bodies[index].pose, 3), row(shortlist.anchor, index)))
        if not moved + bodies[index].bound + reach[index] + oncoming <= shortlist.cover[index]:
            _renew_shortlist(state, bodies, pairs, oncoming)
    count = 0
    for entry in range(shortlist.count):
        index, part = pairs[entry].listed_body, pairs[entry].listed_part
        if index >= span[1]:
            break
        if index < span[0]:
            continue
        body = bodies[index]
        own_reach = reach[index] if index < parts else 0.0
        if oncoming:
            own_reach += lookahead * obstacle_speed(body)
        gap = box_gap(body, row(bodies[part].pose, 3), ZERO) - bodies[part].bound
        if gap <= own_reach + reach[part]:
            pairs[count].body, pairs[count].part = index, part
            count += 1
    return count


@jitable
def set_reach(state: Record, reach: float) -> None:
    for index in range(state.model.parts):
        state.shortlist.reach[index] = reach


@jitable
def advance_obstacles(shortlist: Record, parts: int, bodies: Records) -> None:
    """By one tick. The balls shrink by as much as an obstacle can have entered them."""
    shortlist.now += CONTROL_DT
    if shortlist.fastest_obstacle:
        for index in range(parts, len(bodies)):
            for axis in range(3):
                bodies[index].pose[3, axis] += CONTROL_DT * bodies[index].velocity[axis]
        for index in range(parts):
            shortlist.cover[index] -= CONTROL_DT * shortlist.fastest_obstacle
