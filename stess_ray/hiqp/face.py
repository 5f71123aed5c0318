"""One level with its active set given: an equality problem, and the KKT test of its answer."""

from typing import NamedTuple

import numpy as np

from stess_ray.arrays import Array
from stess_ray.hiqp.tableau import ROUNDING, Tableau


class Stage(NamedTuple):
    """min |w|² subject to lower <= A x - w <= upper, where only the soft rows have a slack w."""

    frozen: Tableau
    """Its coordinates that are not free keep their `values`."""
    values: Array
    lower: Array
    upper: Array
    soft: Array
    """Which rows are the level's own."""
    held: Array
    """Which rows of higher levels are inequalities that x can still break."""


class Face(NamedTuple):
    sides: Array
    """The active set: per row, -1 at its lower bound, 1 at its upper bound, or 0."""
    tableau: Tableau
    x: Array
    forces: Array
    """The multipliers, with zeros for what is only rounding. A soft row's is its slack."""
    values: Array
    """A x, which for an active row is more exact than that product."""
    noise: Array
    """The rounding in A x."""
    excess: Array
    """How far each inactive row is above (+) or below (-) its bounds, if by more than rounding."""
    pulling: Array
    """Which inequalities have a multiplier of the wrong sign."""

    @property
    def optimal(self) -> bool:
        """The KKT conditions, of which the others hold by construction."""
        return not (self.excess.any() or self.pulling.any())


def solve_face(stage: Stage, sides: Array, start: Array, first: Array | None = None) -> Face:
    """Fit the active soft rows with the active held rows at their bounds.

    What that leaves open stays as in `start`. Where held rows are dependent, the `first` count.
    """
    active = sides != 0
    hard, fitted = active & stage.held, active & stage.soft
    tableau = stage.frozen if first is None else stage.frozen.pivot(hard & first)
    fixed = tableau.pivot(hard)
    tableau = fixed.pivot(fitted, weighted=True)
    basis, fitting = tableau.basis, fixed.free & ~tableau.free
    bounds = np.where(sides > 0, stage.upper, np.where(active, stage.lower, 0))
    coordinates = np.where(tableau.free, start, bounds[basis])
    coordinates = np.where(stage.frozen.free, coordinates, stage.values)
    x, forces = tableau.point(coordinates), np.zeros(len(sides))

    # The fitted rows outside the basis are L times those in it, and miss their bounds by c if
    # those in it are met. The least slacks are w = (I + L L')^-1 c for them and -L' w in the basis.
    extra = fitted.copy()
    extra[basis[fitting]] = False
    noise = tableau.noise(x)
    if extra.any():
        misfit = (tableau.rows[extra] @ x.astype(np.longdouble) - bounds[extra]).astype(float)
        real = np.abs(misfit) > noise[extra]
        entries = tableau.clean[extra]
        shares = entries[:, fitting]
        spread = np.linalg.inv(np.eye(len(shares)) + shares @ shares.T)
        slacks = spread @ (misfit * real)
        reactions = -slacks @ entries
        coordinates = coordinates + reactions * fitting
        doubt = np.abs(spread) @ ((noise[extra] + ROUNDING * np.abs(misfit)) * real)
        blur = tableau.noise(tableau.inverse)[extra] * (entries != 0)
        certain = np.abs(reactions) > doubt @ np.abs(entries) + np.abs(slacks) @ blur
        moved = stage.frozen.free & ~tableau.free
        forces[basis[moved]] = (reactions * certain)[moved]
        forces[extra] = slacks * (np.abs(slacks) > doubt)
        x = tableau.point(coordinates)
        noise = tableau.noise(x)
        bounds[extra] += slacks

    bounds[basis[~tableau.free]] = coordinates[~tableau.free]
    if first is not None:  # a held row that lost its place in the basis is not at its bound
        active &= ~hard | first
        active[basis[~tableau.free]] = True
        sides = sides * active
    values = np.where(active, bounds, tableau.rows @ x)
    excess = values - np.minimum(np.maximum(values, stage.lower), stage.upper)
    excess[(np.abs(excess) <= noise) | ~(stage.soft | stage.held) | active] = 0
    pulling = (forces * sides < 0) & (stage.lower < stage.upper)
    return Face(sides, tableau, x, forces, values, noise, excess, pulling)


def polish(stage: Stage, sides: Array, start: Array, feasible: Array) -> Face:
    """Solve on an active set, adding any row that it overlooks on the way from `feasible`."""
    rows, met = stage.frozen.rows, np.zeros(len(sides), bool)
    while (face := solve_face(stage, sides, start, met)).excess.any():
        (crossed,) = face.excess.nonzero()
        beyond, values = face.excess[crossed], rows[crossed] @ feasible
        room = np.where(beyond > 0, stage.upper[crossed] - values, values - stage.lower[crossed])
        ratios = np.maximum(room, 0) / np.abs(beyond)
        ratio = ratios.min()
        start = feasible = (feasible + ratio * face.x) / (1 + ratio)
        # Soft rows can all be fitted at once, but held rows might be dependent.
        added = stage.soft[crossed] & (ratios == ratio)
        added[ratios.argmin()] = True
        sides = face.sides.copy()
        sides[crossed[added]], met[crossed[added]] = np.sign(beyond[added]), True
    return face
