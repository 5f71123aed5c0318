"""The classes that Ray runs around the actor and the learner. Each call does bounded work."""

import time
from typing import Any

import ray

from stess_ray.actors.actor import Actor
from stess_ray.config import Config
from stess_ray.exchange import Episode, LearnerReport, Spaces, Weights
from stess_ray.runtime.distributed.hub import HubClient

_LEARN_SECONDS = 0.25


class ActorWorker:
    def __init__(self, config: Config, index: int) -> None:
        self._actor = Actor(config, index)

    def join(self, hub: Any) -> None:
        self._client = HubClient(hub)

    def collect(self, most_steps: int, episode_number: int) -> tuple[int, Episode | None, int]:
        """Act until the episode ends. Returns the steps, the episode and the weights' version."""
        steps, episode = 0, None
        while steps < most_steps and episode is None:
            taken, episode = self._actor.step(
                self._client, self._client, most_steps - steps, episode_number
            )
            steps += taken
        self._client.flush()  # what the driver counts is then in the replay
        return steps, episode, self._actor.version


class LearnerWorker:
    def __init__(self, config: Config, spaces: Spaces) -> None:
        self._arguments = config.learner, spaces, config.seed
        self._prefetched: Any = None

    def start(self) -> Weights:
        """Apart from the constructor, whose errors Ray would report only as the actor's death."""
        from stess_ray.learner import Learner  # the other workers run without torch

        self._learner = Learner(*self._arguments)
        return self._learner.weights()

    def learn(self, hub: Any, progress: float) -> LearnerReport | None:
        report, deadline = None, time.monotonic() + _LEARN_SECONDS
        while time.monotonic() < deadline:
            batches = ray.get(self._prefetched or hub.sample.remote())
            self._prefetched = hub.sample.remote()
            if batches is not None:
                report = self._learner.step(batches, progress)
                published = hub.publish.remote(self._learner.weights())
        if report:
            ray.get(published)
        return report
