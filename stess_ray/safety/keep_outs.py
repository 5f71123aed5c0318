"""The inequality tasks that outrank the action, as the braking check sees them.

Each is a condition on one vector of the arm, its probe: a point, an axis or a joint's position.
"""

import math

from stess_ray.arrays import Array
from stess_ray.jit import Record, jitable
from stess_ray.robots.joint_space import clamp
from stess_ray.safety.terms import COSINE, JOINT, RADIAL
from stess_ray.scene.vectors import (
    Vector,
    add,
    dot,
    load_pose,
    norm,
    rotate,
    sub,
    times,
    transform,
    vector,
)

PLAY = 0.0009  # m or rad by which a keep-out may be entered


@jitable
def probe(term: Record, q: Array, poses: Array) -> Vector:
    if term.kind == JOINT:
        return q[term.link], 0.0, 0.0
    pose, local = load_pose(poses[term.link]), vector(term.local)
    return rotate(pose, local) if term.kind == COSINE else transform(pose, local)


@jitable
def least_room(term: Record, start: Vector, end: Vector) -> float:
    """On the straight line between two probes, in m or rad. It is negative inside the keep-out."""
    direction = (1.0, 0.0, 0.0) if term.kind == JOINT else vector(term.direction)
    start, end = sub(start, vector(term.origin)), sub(end, vector(term.origin))
    ends = dot(direction, start), dot(direction, end)
    if term.kind == RADIAL:
        start, end = sub(start, times(direction, ends[0])), sub(end, times(direction, ends[1]))
        chord = sub(end, start)
        nearest = clamp(-dot(start, chord) / max(dot(chord, chord), 1e-30), 0.0, 1.0)
        ends = norm(add(start, times(chord, nearest))), max(norm(start), norm(end))
    return term.scale * (min(ends) - term.value if term.side > 0 else term.value - max(ends))


@jitable
def floor_for(term: Record, room: float) -> float:
    """The least room allowed. An arm that was put inside may not get deeper than it has been."""
    floor = -PLAY if room >= -PLAY else room - PLAY
    return floor if room < term.floor - 1e-10 else max(floor, term.floor)


@jitable
def first_order_loss(state: Record, term: Record) -> float:
    """The most room that the trial's braking takes, but for the curvature of the probe's path."""
    trial, jacobian = state.trial, state.rows.jacobian[term.row]
    by_heading, by_start, travel = 0.0, 0.0, 0.0
    for joint in range(state.chain.joints):
        by_heading -= term.side * jacobian[joint] * trial.braking.heading[joint]
        by_start += term.side * jacobian[joint] * trial.braking.start[joint]
        travel += term.lever[joint] * trial.span[joint]
    loss = term.scale * (max(by_heading, 0.0) * trial.length + max(by_start, 0.0) * trial.bend)
    if term.kind == RADIAL and term.side < 0:  # |r + d| <= |r| + n . d + d^2 / 2|r|
        radius = state.rows.error[term.row] + term.value
        loss += travel**2 / (2 * radius) if radius > 0 else math.inf
    return loss
