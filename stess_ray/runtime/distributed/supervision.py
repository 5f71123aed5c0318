"""Places a job's workers on the cluster, watches them, and starts them again when they die."""

import logging
import math
import time
from collections.abc import Callable
from typing import Any

import ray
from ray.exceptions import ActorAlreadyExistsError, RayError, RayTaskError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from stess_ray.config import Config, ConfigError
from stess_ray.exchange import TrainingError

_log = logging.getLogger(__name__)
_LEAST_CPU = 0.01  # not 0, which would put workers on nodes that offer no CPU, as a robot's does
_MOST_DEATHS = 5  # in a row, with no progress in between
_NAME_SECONDS = 30


class WorkerDied(Exception):
    pass


class Worker:
    """One Ray actor through all its lives. It has at most one call in flight."""

    def __init__(
        self, role: str, kind: type, options: dict[str, Any], prepare: Callable[[Any], Any]
    ) -> None:
        """`prepare` makes the first call on each new handle."""
        self.role, self._kind, self._options, self._prepare = role, kind, options, prepare
        self._deaths, self._progress_at_death = 0, -1
        self.handle: Any = None
        self.call: Any = None

    def start(self, *arguments: Any) -> None:
        # Ray's head would otherwise keep a record of each call, and keep growing.
        options = self._options | {"enable_task_events": False}
        self.handle = ray.remote(self._kind).options(**options).remote(*arguments)
        self._arguments, self.started, self.ready = arguments, time.monotonic(), False
        self.call = self._prepare(self.handle)

    def take_result(self) -> Any:
        """The result of its finished call."""
        call, self.call = self.call, None
        try:
            result = ray.get(call)
        except RayTaskError as error:  # it would only happen again
            if isinstance(error.cause, ConfigError | TrainingError):
                raise error.cause from None
            raise TrainingError(f"the {self.role} failed: {error}") from None
        except RayError as error:
            raise WorkerDied(str(error)) from None
        self.ready = True
        return result

    def replace(self, death: WorkerDied, progress: int, cpus: float | None) -> None:
        self._deaths = 1 if progress > self._progress_at_death else self._deaths + 1
        self._progress_at_death = max(progress, self._progress_at_death)
        if self._deaths >= _MOST_DEATHS:
            raise TrainingError(f"the {self.role} died {_MOST_DEATHS} times in a row: {death}")
        ray.kill(self.handle)  # it may only be out of reach
        self._options |= {"num_cpus": cpus or _LEAST_CPU}
        deadline = time.monotonic() + _NAME_SECONDS
        while True:
            try:
                return self.start(*self._arguments)
            except ActorAlreadyExistsError:
                if time.monotonic() > deadline:
                    raise TrainingError(f"another job took the name of the {self.role}") from None
                time.sleep(0.1)


def service_options() -> dict[str, Any]:
    """Beside the driver if possible, as the job cannot outlive that node anyway."""
    here = ray.get_runtime_context().get_node_id()
    return {
        "num_cpus": _LEAST_CPU,
        "scheduling_strategy": NodeAffinitySchedulingStrategy(here, True),
    }


def learner_options(config: Config) -> dict[str, Any]:
    if config.learner.device == "cuda" and ray.cluster_resources().get("GPU", 0) < 1:
        raise ConfigError("learner.device: no node of this Ray has a GPU; use cpu or auto")
    is_free = ray.available_resources().get("GPU", 0) >= 1
    if config.learner.device == "cuda" or (config.learner.prefers_cuda and is_free):
        return {"num_cpus": _LEAST_CPU, "num_gpus": 1}
    return service_options()


def actor_options(config: Config) -> dict[str, Any]:
    """Unless told otherwise, the actors share half of the CPUs that are free."""
    settings, free = config.ray, ray.available_resources().get("CPU", 0)
    share = min(1, math.floor(50 * free / max(settings.actors, 1)) / 100)
    cpus = settings.cpus_per_actor or max(share, _LEAST_CPU)
    if settings.address == "local" and settings.actors * cpus + 3 * _LEAST_CPU > free:
        raise ConfigError(_shortage(config))  # no node will ever join a private Ray
    return {"num_cpus": cpus, "scheduling_strategy": "SPREAD"}


def await_start(config: Config, workers: list[Worker]) -> dict[Worker, Any]:
    """The results of their first calls. It waits for as long as one after another comes up."""
    results: dict[Worker, Any] = {}
    last_arrival, warned = time.monotonic(), False
    while waiting := {worker.call: worker for worker in workers if not worker.ready}:
        for call in ray.wait(list(waiting), timeout=1)[0]:
            worker, last_arrival = waiting[call], time.monotonic()
            try:
                results[worker] = worker.take_result()
            except WorkerDied as death:
                worker.replace(death, 0, None)
        waited = time.monotonic() - last_arrival
        if waited > config.ray.wait_seconds:
            raise start_timeout(config, list(waiting.values()))
        if waited > 20 and not warned:
            _log.warning("Waiting up to %g s for Ray to start the workers", config.ray.wait_seconds)
            warned = True
    return results


def start_timeout(config: Config, workers: list[Worker]) -> TrainingError:
    roles = " and ".join(dict.fromkeys(worker.role for worker in workers))
    return TrainingError(
        f"Ray could not start the {roles} within ray.wait_seconds={config.ray.wait_seconds:g}. "
        + _shortage(config)
    )


def _shortage(config: Config) -> str:
    settings, total, free = config.ray, ray.cluster_resources(), ray.available_resources()
    return (
        f"ray.actors: the job needs {settings.actors} x {settings.cpus_per_actor or _LEAST_CPU:g} "
        f"CPUs, and {3 * _LEAST_CPU:g} for the other workers. This Ray has {total.get('CPU', 0):g} "
        f"CPUs ({free.get('CPU', 0):g} free) and {total.get('GPU', 0):g} GPUs "
        f"({free.get('GPU', 0):g} free); add nodes, or lower ray.actors or ray.cpus_per_actor"
    )
