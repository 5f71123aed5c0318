"""Ties updates to transitions, so that the hardware does not change the algorithm."""


class RateLimiter:
    def __init__(self, updates_per_step: float, warmup_steps: int) -> None:
        self._ratio, self._warmup = updates_per_step, warmup_steps
        self.transitions = self.updates = 0

    @property
    def owed(self) -> int:
        """Updates that the transitions so far have earned and the learner has not taken."""
        earned = int(self._ratio * max(self.transitions - self._warmup, 0))
        return max(earned - self.updates, 0)
