"""One network with one head for V, mu and L. Its parameters are views of one flat tensor.

A batch has one column per transition: the head's narrow products are four times faster that way.
"""

from itertools import pairwise

import numpy as np
import torch
from torch import Tensor

from stess_ray.arrays import Array
from stess_ray.config.learning import Learner as Settings
from stess_ray.exchange import Weights

_NORM_MOMENTUM = 0.1
_NORM_EPSILON = 1e-5


def layer_sizes(settings: Settings, inputs: int, actions: int) -> tuple[int, ...]:
    return inputs, *settings.hidden, 1 + actions + actions * (actions + 1) // 2


def initial_parameters(
    settings: Settings, sizes: tuple[int, ...], rng: np.random.Generator
) -> Array:
    """Uniform within 1 / sqrt(inputs), as in torch, and a tenth of that for the head."""
    layers = [rng.uniform(-1, 1, (n + 1) * m) / np.sqrt(n) for n, m in pairwise(sizes)]
    layers[-1] *= 0.1
    if settings.batch_norm:
        layers += [np.ones(sizes[0]), np.zeros(sizes[0])]
    return np.concatenate(layers, dtype=np.float32)


def _tanh(x: Tensor) -> Tensor:
    """On the CPU this takes a third of the time of torch.tanh."""
    return (x * 2).sigmoid_().mul(2).sub_(1)


class Network:
    def __init__(self, settings: Settings, sizes: tuple[int, ...], flat: Tensor) -> None:
        self.flat, self._batch_norm = flat, settings.batch_norm
        self._activate = torch.relu_ if settings.activation == "relu" else _tanh
        shapes: list[tuple[int, ...]] = []
        for inputs, outputs in pairwise(sizes):
            shapes += [(outputs, inputs), (outputs, 1)]
        shapes += [sizes[:1]] * 2 * settings.batch_norm
        pieces = flat.split([int(np.prod(shape)) for shape in shapes])
        self.parameters = tuple(
            piece.view(shape).detach() for piece, shape in zip(pieces, shapes, strict=True)
        )
        self._layers = [self.parameters[2 * i : 2 * i + 2] for i in range(len(sizes) - 1)]
        self.statistics = torch.stack([flat.new_zeros(sizes[0]), flat.new_ones(sizes[0])])
        """The input's running mean and variance, for batch normalisation."""

    def __call__(self, inputs: Tensor, training: bool) -> Tensor:
        if self._batch_norm:
            mean, variance = self.statistics
            gain, shift = self.parameters[-2:]
            inputs = torch.nn.functional.batch_norm(
                inputs[None], mean, variance, gain, shift, training, _NORM_MOMENTUM, _NORM_EPSILON
            )[0]
        for matrix, bias in self._layers[:-1]:
            inputs = self._activate(torch.addmm(bias, matrix, inputs))
        matrix, bias = self._layers[-1]
        return torch.addmm(bias, matrix, inputs)

    def follow(self, other: Network, tau: float) -> None:
        """theta' <- tau theta + (1 - tau) theta' (2.20)"""
        self.flat.lerp_(other.flat, tau)
        if self._batch_norm:
            self.statistics.lerp_(other.statistics, tau)

    def export(self, centre: Array, scaling: Array) -> Array:
        """The flat layers of an equal network that takes raw observations."""
        matrix, bias, *rest = (p.detach().cpu().numpy().T for p in self.parameters)
        if self._batch_norm:
            *rest, gain, shift = rest
            mean, variance = self.statistics.cpu().numpy()
            gain = gain / np.sqrt(variance + _NORM_EPSILON)
            matrix, bias = gain[:, None] * matrix, bias + (shift - mean * gain) @ matrix
        matrix = scaling @ matrix
        layers = [matrix, bias - centre @ matrix, *rest]
        return np.concatenate([layer.ravel() for layer in layers], dtype=np.float32)

    def adopt(self, weights: Weights, centre: Array, scaling: Array) -> None:
        """The inverse of `export`, without batch normalisation."""
        (matrix, bias), *rest = weights.layers()
        layers = [(np.linalg.pinv(scaling) @ matrix, bias + centre @ matrix), *rest]
        flat = np.concatenate([part.T.ravel() for layer in layers for part in layer])
        self.flat.copy_(torch.from_numpy(flat))
