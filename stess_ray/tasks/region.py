"""Which points of the task's region can be a start or a goal, and why the others cannot."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from stess_ray.arrays import Array
from stess_ray.config.fields import Point
from stess_ray.safety import SafetyFilter
from stess_ray.safety.placement import Obstruction, Placer

_MOST_CAUSES = 6
_SUSPICIOUS_SHARE = 0.3


class RegionSurvey(NamedTuple):
    accepted: Array
    """One point to a row."""
    rejected: Array
    causes: Counter[Obstruction]
    corners: Array

    @property
    def total(self) -> int:
        return len(self.accepted) + len(self.rejected)

    @property
    def is_suspicious(self) -> bool:
        """Whether tasks alone rule much of the region out, as inherited ones tend to."""
        ruled_out = sum(n for cause, n in self.causes.items() if cause.tasks and not cause.body)
        return ruled_out > _SUSPICIOUS_SHARE * self.total

    def why_rejected(self) -> list[str]:
        """Each cause with its share of all points, the largest first."""
        shown = self.causes.most_common(_MOST_CAUSES)
        lines = [f"{_percent(count / self.total)} {cause}" for cause, count in shown]
        rest = len(self.rejected) - sum(count for _, count in shown)
        return lines + [f"{_percent(rest / self.total)} for other causes"] * bool(rest)

    def __str__(self) -> str:
        share = _percent(len(self.rejected) / self.total)
        sentence = f"Of {self.total} random points in the task's region, {share} are rejected"
        return f"{sentence}: {', '.join(self.why_rejected())}." if self.causes else f"{sentence}."


def survey_region(
    safety: SafetyFilter, count: int, region: tuple[Point, Point] | None = None
) -> RegionSurvey:
    """By the test that random goals must pass. The points are the same each time."""
    task, margin, placer = safety.config.task, safety.config.filter.kept_margin, Placer(safety)
    low, high = region or (task.region if task.draws_goals else task.start_region)
    points = np.random.default_rng(0).uniform(low, high, (count, 3))
    found = np.array([placer.find(point, margin) is not None for point in points])
    causes = Counter(placer.explain(point, margin) for point in points[~found])
    return RegionSurvey(points[found], points[~found], causes, np.array([low, high]))


def _percent(share: float) -> str:
    return f"{share:.1%}" if 0 < share < 0.01 or 0.99 < share < 1 else f"{share:.0%}"
