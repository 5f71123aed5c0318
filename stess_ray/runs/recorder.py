"""Counts what happens in a run, and writes it to the run folder as it happens."""

import json
import math
import time
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import NamedTuple

from stess_ray.config import Config, ConfigError, dump_config
from stess_ray.exchange import Episode, Evaluation, LearnerReport, Spaces, Weights
from stess_ray.runs import FORMAT_VERSION
from stess_ray.runs.board import Board
from stess_ray.runs.checkpoints import Checkpoint
from stess_ray.runs.files import write_atomically
from stess_ray.runs.folder import EPISODE_COLUMNS, EVALUATION_COLUMNS, RunFolder

_RATE_SECONDS = 1.0

Painter = Callable[[Checkpoint], dict[str, bytes]]
"""Draws PNG pictures of a policy, by TensorBoard tag."""


@dataclass
class Summary:
    """summary.json"""

    format: int = FORMAT_VERSION
    state: str = "running"
    episodes: int = 0
    env_steps: int = 0
    updates: int = 0
    replay_size: int = 0
    contacts: int = 0
    """Episodes that ended in a contact, in training and in evaluation."""
    training_contacts: int = 0
    least_clearance: float | None = None
    wall_s: float = 0.0
    final: dict[str, float | None] | None = None
    straight_line: dict[str, float | None] | None = None


class Moment(NamedTuple):
    episode: int
    env_steps: int
    wall_s: float


class Recorder:
    def __init__(self, folder: RunFolder, config: Config, spaces: Spaces, paint: Painter) -> None:
        self.folder, self._spaces, self._paint = folder, spaces, paint
        self._capacity = config.replay.capacity
        try:
            folder.checkpoints.mkdir(parents=True)  # fails if another process took the folder
        except OSError as error:
            raise ConfigError(f"{folder.path}: {error.strerror}; choose another --out") from None
        write_atomically(folder.config_file, dump_config(config).encode())
        _append_row(folder.evaluations_file, EVALUATION_COLUMNS)
        _append_row(folder.episodes_file, EPISODE_COLUMNS)
        self._board = Board(folder.tensorboard)
        self.summary = Summary()
        self._began = time.monotonic()
        self._last_rates = (0.0, 0, 0)
        self._evaluations = self._lag = 0
        self._learner: LearnerReport | None = None
        self._save_summary()

    def now(self) -> Moment:
        return Moment(self.summary.episodes, self.summary.env_steps, time.monotonic() - self._began)

    def collected(self, actor: int, steps: int, episode: Episode | None, version: int) -> None:
        """An actor took `steps` with weights of `version`, and perhaps ended an episode."""
        summary = self.summary
        summary.env_steps += steps
        summary.replay_size = min(summary.env_steps, self._capacity)
        self._lag = max(self._lag, summary.updates - version)
        if episode:
            summary.episodes += 1
            summary.training_contacts += episode.contacts > 0
            self._note_safety([episode])
            figures = {
                "return": episode.total_reward,
                "steps": episode.steps,
                "success": None if episode.success is None else int(episode.success),
                "contact": int(episode.contacts > 0),
                "intervened": episode.blocked_steps / episode.steps,
                "clearance": episode.clearance,
            }
            _append_row(self.folder.episodes_file, [*self.now(), actor, *figures.values()])
            self._board.scalars("train", figures, summary.env_steps)
        if self.now().wall_s - self._last_rates[0] >= _RATE_SECONDS:
            self._write_rates()

    def learned(self, report: LearnerReport) -> None:
        self._learner, self.summary.updates = report, report.updates

    def compared(self, straight_line: Evaluation | None) -> None:
        if straight_line:
            self.summary.straight_line = _without_nan(straight_line.figures())

    def evaluated(self, at: Moment, weights: Weights, evaluation: Evaluation, last: bool) -> None:
        figures = evaluation.figures()
        self.summary.final = _without_nan(figures)
        self._note_safety(evaluation.episodes)
        _append_row(self.folder.evaluations_file, [*at, *figures.values()])
        self._board.scalars("eval", figures, at.env_steps)

        checkpoint = self.keep(weights, at.episode, evaluation)
        number, self._evaluations = self._evaluations, self._evaluations + 1
        # Ever sparser, so that a long run's snapshots and pictures grow only as a logarithm.
        if last or number % 2 ** max(number.bit_length() - 5, 0) == 0:
            checkpoint.save(self.folder.snapshot(at.episode))
        if last or number.bit_count() <= 1:
            for tag, png in self._paint(checkpoint).items():
                self._board.image(tag, png, at.env_steps)
        self._save_summary()

    def keep(self, weights: Weights, episode: int, evaluation: Evaluation | None) -> Checkpoint:
        """Save the weights as the run's policy."""
        low, high = self._spaces.action_low, self._spaces.action_high
        checkpoint = Checkpoint(episode, weights, low, high, evaluation.paths if evaluation else [])
        checkpoint.save(self.folder.latest_policy)
        return checkpoint

    def close(self, state: str) -> None:
        self.summary.state = state
        self._write_rates()
        self._board.close()

    def _note_safety(self, episodes: list[Episode]) -> None:
        summary = self.summary
        for episode in episodes:
            summary.contacts += episode.contacts > 0
            least = math.inf if summary.least_clearance is None else summary.least_clearance
            if episode.clearance < least:
                summary.least_clearance = episode.clearance

    def _write_rates(self) -> None:
        summary, (seconds, steps, updates) = self.summary, self._last_rates
        self._last_rates = (self.now().wall_s, summary.env_steps, summary.updates)
        elapsed = self._last_rates[0] - seconds
        rates = {
            "steps_per_second": (summary.env_steps - steps) / elapsed,
            "updates_per_second": (summary.updates - updates) / elapsed,
            "policy_lag": self._lag,
        }
        self._lag = 0
        self._board.scalars("speed", rates, summary.env_steps)
        if self._learner:
            figures = {"loss": self._learner.loss, "q": self._learner.q}
            self._board.scalars("learner", figures, summary.env_steps)
        self._save_summary()

    def _save_summary(self) -> None:
        self.summary.wall_s = round(self.now().wall_s, 3)
        write_atomically(
            self.folder.summary_file, json.dumps(asdict(self.summary), indent=2).encode()
        )


def _without_nan(figures: dict[str, float]) -> dict[str, float | None]:
    return {name: None if math.isnan(value) else value for name, value in figures.items()}


def _append_row(path: Path, values: Iterable[str | float | None]) -> None:
    def cell(value: str | float | None) -> str:
        if isinstance(value, float):
            return f"{value:.8g}"
        return "nan" if value is None else str(value)

    with path.open("a", encoding="utf-8") as file:
        file.write(",".join(map(cell, values)) + "\n")
