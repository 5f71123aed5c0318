"""NAF's network in torch, with one head for V, mu and L.

A batch has one column per transition: the head's narrow products are four times faster that way.
"""

import math
from itertools import pairwise
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn

from stess_ray.arrays import Array
from stess_ray.config.learning import Learner as Settings
from stess_ray.learner.layers import initial_layers
from stess_ray.learner.naf.policy import NafWeights

_NORM_EPSILON = 1e-5


def layer_sizes(settings: Settings, inputs: int, actions: int) -> tuple[int, ...]:
    return inputs, *settings.hidden, 1 + actions + actions * (actions + 1) // 2


def initial_parameters(
    settings: Settings, sizes: tuple[int, ...], rng: np.random.Generator
) -> Array:
    layers = [initial_layers(sizes, rng)]
    if settings.batch_norm:
        layers += [np.ones(sizes[0]), np.zeros(sizes[0])]
    return np.concatenate(layers, dtype=np.float32)


def _tanh(x: Tensor) -> Tensor:
    """On the CPU this takes a third of the time of torch.tanh."""
    return (x * 2).sigmoid_().mul(2).sub_(1)


class Network(nn.Module):
    """Its parameters are views of `flat`, so that Adam and `follow` are one operation each."""

    def __init__(self, settings: Settings, inputs: int, actions: int, flat: Tensor) -> None:
        super().__init__()
        self.flat, self._settings = flat, settings
        self._sizes = sizes = layer_sizes(settings, inputs, actions)
        self._activate = torch.relu_ if settings.activation == "relu" else _tanh
        shapes: list[tuple[int, ...]] = []
        for before, after in pairwise(sizes):
            shapes += [(after, before), (after, 1)]
        shapes += [(inputs,)] * 2 * settings.batch_norm
        pieces = flat.split([math.prod(shape) for shape in shapes])
        views = [nn.Parameter(p.view(shape)) for p, shape in zip(pieces, shapes, strict=True)]
        self.views = nn.ParameterList(views)
        # Plain lists for `forward`, as a ParameterList is slow to index.
        *self._hidden, self._last = [views[2 * i : 2 * i + 2] for i in range(len(sizes) - 1)]
        self._gain_and_shift = views[2 * (len(sizes) - 1) :]
        self.statistics = torch.stack([flat.new_zeros(inputs), flat.new_ones(inputs)])
        """The input's running mean and variance, for batch normalisation."""

    def forward(self, signal: Tensor) -> Tensor:
        """The outputs that `NafWeights.sizes` lists."""
        if self._gain_and_shift:
            (mean, variance), (gain, shift) = self.statistics, self._gain_and_shift
            signal = nn.functional.batch_norm(
                signal[None], mean, variance, gain, shift, self.training, eps=_NORM_EPSILON
            )[0]
        for matrix, bias in self._hidden:
            signal = self._activate(torch.addmm(bias, matrix, signal))
        matrix, bias = self._last
        return torch.addmm(bias, matrix, signal)

    def follow(self, other: Self, tau: float) -> None:
        """theta' <- tau theta + (1 - tau) theta' (2.20)"""
        self.flat.lerp_(other.flat, tau)
        if self._gain_and_shift:
            self.statistics.lerp_(other.statistics, tau)

    def export(self, centre: Array, scaling: Array) -> NafWeights:
        """An equal network that takes raw observations."""
        matrix, bias, *rest = (p.detach().cpu().numpy().T for p in self.parameters())
        if self._gain_and_shift:
            *rest, gain, shift = rest
            mean, variance = self.statistics.cpu().numpy()
            gain = gain / np.sqrt(variance + _NORM_EPSILON)
            matrix, bias = gain[:, None] * matrix, bias + (shift - mean * gain) @ matrix
        matrix = scaling @ matrix
        layers = [matrix, bias - centre @ matrix, *rest]
        flat = np.concatenate([layer.ravel() for layer in layers], dtype=np.float32)
        sizes, settings = np.array([len(centre), *self._sizes[1:]]), self._settings
        return NafWeights(
            flat, sizes, settings.activation, settings.squash_mu, settings.min_diagonal
        )

    def adopt(self, weights: NafWeights, centre: Array, scaling: Array) -> None:
        """The inverse of `export`, without batch normalisation."""
        (matrix, bias), *rest = weights.layers()
        layers = [(np.linalg.pinv(scaling) @ matrix, bias + centre @ matrix), *rest]
        flat = np.concatenate([part.T.ravel() for layer in layers for part in layer])
        self.flat.copy_(torch.from_numpy(flat))
