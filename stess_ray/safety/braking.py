"""The motion by which the arm comes to rest after a command, within its jerk limit.

Tick 0 is the command's own, with the acceleration `start`. All joints then share three phases:

    ramp      the acceleration moves evenly from `start` to -heading / (D dt)
    hold      it stays there
    release   it moves evenly to zero

D = (ramp + release) / 2 + hold, and `heading` is the velocity that fading out `start` alone would
leave. Every acceleration, velocity and displacement is `heading` * u - `start` * v for two numbers
u and v. So the path is a straight line in joint space, but for a small bend during the ramp.
"""

import math

from stess_ray.arrays import Array
from stess_ray.clock import CONTROL_DT
from stess_ray.jit import Record, jitable

Shares = tuple[float, float]
"""u and v."""


@jitable
def plan_braking(state: Record, braking: Record, dq: Array, ddq: Array, effort: float) -> None:
    """A short braking after a tick at `ddq` has led to `dq`, with `effort` of the deceleration."""
    stack, ramp = state.stack, 1
    while True:
        least_span, area = 1e-9, 1e-9  # that D, and D * release, must have
        for joint in range(state.chain.joints):
            heading = dq[joint] + ddq[joint] * CONTROL_DT * (ramp - 1) / 2
            braking.start[joint], braking.heading[joint] = ddq[joint], heading
            at_once = abs(heading) / CONTROL_DT
            least_span = max(least_span, at_once / (effort * stack.max_acceleration[joint]))
            area = max(area, at_once / stack.max_change[joint])
        without_hold = (math.sqrt(ramp**2 + 8 * area) - ramp) / 2
        braking.ramp, braking.tick = ramp, 0
        braking.release = max(math.ceil(min(area / least_span, without_hold)), 1)
        braking.hold = max(math.ceil(least_span - (ramp + braking.release) / 2), 0)

        peak, needed = -1 / (_span(braking) * CONTROL_DT), 0.0
        for joint in range(state.chain.joints):
            change = braking.heading[joint] * peak - ddq[joint]
            needed = max(needed, abs(change) / stack.max_change[joint])
        if not needed > ramp:
            return
        ramp += max(int((needed - ramp) / 2), 1)


@jitable
def copy_braking(source: Record, target: Record, joints: int) -> None:
    for joint in range(joints):
        target.start[joint], target.heading[joint] = source.start[joint], source.heading[joint]
    target.ramp, target.hold, target.release = source.ramp, source.hold, source.release
    target.tick = source.tick


@jitable
def last_tick(braking: Record) -> int:
    """The first one with neither speed nor acceleration."""
    return braking.ramp + braking.hold + braking.release


@jitable
def _span(braking: Record) -> float:
    return (braking.ramp + braking.release) / 2 + braking.hold


@jitable
def _summed(ticks: int, sums: int) -> float:
    """max(ticks, 0), summed over the ticks so far that many times."""
    x = float(max(ticks, 0))
    return x if sums == 0 else x * (x + 1) / 2 if sums == 1 else x * (x + 1) * (x + 2) / 6


@jitable
def _trapezoid(braking: Record, tick: int, sums: int) -> float:
    """Of height 1 / D, so that it sums to 1."""
    released = tick - braking.ramp - braking.hold
    rise = (_summed(tick, sums) - _summed(tick - braking.ramp, sums)) / braking.ramp
    fall = (_summed(released, sums) - _summed(released - braking.release, sums)) / braking.release
    return (rise - fall) / _span(braking)


@jitable
def acceleration_in(braking: Record, tick: int) -> Shares:
    fading = _summed(braking.ramp - tick, 0) / braking.ramp
    return -_trapezoid(braking, tick, 0) / CONTROL_DT, -fading


@jitable
def velocity_after(braking: Record, tick: int) -> Shares:
    fading = _summed(braking.ramp - tick - 1, 1) / braking.ramp
    return 1 - _trapezoid(braking, tick, 1), CONTROL_DT * fading


@jitable
def travel_after(braking: Record, tick: int) -> Shares:
    """Since before tick 0. Neither number ever falls."""
    ramp = braking.ramp
    faded = (_summed(ramp - 1, 2) - _summed(ramp - tick - 2, 2)) / ramp
    return CONTROL_DT * (tick + 1 - _trapezoid(braking, tick, 2)), CONTROL_DT**2 * faded


@jitable
def of_joint(braking: Record, shares: Shares, joint: int) -> float:
    return braking.heading[joint] * shares[0] - braking.start[joint] * shares[1]
