"""The two owners of the training loop: one process, or Ray."""

from collections.abc import Callable
from contextlib import AbstractContextManager, closing
from typing import Any, Protocol

import gymnasium

from stess_ray.config import Config, ConfigError
from stess_ray.exchange import Spaces, State
from stess_ray.runs.recorder import Recorder


class Runtime(Protocol):
    spaces: Spaces

    def run(self, recorder: Recorder, keep_going: Callable[[], bool]) -> bool:
        """Until the budget is spent (True) or `keep_going` says no. Ends with a checkpoint."""


def open_runtime(
    config: Config, start: State, env: gymnasium.Env[Any, Any] | None
) -> AbstractContextManager[Runtime]:
    """Starts everything and writes nothing, so that bad input fails before a run folder exists.

    `start` is a checkpoint of either runtime, or holds at most the weights of an `origin`. Its
    replay is taken out of it, so as not to be in memory twice.
    """
    if config.ray.actors or config.ray.job:
        if env:
            raise ConfigError("ray.actors: an environment of your own joins a job as a guest")
        from stess_ray.runtime.distributed import open_ray_runtime

        return open_ray_runtime(config, start)
    from stess_ray.runtime.local import LocalRuntime

    return closing(LocalRuntime(config, start, env))
