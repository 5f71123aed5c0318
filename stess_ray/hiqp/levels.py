"""Equations 2.9 to 2.11, level by level, over any solver for one quadratic program.

Freezing a slack (2.10) turns its row into an equality. Instead of passing those on, which leaves
a solver no interior to work in, later levels move only in their null space.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from stess_ray.arrays import Array

Minimiser = Callable[[Array, Array, Array, Array, Array], Array | None]

_RANK_TOLERANCE = 1e-9  # for rows of length 1
_SLACK_TOLERANCE = 1e-7
_DAMPING = 1e-4  # lambda of 2.9; repeating the solve from its own answer takes the bias out
_MAX_REPEATS = 200


class SolverError(RuntimeError):
    """The back end failed on a level."""


class Level(NamedTuple):
    """lower <= rows x <= upper"""

    rows: Array
    lower: Array
    upper: Array

    def slacks(self, x: Array) -> Array:
        values = self.rows @ x
        return values - np.clip(values, self.lower, self.upper)

    def select(self, chosen: Array) -> "Level":
        return Level(self.rows[chosen], self.lower[chosen], self.upper[chosen])

    def restrict(self, x: Array, basis: Array) -> "Level":
        """The same level over y, where x + basis y replaces x, less the rows y cannot change."""
        rows, values = self.rows @ basis, self.rows @ x
        movable = _lengths(rows) > _RANK_TOLERANCE * _lengths(self.rows)
        return Level(rows, self.lower - values, self.upper - values).select(movable)


def solve_levels(levels: Sequence[Level], minimise: Minimiser) -> Array:
    variables = levels[0].rows.shape[1]
    x, free = np.zeros(variables), np.eye(variables)
    held = Level(np.empty((0, variables)), np.empty(0), np.empty(0))
    for index, level in enumerate(levels):
        reduced = level.restrict(x, free)
        if not len(reduced.rows):
            continue
        step = _least_slack(reduced, held.restrict(x, free), minimise)
        if step is None:
            raise SolverError(f"the solver did not converge on level {index}")
        x = x + free @ step
        missed = np.abs(level.slacks(x)) > _SLACK_TOLERANCE * _lengths(level.rows)
        frozen = missed | (level.lower == level.upper)
        free = free @ _split_space(level.select(frozen).rows, free)[1]
        held = Level(*map(np.concatenate, zip(held, level.select(~frozen), strict=True)))
    return x


def _lengths(rows: Array) -> Array:
    return np.sqrt(np.einsum("ij,ij->i", rows, rows))


def _split_space(rows: Array, basis: Array) -> tuple[Array, Array]:
    """Orthonormal bases, in the coordinates of `basis`, of what `rows` see and what they don't."""
    lengths = _lengths(rows)
    unit_rows = rows[lengths > 0] / lengths[lengths > 0, None] @ basis
    _, singular_values, directions = np.linalg.svd(unit_rows)
    rank = np.count_nonzero(singular_values > _RANK_TOLERANCE)
    return directions[:rank].T, directions[rank:].T


def _least_slack(level: Level, held: Level, minimise: Minimiser) -> Array | None:
    """The y that minimises the level's squared slacks while `held` gets no worse than at y = 0."""
    is_equality = level.lower == level.upper
    equalities, inequalities = level.select(is_equality), level.select(~is_equality)

    # With y = basis u the equalities have unit curvature, however unevenly they are scaled.
    scale = _lengths(level.rows).min()
    seen, unseen = _split_space(equalities.rows, np.eye(level.rows.shape[1]))
    orthonormal, triangle = np.linalg.qr(equalities.rows @ seen / scale)
    basis = np.hstack([seen @ np.linalg.inv(triangle), unseen])
    rank, moves, slacks = seen.shape[1], basis.shape[1], len(inequalities.rows)

    # The variables are u and one slack per inequality. Only u beyond `rank` needs damping.
    damped = slice(rank, moves)
    curvature, gradient = np.ones(moves + slacks), np.zeros(moves + slacks)
    curvature[damped] = _DAMPING
    gradient[:rank] = -orthonormal.T @ equalities.lower / scale
    rows = np.block(
        [
            [inequalities.rows @ basis / scale, -np.eye(slacks)],
            [held.rows @ basis, np.zeros((len(held.rows), slacks))],
        ]
    )
    lengths = _lengths(rows)
    lower = np.concatenate([inequalities.lower / scale, np.minimum(held.lower, 0)]) / lengths
    upper = np.concatenate([inequalities.upper / scale, np.maximum(held.upper, 0)]) / lengths
    hessian, rows = np.diag(curvature), rows / lengths[:, None]

    centre = np.zeros(moves - rank)
    for _ in range(_MAX_REPEATS):
        gradient[damped] = -_DAMPING * centre
        solution = minimise(hessian, gradient, rows, lower, upper)
        if solution is None:
            return None
        drift, centre = solution[damped] - centre, solution[damped]
        if np.linalg.norm(drift) <= 1e-7 * (1 + np.linalg.norm(centre)):
            break
    assert solution is not None
    return basis @ solution[:moves]
