"""Imports none of Ray, PyBullet and Numba, so that it can run on a machine with only torch."""

from copy import deepcopy

import numpy as np
import pytest
import torch
from torch import nn

from stess_ray import ConfigError, load_config
from stess_ray.exchange import Columns, Spaces
from stess_ray.learner import make_learner, policy_for
from stess_ray.learner.layers import unpack

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA GPU")
devices = pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_gpu)])
SETTINGS = (
    "learner={algorithm: ddpg, hidden: [16, 8], gamma: 0.9, tau: 0.1, learning_rate: 0.01}",
    "learner={policy_tau: 0.3, weight_decay: 0.1, mu_penalty: 0.05}",
)


def make(device="cpu", is_scaled=True, *overrides):
    rng = np.random.default_rng(0)
    scaling = (
        (rng.normal(size=5), rng.normal(size=(5, 4))) if is_scaled else (np.zeros(5), np.eye(5))
    )
    spaces = Spaces(-np.ones(2), np.ones(2), *scaling, 100)
    settings = load_config("pendulum", [*SETTINGS, f"learner.device={device}", *overrides]).learner
    return make_learner(settings, spaces, 0), spaces


def random_batches(spaces, count):
    columns = Columns(spaces)
    rows = np.random.default_rng(1).uniform(-1, 1, (count, 64, columns.width))
    rows[..., columns.terminal] = rows[..., columns.terminal] > 0.5
    return rows.astype(np.float32)


def textbook_network(flat, sizes, is_normalised):
    modules = []
    for matrix, bias in unpack(flat, sizes):
        layer = nn.Linear(*matrix.shape)
        layer.load_state_dict({"weight": torch.tensor(matrix.T), "bias": torch.tensor(bias)})
        norm = nn.LayerNorm(len(bias), elementwise_affine=False) if is_normalised else nn.Identity()
        modules += [layer, norm, nn.ReLU()]
    return nn.Sequential(*modules[:-2])


@devices
def test_it_learns_what_the_textbook_update_does(device):
    learner, spaces = make(device, False)
    parts, batches = learner.weights().parts, random_batches(spaces, 8)
    actor = textbook_network(parts["actor"], parts["actor_sizes"], False)
    critic = textbook_network(parts["critic"], parts["critic_sizes"], True)
    acting, target = deepcopy(actor), deepcopy(critic)
    adams = {n: torch.optim.AdamW(n.parameters(), 0.01, weight_decay=0.1) for n in (actor, critic)}

    def descend(network, loss, follower, rate):
        adams[network].zero_grad()
        loss.backward()
        adams[network].step()
        for old, new in zip(follower.parameters(), network.parameters(), strict=True):
            old.data.lerp_(new.data, rate)

    for number, rows in enumerate(torch.tensor(batches)):
        before, after, action, reward, terminal, _ = rows.split([5, 5, 2, 1, 1, 1], 1)
        best = target(torch.cat([after, actor(after).tanh()], 1)).detach()
        error = critic(torch.cat([before, action], 1)) - (reward + 0.9 * (1 - terminal) * best)
        descend(critic, error.square().mean(), target, 0.1)
        if number % 2:
            mu = actor(before)
            value = critic(torch.cat([before, mu.tanh()], 1)).mean()
            descend(actor, 0.05 * mu.square().mean() - value, acting, 0.3)
    learner.step(batches)
    policy, action = policy_for(learner.weights(), spaces), acting(before).tanh()
    assert policy.action(before.numpy()) == pytest.approx(action.detach().numpy(), abs=1e-3)
    value = critic(torch.cat([before, action], 1)).detach().numpy()[:, 0]
    assert policy.value(before.numpy()) == pytest.approx(value, abs=1e-3)


def test_a_target_never_takes_a_value_that_no_return_can_have():
    learner, spaces = make()
    state, batches = learner.state(), random_batches(spaces, 1)
    state["target"][-1], state["critic"][:] = 50, 0
    learner.restore(state)
    batches[..., Columns(spaces).reward], batches[..., Columns(spaces).terminal] = -1, 0
    assert learner.step(batches).loss == pytest.approx(1)  # Q is 0, and its target -1 + 0.9 * 0


@devices
def test_a_restored_learner_goes_on_exactly(device):
    (first, spaces), (second, _) = make(device), make(device)
    before, after = np.split(random_batches(spaces, 10), 2)
    first.step(before)
    state = first.state()
    first.step(after)
    second.step(after)  # on CUDA, restoring must reach into the captured graphs
    second.restore(state)
    second.step(after)
    np.testing.assert_equal(second.weights(), first.weights())


@devices
def test_starting_from_weights_gives_the_same_policy(device):
    (first, spaces), (second, _) = make(device), make(device)
    first.step(batches := random_batches(spaces, 20))
    second.start_from(first.weights())
    one, other = (policy_for(learner.weights(), spaces) for learner in (first, second))
    seen = batches[0, :, :5]
    assert other(seen) == pytest.approx(one(seen), abs=1e-4)
    assert other.value(seen) == pytest.approx(one.value(seen), abs=1e-3)


def test_settings_of_naf_alone_are_refused():
    with pytest.raises(ConfigError, match=r"learner\.min_diagonal: has no effect with ddpg"):
        make("cpu", True, "learner.min_diagonal=0.1")
