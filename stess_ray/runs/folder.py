"""The layout of a run folder (docs/runs.md), and reading one."""

import json
import logging
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import asdict
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock, Timeout
from pydantic import TypeAdapter, ValidationError

from stess_ray.arrays import Array
from stess_ray.config import Config, ConfigError
from stess_ray.config.documents import read_text
from stess_ray.config.errors import describe
from stess_ray.config.geometry_cache import sharing_geometry
from stess_ray.config.geometry_copies import copy_name, read_copy, write_copy
from stess_ray.config.loading import dump_stored_config, load_stored_config
from stess_ray.config.plain import anchor_surfaces, surfaces
from stess_ray.config.schema import Train
from stess_ray.exchange import MOTION_FIGURES, State
from stess_ray.runs.checkpoints import Checkpoint, LaterFormat, require_known_format
from stess_ray.runs.files import replacing, write_atomically
from stess_ray.runs.migrations import upgrade_config
from stess_ray.runs.states import StateFiles
from stess_ray.runs.summary import Summary, without_nan
from stess_ray.runs.table import read_rows

_log = logging.getLogger(__name__)
_ALWAYS_IN_A_SUMMARY = {"format", "state", "episodes", "env_steps", "contacts", "wall_s", "final"}

EVALUATION_COLUMNS = (
    *("episode", "env_steps", "wall_s"),
    *("return_mean", "return_min", "return_max", "steps_mean", "success_rate"),
)
EPISODE_COLUMNS = (
    *("episode", "env_steps", "wall_s", "actor"),
    *("return", "steps", "success", "contact", "intervened", "clearance"),
    *MOTION_FIGURES,
)


class RunFolder:
    """Reading never writes. What is damaged is taken from the checkpoint, or skipped, and named."""

    def __init__(self, path: str | PathLike[str]) -> None:
        self.path = Path(path)
        self.config_file, self.summary_file = self.path / "config.yaml", self.path / "summary.json"
        self.evaluations_file = self.path / "evaluations.csv"
        self.episodes_file = self.path / "episodes.csv"
        self.tensorboard, self.checkpoints = self.path / "tensorboard", self.path / "checkpoints"
        self.latest_policy = self.checkpoints / "policy.npz"
        self.best_policy = self.checkpoints / "best.npz"
        self.states = StateFiles(self.checkpoints)
        self.damaged: set[Path] = set()
        """Of the summary and the configuration, those that were taken from the checkpoint."""

    @classmethod
    def open(cls, path: str | PathLike[str]) -> RunFolder:
        folder = cls(path)
        if not folder.exists():
            raise ConfigError(f"{path}: not a run folder, as it has no summary.json")
        return folder

    def exists(self) -> bool:
        return self.summary_file.is_file() or bool(self.states.files())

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
                draft.save_config(config)
                write_atomically(draft.summary_file, summary.as_json())
                if draft is not self:
                    draft.path.rename(self.path)
            finally:
                if draft is not self:
                    shutil.rmtree(draft.path, ignore_errors=True)
            yield

    def save_config(self, config: Config) -> None:
        self.save_geometry(config)
        write_atomically(self.config_file, dump_stored_config(config).encode())

    def save_geometry(self, config: Config) -> None:
        """Write the copies of meshes and clouds that are missing or damaged."""
        for geometry in {one.geometry for one in surfaces(config)}:
            path = self.path / copy_name(geometry)
            try:
                read_copy(path)
            except ValueError:
                path.parent.mkdir(exist_ok=True)
                with replacing(path) as file:
                    write_copy(file, geometry)

    def config_in(self, state: State) -> Config:
        """A checkpoint's own, which shares the folder's copies of meshes and clouds."""
        anchor_surfaces(state["config"], self.path)
        try:
            with sharing_geometry():
                return Config.model_validate(state["config"])
        except ValidationError as error:
            raise ConfigError(f"{self.path}: {describe(error.errors()[0])}") from None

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

    def read_snapshots(self, paths: Iterable[Path]) -> Iterator[Checkpoint]:
        for path in paths:
            try:
                yield Checkpoint.load(path)
            except LaterFormat:
                raise
            except ConfigError as error:
                _log.warning("%s; skipping it", error)

    def best_snapshot(self) -> tuple[Checkpoint, dict[str, float | None]] | None:
        """With its evaluation. It stands in where no best policy was kept."""
        columns = self.evaluations
        rows = [
            without_nan({name: float(columns[name][row]) for name in EVALUATION_COLUMNS[3:]})
            for row in range(len(columns["episode"]))
        ]
        by_file = dict(zip(map(self.snapshot, columns["episode"].astype(int)), rows, strict=True))
        snapshots = self.read_snapshots(filter(Path.exists, sorted(by_file, reverse=True)))
        evaluated = ((one, by_file[self.snapshot(one.episode)]) for one in snapshots)
        # The newest comes first, so it wins a tie.
        best = max(evaluated, key=lambda it: it[0].rank(it[1], self.config.train), default=None)
        return best and (best[0], best[1] | {"episode": best[0].episode})

    @cached_property
    def config(self) -> Config:
        version = self.summary["format"]
        try:
            stored = load_stored_config(self.config_file, drop_offset=version < 3)
            return upgrade_config(stored, version)
        except ConfigError as error:
            saved = self._saved(error)
            saved["config"]["scene"].pop("offset")
            config = self.config_in(saved)
            self._note_damage(self.config_file, error)
            return config

    @cached_property
    def summary(self) -> dict[str, Any]:
        try:
            return _read_summary(self.summary_file)
        except LaterFormat:
            raise
        except ConfigError as error:
            saved = self._saved(error)
            self._note_damage(self.summary_file, error)
        summary, train = Summary(**saved["summary"]), Train(**saved["config"]["train"])
        is_evaluated = saved["last_evaluated"] == [summary.env_steps, summary.updates]
        is_over = is_evaluated and train.progress(summary) == 1
        return asdict(summary) | {"state": "finished" if is_over else "interrupted"}

    @cached_property
    def evaluations(self) -> dict[str, Array]:
        rows, _ = read_rows(self.evaluations_file, EVALUATION_COLUMNS)
        if not rows and (final := self.summary["final"]):
            last = self.summary | final | {"episode": self.summary["episodes"]}
            rows = [[last[name] for name in EVALUATION_COLUMNS]]
        return _by_column(rows, EVALUATION_COLUMNS)

    @cached_property
    def episodes(self) -> dict[str, Array]:
        return _by_column(read_rows(self.episodes_file, EPISODE_COLUMNS)[0], EPISODE_COLUMNS)

    def _saved(self, error: ConfigError) -> State:
        if not (saved := self.states.load()):
            raise error
        return saved

    def _note_damage(self, file: Path, error: ConfigError) -> None:
        _log.warning("%s; using the checkpoint's copy instead", error)
        self.damaged.add(file)


def _read_summary(path: Path) -> dict[str, Any]:
    try:
        summary = json.loads(read_text(path))
        if not (isinstance(summary, dict) and isinstance(summary.get("format"), int)):
            raise ConfigError(f"{path}: not the summary of a run")
        require_known_format(path, summary["format"])
        if missing := _ALWAYS_IN_A_SUMMARY - summary.keys():
            raise ConfigError(f"{path}: the key {min(missing)!r} is missing")
        return asdict(TypeAdapter(Summary).validate_python(summary))
    except json.JSONDecodeError as error:
        raise ConfigError(f"{path}: not readable ({error})") from None
    except ValidationError as error:
        raise ConfigError(f"{path}: {error.errors()[0]['loc'][0]!r} is not readable") from None


def _by_column(rows: list[list[float]], names: tuple[str, ...]) -> dict[str, Array]:
    return dict(zip(names, np.array(rows, float).reshape(-1, len(names)).T, strict=True))


def find_runs(paths: Iterable[Path]) -> list[RunFolder]:
    """The runs at or below the paths, each once. Hidden folders are passed over."""
    runs: dict[Path, RunFolder] = {}
    for path in paths:
        found = [
            RunFolder(folder)
            for folder in sorted({path, *path.rglob("*/")})
            if not any(part.startswith(".") for part in folder.relative_to(path).parts)
            and RunFolder(folder).exists()
        ]
        if not found:
            raise ConfigError(f"{path}: holds no run; a run folder has a summary.json")
        runs |= {run.path.resolve(): run for run in found}
    return list(runs.values())
