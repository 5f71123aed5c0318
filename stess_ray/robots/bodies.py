"""An arm's solids as bodies, whose distances compiled code can measure."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from stess_ray.arrays import Array
from stess_ray.cache import remembered
from stess_ray.config import ConfigError
from stess_ray.convex import thin
from stess_ray.poses import as_rows, pose_at
from stess_ray.robots.model import Part
from stess_ray.robots.solids import SKIN, Primitive, Solid
from stess_ray.scene.bodies import BODY, HULL, pack_obstacle
from stess_ray.scene.distance import ELEMENT

_STANDS_OUT = 0.004  # m that a thinned hull may leave the mesh's by
_ROUNDING = 1e-5  # m


class Grown(NamedTuple):
    solid: Solid
    by: float


def exact_solids(part: Part) -> Iterator[Grown]:
    """As PyBullet has them."""
    return (Grown(solid, 0 if isinstance(solid, Primitive) else SKIN) for solid in part.solids)


def enclosing_solid(part: Part) -> Grown:
    """Hulls keep a few of their corners, and grow until they hold all the others."""
    match part.solids:
        case [Primitive() as solid]:
            return Grown(solid, 0)
    return _thinned(part.enclosing_points())


def _thinned(points: Array) -> Grown:
    def derive() -> tuple[list[list[float]], float]:
        kept, gap = thin(points, _STANDS_OUT)
        return kept.tolist(), gap

    kept, gap = remembered(b"thinned" + points.tobytes(), derive)
    return Grown(np.array(kept), gap + SKIN + _ROUNDING)


def pack_solid(grown: Grown, link: int, points: Array, first_point: int) -> Array:
    """An array of one body. A hull's corners go into `points`, from `first_point` on."""
    solid = grown.solid
    if isinstance(solid, Primitive):
        body, pose, bound = pack_obstacle(solid.shape), solid.pose, solid.shape.outer_radius
        body["last_point"] = first_point
    else:
        body, centre = np.zeros(1, BODY), (solid.min(axis=0) + solid.max(axis=0)) / 2
        pose, bound = pose_at(centre), np.linalg.norm(solid - centre, axis=1).max()
        body["core"], body["last_point"] = HULL, first_point + len(solid)
        if first_point + len(solid) > ELEMENT:
            raise ConfigError(f"robot: its shapes have over {ELEMENT:,} corners; merge some")
        points[first_point : first_point + len(solid)] = solid - centre
    body["first_point"], body["link"], body["local"] = first_point, link, as_rows(pose)
    body["radius"] += grown.by
    body["bound"] = body["extent"] = bound + grown.by
    return body
