"""Vectors and poses as tuples, which compiled code keeps in registers."""

import math

from stess_ray.arrays import Array
from stess_ray.jit import jitable

Vector = tuple[float, float, float]
Pose = tuple[Vector, Vector, Vector, Vector]
"""A frame's x, y and z axes, and its origin. Stored as the rows of a 4 x 3 array."""

ZERO = (0.0, 0.0, 0.0)
AXES = ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0))


@jitable
def vector(array: Array) -> Vector:
    return array[0], array[1], array[2]


@jitable
def row(array: Array, index: int) -> Vector:
    return array[index, 0], array[index, 1], array[index, 2]


@jitable
def store(array: Array, v: Vector) -> None:
    array[0], array[1], array[2] = v


@jitable
def store_row(array: Array, index: int, v: Vector) -> None:
    array[index, 0], array[index, 1], array[index, 2] = v


@jitable
def add(a: Vector, b: Vector) -> Vector:
    return a[0] + b[0], a[1] + b[1], a[2] + b[2]


@jitable
def sub(a: Vector, b: Vector) -> Vector:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@jitable
def times(a: Vector, factor: float) -> Vector:
    return a[0] * factor, a[1] * factor, a[2] * factor


@jitable
def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@jitable
def cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@jitable
def norm(a: Vector) -> float:
    return math.sqrt(dot(a, a))


@jitable
def unit(a: Vector) -> Vector:
    return times(a, 1 / norm(a))


@jitable
def load_pose(array: Array) -> Pose:
    return row(array, 0), row(array, 1), row(array, 2), row(array, 3)


@jitable
def store_pose(array: Array, pose: Pose) -> None:
    for index in range(4):
        store_row(array, index, pose[index])


@jitable
def rotate(pose: Pose, v: Vector) -> Vector:
    """A direction in the frame, seen from outside."""
    return add(add(times(pose[0], v[0]), times(pose[1], v[1])), times(pose[2], v[2]))


@jitable
def unrotate(pose: Pose, v: Vector) -> Vector:
    """A direction outside, seen from the frame."""
    return dot(pose[0], v), dot(pose[1], v), dot(pose[2], v)


@jitable
def transform(pose: Pose, point: Vector) -> Vector:
    return add(pose[3], rotate(pose, point))


@jitable
def compose(frame: Pose, pose: Pose) -> Pose:
    """A pose in the frame, seen from outside."""
    x, y, z = rotate(frame, pose[0]), rotate(frame, pose[1]), rotate(frame, pose[2])
    return x, y, z, transform(frame, pose[3])


@jitable
def relative(frame: Pose, pose: Pose) -> Pose:
    """`pose` seen from `frame`."""
    return (
        unrotate(frame, pose[0]),
        unrotate(frame, pose[1]),
        unrotate(frame, pose[2]),
        unrotate(frame, sub(pose[3], frame[3])),
    )


@jitable
def displacement(one: Pose, other: Pose, radius: float) -> float:
    """Between the poses, no point within `radius` of the frame's origin moves farther than this.

    |dp| <= |d origin| + |dR| r, and between rotations |dR| = |dR|_Frobenius / sqrt 2.
    """
    x, y, z = sub(one[0], other[0]), sub(one[1], other[1]), sub(one[2], other[2])
    turn = math.sqrt((dot(x, x) + dot(y, y) + dot(z, z)) / 2)
    return norm(sub(one[3], other[3])) + turn * radius
