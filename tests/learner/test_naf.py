"""Imports none of Ray, PyBullet and Numba, so that it can run on a machine with only torch."""

import re
from pathlib import Path

import numpy as np
import pytest
import torch

import stess_ray.learner
from stess_ray import ConfigError, load_config
from stess_ray.exchange import Columns, Spaces, TrainingError
from stess_ray.learner import make_learner, make_policy
from stess_ray.learner.device import to_tensor

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA GPU")
devices = pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_gpu)])


def make(observed, acted, *overrides, scaled=False):
    rng = np.random.default_rng(0)
    centre, scaling = np.zeros(observed), np.eye(observed)
    if scaled:
        centre, scaling = rng.normal(size=observed), rng.normal(size=(observed, 4))
    spaces = Spaces(-2 * np.ones(acted), 2 * np.ones(acted), centre, scaling, 100)
    return make_learner(load_config("pendulum", overrides).learner, spaces, 0), spaces


def random_batches(spaces, count, size=64):
    columns = Columns(spaces)
    rows = np.random.default_rng(1).uniform(-1, 1, (count, size, columns.width))
    rows[..., columns.terminal] = rows[..., columns.terminal] > 0.5
    return rows.astype(np.float32)


@devices
def test_one_update_matches_a_case_worked_by_hand(device):
    """With zero matrices the head is its bias: V = 1, mu = (0.5, 0), L = [[2, 0], [3, 1]]."""
    settings = "{hidden: [1], gamma: 0.9, tau: 0.25, learning_rate: 0.01, min_diagonal: 0}"
    learner, _ = make(1, 2, f"learner={settings}", f"learner.device={device}")
    head = np.array([1, 0.5, 0, np.log(2), 0, 3])
    for network, value in ((learner.online, 1), (learner.target, 10)):
        network.flat.zero_()
        network.flat[-6:] = torch.tensor([value, *head[1:]])

    # 2.18: P = L L' = [[4, 6], [6, 10]].
    #   u = (1, 1):   u - mu = (0.5, 1), A = -(1 + 6 + 10) / 2 = -8.5, and Q = -7.5 by 2.19.
    #   u = (0, 0):   u - mu = (-0.5, 0), A = -0.5, Q = 0.5.
    # Targets: 2 + 0.9 * 10 = 11, and -1 for the terminal one. 2.21: (18.5^2 + 1.5^2) / 2.
    batch = [[0, 0, 1, 1, 2, 0, 0], [0, 0, 0, 0, -1, 1, 0]]
    report = learner.step(np.array([batch], np.float32))
    assert (report.loss, report.q) == pytest.approx((172.25, -3.5))

    # dloss/dQ = (-18.5, 1.5). With z = L'(u - mu) = (4, 1) and (-1, 0):
    #   dQ/dV = 1; dQ/dmu = L z = (8, 13), (-2, -3); dQ/dlog L11 = -4, -1; dQ/dlog L22 = -1, 0;
    #   dQ/dL21 = -4, 0.
    gradient = np.array([-17, -151, -245, 72.5, 18.5, 74])
    assert learner.state()["first_moment"][-6:] == pytest.approx(0.1 * gradient, rel=1e-5)
    stepped = head - 0.01 * np.sign(gradient)  # Adam's first step
    assert learner.weights().parts["flat"][-6:] == pytest.approx(stepped, abs=1e-6)
    followed = 0.25 * stepped + 0.75 * np.array([10, *head[1:]])  # 2.20
    assert learner.target.flat[-6:].cpu().numpy() == pytest.approx(followed, abs=1e-6)


@devices
@pytest.mark.parametrize("recipe", ["default", "thesis"])
@pytest.mark.parametrize("acted", [1, 3])
def test_the_numpy_policy_matches_torch(device, recipe, acted):
    overrides = f"recipe={recipe}", f"learner.device={device}", "learner.policy_tau=1"
    learner, spaces = make(6, acted, *overrides, scaled=True)
    learner.step(random_batches(spaces, 30))
    policy = make_policy(learner.weights(), spaces.action_low, spaces.action_high)

    rng = np.random.default_rng(2)
    observations, actions = rng.normal(size=(50, 6)), rng.uniform(-1, 1, (50, acted))
    inputs = to_tensor(((observations - spaces.centre) @ spaces.scaling).T, learner.device)
    outputs, taken = learner.online.eval()(inputs).detach(), to_tensor(actions.T, learner.device)
    q = learner.quadratic.fit(outputs, taken, outputs[:1])[0].cpu().numpy().T
    mu = outputs[1 : 1 + acted].cpu().numpy().T
    mu = np.tanh(mu) if recipe == "thesis" else mu
    np.testing.assert_allclose(policy(observations), 2 * mu.clip(-1, 1), atol=1e-4)
    shapes = np.array([policy.noise_shape(observation) for observation in observations])
    curvatures, offsets = np.linalg.inv(shapes @ shapes.mT), actions - mu
    advantages = -np.einsum("bi,bij,bj->b", offsets, curvatures, offsets) / 2
    np.testing.assert_allclose(policy.value(observations) + advantages, q[:, 0], atol=1e-4)


def test_the_target_follows_the_input_statistics():
    learner, spaces = make(3, 1, "recipe=thesis", "learner.tau=0.5")
    learner.step(random_batches(spaces, 60) + 5)
    assert learner.target.statistics[0].numpy() == pytest.approx([5, 5, 5], abs=0.2)


@devices
def test_a_runaway_diagonal_stays_finite_and_is_pulled_back(device):
    learner, spaces = make(3, 1, f"learner.device={device}")
    for network in (learner.online, learner.target):
        network.flat[-1] = 50  # the bias of log L, whose square overflows
    policy = make_policy(learner.weights(), spaces.action_low, spaces.action_high)
    assert 1 / policy.noise_shape([0, 0, 0]) < 21
    assert np.isfinite(learner.step(random_batches(spaces, 5)).loss)
    assert learner.weights().parts["flat"][-1] < 50


def test_a_diverged_learner_gives_no_weights():
    learner, spaces = make(3, 1)
    learner.step(random_batches(spaces, 1) * np.nan)
    with pytest.raises(TrainingError, match="diverged"):
        learner.weights()


@pytest.mark.skipif(torch.cuda.is_available(), reason="there is a GPU")
def test_cuda_without_a_gpu_is_refused():
    with pytest.raises(ConfigError, match=r"learner\.device"):
        make(3, 1, "learner.device=cuda")


@needs_gpu
@pytest.mark.parametrize("recipe", ["default", "thesis"])
def test_the_cuda_graph_learns_what_the_cpu_does(recipe):
    def trained(device):
        overrides = f"recipe={recipe}", f"learner.device={device}", "learner.policy_tau=0.5"
        learner, spaces = make(6, 3, *overrides, "learner.final_learning_rate=0.1", scaled=True)
        for part, batches in enumerate(np.split(random_batches(spaces, 12), 3)):
            learner.step(batches, part / 2)
        return learner.weights().parts["flat"]

    assert np.abs(trained("cuda") - trained("cpu")).mean() < 1e-5


@devices
@pytest.mark.parametrize("recipe", ["default", "thesis"])
def test_a_restored_learner_goes_on_exactly(device, recipe):
    overrides = f"recipe={recipe}", f"learner.device={device}", "learner.policy_tau=0.1"
    (first, spaces), (second, _) = make(6, 2, *overrides), make(6, 2, *overrides)
    before, after = np.split(random_batches(spaces, 10), 2)
    first.step(before)
    state = first.state()
    first.step(after)
    second.step(after)  # on CUDA, restoring must reach into the captured graph
    second.restore(state)
    assert second.step(after).updates == 10
    assert second.weights().parts["flat"].tobytes() == first.weights().parts["flat"].tobytes()


@devices
def test_starting_from_weights_gives_the_same_policy(device):
    (first, spaces), (second, _) = (
        make(6, 2, f"learner.device={device}", scaled=True) for _ in range(2)
    )
    first.step(random_batches(spaces, 20))
    second.start_from(first.weights())
    np.testing.assert_allclose(
        second.weights().parts["flat"], first.weights().parts["flat"], atol=1e-5
    )


def written_out(outputs, actions, acted, squash_mu):
    """Q by 2.18 and 2.19, with whole matrices, and mu. Without `actions`, at the clipped mu."""
    value, mu, log_diagonal, below = outputs.T.tensor_split([1, 1 + acted, 1 + 2 * acted], dim=1)
    mu = mu.tanh() if squash_mu else mu
    lower = torch.diag_embed(log_diagonal.exp() + 0.3)
    rows, columns = torch.tril_indices(acted, acted, -1, device=outputs.device)
    lower[:, rows, columns] = below
    offset = ((mu.clamp(-1, 1) if actions is None else actions.T) - mu)[..., None]
    return (value - (offset.mT @ lower @ lower.mT @ offset)[:, 0] / 2).T, mu


@devices
@pytest.mark.parametrize("squash_mu", [False, True])
@pytest.mark.parametrize("acted", [1, 2, 4])
def test_the_gradient_is_autograds_for_the_written_out_loss(device, squash_mu, acted):
    penalty = 0 if squash_mu else 0.7
    settings = f"mu_penalty: {penalty}, squash_mu: {squash_mu}, device: {device}"
    learner, spaces = make(
        3, acted, f"learner={{{settings}, hidden: [5], gamma: 0.9, min_diagonal: 0.3}}"
    )
    for network, gain in ((learner.online, 6), (learner.target, 7)):
        network.flat.mul_(gain)  # so that mu passes 1 for some rows
    columns, batch = Columns(spaces), random_batches(spaces, 1)
    rows = to_tensor(batch[0].T, learner.device)
    ahead, _ = written_out(learner.target(rows[columns.next_observation]), None, acted, squash_mu)
    targets = rows[columns.reward] + 0.9 * (1 - rows[columns.terminal]) * ahead
    outputs = learner.online(rows[columns.observation])
    q, mu = written_out(outputs, rows[columns.action], acted, squash_mu)
    assert squash_mu or 0.05 < (mu.abs() > 1).float().mean() < 0.95
    loss = ((q - targets) ** 2).mean() + penalty * ((mu.abs() - 1).relu() ** 2).mean()
    gradients = torch.autograd.grad(loss, list(learner.online.parameters()))
    expected = torch.cat([part.ravel() for part in gradients]).cpu().numpy()
    learner.step(batch)
    assert 10 * learner.state()["first_moment"] == pytest.approx(expected, rel=1e-3, abs=1e-5)


def test_only_torchs_public_names_are_used():
    sources = list(Path(stess_ray.learner.__file__).parent.rglob("*.py"))
    private = re.compile(r"\btorch(\.\w+)*(\.| import )_\w")
    assert sources and not [path for path in sources if private.search(path.read_text())]
