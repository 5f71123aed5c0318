"""Obstacles that a tracker places anew every so often, and that stand still in between.

Their jumps give a velocity, which the collision rows expect to go on. It only steers: the braking
check takes an obstacle where it was placed.
"""

import numpy as np

from stess_ray.jit import Record, jitable
from stess_ray.scene.vectors import Vector, dot, norm, vector

_SMOOTHING = 0.05  # s; placements that come more often are averaged over this long
_LONGEST_PERIOD = 1.0  # s; after a longer pause, a placement is a new arrangement
_FASTEST = 2.0  # m/s; and so is a faster jump
PERIODS_EXPECTED = 2.5  # after so many without a placement, the obstacle has stopped


def follow(before: Record, placed: Record, now: float) -> None:
    """Write into `placed` what its jump from `before` tells."""
    elapsed, jump = now - before["placed_at"], placed["pose"][3] - before["pose"][3]
    period = max(elapsed, _SMOOTHING) if elapsed else before["period"]
    placed["placed_at"], placed["is_placed"] = now, True
    if before["is_placed"] and period and elapsed <= _LONGEST_PERIOD:
        # v += (jump - v elapsed) / period, which is jump / elapsed unless it is being averaged.
        velocity = before["tracked_velocity"] * (1 - elapsed / period) + jump / period
        if np.linalg.norm(velocity) <= _FASTEST:
            placed["tracked_velocity"], placed["period"] = velocity, period


@jitable
def expected_approach(body: Record, normal: Vector, now: float) -> tuple[float, float]:
    """How much nearer to take the body along a normal, and how fast it comes.

    That is what it has come since it was placed, and one more jump in any direction.
    """
    age, velocity = now - body.placed_at, vector(body.tracked_velocity)
    if not age < PERIODS_EXPECTED * body.period:
        return 0.0, 0.0
    speed = max(dot(normal, velocity), 0.0)
    return speed * age + norm(velocity) * body.period, speed
