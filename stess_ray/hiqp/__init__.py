"""Hierarchical quadratic programming (thesis 2.2). Knows no robot."""

from stess_ray.hiqp.backends import Backend, make_backend
from stess_ray.hiqp.interface import Solution, solve
from stess_ray.hiqp.levels import SolverError

__all__ = ["Backend", "Solution", "SolverError", "make_backend", "solve"]
