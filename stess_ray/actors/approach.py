"""Brings the hand to the object while it explores. What it does there is left to be learned."""

import numpy as np

from stess_ray.arrays import Array
from stess_ray.config import Config
from stess_ray.config.layout import Laid

_LAG = 1.3  # steps over which the rest of the way is spread
_HOVER = 0.05  # m above the object, until open fingers are over it
_OVER = 0.015  # m
_BESIDE, _ARRIVED = 0.04, 0.055  # m from its centre, for a hand that cannot open
_LIFTED = 0.01  # m
_NOISE = 0.1
_LONGEST_WAIT = 20  # steps that a gripper is left to the policy before the help begins
_WANING = 100  # episodes over which that wait grows from nothing


class Approach:
    """It takes a share of the steps, until the hand has first arrived in an episode."""

    def __init__(self, config: Config, laid: Laid, size: int, rng: np.random.Generator) -> None:
        self._share, self._rng, self._size = config.exploration.approach, rng, size
        self._hand, self._object = slice(laid.layout.hand, laid.layout.hand + 3), laid.achieved
        self.grips = size == 4 if config.gymnasium else config.robot.has_gripper
        self._axes, self._step = config.task.dimensions, _LAG * config.task.step_length

    def begin_episode(self, observation: Array, number: int) -> None:
        """A gripper that is always helped at once never learns to recover from its own misses."""
        longest = _LONGEST_WAIT * min(number / _WANING, 1)
        self._wait = int(self._rng.uniform(0, longest)) if self.grips else 0
        self._has_arrived, self._height = False, observation[self._object][2]

    def act(self, observation: Array) -> Array | None:
        position = observation[self._object][:3]
        way = (position - observation[self._hand]).astype(float)
        self._has_arrived |= position[2] > self._height + _LIFTED
        self._has_arrived |= np.linalg.norm(way) < (_OVER if self.grips else _ARRIVED)
        if self._wait:
            self._wait -= 1
            return None
        if self._has_arrived or self._rng.random() >= self._share:
            return None
        level, action = np.linalg.norm(way[:2]), _NOISE * self._rng.standard_normal(self._size)
        if self.grips:
            way[2] += _HOVER * (level > _OVER)
            action[-1] += 1
        elif level:
            way[:2] *= 1 - _BESIDE / level
        action[: self._axes] += way[: self._axes] / self._step
        return action.clip(-1, 1)
