"""Demonstrations, as a Minari dataset: a folder whose `data` has an HDF5 file and its metadata."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import gymnasium
import minari
import numpy as np
from minari.data_collector import EpisodeBuffer
from minari.dataset.minari_storage import MinariStorage

from stess_ray.arrays import Array
from stess_ray.config import ConfigError
from stess_ray.tasks.goal_envs import as_row


class Demonstration(NamedTuple):
    """One episode. Each step has a row, and `observations` has one more."""

    observations: Array
    actions: Array
    """As they were proposed, in the environment's range."""
    rewards: Array
    terminations: Array
    contacts: Array


class DemonstrationWriter:
    """Each episode is on disk as soon as it is added."""

    def __init__(self, folder: Path, env: gymnasium.Env[Any, Any], settings: str) -> None:
        """`settings` is the configuration, as YAML."""
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise ConfigError(f"--out: {folder} is not empty; choose a new folder")
        # Minari takes a relative path twice.
        self._folder, self._env, self._settings = folder.absolute(), env, settings
        self._storage: MinariStorage | None = None

    def add(self, episode: Demonstration) -> None:
        is_last = np.arange(len(episode.actions)) == len(episode.actions) - 1
        buffer = EpisodeBuffer(
            observations=list(episode.observations),
            actions=list(episode.actions),
            rewards=list(episode.rewards),
            terminations=list(episode.terminations),
            truncations=list(is_last & ~episode.terminations),
            infos={"contact": np.append(False, episode.contacts)},
        )
        self._storage = self._storage or self._create()
        self._storage.update_episodes([buffer])

    def _create(self) -> MinariStorage:
        self._folder.mkdir(parents=True, exist_ok=True)
        spaces = self._env.observation_space, self._env.action_space
        storage = MinariStorage.new(self._folder / "data", *spaces)
        storage.update_metadata(
            {
                "dataset_id": "stess/demonstrations-v0",
                "minari_version": minari.__version__,
                "description": "Recorded by `stess record`.",
                "stess_config": self._settings,
            }
        )
        return storage


def read_demonstrations(folder: Path) -> tuple[list[Demonstration], str | None]:
    """With the configuration that they were recorded in, unless another program wrote them."""
    data = folder if folder.name == "data" and not (folder / "data").exists() else folder / "data"
    try:
        dataset = minari.MinariDataset(data)
        return list(_episodes(dataset)), dataset.storage.metadata.get("stess_config")
    except Exception as error:  # damage shows as nearly any kind
        raise ConfigError(f"{folder}: not a readable Minari dataset ({error})") from None


def _episodes(dataset: minari.MinariDataset) -> Iterator[Demonstration]:
    for one in dataset.iterate_episodes():
        seen = as_row(one.observations) if isinstance(one.observations, dict) else one.observations
        contacts = (one.infos or {}).get("contact", np.zeros(len(one.rewards) + 1, bool))
        yield Demonstration(seen, one.actions, one.rewards, one.terminations, contacts[1:])
