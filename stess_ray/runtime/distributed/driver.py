"""Hands out episodes and evaluations, and records what comes back. No transition passes here."""

import math
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import ray
from ray.exceptions import RayError, RayTaskError

from stess_ray.actors.evaluator import Evaluator, training_episodes
from stess_ray.config import Config, ConfigError
from stess_ray.exchange import Spaces, TrainingError, Weights
from stess_ray.runs.recorder import Moment, Recorder
from stess_ray.runtime.distributed.hub import Hub
from stess_ray.runtime.distributed.workers import ActorWorker, LearnerWorker
from stess_ray.runtime.shared import allowance, evaluation_due, progress

_START_SECONDS = 600
_POLL_SECONDS = 0.2
_MOST_WAITING_EVALUATIONS = 32  # beyond this they are skipped, so that they never slow training


@contextmanager
def _plain_errors() -> Iterator[None]:
    try:
        yield
    except RayError as error:
        if isinstance(error, RayTaskError) and isinstance(error.cause, ConfigError | TrainingError):
            raise error.cause from None
        raise TrainingError(f"a Ray worker failed: {error}") from None


class RayRuntime:
    @_plain_errors()
    def __init__(self, config: Config, spaces: Spaces) -> None:
        self._train, self.spaces = config.train, spaces
        # An actor that asks for more CPU than is left would wait for ever, so they share it.
        free = ray.available_resources()
        cpus = min(1, math.floor(50 * free.get("CPU", 0) / (config.ray.actors + 3)) / 100)
        gpus = int(config.learner.prefers_cuda and free.get("GPU", 0) >= 1)

        def start(worker: type, *arguments: Any, **options: Any) -> Any:
            options |= {"num_cpus": cpus, "scheduling_strategy": "SPREAD"}
            return ray.remote(worker).options(**options).remote(*arguments)

        self._learner = start(LearnerWorker, config, spaces, num_gpus=gpus)
        self._actors = [start(ActorWorker, config, index) for index in range(config.ray.actors)]
        self._evaluator = start(Evaluator, config, *training_episodes(config))
        weights = ray.get(self._learner.start.remote(), timeout=_START_SECONDS)
        self._hub = start(Hub, config, spaces, weights, max_concurrency=2 * len(self._actors) + 100)
        ray.get([actor.join.remote(self._hub) for actor in self._actors], timeout=_START_SECONDS)

        self._collecting: dict[Any, tuple[int, int]] = {}  # call -> actor, granted steps
        self._evaluating: deque[tuple[Any, Moment, Weights, bool]] = deque()

    @_plain_errors()
    def run(self, recorder: Recorder, keep_going: Callable[[], bool]) -> None:
        straight_line = self._evaluator.straight_line.remote()
        self._start_evaluation(recorder, last=False)
        learning, idle = self._learner.learn.remote(self._hub, 0.0), deque(range(len(self._actors)))
        while keep_going():
            self._hand_out_steps(recorder, idle)
            if not self._collecting and self._learner_caught_up(recorder):
                self._start_evaluation(recorder, last=True)
                recorder.compared(ray.get(straight_line))
                break
            calls = [learning, *self._collecting, *(e[0] for e in list(self._evaluating)[:1])]
            for call in ray.wait(calls, timeout=_POLL_SECONDS)[0]:
                if call == learning:
                    if report := ray.get(call):
                        recorder.learned(report)
                    spent = progress(self._train, recorder.summary)
                    learning = self._learner.learn.remote(self._hub, spent)
                elif call in self._collecting:
                    idle.append(self._record_steps(recorder, call))
                else:
                    self._record_evaluation(recorder)
        while self._evaluating and keep_going():
            self._record_evaluation(recorder)
        if not keep_going():
            recorder.keep(self._weights(), recorder.summary.episodes, None)

    def _hand_out_steps(self, recorder: Recorder, idle: deque[int]) -> None:
        while idle:
            granted = [steps for _, steps in self._collecting.values()]
            steps = allowance(self._train, recorder.summary, self.spaces.max_steps, granted)
            if not steps:
                return
            index = idle.popleft()
            call = self._actors[index].collect.remote(steps, recorder.summary.episodes)
            self._collecting[call] = index, steps

    def _record_steps(self, recorder: Recorder, call: Any) -> int:
        index, _ = self._collecting.pop(call)
        steps, episode, version = ray.get(call)
        recorder.collected(index, steps, episode, version)
        has_room = len(self._evaluating) < _MOST_WAITING_EVALUATIONS
        if episode and has_room and evaluation_due(self._train, recorder.summary):
            self._start_evaluation(recorder, last=False)
        return index

    def _learner_caught_up(self, recorder: Recorder) -> bool:
        return recorder.summary.updates == ray.get(self._hub.earned_updates.remote())

    def _weights(self) -> Weights:
        return ray.get(self._hub.newer_than.remote(-1))

    def _start_evaluation(self, recorder: Recorder, last: bool) -> None:
        weights = self._weights()
        call = self._evaluator.evaluate.remote(weights)
        self._evaluating.append((call, recorder.now(), weights, last))

    def _record_evaluation(self, recorder: Recorder) -> None:
        call, moment, weights, last = self._evaluating.popleft()
        recorder.evaluated(moment, weights, ray.get(call), last)
