"""The triangles of a mesh or the points of a cloud, which are too many to be settings."""

import hashlib
import math
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from stess_ray.arrays import Array
from stess_ray.config.fields import DECIMAL_POINT

MAX_ELEMENTS = 4_000_000  # triangles or points of one obstacle
MAX_SCENE_ELEMENTS = 10_000_000  # ... and of all obstacles together


class Geometry:
    """In metres, in the obstacle's own frame. It never changes, so copies share it."""

    def __init__(self, vertices: ArrayLike, triangles: ArrayLike | None = None) -> None:
        self.vertices: Array = np.ascontiguousarray(vertices, np.float64)
        self.triangles = None if triangles is None else np.ascontiguousarray(triangles, np.int32)
        """Three indices of vertices in each row. A cloud has none."""

    @property
    def elements(self) -> int:
        return len(self.vertices if self.triangles is None else self.triangles)

    @cached_property
    def outer_radius(self) -> float:
        """Of a ball around the origin that holds every vertex."""
        return math.sqrt(np.einsum("ij,ij->i", self.vertices, self.vertices).max(initial=0))

    @cached_property
    def digest(self) -> str:
        content = hashlib.sha256(self.vertices.data)
        content.update(b"" if self.triangles is None else self.triangles.data)
        return content.hexdigest()[:24]

    def scaled(self, scale: tuple[float, ...]) -> Geometry:
        if scale == (1, 1, 1):
            return self
        is_mirrored = math.prod(scale) < 0
        if self.triangles is not None and is_mirrored:  # so that the outside stays outside
            return Geometry(self.vertices * scale, self.triangles[:, ::-1])
        return Geometry(self.vertices * scale, self.triangles)

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, Geometry) and self.digest == other.digest)

    def __hash__(self) -> int:
        return hash(self.digest)

    def __deepcopy__(self, memo: Any) -> Geometry:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return _with_own_arrays, (self.vertices, self.triangles)

    def __repr__(self) -> str:
        triangles = "" if self.triangles is None else f", {len(self.triangles)} triangles"
        return f"Geometry({len(self.vertices)} points{triangles})"


def _with_own_arrays(vertices: Array, triangles: Array | None) -> Geometry:
    """Ray delivers read-only arrays, for which Numba would compile every kernel again."""
    return Geometry(vertices.copy(), None if triangles is None else triangles.copy())


def require_few_enough(count: int, what: str) -> None:
    if count > MAX_ELEMENTS:
        raise ValueError(f"{count:,} {what} exceed the limit of {MAX_ELEMENTS:,}")


def require_small_scene(count: int) -> None:
    if count > MAX_SCENE_ELEMENTS:
        raise ValueError(
            f"the meshes and clouds come to {count:,} triangles and points, and the limit for a "
            f"scene is {MAX_SCENE_ELEMENTS:,}"
        )


def finite_points(points: ArrayLike) -> Array:
    """Rows of x, y and z, from a list or an image of them, without those that are not finite."""
    given = rows_of_three(points, "points")
    require_few_enough(given.size // 3, "points")
    rows = np.asarray(given, np.float64).reshape(-1, 3)
    return rows[np.isfinite(rows).all(axis=1)]


def checked_mesh(vertices: ArrayLike, triangles: ArrayLike) -> Geometry:
    """A copy, without the vertices that no triangle uses."""
    indices = rows_of_three(triangles, "triangles").reshape(-1, 3)
    require_few_enough(len(indices), "triangles")
    corners = rows_of_three(vertices, "vertices").reshape(-1, 3)
    if not len(indices):
        raise ValueError("there are no triangles")
    is_bad = (indices < 0) | (indices >= len(corners))
    if indices.dtype.kind == "f":
        is_bad |= indices != indices.round()
    if is_bad.any():
        raise ValueError(
            f"a triangle names the vertex {indices[is_bad][0]}, but the {len(corners):,} vertices "
            "are numbered from 0"
        )
    indices, is_used = indices.astype(np.int32), np.zeros(len(corners), bool)
    is_used[indices] = True
    if not np.isfinite(used := corners[is_used]).all():
        bad = used[~np.isfinite(used).all(axis=1)][0]
        raise ValueError(f"the vertex {bad.tolist()} is not finite")
    return Geometry(used, (is_used.cumsum(dtype=np.int32) - 1)[indices])


def rows_of_three(rows: ArrayLike, name: str) -> Array:
    rule = f"{name} should be rows of three numbers"
    try:
        array = np.asarray(rows)
    except ValueError:
        raise ValueError(f"{rule}, and these differ in length ({DECIMAL_POINT})") from None
    if array.dtype.kind not in "fiu":
        raise ValueError(f"{rule}, and these hold something else")
    if array.size and (array.ndim < 2 or array.shape[-1] != 3):
        raise ValueError(f"{rule}, not of the shape {array.shape}")
    return array
