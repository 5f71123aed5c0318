"""The convex shapes that an arm's parts are made of, each in the frame of a moving link."""

import itertools
import math
from typing import NamedTuple

import numpy as np

from stess_ray.arrays import Array
from stess_ray.cache import remembered
from stess_ray.config.description import Hull
from stess_ray.config.shapes import Box, Capsule, ConvexShape, Cylinder, Sphere
from stess_ray.convex import corners, simplified
from stess_ray.poses import joint_motion, transformed

SKIN = 0.001  # m by which PyBullet grows the hull of a mesh, and so must we
_ARC_STEP = 0.3  # rad
_SIGNS = np.array(list(itertools.product((-1, 1), repeat=3)))


class Primitive(NamedTuple):
    shape: ConvexShape
    """Only its kind and its size count."""
    pose: Array


type Solid = Primitive | Array
"""An array holds the corners of a hull."""


def place(shape: ConvexShape | Hull, frame: Array) -> Solid:
    if isinstance(shape, Hull):
        return transformed(frame, np.array(shape.points))
    return Primitive(shape, frame @ shape.pose)


def enclosing_points(solid: Solid) -> Array:
    """Their hull holds the solid."""
    if not isinstance(solid, Primitive):
        return solid
    match shape := solid.shape:
        case Box():
            half = np.array(shape.size) / 2
        case Sphere():
            half = np.full(3, shape.radius)
        case Cylinder() | Capsule():
            cap = shape.radius if isinstance(shape, Capsule) else 0
            half = np.array([shape.radius, shape.radius, shape.length / 2 + cap])
    return transformed(solid.pose, _SIGNS * half)


def surface_points(solid: Solid) -> Array:
    """Their hull looks like the solid."""
    if not isinstance(solid, Primitive) or isinstance(shape := solid.shape, Box):
        return enclosing_points(solid)
    around = np.linspace(0, 2 * np.pi, 24, endpoint=False)
    rises = np.linspace(0, 0 if isinstance(shape, Cylinder) else 1.45, 6)[:, None]
    cap = np.stack(np.broadcast_arrays(np.cos(around), np.sin(around), np.tan(rises)), axis=-1)
    cap = np.unique((shape.radius * np.cos(rises)[..., None] * cap).reshape(-1, 3), axis=0)
    cap[:, 2] += getattr(shape, "length", 0) / 2
    return transformed(solid.pose, np.vstack([cap, cap * (1, 1, -1)]))


def swept(points: Array, slides: bool, low: float, high: float) -> Array:
    """A hull that holds the points at any position of a joint along or about z."""
    if slides:
        return np.vstack([transformed(pose, points) for pose in joint_motion(True, [low, high])])

    def derive() -> list[list[float]]:
        angles = np.linspace(low, high, 2 + int((high - low) / _ARC_STEP))
        # An arc lies in the triangle of its ends and the point where their tangents meet.
        half = (angles[1] - angles[0]) / 2
        outer = points * (1 / math.cos(half), 1 / math.cos(half), 1)
        ends = [transformed(pose, points) for pose in joint_motion(False, angles)]
        meets = [transformed(pose, outer) for pose in joint_motion(False, angles[1:] - half)]
        return simplified(corners(np.vstack(ends + meets))).tolist()

    return np.array(remembered(f"swept {low} {high}".encode() + points.tobytes(), derive))
