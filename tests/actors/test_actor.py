import numpy as np
import pytest

from stess_ray import load_config
from stess_ray.actors.actor import Actor
from stess_ray.actors.exploration import STRATEGIES
from stess_ray.exchange import Columns, Spaces
from stess_ray.learner import make_policy
from stess_ray.learner.naf.policy import NafWeights
from stess_ray.runtime.shared import WeightBoard

SPACES = Spaces(-np.ones(2), np.ones(2), np.zeros(6), np.eye(6), 100)
COLUMNS = Columns(SPACES)


def constant_weights(observed, *head):
    flat = np.concatenate([np.zeros(observed * len(head)), head], dtype=np.float32)
    return NafWeights(flat, np.array([observed, len(head)]), "relu", False, 0).packed(0)


class Chunks(list):
    add = list.append


def test_an_actor_stores_each_actions_own_effect_and_bootstraps_through_time_outs():
    settings = ["task.max_steps=25", "task.start=[-0.1, 0, 0.77]", "exploration.strategy=gaussian"]
    actor, chunks, episode = Actor(load_config("free", settings), 0), Chunks(), None
    while episode is None:
        _, episode = actor.step(chunks, WeightBoard(constant_weights(6, 0, 0, 0, 0, 0, 0)), 99, 0)
    rows = np.concatenate(chunks)
    assert len(rows) == episode.steps == 25 and not rows[:, COLUMNS.terminal].any()
    assert (rows[1:, COLUMNS.observation] == rows[:-1, COLUMNS.next_observation]).all()
    velocities = rows[:, COLUMNS.next_observation][:, 2:4]
    assert velocities / 0.05 == pytest.approx(rows[:, COLUMNS.action], abs=0.01)


def explore(env, strategy, head, episode=0, count=4000):
    noise = (
        f"exploration={{strategy: {strategy}, scale: 0.2, final_scale: 0.1, decay_episodes: 10}}"
    )
    drift = ["exploration={theta: 0.15, sigma: 0.2, drift_episodes: 5}"] * (strategy == "ou")
    settings = load_config("free", [noise, *drift]).exploration
    explorer = STRATEGIES[strategy](settings, env, np.random.default_rng(0))
    explorer.begin_episode(episode)
    policy = make_policy(constant_weights(6, *head), SPACES.action_low, SPACES.action_high)
    return np.array([explorer.act(policy, np.zeros(6)) for _ in range(count)]), explorer


@pytest.mark.parametrize(("episode", "scale"), [(0, 0.2), (5, 0.15), (99, 0.1)])
def test_gaussian_noise_decays(make_env, episode, scale):
    actions, _ = explore(make_env("free"), "gaussian", [0] * 6, episode)
    assert actions.std() == pytest.approx(scale, rel=0.05)


def test_ou_noise_has_its_memory_and_spread(make_env):
    x = explore(make_env("free"), "ou", [0] * 6)[0][:, 0]
    assert np.corrcoef(x[1:], x[:-1])[0, 1] == pytest.approx(0.85, abs=0.03)
    assert x.std() == pytest.approx(0.2 * 0.2 / np.sqrt(1 - 0.85**2), rel=0.1)


@pytest.mark.parametrize(("episode", "memory"), [(4, 0.85), (5, 0)])
def test_ou_noise_stops_drifting_after_its_episodes(make_env, episode, memory):
    x = explore(make_env("free"), "ou", [0] * 6, episode)[0][:, 0]
    assert np.corrcoef(x[1:], x[:-1])[0, 1] == pytest.approx(memory, abs=0.04)


def test_covariance_noise_has_the_shape_of_the_inverse_curvature(make_env):
    actions, _ = explore(make_env("free"), "covariance", [0, 0, 0, np.log(2), 0, 3])
    shape = np.linalg.inv([[4, 6], [6, 10]])
    assert np.cov(actions.T) == pytest.approx(shape / np.trace(shape) * 2 * 0.2**2, rel=0.1)


def test_constrained_noise_stays_in_the_open_directions(make_env):
    env = make_env("free")
    env.reset(options={"start": [0.1, 0, 0.77]})  # at the wall
    actions, explorer = explore(env, "constrained", [0] * 6, count=500)
    assert actions[:, 0].max() < 0.01 and actions[:, 0].min() < -0.3
    assert actions[:, 1].std() == pytest.approx(0.2, rel=0.15)

    info = env.step([1, 0.5])[-1]
    stored = np.array([explorer.action_to_store(np.array([1, 0.5]), info) for _ in range(50)])
    assert set(stored[:, 0].round(1)) == {0, 1}
