"""The acting loop: newest weights in, chunks of transitions out."""

import math
from typing import Any

import gymnasium
import numpy as np

from stess_ray.actors.approach import Approach
from stess_ray.actors.detour import Detour
from stess_ray.actors.exploration import STRATEGIES
from stess_ray.actors.tally import begin, tally
from stess_ray.arrays import Array
from stess_ray.config import Config, ConfigError
from stess_ray.envs import make_env
from stess_ray.envs.spaces import describe, find_layout
from stess_ray.exchange import Columns, Episode, EpisodeAbandoned, ReplaySink, State, WeightSource
from stess_ray.learner import policy_for
from stess_ray.seeds import Stream, generator

_CHUNK_STEPS = 10
_LONGEST_CHUNK = 500


def _chunk_steps(config: Config) -> int:
    """Short, to keep the weights fresh; but as long as possible where that gains nothing."""
    ratio = config.learner.updates_per_step
    if config.replay.hindsight or not ratio:  # a transition finds its goals within its own chunk
        return _LONGEST_CHUNK
    return min(math.ceil(_CHUNK_STEPS / min(ratio, 1)), _LONGEST_CHUNK)


class Actor:
    """`stream` chooses its random numbers. An `env` that is given stays its caller's to close."""

    def __init__(
        self, config: Config, stream: int, env: gymnasium.Env[Any, Any] | None = None
    ) -> None:
        self.env, self._owns_env = env or make_env(config), env is None
        self.spaces = describe(config, self.env)
        self._columns = Columns(self.spaces)
        self._rng = generator(config.seed, Stream.ACTOR, stream)
        strategy = STRATEGIES[config.exploration.strategy]
        self._explorer = strategy(config.exploration, self.env, self._rng)
        laid, size = find_layout(config, self.env), len(self.spaces.action_low)
        self._approach: Approach | None = None
        if laid:
            self._approach = Approach(config, laid, size, self._rng)
            lifts, steps = self._approach.grips, self.spaces.max_steps
            self._detour = Detour(config.exploration.detours, laid, lifts, steps, self._rng)
        elif config.exploration.approach or config.exploration.detours:
            key = "approach" if config.exploration.approach else "detours"
            raise ConfigError(f"exploration.{key}: needs a task with a layout")
        self._chunk_steps = _chunk_steps(config)
        self._episode: Episode | None = None
        self.version = -1
        self.clearance = math.inf
        """The least so far, in unfinished episodes too."""

    def step(
        self, replay: ReplaySink, weights: WeightSource, most_steps: int, episode_number: int
    ) -> tuple[int, Episode | None]:
        """Collect one chunk. Returns its length, and the episode if it ended.

        If the environment raises, the steps before that one are stored all the same.
        """
        if newer := weights.newer_than(self.version):
            self._policy = policy_for(newer, self.spaces)
            self.version = newer.version
        chunk = np.empty((min(most_steps, self._chunk_steps), self._columns.width), np.float32)
        steps, ended = 0, None
        try:
            if self._episode is None:
                self._begin_episode(episode_number)
            while steps < len(chunk) and not ended:
                ended = self._act(chunk[steps])
                steps += 1
        except EpisodeAbandoned:
            self._episode = None
        finally:
            replay.add(chunk[:steps])
        return steps, ended

    def state(self) -> State:
        """It is whole only between episodes."""
        return {"rng": self._rng.bit_generator.state}

    def restore(self, state: State) -> None:
        self._rng.bit_generator.state = state["rng"]

    def close(self) -> None:
        if self._owns_env:
            self.env.close()

    def _begin_episode(self, number: int) -> None:
        self._observation, info = self.env.reset(seed=int(self._rng.integers(2**63)))
        self._explorer.begin_episode(number)
        if self._approach:
            self._approach.begin_episode(self._observation, number)
            self._detour.begin_episode(self._observation)
        self._episode = begin(info)

    def _act(self, row: Array) -> Episode | None:
        """Take one step into `row`. Returns the episode if it ended."""
        episode, columns = self._episode, self._columns
        assert episode
        shown, action = self._observation, None
        if self._approach:
            shown, action = self._detour.shown(shown), self._approach.act(shown)
        if action is None:
            action = self._explorer.act(self._policy, shown)
        row[columns.observation] = self._observation
        self._observation, reward, terminated, truncated, info = self.env.step(
            self._policy.to_environment(action)
        )
        row[columns.next_observation] = self._observation
        row[columns.action] = self._explorer.action_to_store(action, info)
        row[columns.reward :] = reward, terminated, info.get("contacts", 0) > 0
        tally(episode, reward, info)
        self.clearance = min(self.clearance, episode.clearance)
        if not (terminated or truncated):
            return None
        self._episode = None
        return episode
