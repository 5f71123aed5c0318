"""Puts what a camera sees among the filter's obstacles."""

import numpy as np
from numpy.typing import ArrayLike

from stess_ray.arrays import Array
from stess_ray.config.geometry import Geometry, require_few_enough, rows_of_three
from stess_ray.config.surfaces import CLOUD_RADIUS, Points
from stess_ray.poses import transformed
from stess_ray.safety.world import World
from stess_ray.scene.clouds import are_apart, cell_keys
from stess_ray.scene.depth import DepthImage

_FARTHEST_USUAL = 100.0  # m from the base; where most points are beyond, they are not in metres
_SAMPLES = 200
_MOST_PADDING = 0.1  # m
_PAST_LIMITS = 0.5  # rad or m


class Clouds:
    def __init__(self, world: World, floor: float) -> None:
        """Points whose balls reach down to the height `floor` are dropped."""
        self._world, self._floor = world, floor

    def set_cloud(
        self, name: str, points: ArrayLike, q: ArrayLike, radius: float | None = None
    ) -> Points:
        """Add a cloud, or replace the one of that name. Returns it.

        The points are in the world's frame, and `q` is where the arm stood when they were seen.
        Those of the arm and of the objects are dropped, as are those that are not finite.
        """
        cloud, bodies = self._emptied(name, radius), self._bodies_at(q)
        rows = self._checked(points)
        return self._put(cloud, rows.compress(self._are_free(rows, bodies, cloud.radius), axis=0))

    def set_depth(
        self,
        name: str,
        depth: ArrayLike,
        intrinsics: ArrayLike,
        pose: ArrayLike,
        q: ArrayLike,
        radius: float | None = None,
        padding: float = 0.0,
    ) -> Points:
        """As `set_cloud`, from a depth image. Earlier points stay where it cannot see.

        Within `padding` of the arm, new points are dropped too, and earlier ones stay instead.
        """
        if not 0 <= padding <= _MOST_PADDING:
            raise ValueError(f"padding should be 0 to {_MOST_PADDING} m, not {padding}")
        image = DepthImage.checked(depth, intrinsics, pose)
        cloud, bodies = self._emptied(name, radius), self._bodies_at(q)
        points, radius = self._checked(image.points()), cloud.radius
        points = points.compress(self._are_free(points, bodies, radius, padding), axis=0)
        if isinstance(old := self._world.obstacles.get(name), Points):
            earlier = transformed(old.pose, old.geometry.vertices)
            stays = ~image.sees(earlier, -2 * radius)
            if padding:  # or the arm would wear away whatever it leans on
                is_near = ~self._are_free(earlier, bodies, radius, padding)
                stays |= is_near & ~image.sees(earlier, 2 * radius + padding)
            kept = earlier.compress(stays, axis=0)
            kept = kept[np.unique(cell_keys(kept, radius / 2), return_index=True)[1]]
            points = np.vstack([points, kept[self._are_free(kept, bodies, radius)]])
            require_few_enough(len(points), "new and remembered points")
        return self._put(cloud, points)

    def _put(self, cloud: Points, points: Array) -> Points:
        cloud = cloud.model_copy(update={"geometry": Geometry(points)})
        if cloud.name in self._world.obstacles:
            self._world.replace_obstacle(cloud.name, cloud)
        else:
            self._world.add_obstacle(cloud)
        return cloud

    def _bodies_at(self, q: ArrayLike) -> Array:
        q, chain = self._world.as_joints(q), self._world.model.chain
        if not ((chain.lower - _PAST_LIMITS < q) & (q < chain.upper + _PAST_LIMITS)).all():
            raise ValueError(f"q should be within the joints' limits, in radians, not {q}")
        return self._world.own_bodies(q)

    def _are_free(self, points: Array, bodies: Array, radius: float, padding: float = 0.0) -> Array:
        searches = self._world.states["search"].reshape(1)
        return are_apart(searches, bodies, points, radius + padding, self._floor + radius)

    def _emptied(self, name: str, radius: float | None) -> Points:
        if not (name and isinstance(name, str)):
            raise ValueError(f"a cloud needs a name, not {name!r:.60}")
        if not isinstance(old := self._world.obstacles.get(name), Points | None):
            raise ValueError(f"{name!r} is a {old.shape}, and only a cloud can be replaced")
        radius = (old.radius if old else CLOUD_RADIUS) if radius is None else radius
        return Points(name=name, radius=radius, geometry=Geometry(np.empty((0, 3))))

    def _checked(self, points: ArrayLike) -> Array:
        given = rows_of_three(points, "points")
        require_few_enough(given.size // 3, "points")
        rows = given.reshape(-1, 3)
        some = rows[:: 1 + len(rows) // _SAMPLES]
        some = some[np.isfinite(some).all(axis=1) & some.any(axis=1)]
        away = np.abs(some - self._world.model.settings.base_position).max(axis=1)
        if 2 * (away > _FARTHEST_USUAL).sum() > len(some):
            raise ValueError(
                f"most points are {np.median(away):.0f} m from the arm; divide millimetres by 1000"
            )
        return rows
