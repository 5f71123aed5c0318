"""Writes one row of the hierarchy: J q'' = e''* - J' q' (thesis 2.2 to 2.5), or a bound by it."""

import math

from stess_ray.clock import CONTROL_DT
from stess_ray.jit import Record, jitable
from stess_ray.robots.joint_space import clamp
from stess_ray.safety.kinematics import joint_effect, joint_spin
from stess_ray.safety.limits import caution
from stess_ray.scene.vectors import Vector, dot

RECOVERING_BEYOND = 0.001  # m or rad
_PROMPT_DAMPING = 0.75
_BOW_LEAD = 1.5  # the arm needs time to make room, while its speed grows

Motion = tuple[float, float, float]
"""e, e' = J q' and J' q'."""


@jitable
def point_jacobian(state: Record, links: tuple[int, int], point: Vector, along: Vector) -> None:
    """Make the next row's J that of a point's motion along a direction, between two links."""
    jacobian = state.rows.jacobian[state.rows.count]
    for joint in range(state.chain.joints):
        moves = links[0] <= joint < links[1]
        jacobian[joint] = dot(along, joint_effect(state, joint, point)) if moves else 0.0


@jitable
def spin_jacobian(state: Record, link: int, about: Vector) -> None:
    """Make the next row's J that of a link's spin about a direction."""
    jacobian = state.rows.jacobian[state.rows.count]
    for joint in range(state.chain.joints):
        jacobian[joint] = dot(about, joint_spin(state, joint)) if joint < link else 0.0


@jitable
def joint_jacobian(state: Record, chosen: int) -> None:
    """Make the next row's J that of one joint."""
    for joint in range(state.chain.joints):
        state.rows.jacobian[state.rows.count, joint] = joint == chosen


@jitable
def tick_rate(motion: Motion) -> float:
    """e' as the difference over the last tick. J q' alone would let e creep along curves."""
    return motion[1] - 0.5 * CONTROL_DT * motion[2]


@jitable
def pd_acceleration(term: Record, motion: Motion) -> float:
    """e''* = -kp e - kd e' (2.3), with e capped on the side where it pulls."""
    error, gains = motion[0], term.gains
    if term.side >= 0:
        error = max(error, -gains.cap)
    if term.side <= 0:
        error = min(error, gains.cap)
    return -gains.kp * error - gains.kd * tick_rate(motion)


@jitable
def _within_jerk(state: Record, term: Record, desired: float) -> float:
    """A push of kd x for an error x in e' is cut to sqrt(2 jerk x), which can fade in time.

    A harder one would outlast the error under the jerk limit, and fling the arm back.
    """
    if term.side * desired < 0:  # a bound that only permits
        return desired
    most = math.sqrt(2 * state.stack.task_jerk * abs(desired) / term.gains.kd)
    return clamp(desired, -most, most)


@jitable
def bow(state: Record, drift: float) -> float:
    """What an e >= 0 loses to the curve of its path, when the joints brake in a straight line."""
    return _BOW_LEAD * max(-drift, 0.0) * state.rows.stopping_time**2 / 2


@jitable
def add_row(state: Record, task: int, priority: int, lower: float, upper: float) -> None:
    """Bound the row whose J was just written."""
    rows, joints, index = state.rows, state.chain.joints, state.rows.count
    rows.count += 1
    rows.task[index], rows.priority[index] = task, priority
    length = 0.0
    for joint in range(joints):
        length += abs(rows.jacobian[index, joint])
    if length < 1e-5:  # a singular pose; DAQP would fail the whole problem over this row
        if lower > 0 or upper < 0:
            rows.relaxed |= 1 << task
        lower, upper = -math.inf, math.inf
    rows.lower[joints + index], rows.upper[joints + index] = lower, upper


@jitable
def finish_row(state: Record, term: Record, motion: Motion, desired: float) -> None:
    rows = state.rows
    rows.error[rows.count], rows.rate[rows.count], rows.drift[rows.count] = motion
    rows.desired[rows.count] = desired
    if term.gains.kp:  # the action, which has none, fades by itself
        desired = _within_jerk(state, term, desired)
    lower = desired - motion[2] if term.side >= 0 else -math.inf
    upper = desired - motion[2] if term.side <= 0 else math.inf
    if term.side * motion[0] < -RECOVERING_BEYOND:
        rows.recovering |= 1 << term.task
    add_row(state, term.task, term.priority, lower, upper)


@jitable
def pull_for_room(state: Record, gains: Record, room: float) -> float:
    """-kp e for the room that is left after the bow, and promptly where none is."""
    prompt = max(gains.kp, gains.kd**2 / (2 * _PROMPT_DAMPING) ** 2)
    if room > 0:
        return -gains.kp * room / caution(state.rows.stopping_time)
    return prompt * min(-room, gains.cap)


@jitable
def finish_pd_row(state: Record, term: Record, motion: Motion) -> None:
    desired = pd_acceleration(term, motion)
    if term.is_keep_out:  # a fast arm keeps the room that its braking needs
        room = max(term.side * motion[0], 0.0)
        left = room - bow(state, term.side * motion[2])
        desired += term.side * (pull_for_room(state, term.gains, left) + term.gains.kp * room)
    finish_row(state, term, motion, desired)
