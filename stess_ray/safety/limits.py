"""Joint position, velocity and acceleration limits, as bounds on q''."""

from stess_ray.jit import Record, jitable
from stess_ray.panda import JOINTS, LOWER, UPPER

_POSITION_MARGIN = 0.005  # rad
_VELOCITY_GAIN = 40.0  # 1/s; eases into the velocity limit


@jitable
def _highest_acceleration(state: Record, joint: int, room: float, speed: float) -> float:
    """Toward a limit that is `room` away and approached at `speed`."""
    kp, kd, cap = state.limits_gains[0], state.limits_gains[1], state.limits_gains[2]
    by_position = kp * max(room - _POSITION_MARGIN, -cap) - kd * speed
    by_velocity = _VELOCITY_GAIN * (state.max_velocity[joint] - speed)
    limit = state.max_acceleration[joint]
    return max(min(by_position, by_velocity, limit), -limit)


@jitable
def bound_joints(state: Record) -> None:
    for joint in range(JOINTS):
        q, dq = state.q[joint], state.dq[joint]
        upper = _highest_acceleration(state, joint, UPPER[joint] - q, dq)
        lower = -_highest_acceleration(state, joint, q - LOWER[joint], -dq)
        if lower > upper:  # too fast and past the other limit at once: slow down first
            lower = upper = upper if dq > 0 else lower
        state.lower[joint], state.upper[joint] = lower, upper
        if not LOWER[joint] <= q <= UPPER[joint] or abs(dq) > 1.01 * state.max_velocity[joint]:
            state.recovering |= 1 << state.limits_task
