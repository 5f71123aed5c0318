"""Estimates how far the arm is off the plan, from positions that are noisy and late.

For each whole number of ticks that they may be late by, an alpha-beta filter follows the error
e = q - q_plan of that time, whose acceleration is the correction that was sent then. The lag is the
mix of two neighbours that has predicted best. Fitting it to the plan itself would not do: the
correction would drive the arm ahead of the plan, until any guess came true.
"""

import math

from stess_ray.arrays import Array
from stess_ray.clock import CONTROL_DT
from stess_ray.jit import Record, jitable
from stess_ray.robots.joint_space import clamp, dot_joints
from stess_ray.safety.state import HISTORY

POSITION, VELOCITY, CORRECTION = range(3)  # in the history; the first two also in an error
_ALPHA, _BETA = 0.25, 0.035
_NOISE = 2e-7  # rad^2, summed over the joints, that a position is not expected to beat
_SUDDEN = 0.0015  # rad along the path
_LAG_MEMORY = 0.998  # from tick to tick


@jitable
def slot(observer: Record, ticks_ago: int) -> int:
    return (observer.newest - ticks_ago) % HISTORY


@jitable
def planned(observer: Record, order: int, joint: int) -> float:
    """At the time of the measurement."""
    newer = observer.history[slot(observer, observer.lag), order, joint]
    older = observer.history[slot(observer, observer.lag + 1), order, joint]
    return newer + observer.fraction * (older - newer)


@jitable
def _mixed(observer: Record, values: Array, joint: int) -> float:
    newer, older = values[observer.lag, joint], values[observer.lag + 1, joint]
    return newer + observer.fraction * (older - newer)


@jitable
def _predict(observer: Record, q: Array) -> None:
    for lag in range(observer.most_lag + 1):
        past = observer.history[slot(observer, lag)]
        for joint in range(len(q)):
            observer.rates[lag, joint] += CONTROL_DT * past[CORRECTION, joint]
            observer.errors[lag, joint] += CONTROL_DT * observer.rates[lag, joint]
            expected = past[POSITION, joint] + observer.errors[lag, joint]
            observer.misses[lag, joint] = q[joint] - expected


@jitable
def _choose_lag(observer: Record) -> None:
    """By least squares, in which a tick that no lag explains counts for little."""
    misses, squares, products, least = (
        observer.misses,
        observer.squares,
        observer.products,
        math.inf,
    )
    for lag in range(observer.most_lag + 1):
        least = min(least, dot_joints(misses[lag], misses[lag]))
    weight = 1 / (least + _NOISE)
    for lag in range(observer.most_lag + 1):
        squares[lag] = _LAG_MEMORY * squares[lag] + weight * dot_joints(misses[lag], misses[lag])
        product = dot_joints(misses[lag], misses[lag + 1])
        products[lag] = _LAG_MEMORY * products[lag] + weight * product
    least = math.inf
    for lag in range(observer.most_lag):
        slope = squares[lag] - products[lag]
        curvature = slope + squares[lag + 1] - products[lag]
        fraction = clamp(slope / curvature, 0.0, 1.0) if curvature > 0 else 0.0
        cost = squares[lag] + fraction * (fraction * curvature - 2 * slope)
        if cost < least:
            least, observer.lag, observer.fraction = cost, lag, fraction


@jitable
def _jitter(observer: Record, joints: int) -> float:
    """The ticks by which this measurement came early. A true error would not be so sudden."""
    along, motion = 0.0, 0.0
    for joint in range(joints):
        step = CONTROL_DT * planned(observer, VELOCITY, joint)
        along += step * _mixed(observer, observer.misses, joint)
        motion += step * step
    early = clamp(along / (motion + _NOISE), -observer.most_lag, observer.most_lag)
    return early if early**2 * motion > _SUDDEN**2 else 0.0


@jitable
def compare(observer: Record, q: Array, dq: Array) -> None:
    """Find the lag, and this measurement's `residual`."""
    _predict(observer, q)
    _choose_lag(observer)
    observer.early = _jitter(observer, len(q))
    for joint in range(len(q)):
        velocity = planned(observer, VELOCITY, joint)
        position = planned(observer, POSITION, joint) + observer.early * CONTROL_DT * velocity
        observer.residual[POSITION, joint] = q[joint] - position
        observer.residual[VELOCITY, joint] = dq[joint] - velocity


@jitable
def believe(observer: Record, joints: int) -> None:
    """Take in the measurement that was compared, and find the `error` of the present tick."""
    for joint in range(joints):
        shift = observer.early * CONTROL_DT * planned(observer, VELOCITY, joint)
        for lag in range(observer.most_lag + 1):
            miss = observer.misses[lag, joint] - shift
            observer.errors[lag, joint] += _ALPHA * miss
            observer.rates[lag, joint] += _BETA / CONTROL_DT * miss

        error, rate = (
            _mixed(observer, observer.errors, joint),
            _mixed(observer, observer.rates, joint),
        )
        for ago in range(observer.lag, -1, -1):  # what the corrections since then have done
            seconds = CONTROL_DT * (observer.fraction if ago == observer.lag else 1.0)
            rate += seconds * observer.history[slot(observer, ago), CORRECTION, joint]
            error += seconds * rate
        observer.error[POSITION, joint], observer.error[VELOCITY, joint] = error, rate


@jitable
def restart(observer: Record, q: Array, dq: Array, joints: int) -> None:
    """As if the arm had been on the plan, and at these q and dq, for ever."""
    observer.lag, observer.fraction = 0, 0.0
    for ago in range(observer.most_lag + 2):
        past = observer.history[slot(observer, ago)]
        observer.squares[ago] = observer.products[ago] = 0.0
        for joint in range(joints):
            past[POSITION, joint], past[VELOCITY, joint] = q[joint], dq[joint]
            past[CORRECTION, joint] = observer.errors[ago, joint] = observer.rates[ago, joint] = 0.0
            observer.error[POSITION, joint] = observer.error[VELOCITY, joint] = 0.0


@jitable
def move_past(observer: Record, by: Array, joints: int) -> None:
    """The plan has been moved onto the arm, by this much in position and in velocity."""
    for joint in range(joints):
        offset, rate_offset = by[POSITION, joint], by[VELOCITY, joint]
        error, rate = (
            _mixed(observer, observer.errors, joint),
            _mixed(observer, observer.rates, joint),
        )
        for ago in range(observer.most_lag + 2):
            past = observer.history[slot(observer, ago)]
            past[POSITION, joint] += offset - ago * CONTROL_DT * rate_offset
            past[VELOCITY, joint] += rate_offset
            past[CORRECTION, joint] = 0.0
            observer.errors[ago, joint] -= error
            observer.rates[ago, joint] -= rate
        observer.error[POSITION, joint] = observer.error[VELOCITY, joint] = 0.0
