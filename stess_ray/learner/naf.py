"""The NAF update."""

import numpy as np
import torch
from torch import Tensor
from torch.optim.adam import adam

from stess_ray.arrays import Array
from stess_ray.config import ConfigError
from stess_ray.config.schema import Learner as Settings
from stess_ray.exchange import Columns, LearnerReport, Spaces, TrainingError, Weights
from stess_ray.learner.network import Network, initial_parameters, layer_sizes
from stess_ray.seeds import Stream, generator


def choose_device(settings: Settings) -> torch.device:
    if settings.prefers_cuda and torch.cuda.is_available():
        return torch.device("cuda")
    if settings.device == "cuda":
        raise ConfigError("learner.device: torch finds no CUDA GPU here; use cpu or auto")
    return torch.device("cpu")


class Learner:
    def __init__(self, settings: Settings, spaces: Spaces, seed: int) -> None:
        self._settings, self._spaces, self._columns = settings, spaces, Columns(spaces)
        self.device = choose_device(settings)
        torch.set_num_threads(1)  # faster at these sizes, and the same numbers on any core count

        actions = len(spaces.action_low)
        self._sizes = layer_sizes(settings, spaces.scaling.shape[1], actions)
        initial = initial_parameters(settings, self._sizes, generator(seed, Stream.NETWORK))
        self.online, self.target, self._acting = (
            Network(settings, self._sizes, self._tensor(initial)) for _ in range(3)
        )
        for parameter in self.online.parameters:
            parameter.requires_grad_()
        self._moments = [torch.zeros_like(self.online.flat) for _ in range(2)]
        self._adam_steps = self._tensor(np.zeros(()))
        self._centre, self._scaling = self._tensor(spaces.centre), self._tensor(spaces.scaling)
        self._head_sizes = [1, actions, actions, actions * (actions - 1) // 2]
        rows, columns = np.tril_indices(actions, -1)
        self._from_rows = self._tensor(np.eye(actions)[:, rows])
        self._to_columns = self._tensor(np.eye(actions)[columns])
        self.updates = 0

    def step(self, batches: Array, progress: float = 0.0) -> LearnerReport:
        """One update per batch. `progress` through the run, from 0 to 1, lowers the step size."""
        settings, columns, rows = self._settings, self._columns, self._tensor(batches)
        rate = settings.learning_rate * (1 + progress * (settings.final_learning_rate - 1))
        prepared = zip(
            (rows[..., columns.observation] - self._centre) @ self._scaling,
            rows[..., columns.action],
            rows[..., columns.reward, None],
            (rows[..., columns.next_observation] - self._centre) @ self._scaling,
            settings.gamma * (1 - rows[..., columns.terminal, None]),
            strict=True,
        )
        for batch in prepared:
            loss, q = self._update(*batch, rate)
        self.updates += len(batches)
        return LearnerReport(self.updates, loss.item(), q.mean().item())

    def q_values(self, head: Tensor, actions: Tensor | None) -> tuple[Tensor, Tensor]:
        """Q = V - |L' (u - mu)|^2 / 2, which is 2.18 and 2.19 with P = L L'. Also returns mu.

        Without `actions`, u is mu clipped to [-1, 1]: V alone would be the value of an action that
        the arm cannot take.
        """
        value, mu, log_diagonal, below = head.split(self._head_sizes, dim=1)
        if self._settings.squash_mu:
            mu = mu.tanh()
            if actions is None:
                return value, mu
        offset = (mu.clamp(-1, 1) if actions is None else actions) - mu
        # If P could reach 0, mu would get no gradient there ever again.
        whitened = offset * (log_diagonal.exp() + self._settings.min_diagonal)
        if self._head_sizes[-1]:
            whitened = whitened.addmm(below * (offset @ self._from_rows), self._to_columns)
        return value.sub((whitened * whitened).sum(1, keepdim=True), alpha=0.5), mu

    def weights(self) -> Weights:
        settings, spaces = self._settings, self._spaces
        network = self._acting if settings.policy_tau < 1 else self.online
        flat = network.export(spaces.centre, spaces.scaling)
        if not np.isfinite(flat).all():
            raise TrainingError(
                f"the learner diverged within {self.updates} updates; "
                "lower learner.learning_rate or replay.reward_scale"
            )
        sizes = (len(spaces.centre), *self._sizes[1:])
        return Weights(
            self.updates,
            flat,
            sizes,
            settings.activation,
            settings.squash_mu,
            settings.min_diagonal,
        )

    def _update(
        self,
        inputs: Tensor,
        actions: Tensor,
        rewards: Tensor,
        next_inputs: Tensor,
        discounts: Tensor,
        rate: float,
    ) -> tuple[Tensor, Tensor]:
        settings = self._settings
        next_values, _ = self.q_values(self.target(next_inputs, training=False), None)
        targets = rewards.addcmul(discounts, next_values)
        q, mu = self.q_values(self.online(inputs, training=True), actions)
        loss = total = torch.nn.functional.mse_loss(q, targets)  # 2.21
        if settings.mu_penalty:
            # A tanh on mu can saturate for good. This mu is clipped when acting, and pulled back.
            beyond = torch.nn.functional.mse_loss(mu, mu.detach().clamp(-1, 1))
            total = loss.add(beyond, alpha=settings.mu_penalty)

        gradient = torch.cat(
            [g.view(-1) for g in torch.autograd.grad(total, self.online.parameters)]
        )
        if settings.max_gradient_norm:
            gradient *= (settings.max_gradient_norm / gradient.norm()).clamp(max=1)
        self._descend(gradient, rate)
        self.target.follow(self.online, settings.tau)
        if settings.policy_tau < 1:
            self._acting.follow(self.online, settings.policy_tau)
        return loss, q

    def _descend(self, gradient: Tensor, rate: float) -> None:
        adam(
            [self.online.flat],
            [gradient],
            self._moments[:1],
            self._moments[1:],
            [],
            [self._adam_steps],
            fused=True,
            amsgrad=False,
            beta1=0.9,
            beta2=0.999,
            lr=rate,
            weight_decay=0.0,
            eps=1e-8,
            maximize=False,
        )

    def _tensor(self, array: Array) -> Tensor:
        return torch.tensor(array, dtype=torch.float32, device=self.device)
