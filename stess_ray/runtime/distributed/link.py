"""Finds a job's replay actor by name, and finds the next one when it dies."""

import time
from collections.abc import Callable
from typing import Any, TypeVar

import ray
from ray.exceptions import RayError, RayTaskError

from stess_ray.exchange import TrainingError
from stess_ray.runtime.distributed.messages import Job

Result = TypeVar("Result")

_RETRY_SECONDS = 0.2


class JobGone(TrainingError):
    pass


class JobOver(Exception):
    """The job ended as it should."""


class Link:
    def __init__(self, name: str, wait_seconds: float) -> None:
        self._name, self._wait_seconds = name, wait_seconds
        self._hub: Any = None
        self._closing: Any = None
        self._job: Job | None = None

    def job(self) -> Job:
        self.call(lambda _: None)
        assert self._job
        return self._job

    def call(self, work: Callable[[Any], Result]) -> Result:
        """Runs `work` on the replay actor's handle, and again if that actor is lost meanwhile."""
        while True:
            try:
                if self._hub is None:
                    self._connect()
                return work(self._hub)
            except RayTaskError:
                raise
            except RayError:
                self._hub = None
                if self._was_closing():
                    raise JobOver from None
                time.sleep(_RETRY_SECONDS)

    def _connect(self) -> None:
        deadline = time.monotonic() + self._wait_seconds
        while not (hub := _named(self._name)):
            if time.monotonic() > deadline:
                raise JobGone(
                    f"no job named {self._name!r} has been on this Ray for {self._wait_seconds:g} s"
                )
            time.sleep(_RETRY_SECONDS)
        job = ray.get(hub.describe.remote())
        if self._job and job.id != self._job.id:
            raise JobGone(f"the job {self._name!r} was started again; join it again")
        self._hub, self._job, self._closing = hub, job, hub.wait_until_closed.remote()

    def _was_closing(self) -> bool:
        try:
            return self._closing is not None and ray.get(self._closing, timeout=1) is None
        except RayError:
            return False


def _named(name: str) -> Any:
    try:
        return ray.get_actor(name)
    except ValueError:
        return None
