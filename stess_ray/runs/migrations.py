"""Brings what earlier formats stored into the layout of this one."""

from collections.abc import Mapping
from typing import Any

from stess_ray.config import Config
from stess_ray.exchange import State, Weights
from stess_ray.learner.legacy import OLD_FIELDS, old_weights


def weights_before_format_4(stored: Mapping[str, Any]) -> Weights:
    """From a policy file, where their fields stood among the others."""
    return old_weights([stored[name] for name in OLD_FIELDS])


def upgrade_config(config: Config, version: int) -> Config:
    """Loading fills missing keys from today's recipe, but `ou` drifted for ever before format 4."""
    if version >= 4:
        return config
    exploration = config.exploration.model_copy(update={"drift_episodes": None})
    return config.model_copy(update={"exploration": exploration})


def upgrade_state(state: State, version: int) -> State:
    """The best policy inside a state names its own format, so it is left as it is."""
    if version < 4 and "waiting" in state:
        return state | {"waiting": [(at, old_weights(old)) for at, old in state["waiting"]]}
    return state
