"""The NAF update."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn.functional import mse_loss

from stess_ray.arrays import Array
from stess_ray.config import ConfigError
from stess_ray.config.learning import Learner as Settings
from stess_ray.exchange import Columns, LearnerReport, Spaces, Weights
from stess_ray.learner.adam import Adam
from stess_ray.learner.device import choose_device, to_tensor
from stess_ray.learner.graph import GraphedUpdate
from stess_ray.learner.layers import require_finite, require_room
from stess_ray.learner.naf.network import Network, initial_parameters, layer_sizes
from stess_ray.learner.naf.policy import NafWeights
from stess_ray.learner.naf.quadratic import Quadratic
from stess_ray.learner.resumable import Resumable
from stess_ray.seeds import Stream, generator


class NafLearner(Resumable):
    """`online` learns. `target` follows it at the rate tau, and `acting` at policy_tau."""

    def __init__(self, settings: Settings, spaces: Spaces, seed: int) -> None:
        self._settings, self._spaces, self._columns = settings, spaces, Columns(spaces)
        device = self.device = choose_device(settings)
        inputs, actions = spaces.scaling.shape[1], len(spaces.action_low)
        sizes = layer_sizes(settings, inputs, actions)
        require_room(settings, sizes)
        initial = initial_parameters(settings, sizes, generator(seed, Stream.NETWORK))
        self.online, self.target, self.acting = (
            Network(settings, inputs, actions, to_tensor(initial, device)) for _ in range(3)
        )
        self.target.eval().requires_grad_(False)
        parameters = tuple(self.online.parameters())
        self._adam = Adam(self.online.flat, parameters, settings)
        self.quadratic = Quadratic(settings, actions, device)
        self._two_over_batch = to_tensor(0, device)
        self._graph: GraphedUpdate | None = None
        self._centre = to_tensor(spaces.centre[:, None], device)
        self._scaling = to_tensor(spaces.scaling.T, device)
        self.updates = 0

    def step(self, batches: Array, progress: float = 0.0) -> LearnerReport:
        settings, columns, rows = self._settings, self._columns, to_tensor(batches.mT, self.device)
        self._adam.rate.fill_(settings.rate_at(progress))
        self._two_over_batch.fill_(2 / batches.shape[1])
        prepared = zip(
            self._scaling @ (rows[:, columns.observation] - self._centre),
            rows[:, columns.action],
            rows[:, columns.reward, None],
            self._scaling @ (rows[:, columns.next_observation] - self._centre),
            settings.gamma * (1 - rows[:, columns.terminal, None]),
            strict=True,
        )
        for batch in prepared:
            q, targets = self._updater(batch)(*batch)
        self.updates += len(batches)
        return LearnerReport(self.updates, mse_loss(q, targets).item(), q.mean().item())

    def _update(
        self,
        inputs: Tensor,
        actions: Tensor,
        rewards: Tensor,
        next_inputs: Tensor,
        discounts: Tensor,
    ) -> tuple[Tensor, Tensor]:
        """Returns Q and its targets."""
        settings, outputs = self._settings, self.online(inputs)
        with torch.inference_mode():
            targets = rewards.addcmul(discounts, self.quadratic.best(self.target(next_inputs)))
            q, slopes = self.quadratic.fit(outputs.detach(), actions, targets)
        # This has the gradient of 2.21. Handing `slopes` to autograd instead would import SymPy.
        self._adam.descend(outputs.view(-1).dot(slopes.view(-1) * self._two_over_batch))
        self.target.follow(self.online, settings.tau)
        if settings.policy_tau < 1:
            self.acting.follow(self.online, settings.policy_tau)
        return q, targets

    def weights(self) -> Weights:
        network = self.acting if self._settings.policy_tau < 1 else self.online
        exported = network.export(self._spaces.centre, self._spaces.scaling)
        require_finite(exported.flat, self.updates)
        return exported.packed(self.updates)

    def start_from(self, weights: Weights) -> None:
        if self._settings.batch_norm:
            raise ConfigError(
                "train.start_from: a saved policy does not hold what learner.batch_norm needs"
            )
        for network in (self.online, self.target, self.acting):
            network.adopt(NafWeights(**weights.parts), self._spaces.centre, self._spaces.scaling)

    def _tensors(self) -> dict[str, Tensor]:
        tensors = {
            "first_moment": self._adam.first_moment,
            "second_moment": self._adam.second_moment,
            "adam_steps": self._adam.steps,
        }
        networks = {"online": self.online, "target": self.target, "acting": self.acting}
        for name, network in networks.items():
            tensors |= {name: network.flat, f"{name}_statistics": network.statistics}
        return tensors

    def _updater(self, example: tuple[Tensor, ...]) -> Callable[..., tuple[Tensor, Tensor]]:
        if self.device.type == "cpu":
            return self._update
        if self._graph is None:
            self._graph = GraphedUpdate(self._update, example, list(self._tensors().values()))
        return self._graph
