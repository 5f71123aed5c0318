"""Gymnasium environments."""

from typing import Any

import gymnasium

from stess_ray.config import Config, ConfigError


def make_env(config: Config) -> gymnasium.Env[Any, Any]:
    """The configuration's environment. Raises `ConfigError` if it cannot be trained on."""
    if config.gymnasium is None:
        from stess_ray.envs.reach import ReachEnv  # Numba and PyBullet are slow to import

        return ReachEnv(config)
    try:
        env = gymnasium.make(config.gymnasium)
    except (gymnasium.error.Error, ImportError) as error:
        raise ConfigError(f"gymnasium: {error}") from None
    spaces = env.observation_space, env.action_space
    flat = all(isinstance(s, gymnasium.spaces.Box) and len(s.shape) == 1 for s in spaces)
    if not (flat and env.action_space.is_bounded() and env.spec and env.spec.max_episode_steps):  # type: ignore[attr-defined]
        raise ConfigError(
            f"gymnasium: {config.gymnasium} needs flat Box spaces, bounded actions and a time limit"
        )
    return env
