"""Describes an environment to the learner, with inputs scaled to about [-1, 1]."""

from typing import Any

import gymnasium
import numpy as np

from stess_ray.arrays import Array
from stess_ray.config import Config
from stess_ray.exchange import Spaces

_OFFSET_GAIN = 2.0  # the last centimetres to the goal matter most


def describe(config: Config, env: gymnasium.Env[Any, Any]) -> Spaces:
    actions: Any = env.action_space
    if config.gymnasium is None:
        return Spaces(actions.low, actions.high, *_panda_inputs(config), config.task.max_steps)
    assert env.spec and env.spec.max_episode_steps
    inputs = _bounded_inputs(env.observation_space)
    return Spaces(actions.low, actions.high, *inputs, env.spec.max_episode_steps)


def _bounded_inputs(space: Any) -> tuple[Array, Array]:
    bounded = (np.abs(space.low) < 1e3) & (np.abs(space.high) < 1e3) & (space.low < space.high)
    low, high = np.where(bounded, space.low, -1.0), np.where(bounded, space.high, 1.0)
    return (low + high) / 2, np.diag(2 / (high - low))


def _panda_inputs(config: Config) -> tuple[Array, Array]:
    task, size = config.task, config.task.dimensions
    low, high = np.array(task.region_low[:size]), np.array(task.region_high[:size])
    per_metre = 2 / (high - low).max()
    # Weights of the observation's tip, velocity and goal.
    mixes = {
        "tip": (per_metre, 0, 0),
        "goal": (0, 0, per_metre),
        "offset": (-_OFFSET_GAIN * per_metre, 0, _OFFSET_GAIN * per_metre),
        "velocity": (0, 1 / task.max_speed, 0),
    }
    mix = np.array([mixes[name] for name in config.learner.inputs]).T
    middle = (low + high) / 2
    return np.concatenate([middle, np.zeros(size), middle]), np.kron(mix, np.eye(size))
