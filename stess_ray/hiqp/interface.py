"""The public entry point, which checks its input."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from stess_ray.arrays import Array
from stess_ray.hiqp.backends import make_backend
from stess_ray.hiqp.levels import Level, solve_levels


class Solution(NamedTuple):
    x: Array
    """The solution; where the levels leave a choice, the one of least norm."""
    slacks: list[Array]
    """Per level, how far each row of A x is above its upper (+) or below its lower (-) bound."""


def solve(
    levels: Sequence[tuple[ArrayLike, ArrayLike, ArrayLike]], solver: str = "daqp"
) -> Solution:
    """Solve levels `lower <= A x <= upper` in strict order of priority (thesis 2.9 to 2.11).

    Each level minimises the plain sum of its squared slacks without worsening any level before
    it. Bounds may be infinite; `lower == upper` makes an equality. Raises `ValueError` for
    malformed input and `SolverError` if the back end does not converge.
    """
    if not len(levels):
        raise ValueError("give at least one level")
    checked = [_checked(index, *level) for index, level in enumerate(levels)]
    widths = {level.rows.shape[1] for level in checked}
    if len(widths) > 1:
        raise ValueError(f"all levels need the same number of columns, not {sorted(widths)}")
    variables = widths.pop()
    least_norm = Level(np.eye(variables), np.zeros(variables), np.zeros(variables))
    x = solve_levels([*checked, least_norm], make_backend(solver, precise=True).minimise)
    return Solution(x, [level.slacks(x) for level in checked])


def _checked(index: int, rows: ArrayLike, lower: ArrayLike, upper: ArrayLike) -> Level:
    matrix = np.atleast_2d(np.asarray(rows, dtype=float))
    try:
        low, high = (np.broadcast_to(np.asarray(b, float), len(matrix)) for b in (lower, upper))
    except ValueError:
        raise ValueError(f"level {index}: give one bound for each of {len(matrix)} rows") from None
    if matrix.ndim != 2 or not np.isfinite(matrix).all():
        raise ValueError(f"level {index}: A should be a matrix of finite numbers")
    if not ((low <= high) & (low < np.inf) & (high > -np.inf)).all():
        raise ValueError(f"level {index}: bounds should have lower <= upper and no NaN")
    return Level(matrix, low, high)
