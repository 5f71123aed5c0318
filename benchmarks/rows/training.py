"""Trains any learner in stretches until it passes a test. Only the training is timed."""

import time
from typing import NamedTuple

from stess_ray import load_config
from stess_ray.actors.actor import Actor
from stess_ray.learner import Learner
from stess_ray.policy import Policy
from stess_ray.replay import Replay
from stess_ray.runtime.shared import BATCHES_PER_CALL, WeightBoard


class Naf:
    """The local runtime's loop with the preset's recipe, less its evaluations and run folder."""

    def __init__(self, preset, seed, overrides=()):
        config = load_config(preset, [f"seed={seed}", *overrides])
        self._actor = Actor(config, 0)
        spaces = self._actor.spaces
        self._replay, self._learner = Replay(config, spaces), Learner(config.learner, spaces, seed)
        self._board = WeightBoard(self._learner.weights())
        self._budget = config.train.steps or config.train.episodes * spaces.max_steps
        self._steps = self._episodes = 0

    def train(self, steps):
        end = self._steps + steps
        while self._steps < end:
            taken, episode = self._actor.step(
                self._replay, self._board, end - self._steps, self._episodes
            )
            self._steps += taken
            self._episodes += episode is not None
            while (batches := self._replay.sample(BATCHES_PER_CALL)) is not None:
                self._learner.step(batches, min(self._steps / self._budget, 1))
            self._board.latest = self._learner.weights()

    def controller(self):
        spaces = self._actor.spaces
        return Policy(self._board.latest, spaces.action_low, spaces.action_high)


class Outcome(NamedTuple):
    stretches: list[float]
    """CPU seconds."""
    passed: bool


def train_until(learner, passes, stretch, most_steps):
    seconds = []
    for _ in range(most_steps // stretch):
        began = time.process_time()
        learner.train(stretch)
        seconds.append(time.process_time() - began)
        if passes(learner.controller()):
            return Outcome(seconds, True)
    return Outcome(seconds, False)
