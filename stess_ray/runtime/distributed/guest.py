"""Acts for a running job from this process. Ray neither starts nor restarts a guest."""

import secrets
from collections.abc import Callable
from typing import Any, NamedTuple

import gymnasium
from pydantic import ValidationError

from stess_ray.actors.actor import Actor
from stess_ray.config import Config, ConfigError
from stess_ray.config.comparison import differences
from stess_ray.runtime.distributed.acting import HubClient, act_for_job
from stess_ray.runtime.distributed.link import JobGone, Link

_MUST_MATCH = ("gymnasium", "task", "robot", "scene", "sources")


class GuestSummary(NamedTuple):
    episodes: int
    steps: int
    interrupted: bool


class Guest:
    """Explores with the job's settings, in an environment of its own."""

    def __init__(self, config: Config, job: str, label: str, env: gymnasium.Env[Any, Any]) -> None:
        link = Link(job, config.ray.wait_seconds)
        try:
            _, settings, spaces = link.job()
            theirs = Config.model_validate(settings)
        except JobGone as error:
            raise ConfigError(f"--job: {error}") from None
        except ValidationError:
            raise ConfigError(f"the job {job!r} runs another version of stess_ray") from None
        if found := differences(theirs, config, within=_MUST_MATCH):
            raise ConfigError(f"the job {job!r} has another task: {found}")
        self._actor = Actor(theirs, secrets.randbits(63), env)
        if found := spaces.mismatch(self._actor.spaces):
            raise ConfigError(f"the job {job!r} has other spaces: {found}")
        self._client = HubClient(link, label)

    def act(self, keep_going: Callable[[], bool]) -> GuestSummary:
        try:
            act_for_job(self._actor, self._client, keep_going)
            interrupted = not keep_going()
        except KeyboardInterrupt:
            interrupted = True
        return GuestSummary(self._client.episodes, self._client.steps, interrupted)
