"""Joint position, velocity and acceleration limits, as bounds on q''."""

import math

from stess_ray.clock import CONTROL_DT
from stess_ray.jit import Record, jitable

POSITION_MARGIN = 0.005  # rad or m
_VELOCITY_GAIN = 40.0  # 1/s; eases into the velocity limit
_VELOCITY_SHARE, _SLOWDOWN_SHARE = 0.995, 0.9  # of what the braking check allows
_RAMP_SHARE = 0.4  # of the time to full acceleration, that the jerk limit adds to a stop
_USUAL_STOPPING_TIME = 0.2  # s, up to which the default gains slow an arm in time


@jitable
def _stopping_time(stack: Record, joint: int, speed: float) -> float:
    """About how many seconds' worth of its speed the joint travels while it brakes."""
    most = stack.max_acceleration[joint]
    return abs(speed) / (2 * most) + _RAMP_SHARE * CONTROL_DT * most / stack.max_change[joint]


@jitable
def caution(stopping_time: float) -> float:
    """An arm that is slow to stop divides kp by this, and so slows down earlier."""
    return max(stopping_time / _USUAL_STOPPING_TIME, 1.0)


@jitable
def _highest_acceleration(
    state: Record, joint: int, rooms: tuple[float, float], speed: float
) -> float:
    """Toward a limit and a slowdown's stop, which are `rooms` away and approached at `speed`."""
    stack, model, gains = state.stack, state.model, state.stack.limits_gains
    room = rooms[0] - POSITION_MARGIN - stack.joint_allowance
    kp = gains.kp / caution(_stopping_time(stack, joint, speed))
    by_position = kp * max(room, -gains.cap) - gains.kd * speed
    soon = max(rooms[1] - speed / _VELOCITY_GAIN, 0.0)  # the speed lags its bound by this much
    slowed = _SLOWDOWN_SHARE * max(math.sqrt(model.slope[joint] * soon) - model.offset[joint], 0.0)
    spare = min(_VELOCITY_SHARE * stack.max_velocity[joint], slowed) - speed
    jerk = stack.max_change[joint] / CONTROL_DT
    by_velocity = min(_VELOCITY_GAIN, math.sqrt(jerk / abs(spare))) * spare  # needs half the jerk
    limit = stack.max_acceleration[joint]
    return max(min(by_position, by_velocity, limit), -limit)


@jitable
def bound_joints(state: Record) -> None:
    model, rows = state.model, state.rows
    rows.stopping_time = 0.0
    for joint in range(state.chain.joints):
        q, dq = state.links.q[joint], state.links.dq[joint]
        above = model.upper[joint] - q, model.upper_stop[joint] - q
        below = q - model.lower[joint], q - model.lower_stop[joint]
        upper = _highest_acceleration(state, joint, above, dq)
        lower = -_highest_acceleration(state, joint, below, -dq)
        if lower > upper:  # too fast and past the other limit at once: slow down first
            lower = upper = upper if dq > 0 else lower
        rows.lower[joint], rows.upper[joint] = lower, upper
        if min(above[0], below[0]) < 0 or abs(dq) > 1.01 * state.stack.max_velocity[joint]:
            rows.recovering |= 1 << state.stack.limits_task
        rows.stopping_time = max(rows.stopping_time, _stopping_time(state.stack, joint, dq))
