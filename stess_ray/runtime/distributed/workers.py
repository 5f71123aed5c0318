"""The classes that Ray runs around the actor, the learner and the evaluator.

Their work begins in `prepare`, as Ray would report a constructor's error only as a death.
"""

import math
import secrets
import time
from typing import Any

import ray

from stess_ray.actors.actor import Actor
from stess_ray.actors.evaluator import Evaluator, training_episodes
from stess_ray.config import Config
from stess_ray.exchange import Evaluation, LearnerReport, Weights
from stess_ray.runtime.distributed.acting import HubClient, act_for_job
from stess_ray.runtime.distributed.link import JobOver, Link
from stess_ray.runtime.distributed.messages import LearnerSnapshot
from stess_ray.runtime.shared import start_learner

_STATE_SECONDS = 1.0  # of updates that a dead learner may take with it


class ActorWorker:
    def prepare(self, job: str, config: Config, index: int, stream: int) -> None:
        self._actor = Actor(config, stream)
        self._client = HubClient(Link(job, math.inf), index)  # the driver decides when to give up

    def run(self) -> None:
        act_for_job(self._actor, self._client, lambda: True)


class EvaluatorWorker:
    def prepare(self, config: Config) -> None:
        self._evaluator = Evaluator(config, *training_episodes(config))

    def evaluate(self, weights: Weights | None) -> Evaluation | None:
        """Without weights, the straight line."""
        return self._evaluator.evaluate(weights) if weights else self._evaluator.straight_line()


class LearnerWorker:
    def prepare(self, job: str, config: Config) -> Weights:
        self._link = Link(job, math.inf)
        start = self._call(lambda hub: ray.get(hub.learner_start.remote()))
        self._learner = start_learner(config, self._link.job().spaces, start)
        return self._learner.weights()

    def run(self) -> None:
        """Never returns."""
        self._call(self._learn)

    def _call(self, work: Any) -> Any:
        while True:
            try:
                return self._link.call(work)
            except JobOver:  # the next replay actor still needs the last state
                time.sleep(0.2)

    def _learn(self, hub: Any) -> None:
        name = secrets.token_hex(8)
        ray.get(hub.attach.remote(name, self._snapshot(None, with_state=True)))
        # One call ahead, so that the next batches travel while these are learned from.
        current, ahead = hub.next_batches.remote(name, None), hub.next_batches.remote(name, None)
        report = None
        while True:
            ready = ray.wait([current, ahead])[0][0]
            work = ray.get(ready)
            if work:
                report = self._learner.step(*work)
            snapshot = self._snapshot(report, not work or time.monotonic() > self._state_due)
            current, ahead = (
                ahead if ready == current else current,
                hub.next_batches.remote(name, snapshot),
            )

    def _snapshot(self, report: LearnerReport | None, with_state: bool) -> LearnerSnapshot:
        weights = self._learner.weights()  # raises for a diverged learner, before anything leaves
        if with_state:
            self._state_due = time.monotonic() + _STATE_SECONDS
        return LearnerSnapshot(weights, report, self._learner.state() if with_state else None)
