"""The public entry point, which checks its input."""

from collections.abc import Sequence
from numbers import Number
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from stess_ray.arrays import Array
from stess_ray.hiqp.backends import make_backend
from stess_ray.hiqp.certified import solve_certified
from stess_ray.hiqp.levels import Level, SolverError

_FAINT = 4 * np.finfo(float).eps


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
    it. Bounds may be infinite; `lower == upper` makes an equality. A may be sparse or empty. Raises
    `ValueError` for malformed input and `SolverError` if the answer cannot be verified.
    """
    backend, checked = make_backend(solver), []
    variables = 0
    for index, level in enumerate(levels):
        try:
            checked.append(_checked(level, variables))
        except ValueError as error:
            raise ValueError(f"level {index}: {error}") from None
        variables = variables or checked[-1].rows.shape[1]
    if not variables:
        raise ValueError("give at least one level whose A has columns")
    checked = [Level(rows.reshape(-1, variables), *bounds) for rows, *bounds in checked]
    x = solve_certified(checked, backend.minimise)
    _require_no_use_of_noise(checked, x)
    return Solution(x, [level.slacks(x) for level in checked])


def _require_no_use_of_noise(levels: list[Level], x: Array) -> None:
    """A column that is only rounding looks like a variable in tiny units, and x would be huge."""
    sizes = np.abs(np.concatenate([level.rows for level in levels]))
    is_faint = (sizes <= _FAINT * sizes.max(1, keepdims=True)).all(0)
    terms = sizes * np.abs(x)
    used = is_faint & (terms > 1e-6 * terms.sum(1, keepdims=True)).any(0)
    if used.any():
        raise SolverError(
            f"the answer rests on column {used.argmax()}, which is as small as the rounding of the "
            "others; set it to zero if it is noise, or give its variable larger units"
        )


def _checked(level: Any, variables: int) -> Level:
    """`variables` is the width of the levels before, or 0 if they do not tell."""
    try:
        rows, lower, upper = level
    except TypeError, ValueError:
        raise ValueError("a level should be three items, (A, lower, upper)") from None
    rows = _numbers("A", rows)
    rows = rows.reshape(0, 0) if rows.shape == (0,) else np.atleast_2d(rows)
    if rows.ndim != 2:
        raise ValueError(f"A should be a matrix, but has {rows.ndim} dimensions")
    if np.isinf(rows).any():
        raise ValueError("A should be finite, but holds an infinity")
    count, width = rows.shape
    if count and not width:
        raise ValueError("A has no columns")
    if variables and width not in (0, variables):
        raise ValueError(f"A has {width} columns, but the levels before it have {variables}")
    lower, upper = _bounds("lower", lower, count), _bounds("upper", upper, count)
    wrong = (lower > upper) | (lower == np.inf) | (upper == -np.inf)
    if wrong.any():
        row = wrong.argmax()
        raise ValueError(
            f"no number meets row {row}'s lower bound {lower[row]} and upper bound {upper[row]}"
        )
    return Level(rows, lower, upper)


def _bounds(name: str, given: Any, count: int) -> Array:
    bounds = _numbers(name, given)
    if bounds.shape not in ((), (1,), (count,)):
        raise ValueError(
            f"{name} has shape {bounds.shape}; give one bound, or one for each of {count} rows"
        )
    return np.full(count, bounds)


def _numbers(name: str, given: Any) -> Array:
    try:
        array = np.asarray(given.toarray() if hasattr(given, "toarray") else given)
    except ValueError:
        raise ValueError(f"{name} is ragged: its rows differ in length") from None
    if array.dtype.kind not in "biuf":
        for item in array.ravel().tolist():
            if isinstance(item, complex) or not isinstance(item, Number):
                kind = {str: "text", complex: "complex ones"}.get(type(item), type(item).__name__)
                raise ValueError(f"{name} should hold real numbers, not {kind} ({item!r})")
    try:
        array = array.astype(float)
    except OverflowError:
        raise ValueError(f"{name} holds a number too large for a float") from None
    if np.isnan(array).any():
        raise ValueError(f"{name} holds NaN")
    return array
