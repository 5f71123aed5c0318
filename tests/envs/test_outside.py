"""Gymnasium environments from a file, and with goals."""

import gymnasium
import numpy as np
import pytest

from stess_ray import ConfigError, load_config, load_policy
from stess_ray.experiments.training import train

POINT = """
import gymnasium, numpy as np
from gymnasium.spaces import Box, Dict

KEYS = "desired_goal", "achieved_goal", "observation"

class Point(gymnasium.Env):
    max_episode_steps = 25
    action_space = Box(-1, 1, (2,))
    observation_space = Dict(dict.fromkeys(KEYS, Box(-50, 50, (2,))))

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.at, self.goal = self.np_random.uniform(-1, 1, (2, 2)).astype(np.float32)
        return self.look(), {}

    def step(self, action):
        self.at = (self.at + 0.15 * action).clip(-1, 1).astype(np.float32)
        reward = float(self.compute_reward(self.at, self.goal, {}))
        return self.look(), reward, reward == 0, False, {"is_success": reward == 0}

    def look(self):
        return dict(zip(KEYS, [self.goal.copy(), self.at.copy(), -self.at]))

    def compute_reward(self, achieved, desired, info):
        return -(np.linalg.norm(achieved - desired, axis=-1) > 0.06).astype(np.float32)

gymnasium.register("Point-v7", Point, max_episode_steps=9)
"""


@pytest.fixture
def point(tmp_path):
    (tmp_path / "point.py").write_text(POINT)
    (tmp_path / "point.yaml").write_text(
        "gymnasium: point.py:Point\ntrain: {steps: 2500, eval_every: 1000, eval_episodes: 30}"
    )
    return tmp_path / "point.yaml"


def test_hindsight_learns_goals_and_the_policy_takes_the_dict(point, tmp_path):
    config = load_config(point)
    (tmp_path / "point.py").unlink()
    assert train(config, tmp_path / "run").best["success_rate"] > 0.8
    policy, env = load_policy(tmp_path / "run"), gymnasium.make("Point-v7")
    observation, _ = env.reset(seed=3)
    way = observation["desired_goal"] - observation["achieved_goal"]
    assert policy(observation) @ way > 0.8 * np.linalg.norm(way)
    batch = {key: np.stack([value] * 3) for key, value in observation.items()}
    assert policy(batch)[2] == pytest.approx(policy(observation), abs=1e-5)


def test_a_file_may_register_an_id(point, tmp_path):
    config = load_config(point, [f"gymnasium={tmp_path}/point.py:Point-v7", "train.episodes=1"])
    assert train(config, tmp_path / "run").env_steps == 9


def test_hindsight_needs_goals(tmp_path):
    with pytest.raises(ConfigError, match=r"replay\.hindsight: needs goals"):
        train(load_config("pendulum", ["replay.hindsight=0.5"]), tmp_path / "run")


def test_a_policy_takes_our_own_goal_dict(make_env, stored_run):
    policy = load_policy(stored_run)
    flat, as_dict = (make_env("cylinders", goal_dict=form).reset()[0] for form in (False, True))
    assert (policy(as_dict) == policy(flat)).all()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("reward == 0, False,", "False,", "Gymnasium's interface"),
        ("seed=None, options=None", "", "Gymnasium's interface"),
        ("self.look(), reward,", "self.look(), np.nan,", "finite reward"),
        ("-self.at]", "self.at[:1]]", "6 finite values"),
        ("0.15 * action", "0.15 * actions", r"point.py, line \d+: NameError"),
        ("    def look", "    def __init__(self, size): pass\n    def look", "size"),
    ],
)
@pytest.mark.filterwarnings("ignore")
def test_its_faults_are_named_before_anything_is_written(point, tmp_path, old, new, message):
    (tmp_path / "point.py").write_text(POINT.replace(old, new))
    with pytest.raises(ConfigError, match=f"gymnasium: .*{message}"):
        train(load_config(point), tmp_path / "run")
    assert not (tmp_path / "run").exists()
