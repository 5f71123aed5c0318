"""The outermost wrapper that `gymnasium.make` puts around the environment."""

import warnings
from dataclasses import replace
from typing import Any

import gymnasium
from gymnasium.envs.registration import EnvSpec
from gymnasium.utils import RecordConstructorArgs

from stess_ray.envs.arm import ArmEnv
from stess_ray.tasks.region import survey_region

_SURVEYED = 30


class Registered(gymnasium.Wrapper[Any, Any, Any, Any], RecordConstructorArgs):
    """Joins the environment to what `make` was told, which its constructor never sees."""

    def __init__(self, env: gymnasium.Env[Any, Any]) -> None:
        RecordConstructorArgs.__init__(self)
        super().__init__(env)
        inner = env.unwrapped
        assert isinstance(inner, ArmEnv) and inner.spec and env.spec
        inner.max_steps = env.spec.max_episode_steps or inner.max_steps
        inner.spec.max_episode_steps = self._max_steps = inner.max_steps
        # Stable-Baselines3's checker looks for these on the wrapper.
        for name in ("compute_reward", "compute_terminated"):
            if hasattr(inner, name):
                setattr(self, name, getattr(inner, name))
        if inner.config.task.draws_points:
            survey = survey_region(inner.safety, _SURVEYED)
            if survey.is_suspicious:
                warnings.warn(str(survey), stacklevel=3)

    @property
    def spec(self) -> EnvSpec | None:  # type: ignore[override]
        spec = super().spec
        return spec and replace(spec, max_episode_steps=self._max_steps)
