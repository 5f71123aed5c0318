"""How smoothly the arms of some runs moved: jerk, torque, shaking and time stuck."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from stess_ray.arrays import Array
from stess_ray.exchange import MOTION_FIGURES
from stess_ray.report.curves import TableRow, styled
from stess_ray.report.groups import Group
from stess_ray.report.style import as_text

_LABELS = "peak jerk (rad/s³)", "peak torque, of the limit", "time shaking", "time stuck"
_PEAKS = MOTION_FIGURES[:2]
_POINTS = 60


def has_motion(group: Group) -> bool:
    return any(np.isfinite(run.episodes["stuck"]).any() for run in group.runs)


def motion_rows(group: Group) -> list[TableRow]:
    """Over all seeds."""
    names, last = ("steps", *MOTION_FIGURES), [run.summary["motion"] or {} for run in group.runs]
    training = {name: np.concatenate([run.episodes[name] for run in group.runs]) for name in names}
    evaluation = {name: np.array([one.get(name) for one in last], float) for name in MOTION_FIGURES}
    stages = {"training": training, "last evaluation": evaluation | {"steps": np.ones(len(last))}}
    return [
        {"group": group.name, "in": stage}
        | {name: _summed_up(name, columns[name], columns["steps"]) for name in MOTION_FIGURES}
        for stage, columns in stages.items()
    ]


def motion_figure(groups: Sequence[Group]) -> Figure:
    figure = Figure((13, 3.4 + 0.1 * len(groups)), layout="constrained")
    for axes, name, label in zip(figure.subplots(1, 4), MOTION_FIGURES, _LABELS, strict=True):
        for group, style in styled(groups):
            steps, values, weights = (
                np.concatenate([run.episodes[column] for run in group.runs])
                for column in ("env_steps", name, "steps")
            )
            spans = np.array_split(
                steps.argsort(), min(_POINTS, max(len(steps) // len(group.runs), 1))
            )
            line = [_summed_up(name, values[span], weights[span]) for span in spans]
            axes.plot([steps[span[-1]] for span in spans], line, label=as_text(group.name), **style)
        top = {"jerk": 1.0, "torque": 1.0}.get(name, 0.05)
        axes.set(
            xlabel="environment steps", title=label, ylim=(0, max(1.05 * axes.get_ylim()[1], top))
        )
        axes.grid(alpha=0.3)
        axes.xaxis.set_major_locator(MaxNLocator(4, integer=True))
        if name != "jerk":
            axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure


def _summed_up(name: str, values: Array, weights: Array) -> float:
    known = np.isfinite(values)
    if not known.any():
        return np.nan
    mean = np.average(values[known], weights=weights[known])
    return float(values[known].max() if name in _PEAKS else mean)
