"""What the evaluator has yet to do, in order."""

from collections import deque

from stess_ray.exchange import Evaluation, Weights
from stess_ray.runs.recorder import Recorder
from stess_ray.runtime.shared import PendingEvaluation

_MOST_WAITING = 32  # beyond this they are skipped, so that they never slow training


class Evaluations:
    """The straight line comes first, and the weights that end the run come last."""

    def __init__(
        self, recorder: Recorder, waiting: list[PendingEvaluation], first: Weights
    ) -> None:
        self._recorder, self.waiting = recorder, deque(waiting)
        self._needs_straight_line = recorder.summary.straight_line is None
        self.last: Weights | None = None
        if not (recorder.has_evaluated or waiting):
            self.add(first)

    def add(self, weights: Weights) -> None:
        if len(self.waiting) < _MOST_WAITING:
            self.waiting.append(PendingEvaluation(self._recorder.now(), weights))

    def __bool__(self) -> bool:
        last_is_due = self.last is not None and not self._recorder.is_evaluated
        return self._needs_straight_line or bool(self.waiting) or last_is_due

    def next_weights(self) -> Weights | None:
        """None stands for the straight line."""
        if self._needs_straight_line:
            return None
        return self.waiting[0].weights if self.waiting else self.last

    def record(self, evaluation: Evaluation) -> None:
        """The result for `next_weights`."""
        recorder = self._recorder
        if self._needs_straight_line:
            recorder.compared(evaluation)
            self._needs_straight_line = False
        elif self.waiting:
            recorder.evaluated(*self.waiting.popleft(), evaluation, last=False)
        else:
            assert self.last
            recorder.evaluated(recorder.now(), self.last, evaluation, last=True)
