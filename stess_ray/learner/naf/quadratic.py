"""From the network's outputs V, mu and L to Q, and back to a gradient (docs/maths.md).

The gradient is written out because these tensors are tiny: autograd's bookkeeping for them would
cost a fifth of an update.
"""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import softshrink

from stess_ray.config.learning import Learner as Settings
from stess_ray.learner.device import to_tensor
from stess_ray.learner.naf.policy import MOST_LOG_DIAGONAL


class Quadratic:
    """Q = V - |z|^2 / 2 with z = L' (mu - u), which is 2.18 and 2.19 with P = L L'."""

    def __init__(self, settings: Settings, actions: int, device: torch.device) -> None:
        self._squash_mu, self._mu_penalty = settings.squash_mu, settings.mu_penalty / actions
        rows, columns = np.tril_indices(actions, -1)
        self._sizes, self._has_below = [1, actions, actions, len(rows)], len(rows) > 0
        # These pick the row or the column of each entry below L's diagonal, or sum over them.
        self._pick_row = to_tensor(np.eye(actions)[rows], device)
        self._pick_column = to_tensor(np.eye(actions)[columns], device)
        self._sum_rows, self._sum_columns = self._pick_row.T, self._pick_column.T
        self._minus_halves = to_tensor(np.full((1, actions), -0.5), device)
        self._min_diagonal = to_tensor(settings.min_diagonal, device)

    def best(self, outputs: Tensor) -> Tensor:
        """Q at mu clipped to [-1, 1]. V alone can be the value of an action out of bounds."""
        value, mu, log_diagonal, below = outputs.split_with_sizes(self._sizes)
        if self._squash_mu:
            return value
        beyond = softshrink(mu, 1)
        z = beyond * (log_diagonal.clamp_max(MOST_LOG_DIAGONAL).exp_() + self._min_diagonal)
        if self._has_below:
            z.addmm_(self._sum_columns, below * self._pick_row.mm(beyond))
        return value.addmm(self._minus_halves, z * z)

    def fit(self, outputs: Tensor, actions: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
        """Q, and for each transition the gradient of its loss in `outputs`.

        That loss is ((Q - target)^2 + mu_penalty mean(beyond^2)) / 2, where `beyond` is how far
        mu lies outside [-1, 1].
        """
        value, mu, log_diagonal, below = outputs.split_with_sizes(self._sizes)
        if self._squash_mu:
            mu = mu.tanh()
        offset, exponential = mu - actions, log_diagonal.clamp_max(MOST_LOG_DIAGONAL).exp_()
        # If P could reach 0, mu would get no gradient there ever again.
        diagonal = exponential + self._min_diagonal
        z = offset * diagonal
        if self._has_below:
            offset_by_row = self._pick_row.mm(offset)
            z.addmm_(self._sum_columns, below * offset_by_row)
        q = value.addmm(self._minus_halves, z * z)

        # d_x is the loss's gradient in x.
        d_value = q - targets
        d_z = z.mul_(d_value).neg_()
        d_mu, d_below = d_z * diagonal, below
        if self._has_below:
            d_z_by_column = self._pick_column.mm(d_z)
            d_mu.addmm_(self._sum_rows, below * d_z_by_column)
            d_below = d_z_by_column * offset_by_row
        if self._squash_mu:
            d_mu.addcmul_(d_mu * mu, mu, value=-1)
        if self._mu_penalty:
            # A tanh can saturate for good. Without one, mu is clipped when acting and pulled back.
            d_mu.add_(softshrink(mu, 1), alpha=self._mu_penalty)
        # This ignores the cap, so that an output beyond it is still pulled back.
        d_log_diagonal = offset.mul_(exponential).mul_(d_z)
        return q, torch.cat([d_value, d_mu, d_log_diagonal, d_below])
