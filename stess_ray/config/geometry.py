"""The triangles of a mesh or the points of a cloud, which are too many to be settings."""

import hashlib
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from stess_ray.arrays import Array

MAX_ELEMENTS = 4_000_000  # triangles or points of one obstacle


class Geometry:
    """In metres, in the obstacle's own frame. It never changes, so copies share it."""

    def __init__(self, vertices: ArrayLike, triangles: ArrayLike | None = None) -> None:
        self.vertices: Array = np.ascontiguousarray(vertices, np.float64)
        self.triangles = None if triangles is None else np.ascontiguousarray(triangles, np.int32)
        """Three indices of vertices in each row. A cloud has none."""

    @cached_property
    def digest(self) -> str:
        content = hashlib.sha256(self.vertices.tobytes())
        content.update(b"" if self.triangles is None else self.triangles.tobytes())
        return content.hexdigest()[:24]

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, Geometry) and self.digest == other.digest)

    def __hash__(self) -> int:
        return hash(self.digest)

    def __deepcopy__(self, memo: Any) -> Geometry:
        return self

    def __repr__(self) -> str:
        triangles = "" if self.triangles is None else f", {len(self.triangles)} triangles"
        return f"Geometry({len(self.vertices)} points{triangles})"


def finite_points(points: ArrayLike) -> Array:
    """Rows of x, y and z, from a list or an image of them. Those that are not finite are left out."""
    rows = np.asarray(points, np.float64)
    if rows.size and (rows.ndim < 2 or rows.shape[-1] != 3):
        raise ValueError(f"points should be rows of x, y and z, not of the shape {rows.shape}")
    rows = rows.reshape(-1, 3)
    if len(rows) > MAX_ELEMENTS:
        raise ValueError(f"{len(rows):,} points exceed the limit of {MAX_ELEMENTS:,}")
    return rows[np.isfinite(rows).all(axis=1)]
