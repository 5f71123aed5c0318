"""Equations 2.9 to 2.11 in any units, with every level's answer checked.

The back end picks a level's active set, elimination solves on it, and the KKT conditions decide
whether to believe it. If not, the back end is asked again from there.
"""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from stess_ray.arrays import Array
from stess_ray.hiqp.face import Face, Stage, polish, solve_face
from stess_ray.hiqp.levels import Level, Minimiser, SolverError
from stess_ray.hiqp.proposal import propose
from stess_ray.hiqp.tableau import Tableau

_MAX_ATTEMPTS = 60
_MAX_DRIFT = 1e-9  # of a solved row, relative to the sizes of its terms


@np.errstate(all="ignore")  # an overflow fails the checks
def solve_certified(levels: Sequence[Level], minimise: Minimiser) -> Array:
    """The x of least norm among those that solve the levels."""
    variables = levels[0].rows.shape[1]
    x = values = np.zeros(variables)
    last, levels = len(levels), [*levels, Level(np.eye(variables), x, x)]
    rows, lower, upper = map(np.concatenate, zip(*levels, strict=True))
    owners = np.repeat(np.arange(len(levels)), [len(level.rows) for level in levels])
    # A level has the same answer at any scale, and near 1 its multipliers do not overflow.
    exponents = np.frexp([np.abs(level.rows).max(initial=0) for level in levels[:-1]])[1]
    factors = np.append(0.5**exponents, 1)[owners]
    frozen, held = Tableau.of(rows, factors), np.zeros(len(rows), bool)
    rows, lower, upper = frozen.rows, lower * factors, upper * factors
    reached, noise, solved = np.zeros(len(rows)), np.zeros(len(rows)), 0
    for index in range(len(levels)):
        if not frozen.free.any():
            break
        soft = owners == index
        held &= frozen.clean[:, frozen.free].any(1)
        stage = Stage(frozen, values, lower, upper, soft, held)
        try:
            face = _solve_stage(stage, x, minimise)
        except (FloatingPointError, np.linalg.LinAlgError) as error:
            name = f"level {index}" if index < last else f"the least norm after level {last - 1}"
            raise SolverError(f"no answer to {name} could be verified: {error}") from None

        # Freeze the slacks (2.10). A row with a multiplier cannot move without worsening the level.
        x, tableau, solved = face.x, face.tableau, index
        pressed = (face.forces != 0) | (soft & (lower == upper))
        if pressed[tableau.basis[frozen.free & ~tableau.free]].all():
            frozen = tableau
        else:
            frozen = frozen.pivot(pressed & held).pivot(pressed & soft, weighted=True)
        values = np.where(stage.frozen.free, face.values[frozen.basis], values)
        held = (held | soft) & ~pressed
        reached[soft], noise[soft] = rows[soft] @ x, face.noise[soft]

    # Each level was optimal in its turn. See that the later ones have not worsened it.
    final = rows @ x
    worse = np.maximum(np.minimum(lower, reached) - final, final - np.maximum(upper, reached))
    inherited = np.abs(frozen.clean) @ noise[frozen.basis]
    allowed = _MAX_DRIFT * frozen.sizes @ np.abs(x) + noise + inherited
    broken = ~(worse <= allowed) & (owners <= solved)
    if broken.any():
        raise SolverError(f"level {owners[broken.argmax()]} is too ill-conditioned to hold")
    return x


def _solve_stage(stage: Stage, x: Array, minimise: Minimiser) -> Face:
    """The level's optimal face, from an x that meets the held rows."""
    values = stage.frozen.rows @ x
    above, below = values > stage.upper, (values < stage.lower) | (stage.lower == stage.upper)
    face = solve_face(stage, np.where(below, -1, above) * stage.soft, x)
    for attempt in range(_MAX_ATTEMPTS + len(x)):
        if face.optimal:
            return face
        proposal = propose(stage, face, minimise, attempt)
        with suppress(FloatingPointError):  # the next active set may be better conditioned
            face = polish(stage, *(proposal or (face.sides, x)), feasible=x)
            x = face.x
    raise FloatingPointError("the solver does not find its active set")
