"""A link that delays and loses messages."""

import random
from collections import deque
from collections.abc import Iterator
from typing import Any


class Network:
    """One direction of it. As over TCP, no message overtakes another. Times are seconds."""

    def __init__(self, seed: int) -> None:
        self.delay = self.jitter = self.loss = 0.0
        self._random = random.Random(seed)
        self._on_the_way: deque[tuple[float, Any]] = deque()

    def send(self, message: Any, now: float) -> bool:
        """False if it is lost."""
        if self._random.random() < self.loss:
            return False
        self._on_the_way.append((now + self.delay + self.jitter * self._random.random(), message))
        return True

    def arrived(self, now: float) -> Iterator[Any]:
        while self._on_the_way and self._on_the_way[0][0] <= now:
            yield self._on_the_way.popleft()[1]
