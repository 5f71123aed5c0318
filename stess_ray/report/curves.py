"""Learning curves of the groups that share a task (thesis figures 22 to 28, 31 and 32)."""

from collections.abc import Iterator, Sequence
from itertools import cycle, product
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from stess_ray.report.groups import Group
from stess_ray.report.statistics import aligned, interquartile_mean
from stess_ray.report.style import SERIES, as_text

_LABELS = {
    "episode": "training episodes",
    "env_steps": "environment steps",
    "wall_s": "wall time (s)",
    "return_mean": "return",
    "steps_mean": "steps to goal",
    "success_rate": "success rate",
}
_LINES = list(product(["-", ":", "-."], SERIES))
TableRow = dict[str, object]


def styled(groups: Sequence[Group]) -> Iterator[tuple[Group, dict[str, Any]]]:
    """Each with the colour and the dashes of its lines."""
    for group, (dashes, colour) in zip(groups, cycle(_LINES)):
        yield group, {"color": colour, "linestyle": dashes}


def curve_figure(groups: Sequence[Group]) -> tuple[Figure, list[TableRow]]:
    """The figure, and the numbers behind it."""
    has_goal = np.isfinite(groups[0].runs[0].evaluations["success_rate"]).any()
    ranges = ["return_mean", "steps_mean", "success_rate"] if has_goal else ["return_mean"]
    figure = Figure((13, (7.4 if has_goal else 4.0) + 0.1 * len(groups)), layout="constrained")
    panels = list(figure.subplots(2 if has_goal else 1, 3).flat)

    rows: list[TableRow] = []
    plots = [("episode", column, "mean, min and max") for column in ranges]
    plots += [(along, "return_mean", "IQM, 95% interval") for along in ("env_steps", "wall_s")]
    for axes, (along, column, statistic) in zip(panels, plots, strict=False):
        for group, style in styled(groups):
            x, middle, low, high = _band(group, along, column)
            label = f"{as_text(group.name)} ({len(group.runs)} seed{'s' * (len(group.runs) > 1)})"
            axes.plot(x, middle, label=label, **style)
            axes.fill_between(x, low, high, color=style["color"], alpha=0.15, linewidth=0)
            common = {"group": group.name, "figure": column, "statistic": statistic, "along": along}
            for numbers in zip(x, middle, low, high, strict=True):
                rows.append(
                    common | dict(zip(("x", "middle", "low", "high"), numbers, strict=True))
                )
        _draw_straight_line(axes, groups, column)
        axes.set(xlabel=_LABELS[along], ylabel=_LABELS[column], title=statistic)
    if has_goal:
        _draw_contacts(panels[-1], groups)
    for axes in panels:
        axes.grid(alpha=0.3)
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure, rows


def _band(group: Group, along: str, column: str) -> tuple[np.ndarray, ...]:
    x, values = aligned(group.runs, along, column)
    if along != "episode":
        return x, *interquartile_mean(values)
    lows = highs = values
    if column == "return_mean":  # over all evaluation episodes, as in the thesis
        lows, highs = (aligned(group.runs, along, f"return_{end}")[1] for end in ("min", "max"))
    return x, values.mean(axis=0), lows.min(axis=0), highs.max(axis=0)


def _draw_straight_line(axes: Axes, groups: Sequence[Group], column: str) -> None:
    """Behind the first group's filter, unless another's lets it get farther."""
    per_group = [
        [run.summary["straight_line"] for run in group.runs if run.summary["straight_line"]]
        for group in groups
    ]
    best = max(per_group, key=lambda found: np.mean([f["return_mean"] for f in found] or -np.inf))
    if best:
        level = float(np.mean([figures[column] for figures in best]))
        label = "baseline" if groups[0].config.task.is_own else "straight line"
        axes.axhline(level, color="0.3", linestyle="--", linewidth=1, label=label)


def _draw_contacts(axes: Axes, groups: Sequence[Group]) -> None:
    for group, style in styled(groups):
        for run in group.runs:
            so_far = np.cumsum(run.episodes["contact"])
            axes.plot(run.episodes["episode"], so_far, alpha=0.7, **style)
    most = max(run.summary["training_contacts"] for group in groups for run in group.runs)
    axes.set(xlabel=_LABELS["episode"], ylabel="contacts so far", title="each seed, in training")
    axes.set_ylim(-0.05 * max(most, 1), 1.05 * max(most, 1))
    axes.yaxis.set_major_locator(MaxNLocator(6, integer=True))
