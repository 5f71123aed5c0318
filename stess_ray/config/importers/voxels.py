"""Turns occupied cells of a grid into the triangles of their outer faces."""

import numpy as np

from stess_ray.arrays import Array
from stess_ray.config.geometry import require_few_enough

_BITS = 17  # for each axis in a cell's key: an octomap's 16, and room for the cell beyond
_STEPS = np.array([1 << 2 * _BITS, 1 << _BITS, 1])


def exposed_faces(cells: Array) -> tuple[Array, Array]:
    """Vertices, in cells, and triangles that face outward.

    Each row of `cells` is one's lowest corner, in whole numbers. No cell is there twice.
    """
    least = cells.min(axis=0) - 1
    keys, quads = np.sort((cells - least) @ _STEPS), []
    for axis in range(3):
        step, across, up = np.roll(_STEPS, -axis)
        for sign, corners in (
            (1, step + np.array([0, across, across + up, up])),
            (-1, np.array([0, up, across + up, across])),
        ):
            beside = keys + sign * step
            is_exposed = keys.take(keys.searchsorted(beside), mode="clip") != beside
            quads.append((keys[is_exposed], corners))
    count = 2 * sum(len(exposed) for exposed, _ in quads)
    require_few_enough(count, "triangles on its voxels")
    corner_keys = np.concatenate([exposed[:, None] + corners for exposed, corners in quads])
    distinct, indices = np.unique(corner_keys, return_inverse=True)
    vertices = distinct[:, None] // _STEPS % (1 << _BITS) + least
    return vertices, indices[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
