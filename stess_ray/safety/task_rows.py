"""The error of each kind of term, with its Jacobian and drift. p is a point, u an axis."""

import math

from stess_ray.jit import Record, jitable
from stess_ray.panda import JOINTS
from stess_ray.safety import terms
from stess_ray.safety.kinematics import direction_motion, point_motion
from stess_ray.safety.rows import (
    finish_pd_row,
    finish_row,
    point_jacobian,
    spin_jacobian,
    tick_rate,
)
from stess_ray.scene.vectors import (
    AXES,
    Vector,
    cross,
    dot,
    load_pose,
    norm,
    rotate,
    sub,
    times,
    transform,
    vector,
)


@jitable
def _point(state: Record, term: Record) -> tuple[Vector, Vector, Vector]:
    point = transform(load_pose(state.poses[term.link]), vector(term.local))
    velocity, drift = point_motion(state, term.link, point)
    return point, velocity, drift


@jitable
def _axis(state: Record, term: Record) -> tuple[Vector, Vector, Vector]:
    axis = rotate(load_pose(state.poses[term.link]), vector(term.local))
    rate, drift = direction_motion(state, term.link, axis)
    return axis, rate, drift


@jitable
def _plane(state: Record, term: Record) -> None:
    """e = n . (p - o) - value"""
    point, velocity, drift = _point(state, term)
    normal = vector(term.direction)
    point_jacobian(state, (0, term.link), point, normal)
    error = dot(normal, sub(point, vector(term.origin))) - term.value
    finish_pd_row(state, term, (error, dot(normal, velocity), dot(normal, drift)))


@jitable
def _radial(state: Record, term: Record) -> None:
    """e = |r| - value, where r is p - o less its part along the line (none, for a point)."""
    point, velocity, drift = _point(state, term)
    line, offset = vector(term.direction), sub(point, vector(term.origin))
    offset = sub(offset, times(line, dot(line, offset)))
    distance = max(norm(offset), 1e-9)
    normal = times(offset, 1 / distance)
    rate = dot(normal, velocity)
    curving = (dot(velocity, velocity) - dot(line, velocity) ** 2 - rate**2) / distance
    point_jacobian(state, (0, term.link), point, normal)
    finish_pd_row(state, term, (distance - term.value, rate, dot(normal, drift) + curving))


@jitable
def _tracking(state: Record, term: Record) -> None:
    """e = p - o, capped in length so that the point travels in a straight line."""
    point, velocity, drift = _point(state, term)
    error = sub(point, vector(term.origin))
    pull = term.gains[0] * term.gains[2] / max(norm(error), term.gains[2])
    for axis in range(3):
        motion = (error[axis], velocity[axis], drift[axis])
        point_jacobian(state, (0, term.link), point, AXES[axis])
        finish_row(state, term, motion, -pull * error[axis] - term.gains[1] * tick_rate(motion))


@jitable
def _action(state: Record, term: Record) -> None:
    """The action takes the place of -kp e (5.2): e''* = kd (max_speed a - p'), capped in length."""
    point, velocity, drift = _point(state, term)
    squared = 0.0
    for axis in range(state.action_size):
        squared += (state.max_speed * state.action[axis] - velocity[axis]) ** 2
    gain = min(term.gains[1], term.gains[2] / math.sqrt(squared))
    for axis in range(state.action_size):
        motion = (0.0, velocity[axis], drift[axis])
        point_jacobian(state, (0, term.link), point, AXES[axis])
        shortfall = state.max_speed * state.action[axis] - tick_rate(motion)
        finish_row(state, term, motion, gain * shortfall)


@jitable
def _cosine(state: Record, term: Record) -> None:
    """e = d . u - value"""
    axis, rate, drift = _axis(state, term)
    direction = vector(term.direction)
    spin_jacobian(state, term.link, cross(axis, direction))
    error = dot(direction, axis) - term.value
    finish_pd_row(state, term, (error, dot(direction, rate), dot(direction, drift)))


@jitable
def _tilt(state: Record, term: Record) -> None:
    """e = 2 t . u / (1 + d . u): the angle from d toward t when small, and zero only at u = d."""
    axis, axis_rate, axis_drift = _axis(state, term)
    direction, across = vector(term.direction), vector(term.across)
    divisor = max(1 + dot(direction, axis), 1e-6)
    error = 2 * dot(across, axis) / divisor
    gradient = times(sub(times(across, 2.0), times(direction, error)), 1 / divisor)
    rate = dot(gradient, axis_rate)
    drift = dot(gradient, axis_drift) - 2 * rate * dot(direction, axis_rate) / divisor
    spin_jacobian(state, term.link, cross(axis, gradient))
    finish_pd_row(state, term, (error, rate, drift))


@jitable
def _joint(state: Record, term: Record) -> None:
    """e = q_i - value"""
    for joint in range(JOINTS):
        state.rows[state.count, joint] = joint == term.link
    finish_pd_row(state, term, (state.q[term.link] - term.value, state.dq[term.link], 0.0))


@jitable
def add_task_rows(state: Record, term: Record) -> None:
    if term.kind == terms.PLANE:
        _plane(state, term)
    elif term.kind == terms.RADIAL:
        _radial(state, term)
    elif term.kind == terms.TRACKING:
        _tracking(state, term)
    elif term.kind == terms.ACTION:
        _action(state, term)
    elif term.kind == terms.COSINE:
        _cosine(state, term)
    elif term.kind == terms.TILT:
        _tilt(state, term)
    elif term.kind == terms.JOINT:
        _joint(state, term)
