"""Gauss-Jordan elimination that knows which of its entries are only rounding.

An SVD measures every entry against the largest, so its idea of rank changes with the units. Here
each entry is measured against the terms that were summed to make it, which units do not change.
"""

from typing import NamedTuple, Self

import numpy as np

from stess_ray.arrays import Array

ROUNDING = 8e-16  # of a sum, relative to the sizes of its terms
_MAX_NOISE = 1e-10  # likewise, however much an ill-conditioned basis amplifies it
_MAX_CANCELLATION = 30
_MAX_REFINEMENTS = 30


class Tableau(NamedTuple):
    """All rows A, over coordinates t = B x, where B is n of those rows: A x = entries t.

    A ends with the identity, which is the first B. So `entries` ends with the inverse of B.
    """

    rows: Array
    entries: Array
    basis: Array
    """Per coordinate, its row."""
    free: Array
    """Per coordinate, whether it is still a variable of x."""
    sizes: Array
    """|A|, raised to the largest that each entry has been during elimination."""
    clean: Array
    """`entries`, with zeros for what is only rounding."""

    @classmethod
    def of(cls, rows: Array, factors: Array) -> Self:
        """`rows`, which end with the identity, each times its factor."""
        count, variables = rows.shape
        basis, sizes = np.arange(count - variables, count), np.abs(rows)
        given = sizes[:-variables]
        tops = given.max(0, initial=1e-300)
        shares = (given / tops).max(1, keepdims=True)
        # An entry that vanishes next to both its row and its column is a zero, such as cos(pi / 2).
        given *= given > ROUNDING * np.minimum(given.max(1, keepdims=True), shares * tops)
        # A row that is short next to the others may be a sum that cancelled, with more rounding.
        given /= np.maximum(shares, 1 / _MAX_CANCELLATION)
        rows, sizes = rows * (sizes > 0) * factors[:, None], sizes * factors[:, None]
        return cls(rows, rows, basis, np.ones(variables, bool), sizes, rows)

    @property
    def inverse(self) -> Array:
        return self.entries[-len(self.basis) :]

    def noise(self, x: Array) -> Array:
        """The rounding in A x, to first order: eps (|A| + |A B^-1| |B|) |x|."""
        terms = self.sizes @ np.abs(x)
        amplified = terms + np.abs(self.entries) @ terms[self.basis]
        return np.minimum(ROUNDING * amplified, _MAX_NOISE * terms)

    def pivot(self, chosen: Array, weighted: bool = False) -> Self:
        """Make as many of the chosen rows coordinates as are independent.

        If `weighted`, longer rows go first, so that the rest are modest multiples of them.
        """
        (chosen,) = chosen.nonzero()
        if not len(chosen) or not self.free.any():
            return self
        result = type(self)(self.rows, *(part.copy() for part in self[1:]))
        _, entries, basis, free, sizes, clean = result
        inverse = result.inverse
        units = 1 if weighted else sizes[chosen].max(1, keepdims=True, initial=1e-300)
        for _ in chosen[: np.count_nonzero(free)]:
            scores = np.abs(entries[chosen]) * free / units
            best, column = divmod(int(scores.argmax()), len(free))
            least = _MAX_NOISE * (sizes[chosen[best]] @ np.abs(inverse[:, column]))
            if not scores[best, column] or abs(entries[chosen[best], column]) <= least:
                # Only a pivot this small is worth the cost of working out the noise.
                scores *= np.abs(entries[chosen]) > result.noise(inverse)[chosen]
                if not scores.any():
                    break
                best, column = divmod(int(scores.argmax()), len(free))
            row = chosen[best]
            along = entries[:, column] / entries[row, column]
            entries -= along[:, None] * entries[row]
            entries[:, column], basis[column], free[column] = along, row, False
            np.maximum(sizes, np.abs(entries), out=sizes, where=free)
        np.multiply(entries, np.abs(entries) > result.noise(inverse), out=clean)
        clean[basis] = entries[basis]  # exact
        return result

    def point(self, coordinates: Array) -> Array:
        """The x with B x = coordinates. Refining it meets each row to that row's own rounding."""
        rows, sizes = self.rows[self.basis].astype(np.longdouble), self.sizes[self.basis]
        x = self.inverse @ coordinates
        moved = np.abs(x)
        for _ in range(_MAX_REFINEMENTS):
            residual = (coordinates - rows @ x).astype(float)
            step = self.inverse @ residual
            x, moved = x + step, moved + np.abs(step)
            if (np.abs(residual) / ROUNDING <= sizes @ (np.abs(x) + ROUNDING * moved)).all():
                return x
        raise FloatingPointError("refinement does not converge")
