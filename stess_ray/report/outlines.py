"""Convex bodies seen along a world axis."""

from collections.abc import Sequence

import numpy as np

from stess_ray.arrays import Array
from stess_ray.config.objects import SceneObject
from stess_ray.jit import Records, kernel
from stess_ray.poses import quaternion
from stess_ray.scene.bodies import pack_obstacle, support
from stess_ray.scene.vectors import load_pose, row, store_row, transform, unrotate

_ANGLES = np.linspace(0, 2 * np.pi, 72, endpoint=False) + 0.01


def directions(view: Sequence[int]) -> Array:
    """Unit vectors all around the plane of two world axes."""
    around = np.zeros((len(_ANGLES), 3))
    around[:, view[0]], around[:, view[1]] = np.cos(_ANGLES), np.sin(_ANGLES)
    return around


def outlines(bodies: Records, hull_points: Array, view: Sequence[int]) -> Array:
    """For each body, the corners of its shadow."""
    around = directions(view)
    cores = np.empty((len(bodies), *around.shape))
    _find_farthest(bodies, hull_points, around, cores)
    return (cores + bodies["radius"][:, None, None] * around)[..., view]


@kernel
def _find_farthest(bodies: Records, hull_points: Array, around: Array, cores: Array) -> None:
    for index in range(len(bodies)):
        pose = load_pose(bodies[index].pose)
        for side in range(len(around)):
            local = support(bodies[index], hull_points, unrotate(pose, row(around, side)))
            store_row(cores[index], side, transform(pose, local))


def object_outline(
    one: SceneObject, position: Array, rotation: Array, view: Sequence[int]
) -> Array:
    placed = one.model_copy(update={"position": position, "quat_xyzw": quaternion(rotation)})
    return next(iter(outlines(pack_obstacle(placed), np.empty((0, 3)), view)))


def along(polygon: Array, count: int) -> Array:
    """Evenly spaced points of its outline."""
    closed = np.vstack([polygon, polygon[:1]])
    walked = np.concatenate([[0], np.linalg.norm(np.diff(closed, axis=0), axis=1).cumsum()])
    steps = np.linspace(0, walked[-1], count)
    return np.column_stack([np.interp(steps, walked, values) for values in closed.T])
