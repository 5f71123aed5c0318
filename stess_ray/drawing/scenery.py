"""Obstacles where they stand, and what a lens sees of them."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter

from stess_ray.arrays import Array
from stess_ray.config.obstacles import Obstacle
from stess_ray.config.surfaces import Mesh, Points
from stess_ray.drawing.raster import PIXEL, draw_balls, draw_triangles
from stess_ray.drawing.triangles import one_per_cell, skin_of
from stess_ray.jit import Records
from stess_ray.poses import as_rows

_ROUNDING = 1e-6  # m, so that a face at exactly the last depth counts as a whole
_CREASE = 0.7  # between the unit normals on its two sides
_BLUR = 5  # pixels over which chance clusters of points even out
_WALL_BALLS = 60  # in a line of sight, from where a cloud looks like a wall


class Lens(NamedTuple):
    matrix: Array
    """Takes a point of the world to (x w, y w, w, depth), with x to the right and y downwards."""
    size: tuple[int, int]
    """Width and height in pixels."""
    near: float = -1e3
    far: float = 1e3

    def pixels(self, points: Array) -> Array:
        """Where points are in the picture, from its top left corner, and how deep."""
        seen = points @ self.matrix[:, :3].T + self.matrix[:, 3]
        return np.column_stack([seen[:, :2] / seen[:, 2:3], seen[:, 3]])

    def scaled(self, factor: float) -> Lens:
        size = round(self.size[0] * factor), round(self.size[1] * factor)
        return self._replace(matrix=self.matrix * [[factor], [factor], [1], [1]], size=size)

    def between(self, points: Array) -> Lens:
        """Sees only from the nearest of the points to the farthest."""
        depths = self.pixels(points)[:, 2]
        return self._replace(near=depths.min() - _ROUNDING, far=depths.max() + _ROUNDING)


def lens_along(view: Sequence[int], low: Array, high: Array, side: int) -> Lens:
    """Without perspective, with two axes of the world to the right and upwards."""
    right, up = np.eye(3)[list(view)]
    scale = side / (high - low).max()
    rows = [
        [*scale * right, -scale * low[0]],
        [*-scale * up, scale * high[1]],
        [0, 0, 0, 1],
        [*np.cross(up, right), 0],
    ]
    width, height = (max(round(length * scale), 1) for length in high - low)
    return Lens(np.array(rows, float), (width, height))


class Scenery:
    def __init__(self, obstacles: Sequence[Obstacle], poses: Array | None = None) -> None:
        """`poses` are like those of `World.obstacle_bodies`. By default, as they were declared."""
        self._meshes: list[tuple[Array, Array, bool]] = []
        self._clouds: list[tuple[Array, float]] = []
        corners, triangles, count = [], [], 0
        for index, one in enumerate(obstacles):
            pose = as_rows(one.pose) if poses is None else poses[index]
            if isinstance(one, Points):
                points = placed(one.geometry.vertices, pose)
                # Evenly spread, a count of balls tells how much surface a line of sight passes.
                self._clouds.append((points[one_per_cell(points, one.radius)[0]], one.radius))
            elif isinstance(one, Mesh):
                faces = np.array(one.geometry.triangles, np.int32)
                self._meshes.append((placed(one.geometry.vertices, pose), faces, False))
            else:
                skin = skin_of(one, len(obstacles))
                corners.append(placed(skin.vertices, pose))
                triangles.append(skin.triangles + count)
                count += len(skin.vertices)
        if corners:
            self._meshes.append((np.vstack(corners), np.vstack(triangles).astype(np.int32), True))

    def through(self, lens: Lens) -> Records:
        """A `PIXEL` for each pixel."""
        pixels = np.zeros(lens.size[::-1], PIXEL)
        pixels["depth"] = math.inf
        optics = np.ascontiguousarray(lens.matrix), float(lens.near), float(lens.far)
        for vertices, triangles, is_solid in self._meshes:
            draw_triangles(pixels, *optics, vertices, triangles, is_solid)
        for centres, radius in self._clouds:
            draw_balls(pixels, *optics, centres, float(radius))
        return pixels


def placed(points: Array, pose: Array) -> Array:
    return points @ pose[:3] + pose[3]


def is_covered(pixels: Records) -> Array:
    return np.isfinite(pixels["depth"])


def jumps(image: Array, least: float | Array) -> Array:
    """Where a pixel differs so much from the next in its row or its column."""
    channels, squares = np.atleast_3d(image), np.zeros(image.shape[:2], np.float32)
    for channel in np.ascontiguousarray(np.moveaxis(channels, -1, 0)):
        squares[1:] += np.diff(channel, axis=0) ** 2
        squares[:, 1:] += np.diff(channel, axis=1) ** 2
    return squares > np.square(least)


def edges(pixels: Records) -> Array:
    """Outlines and creases of all surfaces, hidden ones too."""
    return jumps(pixels["surfaces"], 0.5) | jumps(pixels["normals"], _CREASE)


def cloud_density(pixels: Records) -> Array:
    """From 0 to 1. It is low across a surface and high along it."""
    if not (is_cloud := pixels["balls"] > 0).any():
        return pixels["balls"]
    balls = uniform_filter(pixels["balls"], _BLUR)
    wall = min(_WALL_BALLS, 5 * float(np.median(balls[is_cloud])))  # a sparse cloud has fewer
    return is_cloud * (0.12 + 0.88 * np.minimum(balls / wall, 1) ** 2)


def walls(pixels: Records) -> Array:
    """From 0 to 1: how much of a surface runs along the line of sight, as a bin's from above."""
    lines = (pixels["edge_on"] > 0) | jumps(pixels["surfaces"], 0.5)
    lines[1:] |= lines[:-1]
    lines[:, 1:] |= lines[:, :-1]
    return np.maximum(lines, cloud_density(pixels))
