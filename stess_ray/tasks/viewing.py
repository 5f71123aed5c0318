"""Makes the `View` for a layout."""

import numpy as np

from stess_ray.arrays import Array
from stess_ray.config import ConfigError
from stess_ray.config.layout import Layout
from stess_ray.tasks.inputs import Scaling
from stess_ray.view import View

_NEAR, _FAR, _PLACE = 0.1, 0.15, 0.2  # m: the units toward the hand, the goal, and in the cell
# In a bare cell only the edges tell places apart, and a learner should hardly be distracted.
_BARE_CELL, _CLUTTERED_CELL = 0.1, 0.5


def make_view(
    layout: Layout, scaling: Scaling, achieved: slice, goal: slice, is_cluttered: bool
) -> View:
    """`scaling` gives the units of velocities, and of all that the layout does not name."""
    size, (centre, matrix) = len(scaling.centre), scaling
    moved, wanted = (range(size)[part] for part in (achieved, goal))
    named = _named_values(layout, size, moved, wanted)
    picks, units = np.eye(size), np.abs(matrix).max(axis=1)

    def triple(start: int) -> Array:
        return picks[:, start : start + 3]

    anchor, gain = triple(moved[0]), _CLUTTERED_CELL if is_cluttered else _BARE_CELL
    vectors = [(triple(layout.hand) - anchor) / _NEAR, (triple(wanted[0]) - anchor) / _FAR]
    vectors += [(triple(start) - anchor) / _NEAR for start in layout.points]
    # One unit for all, as an object hardly moves in the samples that a scaling may come from.
    unit = min((units[start : start + 3].min() for start in layout.vectors), default=1)
    vectors += [triple(start) * unit for start in layout.vectors]
    turning = np.hstack([*np.transpose(vectors, (2, 1, 0)), picks[:, list(layout.yaws)]])
    rest = [index for index in range(size) if index not in named]
    place = anchor * (gain / _PLACE, gain / _PLACE, 1 / _NEAR)
    others = np.hstack([place, (picks * units)[:, rest]])
    return View(
        layout.symmetry,
        np.hstack([turning, others]).astype(np.float32),
        np.append(np.zeros(turning.shape[1]), -centre @ others).astype(np.float32),
        *(len(vectors), len(layout.yaws), gain),
    )


def _named_values(layout: Layout, size: int, moved: range, wanted: range) -> list[int]:
    if len(moved) < 3:
        raise ConfigError("layout: what is achieved, and the goal, should begin with x, y and z")
    starts = {layout.hand, moved[0]}  # the same, for a task without objects
    named = [
        start + axis
        for start in (*starts, wanted[0], *layout.points, *layout.vectors)
        for axis in range(3)
    ]
    named += [*layout.yaws, *layout.ignored]
    if max(named) >= size:
        raise ConfigError(f"layout: an observation has {size} values, so none is at {max(named)}")
    for index in named:
        if named.count(index) > 1:
            raise ConfigError(
                f"layout: it names the value at {index} twice; what is achieved and the goal "
                "need no naming"
            )
    return named
