"""The solvers behind the hierarchy: DAQP (active set) and OSQP (ADMM).

In both methods `lower` and `upper` may be longer than `rows`: they then begin with one bound per
variable. A failure returns None. Success does not promise that the rows hold, so check them.
"""

from itertools import pairwise
from typing import Any, Protocol

import daqp
import numpy as np

from stess_ray.arrays import Array
from stess_ray.hiqp.levels import Level, SolverError, solve_levels


class Backend(Protocol):
    def minimise(
        self, hessian: Array, gradient: Array, rows: Array, lower: Array, upper: Array
    ) -> Array | None:
        """Minimise x' hessian x / 2 + gradient' x subject to lower <= rows x <= upper."""

    def rank(self, rows: Array, lower: Array, upper: Array, ends: Array) -> Array | None:
        """Solve the levels that end at `ends`, of which the first is the variables' bounds."""


class Daqp:
    def __init__(self, precise: bool) -> None:
        self._tolerance = 1e-9 if precise else 1e-6

    def minimise(
        self, hessian: Array, gradient: Array, rows: Array, lower: Array, upper: Array
    ) -> Array | None:
        x, _, flag, _ = daqp.solve(
            hessian, gradient, rows, upper, lower, primal_tol=self._tolerance
        )
        return x if flag > 0 else None

    def rank(self, rows: Array, lower: Array, upper: Array, ends: Array) -> Array | None:
        """DAQP's own hierarchy. Within a level it weighs rows as if each had length 1."""
        x, _, flag, _ = daqp.solve(None, None, rows, upper, lower, break_points=ends)
        return x if flag > 0 else None


class Osqp:
    """Keeps one solver per size of problem, so that each solve starts from the one before."""

    _ROW_BLOCK = 8  # rows are padded to a multiple of this, as their number keeps changing

    def __init__(self, precise: bool) -> None:
        tolerance = 1e-9 if precise else 1e-5
        self._settings = {
            "eps_abs": tolerance,
            "eps_rel": tolerance,
            "max_iter": 200_000 if precise else 4000,
            "check_termination": 10,
            "check_dualgap": False,
            "polishing": True,
            "verbose": False,
        }
        self._solvers: dict[tuple[int, ...], Any] = {}

    def minimise(
        self, hessian: Array, gradient: Array, rows: Array, lower: Array, upper: Array
    ) -> Array | None:
        variables, count = len(gradient), len(lower)
        padded = np.zeros(((count // self._ROW_BLOCK + 1) * self._ROW_BLOCK, variables))
        padded[:count] = _with_bounds(rows, count)
        low, high = np.full(len(padded), -np.inf), np.full(len(padded), np.inf)
        low[:count], high[:count] = lower, upper
        low[-1] = high[-1] = 0  # 0 = 0 is always active; with no active row, polishing prints
        solver = self._solvers.get(padded.shape) or self._new_solver(*padded.shape)
        triangle = hessian[np.tri(variables, dtype=bool)]  # symmetric: the upper one by columns
        solver.update(Px=triangle, Ax=padded.ravel(order="F"), q=gradient, l=low, u=high)
        result = solver.solve(raise_error=False)
        if result.info.status in ("solved", "solved inaccurate"):
            return np.array(result.x)
        solver.warm_start(np.zeros(variables), np.zeros(len(padded)))
        return None

    def rank(self, rows: Array, lower: Array, upper: Array, ends: Array) -> Array | None:
        stack = Level(_with_bounds(rows, len(lower)), lower, upper)
        levels = [stack.select(np.arange(*span)) for span in pairwise([0, *ends])]
        try:
            return solve_levels(levels, self.minimise)
        except SolverError:
            return None

    def _new_solver(self, count: int, variables: int) -> Any:
        """Every entry is declared, so that any matrix of this size is an update."""
        import osqp  # slow to import, and DAQP is the default
        from scipy.sparse import csc_matrix

        solver = self._solvers[count, variables] = osqp.OSQP(algebra="builtin")
        hessian = csc_matrix(np.triu(np.ones((variables, variables)) + np.eye(variables)))
        rows, bounds = csc_matrix(np.ones((count, variables))), np.ones(count)
        solver.setup(hessian, np.zeros(variables), rows, -bounds, bounds, **self._settings)
        return solver


def _with_bounds(rows: Array, count: int) -> Array:
    return np.vstack([np.eye(count - len(rows), rows.shape[1]), rows])


_BACKENDS = {"daqp": Daqp, "osqp": Osqp}


def make_backend(name: str, precise: bool = False) -> Backend:
    if name not in _BACKENDS:
        raise ValueError(f"unknown solver {name!r}; choose from {', '.join(_BACKENDS)}")
    return _BACKENDS[name](precise)  # type: ignore[return-value]
