"""What an algorithm provides. The policy's half is in `stess_ray.policy`."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

from stess_ray.arrays import Array
from stess_ray.config.learning import Learner as Settings
from stess_ray.exchange import LearnerReport, Spaces, State, Weights
from stess_ray.policy import Policy


class Learner(Protocol):
    updates: int
    """In all, so far."""

    def step(self, batches: Array, progress: float = 0.0) -> LearnerReport:
        """One update for each batch. `progress` through the run goes from 0 to 1.

        `batches` is indexed by batch, transition and `Columns`.
        """

    def weights(self) -> Weights:
        """A copy of what acts, for raw observations. Raises `TrainingError` after diverging."""

    def start_from(self, weights: Weights) -> None:
        """Take over the weights of a run that agrees on `Algorithm.network_keys`."""

    def state(self) -> State:
        """A copy of all that an update changes. It has the key `updates`."""

    def restore(self, state: State) -> None:
        """Go on exactly as the learner that gave `state` would."""


class Algorithm(NamedTuple):
    make_learner: Callable[[Settings, Spaces, int], Learner]
    """The number is the seed. Only this may import torch."""
    make_policy: Callable[[Weights, Array, Array], Policy]
    """The arrays are the lower and the upper bounds of the environment's actions."""
    network_keys: tuple[str, ...]
    """The settings that decide what the weights mean."""
