"""Sorts runs into groups that differ only in their seed, and names each by what sets it apart."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from os.path import commonpath
from pathlib import Path
from typing import Any, NamedTuple

from stess_ray.config import Config
from stess_ray.config.comparison import comparable
from stess_ray.runs.folder import RunFolder

_OF_THE_TASK = "gymnasium", "robot", "scene", "task", "sources"


class Group(NamedTuple):
    name: str
    runs: list[RunFolder]

    @property
    def config(self) -> Config:
        return self.runs[0].config


def group_runs(runs: Sequence[RunFolder]) -> list[Group]:
    by_settings = defaultdict(list)
    for run in runs:
        if len(run.evaluations["episode"]):
            by_settings[repr(_settings(run.config))].append(run)
    groups = [sorted(members, key=lambda run: run.config.seed) for members in by_settings.values()]
    return [Group(*pair) for pair in zip(_names(groups), groups, strict=True)]


def by_task(groups: Sequence[Group]) -> list[list[Group]]:
    """Groups whose returns can be compared, as they share a task and a scene."""
    tasks = defaultdict(list)
    for group in groups:
        settings = _settings(group.config)
        tasks[repr([settings[key] for key in _OF_THE_TASK])].append(group)
    return list(tasks.values())


def _settings(config: Config) -> dict[str, Any]:
    settings = comparable(config)
    del settings["seed"]
    settings["scene"].pop("imported", None)
    return settings


def _names(groups: list[list[RunFolder]]) -> list[str]:
    """Each group's own folder if it has one; otherwise, the settings that differ."""
    folders = [Path(commonpath([run.path.resolve() for run in runs])) for runs in groups]
    if len(groups) <= 1:
        return [folder.name for folder in folders]
    root = Path(commonpath(folders))
    if root not in folders and len(set(folders)) == len(folders):
        return [str(folder.relative_to(root)) for folder in folders]
    settings = [dict(_flatten(_settings(runs[0].config))) for runs in groups]
    keys = {key: None for one in settings for key in one}
    differing = [key for key in keys if len({repr(one.get(key)) for one in settings}) > 1][:3]
    return [
        f"{number}: " + ", ".join(f"{key}={str(one.get(key))[:20]}" for key in differing)
        for number, one in enumerate(settings, start=1)
    ]


def _flatten(data: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in data.items():
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value
