"""The QP from which the back end picks a level's active set.

It is posed around the last face, in that face's coordinates and at the scale of what is still wrong
there. So the back end sees numbers near 1 whatever the units, and a second try sees finer detail.
"""

import numpy as np

from stess_ray.arrays import Array
from stess_ray.hiqp.face import Face, Stage
from stess_ray.hiqp.levels import Minimiser

_FAR = 1e4  # a larger multiplier or a further bound tells the back end no more, and costs it digits
_NO_FORCE = 1e-9
_UNSEEN = 1e-4  # a move that is within the back ends' tolerances
_DAMPINGS = (1e-4, 1e-6, 1e-2)  # lambda of 2.9, in turn; it sways the active set but not the answer
_FULL_ATTEMPTS = 3


def propose(
    stage: Stage, face: Face, minimise: Minimiser, attempt: int
) -> tuple[Array, Array] | None:
    """A better active set and its x. Later attempts ask for less, and no two are quite alike."""
    damping = _DAMPINGS[attempt % len(_DAMPINGS)]
    near = attempt >= _FULL_ATTEMPTS
    tableau, equality = face.tableau, stage.lower == stage.upper
    active, noise = face.sides != 0, face.noise
    values = np.where(active, np.where(face.sides > 0, stage.upper, stage.lower), face.values)
    lower, upper = stage.lower - values, stage.upper - values
    lower[np.abs(lower) <= noise], upper[np.abs(upper) <= noise] = 0, 0
    if near:  # only the bounds that the face touches, so any way downhill will do
        lower[lower < 0], upper[upper > 0] = -np.inf, np.inf
    bounded = (stage.soft | stage.held) & ~equality & (np.isfinite(lower) | np.isfinite(upper))

    # The variables are a step u in the coordinates, and a step v in each inequality's slack.
    entries = tableau.clean[:, stage.frozen.free]
    units = _units(entries[stage.soft & active], entries[bounded])
    entries = entries / units
    moves, slacks = len(units), stage.soft[bounded]
    rows = np.hstack([entries[bounded], -np.eye(len(slacks))[:, slacks]])
    lengths = np.abs(rows).max(1)
    lengths[lengths == 0] = 1
    rows /= lengths[:, None]

    # The face is stationary, so the gradient is -rows' forces and the cost (|E u|² + |v|²) / 2.
    forces = face.forces[bounded] * lengths
    scale = max(
        np.abs(forces * face.pulling[bounded]).max(), np.abs(face.excess[bounded] / lengths).max()
    )
    forces = np.clip(forces / scale, -_FAR, _FAR)
    if near and attempt % 2:  # and let go of no row that presses the right way
        forces = np.where(face.pulling[bounded], forces, _FAR * np.sign(forces))
    gradient = -forces @ rows
    hessian, equalities = np.eye(rows.shape[1]), entries[stage.soft & equality]
    hessian[:moves, :moves] = equalities.T @ equalities + damping * np.eye(moves)
    lower, upper = (side[bounded] / lengths / scale for side in (lower, upper))
    lower[lower < -_FAR], upper[upper > _FAR] = -np.inf, np.inf
    if attempt:  # where dependent rows meet, uneven room makes the multipliers unique
        room = 0.1 ** (2 + attempt % 5) * np.random.default_rng(attempt).random(len(rows))
        lower, upper = lower - room, upper + room
    answer = minimise(hessian, gradient, rows, lower, upper)
    if answer is None or not np.isfinite(np.concatenate(answer)).all():
        return None
    step, forces = answer
    sides = face.sides * equality
    sides[bounded] = np.sign(forces) * (np.abs(forces) > _NO_FORCE)
    # A row too light for the back end to see stays as it was.
    unseen = stage.soft[bounded] & (sides[bounded] == 0) & (np.abs(rows @ step) < _UNSEEN)
    sides[bounded] += face.sides[bounded] * (unseen & ~face.pulling[bounded])
    sides[np.isinf(np.where(sides > 0, stage.upper, stage.lower))] = 0
    return sides, face.x + tableau.inverse[:, stage.frozen.free] @ (scale * step[:moves] / units)


def _units(fitted: Array, bounded: Array) -> Array:
    """Per coordinate, its largest effect on a fitted row, or else on a row relative to the rest."""
    units, bounded = np.abs(fitted).max(0, initial=0), np.abs(bounded)
    seen = units > 0
    if not seen.all():
        lengths = (bounded[:, seen] / units[seen]).max(1, initial=0)
        shared = lengths > 0
        units[~seen] = (bounded[shared] / lengths[shared, None]).max(0, initial=0)[~seen]
    return np.where(units > 0, units, 1)
