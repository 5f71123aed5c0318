"""The layout of a run folder (docs/runs.md), and reading one."""

import csv
import json
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock, Timeout

from stess_ray.arrays import Array
from stess_ray.config import Config, ConfigError, dump_config, load_config
from stess_ray.config.documents import read_text
from stess_ray.runs.checkpoints import Checkpoint
from stess_ray.runs.files import write_atomically
from stess_ray.runs.states import StateFiles
from stess_ray.runs.summary import Summary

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
        self.states = StateFiles(self.checkpoints)

    @classmethod
    def open(cls, path: str | PathLike[str]) -> "RunFolder":
        folder = cls(path)
        if not folder.exists():
            raise ConfigError(f"{path}: not a run folder, as it has no summary.json")
        return folder

    def exists(self) -> bool:
        return self.summary_file.is_file()

    def require_unused(self) -> None:
        if self.exists():
            raise ConfigError(
                f"{self.path}: already exists; choose another --out, or use stess resume"
            )
        if self.path.exists() and (not self.path.is_dir() or any(self.path.glob("[!.]*"))):
            raise ConfigError(f"{self.path}: already exists; choose another --out")

    @contextmanager
    def create(self, config: Config, summary: Summary) -> Iterator[None]:
        """Make the folder and hold its lock. A new folder appears with all that resuming needs."""
        # One that the user made may be a mount or a link, and cannot be renamed onto.
        draft = self
        if not self.path.exists():
            draft = RunFolder(self.path.with_name(f".{secrets.token_hex(8)}.partial"))
        try:
            draft.path.mkdir(parents=True, exist_ok=True)
        except (PermissionError, FileExistsError, NotADirectoryError) as error:
            raise ConfigError(f"{self.path}: {error.strerror}; choose another --out") from None
        with draft.lock():
            try:
                self.require_unused()
                write_atomically(draft.config_file, dump_config(config).encode())
                write_atomically(draft.summary_file, summary.as_json())
                if draft is not self:
                    draft.path.rename(self.path)
            finally:
                if draft is not self:
                    shutil.rmtree(draft.path, ignore_errors=True)
            yield

    def lock(self) -> AbstractContextManager[Any]:
        """The right to write. It ends with the process, however that ends."""
        try:
            return FileLock(self.path / ".lock").acquire(blocking=False)
        except Timeout:
            raise ConfigError(f"{self.path}: another process is writing this run") from None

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
