"""Points from a depth image. The camera looks along its z, with x to the right and y down."""

import math
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from stess_ray.arrays import Array
from stess_ray.config.geometry import require_few_enough
from stess_ray.jit import kernel
from stess_ray.poses import as_rows, pose_at, rotation_matrix
from stess_ray.scene.vectors import load_pose, row, store_row, sub, transform, unrotate

_MILLIMETRE = 0.001
_USUAL = 0.02, 50.0  # m; where most depths are beyond these, they are in another unit
_SATURATED = 0xFFFF * _MILLIMETRE
_SAMPLES = 1000


class DepthImage(NamedTuple):
    depth: Array
    """Along z, in metres. 0 and NaN are unknown, and infinity is free as far as it sees."""
    intrinsics: tuple[float, ...]
    """fx, fy, cx and cy, in pixels."""
    pose: Array
    """The camera's axes and origin in the world, as rows."""

    @classmethod
    def checked(cls, depth: ArrayLike, intrinsics: ArrayLike, pose: ArrayLike) -> Self:
        image = _in_metres(np.asarray(depth))
        return cls(image, _focus_and_centre(intrinsics, image.shape), _rows_of(pose))

    def points(self) -> Array:
        points = np.empty((self.depth.size, 3))
        return points[: _project_out(*self, points)]

    def sees(self, points: Array, beyond: float) -> Array:
        """For each point, whether the depth at its pixel is greater than its own by `beyond`."""
        _mark_seen(*self, points, float(beyond), marks := np.empty(len(points), bool))
        return marks


def _in_metres(depth: Array) -> Array:
    """Whole numbers are millimetres, as ROS and most cameras give them."""
    depth = depth[..., 0] if depth.ndim == 3 and depth.shape[2] == 1 else depth
    if depth.ndim != 2 or depth.dtype.kind not in "fiu" or depth.dtype.itemsize == 1:
        raise ValueError(
            "a depth image has one number for each pixel, as floats in metres or 16-bit integers "
            f"in millimetres; this one has the shape {depth.shape} and the type {depth.dtype}"
        )
    require_few_enough(depth.size, "pixels")
    depth = depth if depth.dtype.kind == "f" else depth * _MILLIMETRE
    some = depth.flat[:: 1 + depth.size // _SAMPLES]
    if len(some := some[np.isfinite(some) & (some != 0) & (some != _SATURATED)]):
        if (usual := np.median(some)) < 0:
            raise ValueError("most depths are negative; the camera should look along its own +z")
        if not _USUAL[0] < usual < _USUAL[1]:
            raise ValueError(
                f"most depths are near {usual:.3g} m; floats are metres, and integers millimetres"
            )
    return np.require(depth, np.float64, ["C", "W"])


def _focus_and_centre(intrinsics: ArrayLike, shape: tuple[int, ...]) -> tuple[float, ...]:
    values = np.asarray(intrinsics, np.float64).ravel()
    if len(values) == 9 and not values[[1, 3, 6, 7]].any():
        values = values[[0, 4, 2, 5]]
    if len(values) != 4 or not (np.isfinite(values).all() and (values[:2] > 1).all()):
        raise ValueError(
            "intrinsics should be fx, fy, cx and cy in pixels, or the matrix "
            f"[[fx, 0, cx], [0, fy, cy], [0, 0, 1]], not {values.tolist()}"
        )
    if not (np.abs(values[2:] / shape[::-1] - 0.5) < 0.2).all():
        raise ValueError(
            f"the intrinsics' centre {values[2:].tolist()} is far from that of an image "
            f"{shape[1]} pixels wide and {shape[0]} high; are they for another size?"
        )
    return tuple(values.tolist())


def _rows_of(pose: ArrayLike) -> Array:
    is_pair = isinstance(pose, list | tuple) and len(pose) == 2  # a position and a quaternion
    matrix = np.asarray(np.hstack(pose) if is_pair else pose, np.float64)  # type: ignore[arg-type]
    if matrix.shape == (7,) and abs((length := np.linalg.norm(matrix[3:])) - 1) < 0.02:
        matrix = pose_at(matrix[:3], rotation_matrix(matrix[3:] / length))
    if matrix.shape == (4, 4) and np.isfinite(matrix).all() and not matrix[3, :3].any():
        rotation = matrix[:3, :3]
        if (
            np.allclose(rotation @ rotation.T, np.eye(3), atol=0.002)
            and np.linalg.det(rotation) > 0
        ):
            return np.ascontiguousarray(as_rows(matrix))
    raise ValueError(
        "the camera's pose should be a position and an xyzw quaternion, or a 4 x 4 matrix with a "
        f"rotation and the position in its last column, not {matrix.tolist()}"
    )


@kernel
def _project_out(depth: Array, intrinsics: tuple[float, ...], pose: Array, points: Array) -> int:
    fx, fy, cx, cy = intrinsics
    frame, count = load_pose(pose), 0
    for v in range(depth.shape[0]):
        for u in range(depth.shape[1]):
            z = depth[v, u]
            if 0 < z < math.inf:
                store_row(
                    points, count, transform(frame, ((u - cx) / fx * z, (v - cy) / fy * z, z))
                )
                count += 1
    return count


@kernel
def _mark_seen(
    depth: Array,
    intrinsics: tuple[float, ...],
    pose: Array,
    points: Array,
    beyond: float,
    marks: Array,
) -> None:
    fx, fy, cx, cy = intrinsics
    frame = load_pose(pose)
    for index in range(len(points)):
        x, y, z = unrotate(frame, sub(row(points, index), frame[3]))
        u, v = x / z * fx + cx + 0.5, y / z * fy + cy + 0.5
        is_in_view = z > 0 and 0 <= u < depth.shape[1] and 0 <= v < depth.shape[0]
        marks[index] = is_in_view and depth[int(v), int(u)] > max(z + beyond, 0.0)
