"""Equations 2.9 to 2.11, level by level, over any solver for one quadratic program.

Freezing a slack (2.10) turns its row into an equality. Instead of passing those on, which leaves
a solver no interior to work in, later levels move only in their null space.

This is the quick way, for the filter, whose rows are in known units and which checks the answer
itself. `certified` is the way for any units.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from stess_ray.arrays import Array

Minimiser = Callable[[Array, Array, Array, Array, Array], tuple[Array, Array] | None]

_RANK_TOLERANCE = 1e-9  # for rows of length 1
_SLACK_TOLERANCE = 1e-7
_DAMPING = 1e-4  # lambda of 2.9; repeating the solve from its own answer takes the bias out
_MAX_REPEATS = 200
_MAX_STRETCH = 1e4  # of a direction that the level's rows hardly see


class SolverError(RuntimeError):
    """A level could not be solved, or its answer could not be verified."""


class Level(NamedTuple):
    """lower <= rows x <= upper"""

    rows: Array
    lower: Array
    upper: Array

    def slacks(self, x: Array) -> Array:
        values = self.rows @ x
        return values - np.clip(values, self.lower, self.upper)

    def select(self, chosen: Array) -> Level:
        return Level(self.rows[chosen], self.lower[chosen], self.upper[chosen])

    def movable(self, basis: Array) -> Array:
        return _lengths(self.rows @ basis) > _RANK_TOLERANCE * _lengths(self.rows)

    def restrict(self, x: Array, basis: Array) -> Level:
        """The same level over y, where x + basis y replaces x, less the rows y cannot change."""
        values = self.rows @ x
        shifted = Level(self.rows @ basis, self.lower - values, self.upper - values)
        return shifted.select(self.movable(basis))


def solve_levels(levels: Sequence[Level], minimise: Minimiser) -> Array:
    variables = levels[0].rows.shape[1]
    x, free = np.zeros(variables), np.eye(variables)
    held = Level(np.empty((0, variables)), np.empty(0), np.empty(0))
    for index, level in enumerate(levels):
        reduced = level.restrict(x, free)
        if not len(reduced.rows):
            continue
        step, pressed = _least_slack(reduced, held.restrict(x, free), minimise, index)
        held = held.select(held.movable(free))
        x = x + free @ step
        missed = np.abs(level.slacks(x)) > _SLACK_TOLERANCE * _lengths(level.rows)
        frozen = np.concatenate([pressed, missed | (level.lower == level.upper)])
        held = Level(*map(np.concatenate, zip(held, level, strict=True)))
        free = free @ _split_space(held.rows[frozen], free)[1]
        held = held.select(~frozen)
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


def _least_slack(level: Level, held: Level, minimise: Minimiser, index: int) -> tuple[Array, Array]:
    """The y that minimises the level's squared slacks while `held` gets no worse than at y = 0.

    Also returns which held rows the level presses against. Leaving those would worsen it.
    """
    is_equality = level.lower == level.upper
    equalities, inequalities = level.select(is_equality), level.select(~is_equality)
    lengths = _lengths(level.rows)
    scale = max(lengths.min(), lengths.max() / _MAX_STRETCH)

    # With y = basis u the equalities have unit curvature, however unevenly they are scaled.
    seen, unseen = _split_space(equalities.rows, np.eye(level.rows.shape[1]))
    left, gains, right = np.linalg.svd(equalities.rows @ seen / scale, full_matrices=False)
    stretch = 1 / np.maximum(gains, 1 / _MAX_STRETCH)
    basis = np.hstack([seen @ right.T * stretch, unseen])
    rank, moves, slacks = len(gains), basis.shape[1], len(inequalities.rows)

    # The variables are u and one slack per inequality.
    curvature, gradient = np.zeros(moves + slacks), np.zeros(moves + slacks)
    curvature[:rank], curvature[moves:] = (gains * stretch) ** 2, 1
    gradient[:rank] = -gains * stretch * (left.T @ equalities.lower) / scale
    damping = np.maximum(_DAMPING - curvature, 0)
    rows = np.block(
        [
            [held.rows @ basis, np.zeros((len(held.rows), slacks))],
            [inequalities.rows @ basis / scale, -np.eye(slacks)],
        ]
    )
    lengths = _lengths(rows)
    lower = np.concatenate([np.minimum(held.lower, 0), inequalities.lower / scale]) / lengths
    upper = np.concatenate([np.maximum(held.upper, 0), inequalities.upper / scale]) / lengths
    hessian, rows = np.diag(curvature + damping), rows / lengths[:, None]

    centre = np.zeros(moves + slacks)
    for _ in range(_MAX_REPEATS):
        answer = minimise(hessian, gradient - damping * centre, rows, lower, upper)
        if answer is None:
            raise SolverError(f"the solver did not converge on level {index}")
        pull, (centre, forces) = np.linalg.norm(damping * (answer[0] - centre)), answer
        if pull <= 1e-7 * _DAMPING * (1 + np.linalg.norm(centre)):
            break
    pressed = np.abs(forces[: len(held.rows)]) > 1e-6 + 1e3 * pull
    return basis @ centre[:moves], pressed
