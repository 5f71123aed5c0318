"""The arm's motion as a function of time. It always ends at rest."""

import math

import numpy as np

from stess_ray.arrays import Array
from stess_ray.clock import CONTROL_DT

_SAME_JERK = 1e-9  # rad/s per tick squared


class Plan:
    """Ticks follow the filter's rule: q[k] = q[k - 1] + dq[k] dt.

    The robot is asked for p[k] = q[k] - dq[k] dt / 2, the middle of each tick's segment. A cubic
    through these with the velocities dq[k] has exactly the filter's acceleration, and it cuts the
    corners between the checked segments by no more than q'' dt^2 / 8, which is 0.07 mrad.
    """

    def __init__(self, q: Array, memory: int) -> None:
        """At rest at `q`. It remembers `memory` ticks before the newest command."""
        self._first, self._memory = 0, np.arange(-memory, 1)
        self._q, self._dq = q[None], np.zeros((1, len(q)))

    @property
    def rest(self) -> int:
        """The tick from which the arm stands still."""
        return self._first + len(self._q) - 1

    def state(self, tick: int) -> tuple[Array, Array]:
        row = min(max(tick - self._first, 0), len(self._q) - 1)
        return self._q[row], self._dq[row]

    def branch(self, tick: int, velocities: Array) -> None:
        """Replace all that follows `tick`. The last of the velocities must be zero."""
        kept = self._memory + (tick - self._first)
        q, dq = self._q.take(kept, 0, mode="clip"), self._dq.take(kept, 0, mode="clip")
        self._q = np.concatenate([q, q[-1] + CONTROL_DT * velocities.cumsum(axis=0)])
        self._dq = np.concatenate([dq, velocities])
        self._first = tick + int(self._memory[0])

    def position(self, tick: float) -> Array:
        """Where the robot should be, also between two ticks."""
        whole = math.floor(tick + 0.5)
        q, dq = self.state(whole)
        return q + dq * ((tick - whole - 0.5) * CONTROL_DT)

    def knots(self, first: int) -> tuple[Array, Array, Array]:
        """Ticks, positions and velocities: at `first`, where the jerk changes, at rest."""
        ticks = np.arange(first, max(self.rest, first) + 1)
        q, dq = (rows.take(ticks - self._first, 0, mode="clip") for rows in (self._q, self._dq))
        kept = np.ones(len(ticks), bool)
        kept[1:-2] = np.abs(np.diff(dq, 3, axis=0)).max(axis=1) > _SAME_JERK
        return ticks[kept], q[kept] - dq[kept] * (CONTROL_DT / 2), dq[kept]
