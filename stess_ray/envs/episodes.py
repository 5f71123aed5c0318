"""Chooses each episode's start pose and goal."""

import numpy as np
from numpy.typing import ArrayLike

from stess_ray.arrays import Array
from stess_ray.config import ConfigError
from stess_ray.safety import SafetyFilter
from stess_ray.safety.placement import PlacementError, Placer

_DRAWS = 300
_SPARE_CLEARANCE = 0.002  # m beyond the margin, for random poses


class EpisodePlanner:
    """Raises `ConfigError` at once for a start or goal that the arm cannot be at."""

    def __init__(self, safety: SafetyFilter) -> None:
        self._safety, self._placer = safety, Placer(safety)
        self._task, self._margin = safety.config.task, safety.config.filter.margin
        rng = np.random.default_rng(0)
        start = self.start(rng, None)
        if not isinstance(self._task.goal, str):
            self._pose_at("task.goal", self._task.goal)
        self.goal(rng, None, safety.world.tip(start)[0])

    def start(self, rng: np.random.Generator, wanted: ArrayLike | None) -> Array:
        """Joint positions."""
        if wanted is not None:
            return self._pose_at("start", self._point("start", wanted))
        if self._task.start == "random":
            return self._draw(rng, "task.start", None)[1]
        if self._task.start != "home":
            return self._pose_at("task.start", self._task.start)
        home = np.array(self._safety.config.robot.home)
        try:
            self._placer.require_free(home, self._margin / 2)
        except PlacementError as problem:
            raise ConfigError(
                f"task.start: the arm cannot start at robot.home: {problem}; move one of them"
            ) from None
        return home

    def goal(self, rng: np.random.Generator, wanted: ArrayLike | None, tip: Array) -> Array:
        """A position. One that the caller asks for is taken as it is, even out of reach."""
        if wanted is not None:
            return self._point("goal", wanted)
        if self._task.goal == "random":
            return self._draw(rng, "task.goal", tip)[0]
        return np.array(self._task.goal)

    def _point(self, name: str, wanted: ArrayLike) -> Array:
        point = np.array(wanted, dtype=float)
        if point.shape != (3,) or not np.isfinite(point).all():
            raise ValueError(f"{name} should be three finite numbers, not {wanted!r}")
        return point

    def _pose_at(self, key: str, tip: ArrayLike) -> Array:
        try:
            return self._placer.place(tip, self._margin / 2)
        except PlacementError as problem:
            where = np.asarray(tip).round(4).tolist()
            raise ConfigError(f"{key}: the tip cannot be at {where}: {problem}; move it") from None

    def _draw(self, rng: np.random.Generator, key: str, avoid: Array | None) -> tuple[Array, Array]:
        """A random tip position in the region, and a free pose that has the tip there."""
        task = self._task
        for _ in range(_DRAWS):
            tip = rng.uniform(task.region_low, task.region_high)
            if (
                avoid is not None
                and np.linalg.norm((tip - avoid)[: task.dimensions]) < 2 * task.tolerance
            ):
                continue
            try:
                return tip, self._placer.place(tip, self._margin + _SPARE_CLEARANCE, thorough=False)
            except PlacementError:
                continue
        raise ConfigError(
            f"{key}: none of {_DRAWS} random points between task.region_low and task.region_high "
            "is reachable and free; move the region or the obstacles"
        )
