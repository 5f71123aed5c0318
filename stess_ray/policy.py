"""What acts on a learner's weights. A policy needs only NumPy."""

from collections.abc import Mapping
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike

from stess_ray.arrays import Array
from stess_ray.exchange import Weights
from stess_ray.tasks.goal_envs import as_row
from stess_ray.view import View


def as_observed(observation: ArrayLike, size: int) -> Array:
    values = np.asarray(observation, np.float32)
    if values.shape[-1:] != (size,):
        raise ValueError(f"expected {size} observed values, not {values.shape}")
    return values


class ActionScale:
    """Maps an action in [-1, 1] to the environment's range."""

    def __init__(self, low: Array, high: Array) -> None:
        self.middle, self.half = (high + low) / 2, (high - low) / 2

    def __call__(self, action: Array) -> Array:
        return (self.middle + self.half * action).astype(np.float32)


class Operation(NamedTuple):
    """An ONNX operator. Its inputs are the result of the one before it, then `constants`."""

    operator: str
    constants: tuple[Array | float, ...] = ()


class Policy(Protocol):
    """Call it with an observation, or a batch, for the action in the environment's range.

    An algorithm's policy inherits from this, for `__call__` and `noise_shape`.
    """

    weights: Weights
    observation_size: int
    to_environment: ActionScale
    view: View | None = None
    """With one, `operations` lead from its inputs to an action as it is seen there."""

    def __call__(self, observation: ArrayLike | Mapping[str, ArrayLike]) -> Array:
        if isinstance(observation, Mapping):
            observation = as_row(observation, self.observation_size)
        return self.to_environment(self.action(observation))

    def action(self, observation: ArrayLike) -> Array:
        """The best action, in [-1, 1]."""

    def value(self, observation: ArrayLike) -> Array:
        """The expected return, in the reward that the learner saw (`replay.reward`)."""

    def noise_shape(self, observation: ArrayLike) -> Array:
        """A matrix S for one observation: S S' is large where the action matters little."""
        return np.eye(len(self.to_environment.half))

    def operations(self) -> list[Operation]:
        """`action` for a batch, as a chain that can be exported."""
