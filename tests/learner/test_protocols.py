"""A second algorithm, with weights of another layout, gets all that NAF gets."""

import numpy as np
import pytest
from commands import mean_return

from stess_ray import ConfigError, load_config, load_policy
from stess_ray.config.learning import Learner as Settings
from stess_ray.exchange import Columns, LearnerReport, Spaces, Weights
from stess_ray.experiments.trained import export_run
from stess_ray.experiments.training import resume, train
from stess_ray.learner import ALGORITHMS, Algorithm
from stess_ray.policy import ActionScale, Operation, Policy
from stess_ray.runs.folder import RunFolder


class LinearPolicy(Policy):
    def __init__(self, weights, action_low, action_high):
        self.weights, self.to_environment = weights, ActionScale(action_low, action_high)
        self.observation_size = len(weights.parts["gains"])

    def action(self, observation):
        return np.clip(observation @ self.weights.parts["gains"], -1, 1)

    def value(self, observation):
        return np.full(np.shape(observation)[:-1], self.weights.parts["mean_reward"])

    def operations(self):
        return [Operation("MatMul", (self.weights.parts["gains"],)), Operation("Clip", (-1, 1))]


class LinearLearner:
    """Reward-weighted regression of the actions on the observations."""

    def __init__(self, settings, spaces, seed):
        self.columns, self.updates = Columns(spaces), 0
        gains = np.zeros((len(spaces.centre), len(spaces.action_low)))
        self.parts = {"gains": gains, "mean_reward": 0.0}

    def step(self, batches, progress=0.0):
        for rows in batches:
            seen, rewards = rows[:, self.columns.observation], rows[:, self.columns.reward, None]
            errors = rows[:, self.columns.action] - seen @ self.parts["gains"]
            gains = self.parts["gains"] + 1e-3 * seen.T @ (np.exp(rewards) * errors) / len(rows)
            self.parts = {"gains": gains, "mean_reward": float(rewards.mean())}
        self.updates += len(batches)
        return LearnerReport(self.updates, float((errors**2).mean()), self.parts["mean_reward"])

    def weights(self):
        return Weights("linear", self.updates, self.parts)

    def start_from(self, weights):
        self.parts = weights.parts

    def state(self):
        return {"parts": self.parts, "updates": self.updates}

    def restore(self, state):
        self.parts, self.updates = state["parts"], state["updates"]


def test_the_configuration_accepts_exactly_the_algorithms_that_exist():
    assert set(Settings.model_fields["algorithm"].annotation.__args__) == set(ALGORITHMS)
    with pytest.raises(ConfigError, match=r"learner\.algorithm"):
        load_config("pendulum", ["learner.algorithm=linear"])


def test_another_algorithm_trains_resumes_and_exports(tmp_path, monkeypatch):
    # The configuration knows only `naf`, so that name leads to this algorithm too.
    for name in ("linear", "naf"):
        monkeypatch.setitem(ALGORITHMS, name, Algorithm(LinearLearner, LinearPolicy, ()))
    config = load_config("pendulum", ["train.episodes=3", "exploration.strategy=covariance"])
    whole, parted, follower = (tmp_path / name for name in ("whole", "parted", "follower"))
    train(config, whole)
    train(load_config(config, ["train.episodes=2"]), parted)
    resume(config, parted)
    RunFolder(parted).latest_policy.unlink()
    first, second = (load_policy(run, "last").weights for run in (whole, parted))
    assert first.algorithm == "linear" and first.parts["gains"].all()
    np.testing.assert_equal(second, first)

    train(load_config(config, [f"train.start_from={whole}"]), follower)
    np.testing.assert_equal(
        load_policy(follower, 0).weights.parts, load_policy(whole).weights.parts
    )
    assert -2000 < mean_return(whole) < 0
    assert export_run(RunFolder(whole), "last", tmp_path / "policy.onnx") < 1e-5


def test_spaces_are_compared_by_sizes_and_bounds_alone():
    spaces = Spaces(-np.ones(2), np.ones(2), np.zeros(3), np.eye(3), 200)
    assert not spaces.mismatch(spaces._replace(centre=np.ones(3), scaling=2 * np.eye(3)))
    wider = spaces._replace(centre=np.zeros(4), scaling=np.eye(4))
    assert spaces.mismatch(wider) == "the observation's size is 3 there and 4 here"
    assert "action_low" in spaces.mismatch(spaces._replace(action_low=np.zeros(2)))
    assert "max_steps" in spaces.mismatch(spaces._replace(max_steps=100))
