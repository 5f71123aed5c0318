"""Rotations and poses in NumPy. A pose is a homogeneous 4 x 4 matrix."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from stess_ray.arrays import Array


def rotation_matrix(quat_xyzw: Sequence[float] | Array) -> Array:
    x, y, z, w = quat_xyzw
    skew = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    return np.eye(3) + 2 * w * skew + 2 * skew @ skew


def quaternion(rotation: Array) -> Array:
    """As xyzw, with w >= 0."""
    (a, b, c), (d, e, f), (g, h, i) = rotation
    products = np.array(  # 4 q q', whose largest row loses the least to rounding
        [
            [1 + a - e - i, b + d, c + g, h - f],
            [b + d, 1 - a + e - i, f + h, c - g],
            [c + g, f + h, 1 - a - e + i, d - b],
            [h - f, c - g, d - b, 1 + a + e + i],
        ]
    )
    row = products[products.diagonal().argmax()]
    return row / math.copysign(np.linalg.norm(row), row[3])


def rotation_vector(rotation: Array) -> Array:
    """The axis times the angle."""
    *axis, cos = quaternion(rotation)
    return np.array(axis) * 2 / np.sinc(math.atan2(math.hypot(*axis), cos) / math.pi)


def turned_by(vector: Array) -> Array:
    """The rotation of a rotation vector."""
    half = math.hypot(*vector) / 2
    return rotation_matrix([*(vector / 2 * np.sinc(half / math.pi)), math.cos(half)])


def pose_at(position: ArrayLike = (0, 0, 0), rotation: Array | None = None) -> Array:
    pose = np.eye(4)
    pose[:3, 3] = position
    if rotation is not None:
        pose[:3, :3] = rotation
    return pose


def joint_motion(slides: bool, q: ArrayLike) -> Array:
    """Along or about z, for one position or many."""
    poses = np.tile(np.eye(4), (*np.shape(q), 1, 1))
    if slides:
        poses[..., 2, 3] = q
    else:
        poses[..., 0, 0] = poses[..., 1, 1] = np.cos(q)
        poses[..., 1, 0], poses[..., 0, 1] = np.sin(q), -np.sin(q)
    return poses


def transformed(pose: Array, points: Array) -> Array:
    return points @ pose[:3, :3].T + pose[:3, 3]


def as_rows(pose: Array) -> Array:
    """The three axes and the origin, as compiled code takes a pose."""
    return pose[..., :3, :].swapaxes(-1, -2)
