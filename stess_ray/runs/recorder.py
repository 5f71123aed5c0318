"""Counts what happens in a run, and writes it to the run folder as it happens."""

import math
import time
from collections import deque
from collections.abc import Callable
from dataclasses import asdict
from statistics import fmean
from typing import NamedTuple

from stess_ray.config import Config
from stess_ray.exchange import Episode, Evaluation, LearnerReport, Spaces, State, Weights
from stess_ray.runs import FORMAT_VERSION
from stess_ray.runs.board import Board
from stess_ray.runs.checkpoints import Checkpoint
from stess_ray.runs.files import sync, write_atomically
from stess_ray.runs.folder import EPISODE_COLUMNS, EVALUATION_COLUMNS, RunFolder
from stess_ray.runs.summary import Summary, without_nan
from stess_ray.runs.table import RECENT, Table

FIRST_GUEST = 1024
"""In episodes.csv, the number of the first actor that joined by itself."""
_RATE_SECONDS = 1.0
_CHECKPOINT_SHARE = 0.05  # of the time, at most

Painter = Callable[[Checkpoint], dict[str, bytes]]
"""Draws PNG pictures of a policy, by TensorBoard tag."""


class Moment(NamedTuple):
    episode: int
    env_steps: int
    wall_s: float


class Recorder:
    """Goes on from `saved`, and takes out of the folder whatever was recorded after that."""

    def __init__(
        self, folder: RunFolder, config: Config, spaces: Spaces, paint: Painter, saved: State
    ) -> None:
        self.folder, self._config, self._spaces, self._paint = folder, config, spaces, paint
        summary = self.summary = Summary(**saved.get("summary", {}))
        summary.state, summary.format = "running", FORMAT_VERSION
        rows = saved.get("rows", {"episodes": 0, "evaluations": 0})
        steps = summary.env_steps
        self._episodes = Table(folder.episodes_file, EPISODE_COLUMNS, rows["episodes"], steps)
        self._evaluations = Table(
            folder.evaluations_file, EVALUATION_COLUMNS, rows["evaluations"], steps
        )
        columns = [EPISODE_COLUMNS.index(name) for name in ("success", "return")]
        earlier = [[row[column] for column in columns] for row in self._episodes.recent]
        self._recent = deque(earlier, maxlen=RECENT)
        self._last_evaluated = saved.get("last_evaluated")
        folder.checkpoints.mkdir(exist_ok=True)
        for snapshot in folder.snapshots():
            if snapshot > folder.snapshot(summary.episodes):
                snapshot.unlink()
        self._best: Checkpoint | None = None
        self._restore_best(saved)
        self._board = Board(folder.tensorboard, summary.env_steps + 1 if "rows" in saved else 0)
        self._began = time.monotonic() - summary.wall_s
        self._next_checkpoint = time.monotonic() + config.train.checkpoint_seconds
        self._last_rates = (summary.wall_s, summary.env_steps, summary.updates)
        self._lag = 0
        self._learner: LearnerReport | None = None
        self._save_summary()

    def now(self) -> Moment:
        return Moment(self.summary.episodes, self.summary.env_steps, time.monotonic() - self._began)

    def collected(
        self, actor: int | str, steps: int, episode: Episode | None, version: int, clearance: float
    ) -> None:
        """An actor took `steps` with weights of `version`, and perhaps ended an episode.

        A guest is known by its label, and any other actor by its number. `clearance` is the least
        that the actor has seen, so that an episode that never ends counts too.
        """
        summary = self.summary
        self._came_within(clearance)
        summary.env_steps += steps
        self._count_replay()
        self._lag = max(self._lag, summary.updates - version)
        if episode:
            summary.episodes += 1
            summary.training_contacts += episode.contacts > 0
            self.audited([episode])
            self._write_episode(actor, episode)
        if self.now().wall_s - self._last_rates[0] >= _RATE_SECONDS:
            self._write_rates()

    def learned(self, report: LearnerReport) -> None:
        self._learner, self.summary.updates = report, report.updates

    def audited(self, episodes: list[Episode]) -> None:
        """Every episode counts for safety, also one that is on no curve."""
        for episode in episodes:
            self.summary.contacts += episode.contacts > 0
            self._came_within(episode.clearance)

    def lost(self, steps: int = 0, updates: int = 0, worker: str | None = None) -> None:
        summary = self.summary
        summary.lost_steps += steps
        summary.lost_updates += updates
        summary.updates -= updates
        if worker:
            summary.restarts[worker] = summary.restarts.get(worker, 0) + 1
        self._count_replay()
        figures = {"lost_steps": summary.lost_steps, "lost_updates": summary.lost_updates}
        figures["restarts"] = sum(summary.restarts.values())
        self._board.scalars("faults", figures, summary.env_steps)
        self._save_summary()

    def compared(self, straight_line: Evaluation | None) -> None:
        if straight_line:
            self.summary.straight_line = without_nan(straight_line.figures())

    @property
    def has_evaluated(self) -> bool:
        return self._last_evaluated is not None

    @property
    def is_evaluated(self) -> bool:
        """Whether nothing has happened since the last evaluation."""
        return self._last_evaluated == [self.summary.env_steps, self.summary.updates]

    def evaluated(self, at: Moment, weights: Weights, evaluation: Evaluation, last: bool) -> None:
        figures, number = evaluation.figures(), self._evaluations.rows
        final = self.summary.final = without_nan(figures)
        self._last_evaluated = [at.env_steps, weights.version]
        self.audited(evaluation.episodes)
        self._evaluations.append([*at, *figures.values()])
        self.summary.motion = without_nan(motion := evaluation.motion())
        self._board.scalars("eval", figures | motion, at.env_steps)

        checkpoint = self.keep(weights, at.episode, evaluation)
        if self._beats_the_best(checkpoint, final):
            self._best, self.summary.best = checkpoint, final | {"episode": at.episode}
            checkpoint.save(self.folder.best_policy)
        # Ever sparser, so that a long run's snapshots and pictures grow only as a logarithm.
        if last or number % 2 ** max(number.bit_length() - 5, 0) == 0:
            checkpoint.save(self.folder.snapshot(at.episode))
        if last or number.bit_count() <= 1:
            for tag, png in self._paint(checkpoint).items():
                self._board.image(tag, png, at.env_steps)
        self._save_summary()

    def keep(self, weights: Weights, episode: int, evaluation: Evaluation | None) -> Checkpoint:
        """Save the weights as the run's last policy."""
        low, high = self._spaces.action_low, self._spaces.action_high
        checkpoint = Checkpoint(episode, weights, low, high, evaluation.paths if evaluation else [])
        checkpoint.save(self.folder.latest_policy)
        return checkpoint

    @property
    def checkpoint_due(self) -> bool:
        return time.monotonic() >= self._next_checkpoint

    def checkpoint(self, parts: State) -> None:
        """Save the states of the runtime's parts, together with the counters."""
        began = time.monotonic()
        tables = {"episodes": self._episodes, "evaluations": self._evaluations}
        for table in tables.values():
            sync(table.path)
        counters = {"wall_s": self.now().wall_s, "checkpoints": self.summary.checkpoints + 1}
        own = {
            "config": self._config.model_dump(mode="json"),
            "spaces": self._spaces._asdict(),
            "summary": asdict(self.summary) | counters,
            "rows": {name: table.rows for name, table in tables.items()},
            "last_evaluated": self._last_evaluated,
            "best": self._best and self._best.as_arrays(),
        }
        self.folder.states.save(parts | own)
        self.summary.checkpoints += 1
        self._save_summary()
        pause = (time.monotonic() - began) / _CHECKPOINT_SHARE
        self._next_checkpoint = began + max(self._config.train.checkpoint_seconds, pause)

    def close(self, state: str) -> None:
        self.summary.state = state
        try:
            self._write_rates()
        finally:
            self._board.close()

    def _beats_the_best(self, checkpoint: Checkpoint, figures: dict[str, float | None]) -> bool:
        """A tie goes to the later."""
        if not (self._best and self.summary.best):
            return True
        train = self._config.train
        return checkpoint.rank(figures, train) >= self._best.rank(self.summary.best, train)

    def _restore_best(self, saved: State) -> None:
        if saved.get("best"):
            self._best = Checkpoint.from_arrays(saved["best"])
        elif "rows" in saved and "best" not in saved:  # of format 2
            self._best, self.summary.best = self.folder.best_snapshot() or (None, None)
        if self._best:
            self._best.save(self.folder.best_policy)
        else:
            self.folder.best_policy.unlink(missing_ok=True)

    def _came_within(self, clearance: float) -> None:
        least = self.summary.least_clearance
        if clearance < (math.inf if least is None else least):
            self.summary.least_clearance = clearance

    def _count_replay(self) -> None:
        stored = self.summary.env_steps - self.summary.lost_steps
        self.summary.replay_size = min(stored, self._config.replay.capacity)

    def _write_episode(self, actor: int | str, episode: Episode) -> None:
        summary = self.summary
        figures = {
            "return": episode.total_reward,
            "steps": episode.steps,
            "success": None if episode.success is None else int(episode.success),
            "contact": int(episode.contacts > 0),
            "intervened": episode.blocked_steps / episode.steps,
            "clearance": episode.clearance,
            **episode.motion.figures(),
        }
        success = math.nan if episode.success is None else episode.success
        self._recent.append([success, episode.total_reward])
        successes, returns = (fmean(column) for column in zip(*self._recent, strict=True))
        summary.recent = without_nan({"success_rate": successes, "return_mean": round(returns, 3)})
        self._board.scalars("train", figures, summary.env_steps)
        if isinstance(actor, str):
            self._board.scalars(f"guest-{actor}", figures, summary.env_steps)
            if actor not in summary.guests:
                summary.guests.append(actor)
            actor = FIRST_GUEST + summary.guests.index(actor)
        self._episodes.append([*self.now(), actor, *figures.values()])

    def _write_rates(self) -> None:
        summary, (seconds, steps, updates) = self.summary, self._last_rates
        self._last_rates = (self.now().wall_s, summary.env_steps, summary.updates)
        elapsed = self._last_rates[0] - seconds
        rates = {
            "steps_per_second": (summary.env_steps - steps) / elapsed,
            "updates_per_second": max(summary.updates - updates, 0) / elapsed,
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
        write_atomically(self.folder.summary_file, self.summary.as_json())
