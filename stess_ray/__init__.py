"""Reinforcement learning on a Franka Panda that never hits anything while it explores."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

import gymnasium
from gymnasium.envs.registration import WrapperSpec

if TYPE_CHECKING:
    from stess_ray.config import ConfigError, load_config
    from stess_ray.experiments.trained import load_policy
    from stess_ray.safety import SafetyFilter

__all__ = ["ConfigError", "SafetyFilter", "load_config", "load_policy"]

# Imported on first use, so that loading a policy or printing help does not pay for Numba.
_HOMES = {
    "ConfigError": "stess_ray.config",
    "SafetyFilter": "stess_ray.safety",
    "load_config": "stess_ray.config",
    "load_policy": "stess_ray.experiments.trained",
}

gymnasium.register(
    "StessReach-v0",
    entry_point="stess_ray.envs.rendering:RenderedReachEnv",
    additional_wrappers=(WrapperSpec("Registered", "stess_ray.envs.registered:Registered", {}),),
)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'stess_ray' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
