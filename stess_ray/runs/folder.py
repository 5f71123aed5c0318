"""The layout of a run folder (docs/runs.md), and reading one."""

import csv
import json
from collections.abc import Iterable
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from stess_ray.arrays import Array
from stess_ray.config import Config, ConfigError, load_config
from stess_ray.config.documents import read_text
from stess_ray.runs.checkpoints import Checkpoint

EVALUATION_COLUMNS = (
    *("episode", "env_steps", "wall_s"),
    *("return_mean", "return_min", "return_max", "steps_mean", "success_rate"),
)
EPISODE_COLUMNS = (
    *("episode", "env_steps", "wall_s", "actor"),
    *("return", "steps", "success", "contact", "intervened", "clearance"),
)


class RunFolder:
    def __init__(self, path: str | PathLike[str]) -> None:
        self.path = Path(path)
        self.config_file, self.summary_file = self.path / "config.yaml", self.path / "summary.json"
        self.evaluations_file = self.path / "evaluations.csv"
        self.episodes_file = self.path / "episodes.csv"
        self.tensorboard, self.checkpoints = self.path / "tensorboard", self.path / "checkpoints"
        self.latest_policy = self.checkpoints / "policy.npz"

    @classmethod
    def open(cls, path: str | PathLike[str]) -> "RunFolder":
        folder = cls(path)
        if not folder.summary_file.is_file():
            raise ConfigError(f"{path}: not a run folder, as it has no summary.json")
        return folder

    def require_unused(self) -> None:
        if self.path.exists() and (not self.path.is_dir() or any(self.path.iterdir())):
            raise ConfigError(f"{self.path}: already exists; choose another --out")

    def snapshot(self, episode: int) -> Path:
        return self.checkpoints / f"episode-{episode:07d}.npz"

    def snapshots(self) -> list[Path]:
        return sorted(self.checkpoints.glob("episode-*.npz"))

    def checkpoint(self) -> Checkpoint:
        return Checkpoint.load(self.latest_policy)

    @cached_property
    def config(self) -> Config:
        return load_config(self.config_file)

    @cached_property
    def summary(self) -> dict[str, Any]:
        try:
            return json.loads(read_text(self.summary_file))
        except json.JSONDecodeError as error:
            raise ConfigError(f"{self.summary_file}: {error}") from None

    @cached_property
    def evaluations(self) -> dict[str, Array]:
        return _read_columns(self.evaluations_file, EVALUATION_COLUMNS)

    @cached_property
    def episodes(self) -> dict[str, Array]:
        return _read_columns(self.episodes_file, EPISODE_COLUMNS)


def _read_columns(path: Path, names: tuple[str, ...]) -> dict[str, Array]:
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            rows = [row for row in csv.DictReader(file) if any(row.values())]
        return {name: np.array([float(row[name] or "nan") for row in rows]) for name in names}
    except KeyError as error:
        raise ConfigError(f"{path}: the column {error} is missing") from None
    except (OSError, ValueError) as error:
        raise ConfigError(f"{path}: {error}") from None


def find_runs(paths: Iterable[Path]) -> list[RunFolder]:
    """The runs at or below the paths, each once. Hidden folders are passed over."""
    runs: dict[Path, RunFolder] = {}
    for path in paths:
        found = [
            summary.parent
            for summary in sorted(path.rglob("summary.json"))
            if not any(part.startswith(".") for part in summary.relative_to(path).parts)
        ]
        if not found:
            raise ConfigError(f"{path}: holds no run; a run folder has a summary.json")
        runs |= {folder.resolve(): RunFolder(folder) for folder in found}
    return list(runs.values())
