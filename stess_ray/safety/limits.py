"""Joint position, velocity and acceleration limits, as bounds on q''."""

import math

from stess_ray.jit import Record, jitable

POSITION_MARGIN = 0.005  # rad or m
_VELOCITY_GAIN = 40.0  # 1/s; eases into the velocity limit
_SLOWDOWN_SHARE = 0.9


@jitable
def _highest_acceleration(
    state: Record, joint: int, rooms: tuple[float, float], speed: float
) -> float:
    """Toward a limit and a slowdown's stop, which are `rooms` away and approached at `speed`."""
    stack, model, gains = state.stack, state.model, state.stack.limits_gains
    by_position = gains.kp * max(rooms[0] - POSITION_MARGIN, -gains.cap) - gains.kd * speed
    soon = max(rooms[1] - speed / _VELOCITY_GAIN, 0.0)  # the speed lags its bound by this much
    slowed = _SLOWDOWN_SHARE * max(math.sqrt(model.slope[joint] * soon) - model.offset[joint], 0.0)
    by_velocity = _VELOCITY_GAIN * (min(stack.max_velocity[joint], slowed) - speed)
    limit = stack.max_acceleration[joint]
    return max(min(by_position, by_velocity, limit), -limit)


@jitable
def bound_joints(state: Record) -> None:
    model, rows = state.model, state.rows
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
