"""Writes one row of the hierarchy: J q'' = e''* - J' q' (thesis 2.2 to 2.5), or a bound by it."""

import math

from stess_ray.jit import Record, jitable
from stess_ray.panda import CONTROL_DT, JOINTS
from stess_ray.safety.kinematics import joint_axis, joint_effect
from stess_ray.scene.vectors import Vector, dot

_RECOVERING_BEYOND = 0.001

Motion = tuple[float, float, float]
"""e, e' = J q' and J' q'."""


@jitable
def point_jacobian(state: Record, links: tuple[int, int], point: Vector, along: Vector) -> None:
    """Make the next row's J that of a point's motion along a direction, between two links."""
    for joint in range(JOINTS):
        moves = links[0] <= joint < links[1]
        effect = dot(along, joint_effect(state, joint, point)) if moves else 0.0
        state.rows[state.count, joint] = effect


@jitable
def spin_jacobian(state: Record, link: int, about: Vector) -> None:
    """Make the next row's J that of a link's spin about a direction."""
    for joint in range(JOINTS):
        effect = dot(about, joint_axis(state, joint)) if joint < link else 0.0
        state.rows[state.count, joint] = effect


@jitable
def tick_rate(motion: Motion) -> float:
    """e' as the difference over the last tick. J q' alone would let e creep along curves."""
    return motion[1] - 0.5 * CONTROL_DT * motion[2]


@jitable
def pd_acceleration(term: Record, motion: Motion) -> float:
    """e''* = -kp e - kd e' (2.3), with e capped on the side where it pulls."""
    error, cap = motion[0], term.gains[2]
    if term.side >= 0:
        error = max(error, -cap)
    if term.side <= 0:
        error = min(error, cap)
    return -term.gains[0] * error - term.gains[1] * tick_rate(motion)


@jitable
def finish_row(state: Record, term: Record, motion: Motion, desired: float) -> None:
    """Bound the row whose J was just written."""
    index = state.count
    state.count += 1
    state.task[index], state.priority[index] = term.task, term.priority
    state.error[index], state.rate[index], state.drift[index] = motion
    state.desired[index] = desired
    lower = desired - motion[2] if term.side >= 0 else -math.inf
    upper = desired - motion[2] if term.side <= 0 else math.inf
    if term.side * motion[0] < -_RECOVERING_BEYOND:
        state.recovering |= 1 << term.task

    length = 0.0
    for joint in range(JOINTS):
        length += abs(state.rows[index, joint])
    if length < 1e-5:  # a singular pose; DAQP would fail the whole problem over this row
        if lower > 0 or upper < 0:
            state.relaxed |= 1 << term.task
        lower, upper = -math.inf, math.inf
    state.lower[JOINTS + index], state.upper[JOINTS + index] = lower, upper


@jitable
def finish_pd_row(state: Record, term: Record, motion: Motion) -> None:
    finish_row(state, term, motion, pd_acceleration(term, motion))
