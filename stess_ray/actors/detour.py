"""Sends the exploring policy to goals of its own, so that it finds ways around things.

A policy that only heads for the real goal can press an object against a wall for ever.
"""

import numpy as np

from stess_ray.arrays import Array
from stess_ray.config.layout import Laid

_FARTHEST = 0.2  # m along each axis
_REACHED = 0.05  # m


class Detour:
    """In a share of the episodes, the object is first to go to a random point near it."""

    def __init__(
        self, share: float, laid: Laid, can_lift: bool, max_steps: int, rng: np.random.Generator
    ) -> None:
        self._share, self._laid, self._rng = share, laid, rng
        self._longest, self._highest = 2 * max_steps // 3, _FARTHEST * can_lift

    def begin_episode(self, observation: Array) -> None:
        self._steps_left = self._longest * (self._rng.random() < self._share)
        way = self._rng.uniform((-_FARTHEST, -_FARTHEST, 0), (_FARTHEST, _FARTHEST, self._highest))
        self._point = observation[self._laid.achieved][:3] + way

    def shown(self, observation: Array) -> Array:
        """What the policy acts on. The replay gets the real observation."""
        if np.linalg.norm(observation[self._laid.achieved][:3] - self._point) < _REACHED:
            self._steps_left = 0
        if not self._steps_left:
            return observation
        self._steps_left -= 1
        shown = observation.copy()
        shown[self._laid.goal] = np.append(self._point, observation[self._laid.achieved][3:])
        return shown
