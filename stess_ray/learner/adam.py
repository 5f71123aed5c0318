"""torch's Adam, on parameters that are views of one flat tensor."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.optim.adam import adam

from stess_ray.config.learning import Learner as Settings


class Adam:
    """Calls the function behind `torch.optim.Adam`, as that class imports torch's compiler.

    The import takes longer than learning Pendulum does.
    """

    def __init__(self, flat: Tensor, parameters: Sequence[Tensor], settings: Settings) -> None:
        """`parameters` cover `flat`, in its order."""
        self._flat, self._parameters = flat, parameters
        self._max_norm, self._decay = settings.max_gradient_norm, settings.weight_decay
        self.first_moment, self.second_moment = torch.zeros_like(flat), torch.zeros_like(flat)
        # Tensors, so that a CUDA graph sees them change.
        self.steps, self.rate = flat.new_zeros(()), flat.new_zeros(())

    def descend(self, loss: Tensor) -> None:
        parts = torch.autograd.grad(loss, self._parameters)
        with torch.inference_mode():  # quicker
            self._step(parts)

    def _step(self, parts: Sequence[Tensor]) -> None:
        gradient = torch.cat([part.view(-1) for part in parts])
        if self._max_norm:
            gradient *= (self._max_norm / gradient.norm()).clamp(max=1)
        adam(
            [self._flat],
            [gradient],
            [self.first_moment],
            [self.second_moment],
            [],
            [self.steps],
            fused=True,
            capturable=gradient.is_cuda,
            amsgrad=False,
            beta1=0.9,
            beta2=0.999,
            lr=self.rate,
            weight_decay=self._decay,
            decoupled_weight_decay=True,
            eps=1e-8,
            maximize=False,
        )
