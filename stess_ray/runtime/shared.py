"""What both runtimes decide in the same way."""

from stess_ray.config.schema import Train
from stess_ray.exchange import Weights
from stess_ray.runs.recorder import Summary

BATCHES_PER_CALL = 32


class WeightBoard:
    """Holds the newest weights."""

    def __init__(self, weights: Weights) -> None:
        self.latest = weights

    def publish(self, weights: Weights) -> None:
        if weights.version > self.latest.version:
            self.latest = weights

    def newer_than(self, version: int) -> Weights | None:
        return self.latest if self.latest.version > version else None


def progress(train: Train, summary: Summary) -> float:
    """The share of the budget that is spent."""
    if train.steps:
        return summary.env_steps / train.steps
    assert train.episodes
    return summary.episodes / train.episodes


def allowance(train: Train, summary: Summary, max_steps: int, granted: list[int]) -> int:
    """The steps that an actor may take next, while others are using the `granted` ones."""
    if train.steps:
        return min(max_steps, train.steps - summary.env_steps - sum(granted))
    assert train.episodes
    return max_steps if summary.episodes + len(granted) < train.episodes else 0


def evaluation_due(train: Train, summary: Summary) -> bool:
    """After an episode. The last evaluation is not due until the learner has caught up."""
    return summary.episodes % train.eval_every == 0 and progress(train, summary) < 1
