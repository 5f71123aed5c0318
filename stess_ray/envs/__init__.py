"""Gymnasium environments."""

from typing import Any

import gymnasium

from stess_ray.config import Config, ConfigError


def make_env(config: Config, render_mode: str | None = None) -> gymnasium.Env[Any, Any]:
    """The configuration's environment. Raises `ConfigError` if it cannot be trained on."""
    if config.gymnasium is None:
        from stess_ray.envs.rendering import RenderedReachEnv  # Numba and PyBullet import slowly

        return RenderedReachEnv(config, render_mode=render_mode)
    try:
        env = gymnasium.make(config.gymnasium)
    except (gymnasium.error.Error, ImportError) as error:
        raise ConfigError(f"gymnasium: {error}") from None
    if render_mode:  # asked first, as an environment without render modes need not take the word
        modes = env.metadata.get("render_modes", [])
        env.close()
        if render_mode.removesuffix("_list") not in modes:
            raise ConfigError(f"gymnasium: {config.gymnasium} cannot draw itself in this way")
        env = gymnasium.make(config.gymnasium, render_mode=render_mode)
    spaces = env.observation_space, env.action_space
    flat = all(isinstance(s, gymnasium.spaces.Box) and len(s.shape) == 1 for s in spaces)
    if not (flat and env.action_space.is_bounded() and env.spec and env.spec.max_episode_steps):  # type: ignore[attr-defined]
        raise ConfigError(
            f"gymnasium: {config.gymnasium} needs flat Box spaces, bounded actions and a time limit"
        )
    return env
