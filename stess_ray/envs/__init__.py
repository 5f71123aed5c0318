"""Gymnasium environments."""

from typing import Any

import gymnasium

from stess_ray.config import Config
from stess_ray.envs.outside import make_outside_env


def make_env(config: Config, render_mode: str | None = None) -> gymnasium.Env[Any, Any]:
    """The configuration's environment. Raises `ConfigError` if it cannot be trained on."""
    if config.gymnasium:
        return make_outside_env(config, render_mode)
    from stess_ray.envs.rendering import RenderedArmEnv  # Numba and PyBullet import slowly

    return RenderedArmEnv(config, render_mode=render_mode)
