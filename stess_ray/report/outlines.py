"""Convex bodies seen along a world axis."""

from collections.abc import Sequence

import numpy as np

from stess_ray.arrays import Array
from stess_ray.jit import Record
from stess_ray.scene.bodies import support

_ANGLES = np.linspace(0, 2 * np.pi, 72, endpoint=False) + 0.01


def directions(view: Sequence[int]) -> Array:
    """Unit vectors all around the plane of two world axes."""
    around = np.zeros((len(_ANGLES), 3))
    around[:, view[0]], around[:, view[1]] = np.cos(_ANGLES), np.sin(_ANGLES)
    return around


def outline(body: Record, hull_points: Array, view: Sequence[int]) -> Array:
    """The corners of the body's shadow. `body` is an element of a record array."""
    axes, centre, around = body.pose[:3], body.pose[3], directions(view)
    core = np.array([support(body, hull_points, local) for local in around @ axes.T])
    return (centre + core @ axes + body.radius * around)[:, view]
