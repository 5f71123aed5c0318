"""Triangles for convex shapes, and fewer triangles or points for what has too many to draw."""

import itertools
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from stess_ray.arrays import Array
from stess_ray.config.geometry import Geometry
from stess_ray.config.shapes import Box, ConvexShape, Cylinder
from stess_ray.scene.clouds import cell_keys


class Skin(NamedTuple):
    """Around the origin. Each triangle runs anticlockwise, seen from outside."""

    vertices: Array
    normals: Array
    triangles: Array


def skin_of(shape: ConvexShape, among: int = 1) -> Skin:
    """`among` is how many shapes the picture has. 10,000 smooth spheres take PyBullet 3 GB."""
    if isinstance(shape, Box):
        cube = _cube()
        return cube._replace(vertices=cube.vertices * shape.size)
    half_length, sides = getattr(shape, "length", 0) / 2, 24 if among < 500 else 8
    return _round(shape.radius, half_length, isinstance(shape, Cylinder), sides)


def one_per_cell(points: Array, cell: float) -> tuple[Array, Array]:
    """The index of a point in each occupied cube of a grid, and which of those each point joins."""
    return np.unique(cell_keys(points, cell), return_index=True, return_inverse=True)[1:]


def thinned(geometry: Geometry, most: int) -> Geometry:
    """With at most so many triangles or points. Neighbours merge, so a hollow stays hollow."""
    vertices, triangles = geometry.vertices, geometry.triangles
    cell = 0.0
    while (count := len(vertices if triangles is None else triangles)) > most:
        # A surface's cells fall in number as the square of their size.
        cell = cell * max((count / most) ** 0.5, 1.2) or _bulk(vertices) / most**0.5
        kept, joined = one_per_cell(vertices, cell)
        vertices = vertices[kept]
        if triangles is not None:
            triangles = np.sort(joined[triangles])
            triangles = np.unique(triangles[np.diff(triangles).all(axis=1)], axis=0)
    return Geometry(vertices, triangles)


def _bulk(points: Array) -> float:
    """A size that a few far points do not change."""
    return max(np.ptp(np.percentile(points, [10, 90], axis=0), axis=0).max(), 1e-3)


@lru_cache
def _cube() -> Skin:
    square = np.array([[1, -1, -1], [1, 1, -1], [1, 1, 1], [1, -1, 1]]) / 2
    faces = [
        np.roll(square * (side, side, 1), axis, axis=1)
        for axis, side in itertools.product(range(3), (1, -1))
    ]
    triangles = 4 * np.arange(6)[:, None] + (0, 1, 2, 0, 2, 3)
    normals = np.repeat(2 * np.mean(faces, axis=1), 4, axis=0)
    return Skin(np.vstack(faces), normals, triangles.reshape(-1, 3))


@lru_cache
def _round(radius: float, half_length: float, has_flat_ends: bool, sides: int) -> Skin:
    if has_flat_ends:
        profile = np.array([[0, -1], [1, -1], [1, -1], [1, 1], [1, 1], [0, 1]])
        normals = np.repeat([[0, -1], [1, 0], [0, 1]], 2, axis=0)
        return _turned(profile * (radius, half_length), normals, sides)
    north = np.linspace(0, np.pi / 2, sides // 4 + 1)
    latitudes = np.concatenate([north - np.pi / 2, north])
    normals = np.column_stack([np.cos(latitudes), np.sin(latitudes)])
    centres = np.repeat([[0, -half_length], [0, half_length]], len(north), axis=0)
    return _turned(centres + radius * normals, normals, sides)


def _turned(profile: Array, normals: Array, sides: int) -> Skin:
    """From (r, z) points, turned about z."""
    angles = np.linspace(0, 2 * np.pi, sides + 1)
    around = np.column_stack([np.cos(angles), np.sin(angles), np.ones_like(angles)])
    vertices, normals = (
        (rz[:, None, [0, 0, 1]] * around).reshape(-1, 3) for rz in (profile, normals)
    )
    corners = np.arange(len(vertices)).reshape(len(profile), -1)[:-1, :-1, None]
    triangles = corners + np.array([0, 1, sides + 2, 0, sides + 2, sides + 1])
    return Skin(vertices, normals, triangles.reshape(-1, 3))
