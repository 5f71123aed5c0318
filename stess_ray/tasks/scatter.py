"""Where objects lie at the start of an episode, and where they can be brought."""

import math
from collections.abc import Mapping
from itertools import combinations

import numpy as np
from numpy.typing import ArrayLike

from stess_ray.arrays import Array
from stess_ray.config import ConfigError
from stess_ray.config.fields import Point
from stess_ray.config.objects import SceneObject
from stess_ray.poses import quaternion, rotation_matrix, turned_by
from stess_ray.robots.state import ObjectState
from stess_ray.safety import SafetyFilter
from stess_ray.safety.placement import Placer

_DRAWS = 500
_FARTHEST_DROP = 0.1  # m from the bottom of a region to what an object lies on
_ROOM = 0.01  # m around an object that is drawn
_FINGER_ROOM = 0.02  # m between the balls around two of them
_SUNK = 0.001  # m that a given position may overlap something by
_FINGERTIPS = 0.015  # m that the tip must stay above a floor, beside the margin


class Scatterer:
    def __init__(self, safety: SafetyFilter, placer: Placer) -> None:
        self._world, self._placer, self._config = safety.world, placer, safety.config
        self.objects = {one.name: one for one in safety.config.scene.objects}

    def scatter(self, q: Array, rng: np.random.Generator, given: Mapping[str, ArrayLike]) -> Array:
        """A row for each object: as `given`, or as it is declared, or else drawn."""
        for unknown in given.keys() - self.objects.keys():
            raise ConfigError(f"no object is named {unknown!r}; there are {list(self.objects)}")
        poses = {}
        for name, one in self.objects.items():
            if (wanted := given.get(name, one.position)) is not None:
                poses[name] = self._checked(one, wanted, q)
        for (name, pose), (other, its_pose) in combinations(poses.items(), 2):
            inner = sum(min(self.objects[key].half_sizes) for key in (name, other))
            if math.dist(pose[:3], its_pose[:3]) < inner - _SUNK:
                raise ConfigError(f"scene.objects: {name!r} and {other!r} would overlap")
        for name, one in self.objects.items():
            if name not in poses:
                poses[name] = self._draw(one, q, rng, poses)
        return np.reshape([poses[name] for name in self.objects], (-1, 7))

    def free_point(
        self,
        name: str,
        q: Array,
        rng: np.random.Generator,
        region: tuple[Point, Point],
        lift: float,
    ) -> Array | None:
        """One try at a place for the object, `lift` above what it would lie on."""
        one = self.objects[name]
        pose = self._laid(one, rng.uniform(*region)[:2], region[0][2], one.quat_xyzw, q, lift)
        return None if pose is None else pose[:3]

    def at_rest(self, poses: Array) -> dict[str, ObjectState]:
        still = np.zeros(3)
        return {
            name: ObjectState(pose[:3], rotation_matrix(pose[3:]), still, still, _FINGER_ROOM)
            for name, pose in zip(self.objects, poses, strict=True)
        }

    def _draw(
        self, one: SceneObject, q: Array, rng: np.random.Generator, others: Mapping[str, Array]
    ) -> Array:
        low, high = self._config.task.object_region
        for _ in range(_DRAWS):
            turn = turned_by(np.array([0, 0, rng.uniform(-math.pi, math.pi)]))
            quat = quaternion(turn @ rotation_matrix(one.quat_xyzw))
            pose = self._laid(one, rng.uniform(low, high)[:2], low[2], quat, q, 0.0)
            if pose is not None and all(
                math.dist(pose[:3], other[:3])
                > one.outer_radius + self.objects[name].outer_radius + _FINGER_ROOM
                for name, other in others.items()
            ):
                return pose
        raise ConfigError(
            f"task.object_low: none of {_DRAWS} random places from {list(low)} to {list(high)} "
            f"will do for {one.name!r}. It needs a level surface up to {_FARTHEST_DROP} m below "
            "that region, room around it, and the hand must be able to get there"
        )

    def _laid(
        self, one: SceneObject, at: Array, bottom: float, quat: ArrayLike, q: Array, lift: float
    ) -> Array | None:
        half_height = one.half_height(np.asarray(quat).tolist())
        pose = np.concatenate([at, [bottom + half_height + _SUNK], quat])
        if not 0 <= (drop := self._room(one, pose, q)[0]) <= _FARTHEST_DROP:
            return None
        pose[2] += lift - drop
        margin = self._config.filter.kept_margin
        tip = np.append(at, pose[2] - half_height + _FINGERTIPS + margin)
        below, around = self._room(one, pose, q)
        is_free = around >= _ROOM and below > -_SUNK
        reachable = is_free and self._placer.find(tip, margin) is not None
        return pose if reachable else None

    def _checked(self, one: SceneObject, wanted: ArrayLike, q: Array) -> Array:
        pose = np.array(wanted, dtype=float)
        if pose.shape == (3,):
            pose = np.append(pose, one.quat_xyzw)
        if pose.shape != (7,) or not np.isfinite(pose).all() or not pose[3:].any():
            raise ConfigError(
                f"the place of {one.name!r} should be a position, or that and an xyzw quaternion, "
                f"not {wanted!r}"
            )
        pose[3:] /= np.linalg.norm(pose[3:])
        if (gap := min(self._room(one, pose, q))) < -_SUNK:
            raise ConfigError(
                f"scene.objects: at {pose[:3].tolist()}, {one.name!r} would be "
                f"{-gap * 1000:.0f} mm inside the table, an obstacle or the arm; a position is "
                "that of its centre"
            )
        return pose

    def _room(self, one: SceneObject, pose: Array, q: Array) -> tuple[float, float]:
        placed = one.model_copy(update={"position": pose[:3], "quat_xyzw": pose[3:]})
        return self._world.room_around(placed, q)
