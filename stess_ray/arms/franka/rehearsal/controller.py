"""How velocity_controllers/JointTrajectoryController turns messages into joint velocities."""

import math
from functools import cache, cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from stess_ray.arrays import Array

Knot = tuple[float, Array]
"""A time, and rows of positions, then velocities and accelerations if they are given."""


@cache
def _derivatives(size: int, at: float) -> Array:
    """Row d holds the d-th derivatives of 1, s, s^2, ... at s = `at`."""
    return np.array(
        [[math.perm(power, d) * at ** max(power - d, 0) for power in range(size)] for d in range(3)]
    )


@cache
def _hermite(order: int) -> Array:
    """From `order` derivatives at s = 0 and at s = 1 to the coefficients of the polynomial."""
    ends = [_derivatives(2 * order, at)[:order] for at in (0.0, 1.0)]
    return np.linalg.inv(np.concatenate(ends))


class Segment:
    """Linear, cubic or quintic, by what both of its ends give. After its end it stands still."""

    def __init__(self, first: Knot, last: Knot) -> None:
        (self.start, self._from), (self.end, self._to) = first, last

    def sample(self, time: float) -> Array:
        """Rows of positions, velocities and accelerations."""
        if time > self.end:
            return np.concatenate([self._to[:1], np.zeros((2, self._to.shape[1]))])
        s = (time - self.start) / (self.end - self.start)
        return self._polynomials @ s ** np.arange(self._polynomials.shape[2])

    @cached_property
    def _polynomials(self) -> Array:
        """Coefficients by derivative, joint and power of s."""
        order = min(len(self._from), len(self._to))
        scale = (self.end - self.start) ** np.arange(3)[:, None]
        ends = np.concatenate([end[:order] * scale[:order] for end in (self._from, self._to)])
        coefficients, size = (_hermite(order) @ ends).T, 2 * order
        factors = _derivatives(size, 1.0) / scale
        polynomials = np.zeros((3, *coefficients.shape))
        for d in range(3):
            polynomials[d, :, : size - d] = (coefficients * factors[d])[:, d:]
        return polynomials


class TrajectoryController:
    """Times are seconds on the controller's own clock. It starts by holding `q`."""

    def __init__(self, settings: dict[str, Any], joints: list[str], q: Array) -> None:
        self._joints = joints
        self._gain = np.array([settings["gains"][joint]["p"] for joint in joints])
        self._feedforward = np.array([settings.get("velocity_ff", {}).get(j, 0) for j in joints])
        self._segments = _holding(q)

    def receive(
        self, names: list[str], start: float, knots: list[Knot], now: float, q: Array
    ) -> None:
        """Take a message whose knots count from `start`. One that is not valid is ignored."""
        if not knots:
            self._segments = _holding(q)
            return
        increasing = all(a[0] < b[0] for a, b in pairwise(knots))
        if not increasing or sorted(names) != sorted(self._joints):
            return
        columns = slice(None) if names == self._joints else [*map(names.index, self._joints)]
        ahead = [(start + time, rows[:, columns]) for time, rows in knots if start + time > now]
        if not ahead:
            return
        # The old motion goes on until the message starts, and one segment bridges to the new one.
        joint = max(start, now)
        kept = [segment for segment in self._segments if segment.start <= joint]
        bridge = (joint, kept[-1].sample(joint))
        self._segments = kept + [Segment(*ends) for ends in pairwise([bridge, *ahead])]

    def command(self, now: float, q: Array) -> Array:
        """v = velocity_ff v_desired + p (q_desired - q)."""
        segments = self._segments
        while len(segments) > 1 and segments[1].start <= now:
            del segments[0]
        desired = segments[0].sample(now)
        return self._feedforward * desired[1] + self._gain * (desired[0] - q)


def _holding(q: Array) -> list[Segment]:
    return [Segment((-math.inf, q[None]), (-math.inf, q[None]))]
