"""Triangles for convex shapes."""

from functools import cache

import numpy as np
import trimesh

from stess_ray.arrays import Array
from stess_ray.config.shapes import Box, Capsule, ConvexShape, Cylinder, Sphere
from stess_ray.jit import Record
from stess_ray.poses import transformed
from stess_ray.scene.bodies import CYLINDER, HULL

type Piece = tuple[str, tuple[float, ...], float]
"""A unit shape, its scale along each axis, and its shift along z."""


@cache
def unit_shape(kind: str, is_coarse: bool = False) -> trimesh.Trimesh:
    """It reaches from -1 to 1 along each axis."""
    if kind == "box":
        return trimesh.creation.box((2, 2, 2))
    if kind == "cylinder":
        return trimesh.creation.cylinder(1, 2, sections=12 if is_coarse else 48)
    return trimesh.creation.icosphere(1 if is_coarse else 3)


def pieces(shape: ConvexShape) -> list[Piece]:
    match shape:
        case Box():
            return [("box", tuple(side / 2 for side in shape.size), 0)]
        case Sphere():
            return [("sphere", (shape.radius,) * 3, 0)]
        case Cylinder() | Capsule():
            radius, half = shape.radius, shape.length / 2
            ends = (-half, half) if isinstance(shape, Capsule) else ()
            caps: list[Piece] = [("sphere", (radius,) * 3, end) for end in ends]
            return [("cylinder", (radius, radius, half), 0), *caps] if half else caps


def hull(points: Array) -> trimesh.Trimesh:
    return trimesh.convex.convex_hull(points, qhull_options="QJ")  # which takes flat ones too


def part_body_mesh(body: Record, points: Array) -> trimesh.Trimesh:
    """One of the filter's bodies, a core grown by a radius, in the frame of its link."""
    if body["core"] == HULL:
        core = points[body["first_point"] : body["last_point"]]
    else:
        kind = "cylinder" if body["core"] == CYLINDER else "box"
        core = np.unique(unit_shape(kind).vertices * body["half_size"], axis=0)
    ball = unit_shape("sphere", len(core) > 2).vertices * body["radius"]
    grown = np.unique((core[:, None] + ball).reshape(-1, 3), axis=0)
    return hull(transformed(body["local"].T, grown))
