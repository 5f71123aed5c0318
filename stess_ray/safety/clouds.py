"""Puts what a camera sees among the filter's obstacles."""

import numpy as np
from numpy.typing import ArrayLike

from stess_ray.arrays import Array
from stess_ray.config.geometry import Geometry, require_few_enough, rows_of_three
from stess_ray.config.surfaces import CLOUD_RADIUS, Points
from stess_ray.poses import pose_at, rotation_matrix, transformed
from stess_ray.safety.world import World
from stess_ray.scene.clouds import points_apart_from
from stess_ray.scene.depth import DepthImage

_FARTHEST_USUAL = 100.0  # m from the base; where most points are beyond, they are not in metres
_SAMPLES = 200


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
        world, cloud = self._world, self._emptied(name, radius)
        if not np.isfinite(q := world.as_joints(q)).all():
            raise ValueError(f"the joints should be finite, not {q}")
        rows, searches = self._checked(points), world.states["search"].reshape(1)
        kept = points_apart_from(searches, world.own_bodies(q), rows, cloud.radius, self._floor)
        cloud = cloud.model_copy(update={"geometry": Geometry(kept)})
        if name in world.obstacles:
            world.replace_obstacle(name, cloud)
        else:
            world.add_obstacle(cloud)
        return cloud

    def set_depth(
        self,
        name: str,
        depth: ArrayLike,
        intrinsics: ArrayLike,
        pose: ArrayLike,
        q: ArrayLike,
        radius: float | None = None,
    ) -> Points:
        """As `set_cloud`, from a depth image. Earlier points stay where it cannot see."""
        image, radius = (
            DepthImage.checked(depth, intrinsics, pose),
            self._emptied(name, radius).radius,
        )
        points = image.points()
        if isinstance(old := self._world.obstacles.get(name), Points):
            frame = pose_at(old.position, rotation_matrix(old.quat_xyzw))
            earlier = transformed(frame, old.geometry.vertices)
            points = np.vstack([points, image.hidden(earlier, radius)])
        return self.set_cloud(name, points, q, radius)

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
