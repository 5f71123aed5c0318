"""The NAF update."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor

from stess_ray.arrays import Array
from stess_ray.config import ConfigError
from stess_ray.config.learning import Learner as Settings
from stess_ray.exchange import Columns, LearnerReport, Spaces, State, TrainingError, Weights
from stess_ray.learner.graph import GraphedUpdate
from stess_ray.learner.network import Network, initial_parameters, layer_sizes
from stess_ray.memory import require_memory
from stess_ray.policy import MOST_LOG_DIAGONAL
from stess_ray.seeds import Stream, generator


def choose_device(settings: Settings) -> torch.device:
    if settings.prefers_cuda and torch.cuda.is_available():
        return torch.device("cuda")
    if settings.device == "cuda":
        raise ConfigError("learner.device: torch finds no CUDA GPU here; use cpu or auto")
    return torch.device("cpu")


def _require_room(settings: Settings, sizes: tuple[int, ...]) -> None:
    # In float32: three networks, two moments, the gradient, and a checkpoint's copies of them.
    networks = 4 * 16 * sum((inputs + 1) * outputs for inputs, outputs in pairwise(sizes))
    activations = 4 * 4 * settings.batch_size * sum(sizes)
    key = "learner.hidden" if networks > activations else "learner.batch_size"
    require_memory(key, networks + activations)


class Learner:
    def __init__(self, settings: Settings, spaces: Spaces, seed: int) -> None:
        self._settings, self._spaces, self._columns = settings, spaces, Columns(spaces)
        self.device = choose_device(settings)
        torch.set_num_threads(1)  # faster at these sizes, and the same numbers on any core count
        # Having freed one large block, glibc stops handing the activations' pages back to the
        # kernel after each update, which costs as much as the arithmetic.
        np.empty(30 * 2**20, np.uint8)

        actions = len(spaces.action_low)
        self._sizes = layer_sizes(settings, spaces.scaling.shape[1], actions)
        _require_room(settings, self._sizes)
        initial = initial_parameters(settings, self._sizes, generator(seed, Stream.NETWORK))
        self.online, self.target, self._acting = (
            Network(settings, self._sizes, self._tensor(initial)) for _ in range(3)
        )
        for parameter in self.online.parameters:
            parameter.requires_grad_()
        self._moments = [torch.zeros_like(self.online.flat) for _ in range(2)]
        self._adam_steps, self._rate = self._tensor(np.zeros(())), self._tensor(np.zeros(()))
        self._graph: GraphedUpdate | None = None
        self._centre, self._scaling = (
            self._tensor(spaces.centre[:, None]),
            self._tensor(spaces.scaling.T),
        )
        self._head_sizes = [1, actions, actions, actions * (actions - 1) // 2]
        rows, columns = np.tril_indices(actions, -1)
        self._from_rows = self._tensor(np.eye(actions)[rows])
        self._to_columns = self._tensor(np.eye(actions)[:, columns])
        self._minus_halves = self._tensor(np.full((1, actions), -0.5))
        # torch would wrap and convert a Python number anew in each operation.
        self._min_diagonal = self._tensor(np.array(settings.min_diagonal))
        self._one, self._error_slope, self._beyond_slope = (
            self._tensor(np.ones(())) for _ in range(3)
        )
        self.updates = 0

    def step(self, batches: Array, progress: float = 0.0) -> LearnerReport:
        """One update per batch. `progress` through the run, from 0 to 1, lowers the step size."""
        settings, columns, rows = self._settings, self._columns, self._tensor(batches.mT)
        rate = settings.learning_rate * (1 + progress * (settings.final_learning_rate - 1))
        self._rate.fill_(rate)
        self._error_slope.fill_(2 / batches.shape[1])
        self._beyond_slope.fill_(2 * settings.mu_penalty / batches[0, :, columns.action].size)
        prepared = zip(
            self._inputs(rows[:, columns.observation]),
            rows[:, columns.action],
            rows[:, columns.reward, None],
            self._inputs(rows[:, columns.next_observation]),
            settings.gamma * (1 - rows[:, columns.terminal, None]),
            strict=True,
        )
        for batch in prepared:
            errors, q = self._updater(batch)(*batch)
        self.updates += len(batches)
        return LearnerReport(self.updates, errors.square().mean().item(), q.mean().item())

    def q_values(self, head: Tensor, actions: Tensor | None) -> tuple[Tensor, Tensor]:
        """Q = V - |L' (u - mu)|^2 / 2, which is 2.18 and 2.19 with P = L L'. Also returns mu.

        Without `actions`, u is mu clipped to [-1, 1]: V alone would be the value of an action that
        the arm cannot take.
        """
        value, mu, log_diagonal, below = head.split_with_sizes(self._head_sizes)
        if self._settings.squash_mu:
            mu = mu.tanh()
            if actions is None:
                return value, mu
        offset = (mu.clamp(-1, 1) if actions is None else actions) - mu
        # Past autograd, so that an output beyond the cap is still pulled back.
        log_diagonal.data.clamp_max_(MOST_LOG_DIAGONAL)
        # If P could reach 0, mu would get no gradient there ever again.
        whitened = offset * (log_diagonal.exp() + self._min_diagonal)
        if self._head_sizes[-1]:
            whitened = whitened.addmm(self._to_columns, below * self._from_rows.mm(offset))
        return value.addmm(self._minus_halves, whitened * whitened), mu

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

    def start_from(self, weights: Weights) -> None:
        """Take over another run's network. `runs.origin` has checked that it fits."""
        for network in (self.online, self.target, self._acting):
            network.adopt(weights, self._spaces.centre, self._spaces.scaling)

    def state(self) -> State:
        arrays = {name: tensor.cpu().numpy().copy() for name, tensor in self._tensors().items()}
        return arrays | {"updates": self.updates}

    def restore(self, state: State) -> None:
        for name, tensor in self._tensors().items():
            tensor.copy_(self._tensor(state[name]))
        self.updates = state["updates"]

    def _inputs(self, observations: Tensor) -> Tensor:
        return self._scaling @ (observations - self._centre)

    def _tensors(self) -> dict[str, Tensor]:
        """All that an update changes."""
        first, second = self._moments
        tensors = {"first_moment": first, "second_moment": second, "adam_steps": self._adam_steps}
        networks = {"online": self.online, "target": self.target, "acting": self._acting}
        for name, network in networks.items():
            tensors |= {name: network.flat, f"{name}_statistics": network.statistics}
        return tensors

    def _updater(self, example: tuple[Tensor, ...]) -> Callable[..., tuple[Tensor, Tensor]]:
        if self.device.type == "cpu":
            return self._update
        if self._graph is None:
            self._graph = GraphedUpdate(self._update, example, list(self._tensors().values()))
        return self._graph

    def _update(
        self,
        inputs: Tensor,
        actions: Tensor,
        rewards: Tensor,
        next_inputs: Tensor,
        discounts: Tensor,
    ) -> tuple[Tensor, Tensor]:
        """Returns the errors of Q, and Q."""
        settings = self._settings
        q, mu = self.q_values(self.online(inputs, training=True), actions)
        with torch.inference_mode():
            next_values, _ = self.q_values(self.target(next_inputs, training=False), None)
            errors = q - rewards.addcmul(discounts, next_values)
            # The loss is mean(errors^2) (2.21). Autograd starts from its slope in Q.
            outputs, slopes = [q], [errors * self._error_slope]
            if settings.mu_penalty:
                # A tanh on mu can saturate for good. This mu is clipped when acting, and pulled
                # back by mu_penalty mean(beyond^2).
                beyond = torch.nn.functional.softshrink(mu, 1)
                outputs.append(mu)
                slopes.append(beyond.mul_(self._beyond_slope))

        gradient = self._gradient(tuple(outputs), tuple(slopes))
        if settings.max_gradient_norm:
            gradient *= (settings.max_gradient_norm / gradient.norm()).clamp(max=1)
        self._descend(gradient)
        self.target.follow(self.online, settings.tau)
        if settings.policy_tau < 1:
            self._acting.follow(self.online, settings.policy_tau)
        return errors, q.detach()

    def _gradient(self, outputs: tuple[Tensor, ...], slopes: tuple[Tensor, ...]) -> Tensor:
        """`torch.autograd.grad` without its checks, which cost 7% of an update and import SymPy."""
        gradients = torch.autograd.Variable._execution_engine.run_backward(
            outputs,
            slopes,
            keep_graph=False,
            create_graph=False,
            inputs=self.online.parameters,
            allow_unreachable=False,
            accumulate_grad=False,
        )
        return torch.cat([part.view(-1) for part in gradients])

    def _descend(self, gradient: Tensor) -> None:
        """Adam's own kernel. torch.optim's wrappers around it would add a tenth to an update."""
        self._adam_steps.add_(self._one)
        torch._fused_adam_(
            [self.online.flat],
            [gradient],
            [self._moments[0]],
            [self._moments[1]],
            [],
            [self._adam_steps],
            amsgrad=False,
            beta1=0.9,
            beta2=0.999,
            lr=self._rate,
            weight_decay=0.0,
            eps=1e-8,
            maximize=False,
        )

    def _tensor(self, array: Array) -> Tensor:
        return torch.from_numpy(np.array(array, np.float32, order="C")).to(self.device)
