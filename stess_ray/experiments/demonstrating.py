"""Records demonstrations behind the filter, and seeds a new run's replay with them."""

from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
import yaml
from numpy.typing import ArrayLike

from stess_ray.actors.tally import begin, tally
from stess_ray.arrays import Array
from stess_ray.config import Config, ConfigError
from stess_ray.config.comparison import MEANING, differences
from stess_ray.config.geometry import Geometry
from stess_ray.config.loading import dump_stored_config
from stess_ray.config.plain import surface_settings
from stess_ray.envs import make_env
from stess_ray.envs.spaces import describe
from stess_ray.exchange import Columns, Episode, Spaces, State
from stess_ray.policy import ActionScale
from stess_ray.replay import Replay
from stess_ray.runs.demonstrations import Demonstration, DemonstrationWriter, read_demonstrations
from stess_ray.seeds import Stream, generator

type Demonstrator = Callable[[Array], ArrayLike]

_OF_AN_ACTION = "task.max_speed", "task.max_spin", "task.ticks_per_step"
_LONGEST_CHUNK = 10_000


def record(
    config: Config, env: gymnasium.Env[Any, Any], demonstrator: Demonstrator, out: Path
) -> Iterator[Episode]:
    """Episode after episode, each yielded once it is saved. One that is interrupted is dropped."""
    writer = DemonstrationWriter(out, env, dump_stored_config(config))
    rng, actions = generator(config.seed, Stream.DEMONSTRATION), env.action_space
    assert isinstance(actions, gymnasium.spaces.Box)
    while True:
        observation, info = env.reset(seed=int(rng.integers(2**63)))
        episode, observations, steps, is_over = begin(info), [observation], [], False
        while not is_over:
            action = _checked(demonstrator(observation.copy()), actions)
            observation, reward, terminated, truncated, info = env.step(action)
            tally(episode, reward, info)
            observations.append(observation)
            steps.append((action, reward, terminated, info.get("contacts", 0) > 0))
            is_over = terminated or truncated
        writer.add(Demonstration(np.array(observations), *map(np.array, zip(*steps, strict=True))))
        yield episode


def _checked(wanted: ArrayLike, actions: gymnasium.spaces.Box) -> Array:
    try:
        action = np.array(wanted, np.float32)
    except TypeError, ValueError:
        action = np.empty(0, np.float32)
    if action.shape != actions.shape or not np.isfinite(action).all():
        raise ConfigError(
            f"--function: should return {actions.shape[0]} finite numbers, not {wanted!r:.100}"
        )
    return action.clip(actions.low, actions.high)


def seeded_replay(config: Config) -> State:
    """The state of a replay that holds `replay.demonstrations`. They count as no steps."""
    try:
        episodes, settings = read_demonstrations(Path(str(config.replay.demonstrations)))
        if not episodes:
            raise ConfigError(f"{config.replay.demonstrations} holds no episode")
        if settings:
            _require_the_same_task(settings, config)
        with closing(make_env(config)) as env:
            spaces = describe(config, env)
        replay = Replay(config, spaces)
        if (steps := sum(len(one.actions) for one in episodes)) > config.replay.capacity:
            raise ConfigError(f"their {steps:,} steps exceed replay.capacity")
        for episode in episodes:
            rows = _as_rows(episode, spaces)
            for first in range(0, len(rows), _LONGEST_CHUNK):
                replay.add(rows[first : first + _LONGEST_CHUNK])
    except ConfigError as error:
        raise ConfigError(f"replay.demonstrations: {error}") from None
    replay.demonstrated = replay.stored
    return replay.state()


def _require_the_same_task(settings: str, config: Config) -> None:
    recorded = yaml.load(settings, yaml.CSafeLoader)
    for one in surface_settings(recorded):  # they are not compared, and their files may be gone
        one["geometry"] = Geometry(np.empty((0, 3)))
    theirs = Config.model_validate(recorded)
    if found := differences(theirs, config, within=(*MEANING, *_OF_AN_ACTION, "robot.tool")):
        raise ConfigError(f"they were recorded in another task: {found}")


def _as_rows(episode: Demonstration, spaces: Spaces) -> Array:
    columns, scale = Columns(spaces), ActionScale(spaces.action_low, spaces.action_high)
    theirs = np.shape(episode.observations)[1:], np.shape(episode.actions)[1:]
    if theirs != (ours := (spaces.centre.shape, scale.half.shape)):
        raise ConfigError(f"their observations and actions have the shapes {theirs}, not {ours}")
    rows = np.empty((len(episode.actions), columns.width), np.float32)
    rows[:, columns.observation] = episode.observations[:-1]
    rows[:, columns.next_observation] = episode.observations[1:]
    rows[:, columns.action] = ((episode.actions - scale.middle) / scale.half).clip(-1, 1)
    rows[:, columns.reward :] = np.column_stack(episode[2:])
    if not np.isfinite(rows).all():
        raise ConfigError("they hold a value that is not finite")
    return rows
