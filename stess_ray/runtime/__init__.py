"""The two owners of the training loop: one process, or Ray."""

from collections.abc import Callable
from contextlib import AbstractContextManager, closing
from typing import Protocol

from stess_ray.config import Config
from stess_ray.exchange import Spaces
from stess_ray.runs.recorder import Recorder


class Runtime(Protocol):
    spaces: Spaces

    def run(self, recorder: Recorder, keep_going: Callable[[], bool]) -> None:
        """Train until the budget is spent or `keep_going` says no, and leave the policy saved."""


def open_runtime(config: Config) -> AbstractContextManager[Runtime]:
    """Starts everything and writes nothing, so that bad input fails before a run folder exists."""
    if config.ray.actors:
        from stess_ray.runtime.distributed import open_ray_runtime

        return open_ray_runtime(config)
    from stess_ray.runtime.local import LocalRuntime

    return closing(LocalRuntime(config))
