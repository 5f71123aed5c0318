"""Reinforcement learning on a robot arm that never hits anything while it explores."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

import gymnasium
from gymnasium.envs.registration import WrapperSpec

if TYPE_CHECKING:
    from stess_ray.config import ConfigError, load_config
    from stess_ray.config.layout import Layout
    from stess_ray.envs.filtered import Filtered
    from stess_ray.experiments.trained import load_policy
    from stess_ray.safety import SafetyFilter
    from stess_ray.tasks import Task

__all__ = [
    "ConfigError",
    "Filtered",
    "Layout",
    "SafetyFilter",
    "Task",
    "load_config",
    "load_policy",
]

# Imported on first use, so that loading a policy or printing help does not pay for Numba.
_HOMES = {
    "ConfigError": "stess_ray.config",
    "Filtered": "stess_ray.envs.filtered",
    "Layout": "stess_ray.config.layout",
    "SafetyFilter": "stess_ray.safety",
    "Task": "stess_ray.tasks",
    "load_config": "stess_ray.config",
    "load_policy": "stess_ray.experiments.trained",
}

for _name in ("Stess-v0", "StessReach-v0"):  # each opens every kind of task
    gymnasium.register(
        _name,
        entry_point="stess_ray.envs.rendering:RenderedArmEnv",
        additional_wrappers=(
            WrapperSpec("Registered", "stess_ray.envs.registered:Registered", {}),
        ),
    )


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'stess_ray' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
