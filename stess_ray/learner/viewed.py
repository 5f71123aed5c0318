"""Lets any algorithm learn and act in a task's `View`."""

import numpy as np
from numpy.typing import ArrayLike

from stess_ray.arrays import Array
from stess_ray.config.learning import Learner as Settings
from stess_ray.exchange import Columns, LearnerReport, Spaces, State, Weights
from stess_ray.learner.protocol import Algorithm
from stess_ray.policy import Operation, Policy, as_observed
from stess_ray.view import View

_PREFIX = "view_"


def split(weights: Weights) -> tuple[Weights, View | None]:
    """The algorithm's own weights, and the view that they were learned in."""
    own = {name: part for name, part in weights.parts.items() if not name.startswith(_PREFIX)}
    if len(own) == len(weights.parts):
        return weights, None
    return weights._replace(parts=own), View(*(weights.parts[_PREFIX + f] for f in View._fields))


class ViewedLearner:
    def __init__(self, algorithm: Algorithm, settings: Settings, spaces: Spaces, seed: int) -> None:
        assert spaces.view
        self._view, self._columns = spaces.view, Columns(spaces)
        size = self._view.see(spaces.centre)[0].size
        seen = spaces._replace(centre=np.zeros(size), scaling=np.eye(size), view=None)
        self._learner = algorithm.make_learner(settings, seen, seed)
        self.updates = 0

    def step(self, batches: Array, progress: float = 0.0) -> LearnerReport:
        view, columns = self._view, self._columns
        mirrors = view.training_frames(batches.shape[:-1])
        inputs, frames = view.see(batches[..., columns.observation], mirrors)
        next_inputs, _ = view.see(batches[..., columns.next_observation], mirrors)
        actions = view.seen_action(batches[..., columns.action], frames)
        rows = np.concatenate([inputs, next_inputs, actions, batches[..., columns.reward :]], -1)
        report = self._learner.step(rows, progress)
        self.updates = report.updates
        return report

    def weights(self) -> Weights:
        own = self._learner.weights()
        view = {_PREFIX + name: part for name, part in self._view._asdict().items()}
        return own._replace(parts=own.parts | view)

    def start_from(self, weights: Weights) -> None:
        own, view = split(weights)
        assert view
        self._view = view
        self._learner.start_from(own)

    def state(self) -> State:
        return self._learner.state() | {"view": self._view._asdict()}

    def restore(self, state: State) -> None:
        self._learner.restore(state)
        self._view, self.updates = View(**state["view"]), self._learner.updates


class ViewedPolicy(Policy):
    view: View

    def __init__(self, weights: Weights, view: View, inner: Policy) -> None:
        self.weights, self.view, self._inner = weights, view, inner
        self.to_environment, self.observation_size = inner.to_environment, len(view.matrix)

    def action(self, observation: ArrayLike) -> Array:
        inputs, frame = self.view.see(as_observed(observation, self.observation_size))
        return self.view.real_action(self._inner.action(inputs), frame)

    def value(self, observation: ArrayLike) -> Array:
        return self._inner.value(self.view.see(as_observed(observation, self.observation_size))[0])

    def noise_shape(self, observation: ArrayLike) -> Array:
        inputs, frame = self.view.see(as_observed(observation, self.observation_size))
        return self.view.turned_back(self._inner.noise_shape(inputs).T, frame).T

    def operations(self) -> list[Operation]:
        return self._inner.operations()
