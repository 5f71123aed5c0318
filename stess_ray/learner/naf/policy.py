"""The NAF network in NumPy, for everything that only reads it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from stess_ray.arrays import Array
from stess_ray.exchange import Weights
from stess_ray.learner.layers import unpack
from stess_ray.policy import ActionScale, Operation, Policy, as_observed

# A large L makes large errors, which can make it larger still. The presets stay below 2.
MOST_LOG_DIAGONAL = 3.0


class NafWeights(NamedTuple):
    """`Weights.parts`. The first layer holds the input's scaling and any batch normalisation."""

    flat: Array
    """For each layer, its matrix (inputs by outputs) and then its bias."""
    sizes: Array
    """The last layer gives V, mu, log(L's diagonal - min_diagonal), and L below it by rows."""
    activation: str
    squash_mu: bool
    min_diagonal: float

    def packed(self, version: int) -> Weights:
        return Weights("naf", version, self._asdict())

    def layers(self) -> list[tuple[Array, Array]]:
        """Each layer's matrix and bias."""
        return unpack(self.flat, self.sizes)


class NafPolicy(Policy):
    def __init__(self, weights: Weights, action_low: Array, action_high: Array) -> None:
        self.weights, self.to_environment = weights, ActionScale(action_low, action_high)
        self._network = NafWeights(**weights.parts)
        *self._hidden, self._last = self._network.layers()
        self.observation_size, self._actions = int(self._network.sizes[0]), len(action_low)
        self._mu = slice(1, 1 + self._actions)

    def action(self, observation: ArrayLike) -> Array:
        mu = self._head(observation)[..., self._mu]
        return np.tanh(mu) if self._network.squash_mu else np.minimum(np.maximum(mu, -1), 1)

    def value(self, observation: ArrayLike) -> Array:
        return self._head(observation)[..., 0]

    def noise_shape(self, observation: ArrayLike) -> Array:
        """S S' is the inverse of the advantage's curvature P = L L'."""
        entries, size = self._head(observation)[self._mu.stop :], self._actions
        log_diagonal = np.minimum(entries[:size], MOST_LOG_DIAGONAL)
        lower = np.diag(self._network.min_diagonal + np.exp(log_diagonal, dtype=np.float64))
        lower[np.tri(size, k=-1, dtype=bool)] = entries[size:]
        return np.linalg.inv(lower.T)

    def operations(self) -> list[Operation]:
        chain = []
        for layer in self._hidden:
            chain += [Operation("Gemm", layer), Operation(self._network.activation.capitalize())]
        matrix, bias = self._last
        chain.append(Operation("Gemm", (matrix[:, self._mu], bias[self._mu])))
        if self._network.squash_mu:
            chain.append(Operation("Tanh"))
        # After a tanh too: onnxruntime's can pass 1 by a rounding error.
        return [*chain, Operation("Clip", (-1, 1))]

    def _head(self, observation: ArrayLike) -> Array:
        signal = as_observed(observation, self.observation_size)
        is_tanh = self._network.activation == "tanh"
        for matrix, bias in self._hidden:
            signal = signal @ matrix + bias
            signal = np.tanh(signal) if is_tanh else np.maximum(signal, 0)
        matrix, bias = self._last
        return signal @ matrix + bias
