"""The replay actor, which also passes the weights on, and the client that actors use for both."""

import asyncio
from collections import deque
from contextlib import suppress
from typing import Any

import ray

from stess_ray.arrays import Array
from stess_ray.config import Config
from stess_ray.exchange import Spaces, Weights
from stess_ray.replay import Replay
from stess_ray.runtime.shared import BATCHES_PER_CALL, WeightBoard

_MOST_OWED = 2 * BATCHES_PER_CALL  # updates by which the actors may run ahead of the learner
_PUSHES_IN_FLIGHT = 2
_SAMPLE_WAIT_SECONDS = 0.1


class Hub:
    """A push is stored at once, but answered only when the learner has nearly caught up."""

    def __init__(self, config: Config, spaces: Spaces, weights: Weights) -> None:
        self._replay, self._board = Replay(config, spaces), WeightBoard(weights)
        self._changed = asyncio.Condition()

    async def push(self, chunk: Array, version: int) -> Weights | None:
        """Answers with weights newer than `version`, if there are any."""
        async with self._changed:
            self._replay.add(chunk)
            self._changed.notify_all()
            await self._changed.wait_for(lambda: self._replay.limiter.owed <= _MOST_OWED)
        return self._board.newer_than(version)

    async def sample(self) -> Array | None:
        async with self._changed:
            with suppress(TimeoutError):
                async with asyncio.timeout(_SAMPLE_WAIT_SECONDS):
                    await self._changed.wait_for(lambda: self._replay.limiter.owed > 0)
            self._changed.notify_all()
            return self._replay.sample(BATCHES_PER_CALL)

    async def publish(self, weights: Weights) -> None:
        self._board.publish(weights)

    async def newer_than(self, version: int) -> Weights | None:
        return self._board.newer_than(version)

    async def earned_updates(self) -> int:
        return self._replay.limiter.updates + self._replay.limiter.owed


class HubClient:
    """An actor's replay and weights. A slow learner makes `add` wait, rather than memory grow."""

    def __init__(self, hub: Any) -> None:
        self._hub = hub
        self._board = WeightBoard(ray.get(hub.newer_than.remote(-1)))
        self._pushes: deque[ray.ObjectRef] = deque()

    def add(self, chunk: Array) -> None:
        self._pushes.append(self._hub.push.remote(chunk, self._board.latest.version))
        self._receive(leave=_PUSHES_IN_FLIGHT - 1)

    def flush(self) -> None:
        self._receive(leave=0)

    def newer_than(self, version: int) -> Weights | None:
        return self._board.newer_than(version)

    def _receive(self, leave: int) -> None:
        while len(self._pushes) > leave:
            if weights := ray.get(self._pushes.popleft()):
                self._board.publish(weights)
