"""Numbers that point at obstacles without covering each other, and the key to their names."""

import textwrap
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.spatial import KDTree

from stess_ray.arrays import Array

_FONT_SIZE = 8.5  # points, like all lengths here
_LETTER, _LINE = 0.61 * _FONT_SIZE, 1.45 * _FONT_SIZE  # of the key's font, which is monospaced
_BADGE = 18  # the side of the square that one number keeps to itself
_CLEAR, _DISTINCT = 6, 2.5  # from other outlines: as good as any, and the least that is readable
_CROWDING = 0.15  # the room that a view's every number costs it, so that they spread
_FEW = 15  # obstacles, up to which each is numbered in every view that tells it from the others
_NAME_WIDTH, _NAME_LINES = 48, 3
_INK = "#5A3A00"


class Key:
    """Names in columns. A long one is wrapped, and a very long one loses its middle."""

    def __init__(self, names: Sequence[str], width: float, note: str = "") -> None:
        """`width` is in inches, like `height`."""
        entries = [_entry(number, name) for number, name in enumerate(names, start=1)]
        longest = max((len(line) for entry in entries for line in entry), default=0)
        self._step = (longest + 3) * _LETTER / 72
        count = max(min(int(width / self._step), len(entries)), 1)
        each = max(-(-len(entries) // count), 1)
        self._columns = [
            [line for entry in entries[first : first + each] for line in entry]
            for first in range(0, len(entries), each)
        ]
        self._rows, self._note = max(map(len, self._columns), default=0), note
        self.height = (self._rows + bool(note)) * _LINE / 72

    def draw(self, figure: Figure, top: float) -> None:
        left = (figure.get_figwidth() - self._step * len(self._columns)) / 2
        lines = [
            (left + column * self._step, row, line)
            for column, lines in enumerate(self._columns)
            for row, line in enumerate(lines)
        ]
        for x, row, line in lines + [(left, self._rows, self._note)] * bool(self._note):
            figure.text(
                *(x, top - (row + 0.8) * _LINE / 72, line),
                transform=figure.dpi_scale_trans,
                family="monospace",
                size=_FONT_SIZE,
                parse_math=False,
            )


def anchors(
    panels: Sequence[Axes], samples: Sequence[Sequence[Array]], marks: Sequence[Array]
) -> list[dict[int, Array]]:
    """For each panel, the obstacles that it numbers, and a point of each that no other is near.

    `samples` has points of each obstacle, and `marks` points to keep off, both for each
    panel. Every obstacle in sight gets a number.
    """
    found = list(map(_clearest, panels, samples, marks, strict=True))
    chosen: list[dict[int, Array]] = [{} for _ in panels]
    for index in sorted(set().union(*found)):
        rooms = {view: one[index][0] for view, one in enumerate(found) if index in one}
        best = max(rooms, key=lambda view: rooms[view] - _CROWDING * len(chosen[view]))
        for view, room in rooms.items():
            if view == best or (room >= _DISTINCT and len(samples[0]) <= _FEW):
                chosen[view][index] = found[view][index][1]
    return chosen


def draw_numbers(axes: Axes, points: dict[int, Array], busy: Array) -> None:
    """Each goes to the nearest free place, and keeps off the `busy` points where it can."""
    if not points:
        return
    size, ends = _size(axes), _on_paper(axes, np.array(list(points.values())))
    steps = (np.arange(_BADGE / 2, side - _BADGE / 2, 4) for side in size)
    places = np.stack(np.meshgrid(*steps), axis=-1).reshape(-1, 2)
    covered = KDTree(_on_paper(axes, busy)).query_ball_point(places, _BADGE / 2, return_length=True)
    costs = 4 * np.minimum(covered, 4) + 100.0 * (KDTree(ends).query(places)[0] < 0.85 * _BADGE)
    for (index, point), end in zip(points.items(), ends, strict=True):
        place = places[(costs + np.linalg.norm(places - end, axis=1)).argmin()]
        costs[(np.abs(places - place) < _BADGE).all(axis=1)] = np.inf
        # Later numbers keep off this line, too.
        costs += 30 * (KDTree(np.linspace(place, end, 12)).query(places)[0] < _BADGE / 2)
        spot = axes.transLimits.inverted().transform(place / size)
        axes.plot(*np.transpose([point, spot]), ".-", color=_INK, lw=0.8, markevery=[0], zorder=5)
        axes.text(
            *(spot[0], spot[1], str(index + 1)),
            ha="center",
            va="center_baseline",
            size=_FONT_SIZE,
            zorder=6,
            bbox={"boxstyle": "round,pad=0.2", "fc": "white", "ec": _INK, "lw": 0.7},
        )


def _entry(number: int, name: str) -> list[str]:
    name, half = " ".join(name.split()), _NAME_WIDTH * _NAME_LINES // 2 - 1
    name = name if len(name) <= 2 * half else f"{name[:half]}…{name[-half:]}"
    return textwrap.wrap(
        name or "''", _NAME_WIDTH + 4, initial_indent=f"{number:>2}  ", subsequent_indent=" " * 4
    )


def _clearest(axes: Axes, samples: Sequence[Array], marks: Array) -> dict[int, tuple[float, Array]]:
    """For each obstacle in the panel, the room around its best point, and that point."""
    papers = [_on_paper(axes, points) for points in samples]
    owners = np.repeat(np.arange(len(samples)), [len(points) for points in samples])
    everything = np.vstack([np.empty((0, 2)), *papers])
    rooms = (KDTree(_on_paper(axes, marks)).query(everything)[0] - _BADGE / 2).clip(0, _CLEAR)
    for index, paper in enumerate(papers):
        distances = KDTree(paper).query(everything, distance_upper_bound=_CLEAR)[0]
        rooms = np.where(owners == index, rooms, np.minimum(rooms, distances))
    found = {}
    for index, paper in enumerate(papers):
        if len(inside := np.flatnonzero(((paper > 2) & (paper < _size(axes) - 2)).all(axis=1))):
            room = rooms[owners == index][inside]
            # Among equals, the most central: the middle of an edge, and no stray point of a cloud.
            off_centre = np.linalg.norm(paper[inside] - np.median(paper[inside], axis=0), axis=1)
            best = (room - off_centre / 1000).argmax()
            found[index] = room[best], samples[index][inside[best]]
    return found


def _size(axes: Axes) -> Array:
    return np.multiply(axes.bbox.size, 72 / axes.figure.dpi)


def _on_paper(axes: Axes, points: Array) -> Array:
    return axes.transLimits.transform(points) * _size(axes)
