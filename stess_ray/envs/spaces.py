"""Describes an environment to the learner."""

from typing import Any

import gymnasium

from stess_ray.config import Config
from stess_ray.envs.outside import outside_scaling
from stess_ray.exchange import Spaces


def describe(config: Config, env: gymnasium.Env[Any, Any]) -> Spaces:
    actions: Any = env.action_space
    if config.gymnasium:
        assert env.spec and env.spec.max_episode_steps
        scaling = outside_scaling(env)
        return Spaces(actions.low, actions.high, *scaling, env.spec.max_episode_steps)
    (centre, matrix), reward_unit, _ = env.get_wrapper_attr("traits")
    return Spaces(actions.low, actions.high, centre, matrix, config.task.max_steps, reward_unit)
