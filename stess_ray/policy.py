"""The NAF network in NumPy, for everything that only reads it."""

import numpy as np
from numpy.typing import ArrayLike

from stess_ray.arrays import Array
from stess_ray.exchange import Weights

# A large L makes large errors, which can make it larger still. The presets stay below 2.
MOST_LOG_DIAGONAL = 3.0


class Policy:
    """Call it with an observation, or a batch, for the action in the environment's range."""

    def __init__(self, weights: Weights, action_low: Array, action_high: Array) -> None:
        self.weights, self._size = weights, len(action_low)
        self._middle, self._half = (action_high + action_low) / 2, (action_high - action_low) / 2
        self._layers = weights.layers()

    def __call__(self, observation: ArrayLike) -> Array:
        return self.to_environment(self.mu(observation))

    def to_environment(self, action: Array) -> Array:
        return (self._middle + self._half * action).astype(np.float32)

    def mu(self, observation: ArrayLike) -> Array:
        """The best action, in [-1, 1]."""
        mu = self._head(observation)[..., 1 : 1 + self._size]
        return np.tanh(mu) if self.weights.squash_mu else np.minimum(np.maximum(mu, -1), 1)

    def value(self, observation: ArrayLike) -> Array:
        """V, in the reward that the learner saw (`replay.reward`)."""
        return self._head(observation)[..., 0]

    def cholesky(self, observation: ArrayLike) -> Array:
        """L for one observation. The advantage's curvature is P = L L'."""
        entries = self._head(observation)[1 + self._size :]
        log_diagonal = np.minimum(entries[: self._size], MOST_LOG_DIAGONAL)
        lower = np.diag(self.weights.min_diagonal + np.exp(log_diagonal, dtype=np.float64))
        lower[np.tri(self._size, k=-1, dtype=bool)] = entries[self._size :]
        return lower

    def _head(self, observation: ArrayLike) -> Array:
        signal = np.asarray(observation, dtype=np.float32)
        if signal.shape[-1:] != self.weights.sizes[:1]:
            raise ValueError(
                f"expected {self.weights.sizes[0]} observed values, not {signal.shape}"
            )
        for matrix, bias in self._layers[:-1]:
            signal = signal @ matrix + bias
            signal = np.tanh(signal) if self.weights.activation == "tanh" else np.maximum(signal, 0)
        matrix, bias = self._layers[-1]
        return signal @ matrix + bias
