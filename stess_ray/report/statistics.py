"""Figures over seeds."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import stats

from stess_ray.arrays import Array
from stess_ray.runs.folder import RunFolder

_MOST_POINTS = 120


class Band(NamedTuple):
    middle: Array
    low: Array
    high: Array


def interquartile_mean(values: Array) -> Band:
    """Over the first axis, with a 95% bootstrap interval. One seed has none, nor has NaN."""

    def statistic(sample: Array, axis: int) -> Array:
        return stats.trim_mean(sample, 0.25, axis=axis)

    middle = statistic(values, 0)
    if len(values) < 2 or np.isnan(values).any():
        return Band(middle, middle * np.nan, middle * np.nan)
    interval = stats.bootstrap(
        (values,), statistic, n_resamples=1000, batch=100, method="percentile", rng=0
    ).confidence_interval
    return Band(middle, interval.low, interval.high)


def aligned(runs: Sequence[RunFolder], along: str, column: str) -> tuple[Array, Array]:
    """Each run's latest evaluation at common values of `along`. A run that ended keeps its last."""
    grid = np.unique(np.concatenate([run.evaluations[along] for run in runs]))
    grid = grid[grid >= max(run.evaluations[along][0] for run in runs)]
    if len(grid) > _MOST_POINTS:
        grid = np.linspace(grid[0], grid[-1], _MOST_POINTS)
    latest = [np.searchsorted(run.evaluations[along], grid, side="right") - 1 for run in runs]
    return grid, np.array(
        [run.evaluations[column][at] for run, at in zip(runs, latest, strict=True)]
    )


def first_episode(run: RunFolder, good: Array) -> float:
    """The first evaluated episode at which `good` holds, or infinity."""
    return float(run.evaluations["episode"][good].min(initial=np.inf))


def settled_episode(run: RunFolder, good: Array) -> float:
    """The evaluated episode from which `good` holds to the end, or infinity."""
    return first_episode(run, np.logical_and.accumulate(good[::-1])[::-1])
