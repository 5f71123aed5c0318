"""The acting loop: newest weights in, chunks of transitions out."""

import numpy as np

from stess_ray.actors.exploration import STRATEGIES
from stess_ray.actors.tally import tally
from stess_ray.config import Config
from stess_ray.envs import make_env
from stess_ray.envs.spaces import describe
from stess_ray.exchange import Columns, Episode, ReplaySink, WeightSource
from stess_ray.policy import Policy
from stess_ray.seeds import Stream, generator

_CHUNK_STEPS = 10
_HINDSIGHT_CHUNK_STEPS = 500  # a transition finds its future goals within its own chunk


class Actor:
    def __init__(self, config: Config, index: int) -> None:
        self.env = make_env(config)
        self.spaces = describe(config, self.env)
        self._columns = Columns(self.spaces)
        self._rng = generator(config.seed, Stream.ACTOR, index)
        strategy = STRATEGIES[config.exploration.strategy]
        self._explorer = strategy(config.exploration, self.env, self._rng)
        self._chunk_steps = _HINDSIGHT_CHUNK_STEPS if config.replay.hindsight else _CHUNK_STEPS
        self._episode: Episode | None = None
        self.version = -1

    def step(
        self, replay: ReplaySink, weights: WeightSource, most_steps: int, episode_number: int
    ) -> tuple[int, Episode | None]:
        """Collect one chunk. Returns its length, and the episode if it ended."""
        if newer := weights.newer_than(self.version):
            self._policy = Policy(newer, self.spaces.action_low, self.spaces.action_high)
            self.version = newer.version
        if self._episode is None:
            self._episode = Episode()
            self._observation, _ = self.env.reset(seed=int(self._rng.integers(2**63)))
            self._explorer.begin_episode(episode_number)

        episode, columns = self._episode, self._columns
        chunk = np.empty((min(most_steps, self._chunk_steps), columns.width), np.float32)
        steps_before = episode.steps
        for row in chunk:
            action = self._explorer.act(self._policy, self._observation)
            row[columns.observation] = self._observation
            self._observation, reward, terminated, truncated, info = self.env.step(
                self._policy.to_environment(action)
            )
            row[columns.next_observation] = self._observation
            row[columns.action] = self._explorer.action_to_store(action, info)
            row[columns.reward :] = reward, terminated, info.get("contacts", 0) > 0
            tally(episode, reward, info)
            if terminated or truncated:
                self._episode = None
                break
        steps = episode.steps - steps_before
        replay.add(chunk[:steps])
        return steps, None if self._episode else episode

    def close(self) -> None:
        self.env.close()
