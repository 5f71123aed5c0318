"""The solvers behind the hierarchy: DAQP (active set) and OSQP (ADMM).

In both methods `lower` and `upper` may be longer than `rows`: they then begin with one bound per
variable. A failure returns None. Success does not promise that the rows hold, so check them.
"""

import ctypes
import signal
from collections.abc import Callable
from functools import cache, lru_cache
from itertools import pairwise
from typing import Any, Protocol

import daqp
import numpy as np

from stess_ray.arrays import Array
from stess_ray.hiqp.levels import Level, SolverError, solve_levels


class Backend(Protocol):
    def minimise(
        self, hessian: Array, gradient: Array, rows: Array, lower: Array, upper: Array
    ) -> tuple[Array, Array] | None:
        """The x, and its multipliers, for min x' hessian x / 2 + gradient' x within the rows."""

    def rank(self, rows: Array, lower: Array, upper: Array, ends: Array) -> Array | None:
        """Solve the levels that end at `ends`, of which the first is the variables' bounds."""


class Daqp:
    def minimise(
        self, hessian: Array, gradient: Array, rows: Array, lower: Array, upper: Array
    ) -> tuple[Array, Array] | None:
        x, _, flag, info = daqp.solve(hessian, gradient, rows, upper, lower)
        return (x, info["lam"]) if flag > 0 else None

    def rank(self, rows: Array, lower: Array, upper: Array, ends: Array) -> Array | None:
        """DAQP's own hierarchy. Within a level it weighs rows as if each had length 1."""
        x, _, flag, _ = daqp.solve(None, None, rows, upper, lower, break_points=ends)
        return x if flag > 0 else None


class Osqp:
    """Keeps one solver per size of problem, so that each solve starts from the one before."""

    _ROW_BLOCK = 8  # rows are padded to a multiple of this, as their number keeps changing

    def __init__(self) -> None:
        self._settings = {
            "eps_abs": 1e-5,
            "eps_rel": 1e-5,
            "eps_prim_inf": 1e-4,
            "eps_dual_inf": 1e-14,  # no problem here is unbounded
            "max_iter": 4000,
            "check_termination": 10,
            "check_dualgap": False,
            "polishing": True,
            "verbose": False,
        }
        self._solvers: dict[tuple[int, ...], Any] = {}

    def __getstate__(self) -> dict[str, Any]:
        """Native solvers cannot be copied, so a copy starts cold."""
        return {**self.__dict__, "_solvers": {}}

    def minimise(
        self, hessian: Array, gradient: Array, rows: Array, lower: Array, upper: Array
    ) -> tuple[Array, Array] | None:
        variables, count = len(gradient), len(lower)
        size = (count // self._ROW_BLOCK + 1) * self._ROW_BLOCK, variables
        solver = self._solvers.get(size) or self._new_solver(*size)
        triangle, *blank = _blank_problem(*size, count - len(rows))
        padded, low, high = [array.copy("K") for array in blank]
        padded[count - len(rows) : count], low[:count], high[:count] = rows, lower, upper
        solver.update(Px=hessian[triangle], Ax=padded.ravel("F"), q=gradient, l=low, u=high)
        answer = _run(solver)
        if answer is None:
            del self._solvers[size]  # its iterate and step size are no use now
            return None
        return answer.x, answer.y[:count]

    def rank(self, rows: Array, lower: Array, upper: Array, ends: Array) -> Array | None:
        bounds = np.eye(len(lower) - len(rows), rows.shape[1])
        stack = Level(np.vstack([bounds, rows]), lower, upper)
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


@cache
def _caught_ctrl_c(library: str) -> Callable[[], int]:
    """While it solves, OSQP takes Ctrl-C for itself, and its status tells only of an early one."""
    return getattr(ctypes.CDLL(library), "osqp_is_interrupted", lambda: 0)


def _run(solver: Any) -> Any:
    result = solver.solve(raise_error=False)
    if _caught_ctrl_c(solver.ext.__file__)():
        signal.raise_signal(signal.SIGINT)
    result.x, result.y = np.array(result.x), np.array(result.y)
    return result if result.info.status in ("solved", "solved inaccurate") else None


@lru_cache(64)
def _blank_problem(count: int, variables: int, bounds: int) -> tuple[Array, Array, Array, Array]:
    """The Hessian's entries that OSQP takes, and open rows that begin with the variables' own."""
    rows = np.zeros((count, variables), order="F")
    rows[:bounds] = np.eye(bounds, variables)
    low, high = np.full(count, -np.inf), np.full(count, np.inf)
    low[-1] = high[-1] = 0  # 0 = 0 is always active; with no active row, polishing prints
    return np.tri(variables, dtype=bool), rows, low, high  # the upper triangle, by columns


_BACKENDS: dict[str, type[Backend]] = {"daqp": Daqp, "osqp": Osqp}


def make_backend(name: str) -> Backend:
    if name not in _BACKENDS:
        raise ValueError(f"unknown solver {name!r}; choose from {', '.join(_BACKENDS)}")
    return _BACKENDS[name]()
