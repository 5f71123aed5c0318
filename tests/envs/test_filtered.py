"""The filter around other people's simulators, judged by their own contacts."""

import runpy
from contextlib import closing
from pathlib import Path

import gymnasium
import numpy as np
import pytest

from stess_ray import ConfigError, Filtered

EXAMPLES = Path(__file__).parents[2] / "examples"
BLIND = "filter.tasks.obstacles.enabled=false"


def example(name):
    return runpy.run_path(str(EXAMPLES / f"{name}_filtered.py"))


@pytest.mark.parametrize("guarded", [True, False])
def test_panda_gym(guarded):
    script = example("panda_gym")
    with closing(script["make_env"](*[BLIND] * (not guarded))) as env:
        infos, contacts = zip(*script["explore"](env, 8), strict=True)
    assert any(contacts) != guarded
    assert any("obstacles" in info["blocked_by"] for info in infos) == guarded
    assert any("off its plan" in info["status"] for info in infos) != guarded


@pytest.mark.parametrize("guarded", [True, False])
def test_mujoco(guarded):
    script = example("mujoco")
    infos = list(script["explore"](script["make_env"](*[BLIND] * (not guarded)), 8))
    assert any(info["contacts"] for info in infos) != guarded
    assert any("obstacles" in info["blocked_by"] for info in infos) == guarded


def test_an_arm_that_strays_ends_its_episode_and_one_in_an_obstacle_cannot_begin():
    env = example("mujoco")["make_env"]()
    env.reset()
    env.unwrapped.data.qpos[0] += 0.1
    *_, truncated, info = env.step(np.zeros(7))
    assert truncated and info["tracking_error"] > 0.005
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(np.zeros(7))
    env.safety.move_obstacle("ball", env.safety.world.tip(env.unwrapped.data.qpos)[0])
    with pytest.raises(ConfigError, match="touches 'ball'"):
        env.reset()


class Follower(gymnasium.Env):
    observation_space = action_space = gymnasium.spaces.Box(-9, 9, (7,))

    def reset(self, **_):
        self.q = np.array([0, -0.785, 0, -2.356, 0, 1.571, 0.785])
        return self.q, {}

    def step(self, action):
        self.q = self.q + action
        return self.q, 0, False, False, {}


@pytest.mark.parametrize("rate", [30, 200, 240])
def test_any_rate_of_steps_keeps_the_speed(rate):
    def to_action(env, q, dq):
        q -= env.q
        return q

    adapters = {"read_joints": lambda env: env.q, "to_action": to_action}
    env = Filtered(Follower(), "reach3d", step_seconds=1 / rate, **adapters)
    env.reset()
    tips = [env.safety.world.tip(env.step([0, 0, 0.2])[0])[0] for _ in range(rate)]
    assert np.diff(tips, axis=0)[rate // 2 :, 2] * rate == pytest.approx(0.1, abs=1e-3)
