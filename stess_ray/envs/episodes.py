"""Chooses each episode's start pose and goal."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from stess_ray.arrays import Array
from stess_ray.config import ConfigError
from stess_ray.envs.overlaps import describe_overlaps, overlaps_at_home
from stess_ray.envs.region import survey_region
from stess_ray.safety import SafetyFilter
from stess_ray.safety.placement import Placer

_DRAWS = 1000
_EXPLAINED = 50
_SPARE_CLEARANCE = 0.002  # m beyond the margin, for a start


class EpisodePlanner:
    """Raises `ConfigError` for a start or goal that the arm cannot be at."""

    def __init__(self, safety: SafetyFilter) -> None:
        self._safety, self._placer = safety, Placer(safety)
        self._task, self._margin = safety.config.task, safety.config.filter.margin

    def check(self) -> None:
        rng = np.random.default_rng(0)
        start = self.start(rng, None)
        if not isinstance(self._task.goal, str):
            self._pose_at("task.goal", self._task.goal)
        self.goal(rng, None, self._safety.world.tip(start)[0])

    def start(self, rng: np.random.Generator, wanted: ArrayLike | None) -> Array:
        """Joint positions that are free, and meet every task that outranks the action."""
        if wanted is not None:
            return self._pose_at("start", self._point("start", wanted))
        if self._task.start == "home":
            return self._home()
        if self._task.start != "random":
            return self._pose_at("task.start", self._task.start)
        for tip in self._random_points(rng):
            if (q := self._placer.place(tip, self._margin + _SPARE_CLEARANCE)) is not None:
                return q
        raise self._nothing_to_draw("task.start")

    def goal(self, rng: np.random.Generator, wanted: ArrayLike | None, tip: Array) -> Array:
        """A position. One that the caller asks for is taken as it is, even out of reach."""
        if wanted is not None:
            return self._point("goal", wanted)
        task = self._task
        if task.goal != "random":
            return np.array(task.goal)
        for goal in self._random_points(rng):
            is_apart = np.linalg.norm((goal - tip)[: task.dimensions]) >= 2 * task.tolerance
            if is_apart and self._placer.find(goal, self._margin) is not None:
                return goal
        raise self._nothing_to_draw("task.goal")

    def _point(self, name: str, wanted: ArrayLike) -> Array:
        point = np.array(wanted, dtype=float)
        if point.shape != (3,) or not np.isfinite(point).all():
            raise ValueError(f"{name} should be three finite numbers, not {wanted!r}")
        return point

    def _home(self) -> Array:
        """`robot.home`, or a pose near it if it breaks a task."""
        home = np.array(self._safety.config.robot.home)
        if not (broken := self._placer.broken_tasks(home)):
            if overlaps := self._overlaps():
                raise ConfigError(f"task.start: the arm cannot start there.{overlaps}")
            return home
        if (q := self._roomiest(None)) is None:
            raise ConfigError(
                f"task.start: robot.home breaks {' and '.join(map(repr, broken))}, and any other "
                f"pose is {self._placer.explain(None, self._margin / 2)}.{self._overlaps()}"
            )
        return q

    def _pose_at(self, key: str, tip: ArrayLike) -> Array:
        if (q := self._roomiest(tip)) is None:
            raise ConfigError(
                f"{key}: the tip cannot be at {np.asarray(tip).round(4).tolist()}, which is "
                f"{self._placer.explain(tip, self._margin / 2)}; move it.{self._overlaps()}"
            )
        return q

    def _roomiest(self, tip: ArrayLike | None) -> Array | None:
        clearances = self._margin + _SPARE_CLEARANCE, self._margin, self._margin / 2
        poses = (self._placer.place(tip, clearance) for clearance in clearances)
        return next((q for q in poses if q is not None), None)

    def _random_points(self, rng: np.random.Generator) -> Iterator[Array]:
        return (rng.uniform(self._task.region_low, self._task.region_high) for _ in range(_DRAWS))

    def _nothing_to_draw(self, key: str) -> ConfigError:
        survey = survey_region(self._safety, _EXPLAINED)
        causes = survey.why_rejected()
        if len(survey.accepted):
            near = "within twice task.tolerance of the start"
            causes.append(f"the rest {near if key == 'task.goal' else 'too near an obstacle'}")
        return ConfigError(
            f"task.region_low: none of {_DRAWS} random points between it and task.region_high "
            f"will do for {key}: {', '.join(causes)}. Move the region, or change what is named; "
            f"`enabled: false` switches a task off.{self._overlaps()}"
        )

    def _overlaps(self) -> str:
        """A sentence to append, if there are any."""
        overlaps = overlaps_at_home(self._safety)
        return f" At robot.home, {describe_overlaps(self._safety, overlaps)}." if overlaps else ""
