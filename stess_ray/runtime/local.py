"""Actor, replay and learner take turns in one process. A seed repeats exactly."""

from collections.abc import Callable

from stess_ray.actors.actor import Actor
from stess_ray.actors.evaluator import Evaluator, training_episodes
from stess_ray.config import Config
from stess_ray.replay import Replay
from stess_ray.runs.recorder import Recorder
from stess_ray.runtime.shared import (
    BATCHES_PER_CALL,
    WeightBoard,
    allowance,
    evaluation_due,
    progress,
)


class LocalRuntime:
    def __init__(self, config: Config) -> None:
        self._train = config.train
        self._actor = Actor(config, 0)
        self.spaces = self._actor.spaces
        self._evaluator = Evaluator(config, *training_episodes(config))
        self._replay = Replay(config, self.spaces)

        from stess_ray.learner import Learner  # a bad scene is refused before torch has to load

        self._learner = Learner(config.learner, self.spaces, config.seed)
        self._board = WeightBoard(self._learner.weights())

    def run(self, recorder: Recorder, keep_going: Callable[[], bool]) -> None:
        train, summary, actor = self._train, recorder.summary, self._actor
        recorder.compared(self._evaluator.straight_line())
        self._evaluate(recorder, last=False)
        while most_steps := allowance(train, summary, self.spaces.max_steps, []):
            if not keep_going():
                recorder.keep(self._board.latest, summary.episodes, None)
                return
            steps, episode = actor.step(self._replay, self._board, most_steps, summary.episodes)
            recorder.collected(0, steps, episode, actor.version)
            while (batches := self._replay.sample(BATCHES_PER_CALL)) is not None:
                recorder.learned(self._learner.step(batches, progress(train, summary)))
            self._board.publish(self._learner.weights())
            if episode and evaluation_due(train, summary):
                self._evaluate(recorder, last=False)
        self._evaluate(recorder, last=True)

    def close(self) -> None:
        self._actor.close()
        self._evaluator.close()

    def _evaluate(self, recorder: Recorder, last: bool) -> None:
        weights = self._board.latest
        recorder.evaluated(recorder.now(), weights, self._evaluator.evaluate(weights), last)
