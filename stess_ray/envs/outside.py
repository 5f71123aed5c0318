"""The environments that `gymnasium` names, with each observation as one row."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Dict, flatdim, flatten
from gymnasium.wrappers import TransformObservation

from stess_ray.config import Config, ConfigError
from stess_ray.config.schema import Source
from stess_ray.config.user_code import blaming, open_gymnasium
from stess_ray.tasks.goal_envs import as_row, goal_slices, has_goals
from stess_ray.tasks.inputs import Scaling, from_bounds, from_samples

_SAMPLED_EPISODES, _SAMPLED_STEPS = 30, 10


def make_outside_env(config: Config, render_mode: str | None) -> gymnasium.Env[Any, Any]:
    name, source = str(config.gymnasium), config.sources.gymnasium
    env = open_gymnasium(name, source)
    if render_mode:  # asked first, as an environment without render modes need not take the word
        modes = env.metadata.get("render_modes", [])
        env.close()
        if render_mode.removesuffix("_list") not in modes:
            raise ConfigError(
                f"gymnasium: {name} cannot draw itself in this way, as its render_modes are {modes}"
            )
        env = open_gymnasium(name, source, render_mode=render_mode)
    observed, actions = env.observation_space, env.action_space
    parts: Any = observed.values() if isinstance(observed, Dict) else [observed]
    flat = all(isinstance(space, Box) and len(space.shape) == 1 for space in (*parts, actions))
    if not (flat and actions.is_bounded() and env.spec and env.spec.max_episode_steps):  # type: ignore[attr-defined]
        raise ConfigError(
            f"gymnasium: {name} needs flat Box spaces (or a Dict of them to observe), bounded "
            "actions and a time limit, which a class sets as `max_episode_steps`"
        )
    if not (has_goals(observed) and env.has_wrapper_attr("compute_reward")):
        for key, needs_goals in (
            ("hindsight", config.replay.hindsight),
            ("moved", config.replay.moved),
            ("reward", config.replay.reward != "task"),
        ):
            if needs_goals:
                raise ConfigError(f"replay.{key}: needs goals and compute_reward, unlike {name}")
    if source:
        _try_a_step(env, name, source)
    if not isinstance(observed, Dict):
        return env
    low, high = (
        as_row({k: getattr(v, end) for k, v in observed.items()}) for end in ("low", "high")
    )
    return TransformObservation(env, as_row, Box(low, high))


def _try_a_step(env: gymnasium.Env[Any, Any], name: str, source: Source) -> None:
    """So that a fault in a user's own environment is named before a run folder is made."""
    space = env.observation_space
    env.action_space.seed(0)
    try:
        with blaming(source, "gymnasium"):
            env.reset(seed=0)
            observation, reward, _, _, _ = env.step(env.action_space.sample())
            values = np.append(np.asarray(flatten(space, observation)), float(reward))
    except ConfigError:
        raise
    except Exception as error:  # Gymnasium's own checks raise several kinds
        raise ConfigError(
            f"gymnasium: {name} does not keep to Gymnasium's interface: {error}"
        ) from None
    if len(values) != flatdim(space) + 1 or not np.isfinite(values).all():
        raise ConfigError(
            f"gymnasium: a step of {name} should give {flatdim(space)} finite values and a finite "
            f"reward, not {observation!r:.200} and {reward!r}"
        )


def outside_scaling(env: gymnasium.Env[Any, Any]) -> Scaling:
    """The bounds of goal environments are mostly far too wide, so those are sampled."""
    rows: Any = env.observation_space
    if not (isinstance(env, TransformObservation) and has_goals(env.env.observation_space)):
        return from_bounds(rows.low, rows.high)
    env.action_space.seed(0)
    samples = []
    for seed in range(_SAMPLED_EPISODES):
        samples.append(env.reset(seed=seed)[0])
        for _ in range(_SAMPLED_STEPS):
            observation, _, terminated, truncated, _ = env.step(env.action_space.sample())
            samples.append(observation)
            if terminated or truncated:
                break
    return from_samples(np.array(samples), *goal_slices(env.env.observation_space))
