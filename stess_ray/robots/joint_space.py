"""Linear algebra on arrays with an entry for each joint, which are 0 beyond the last one."""

from stess_ray.arrays import Array
from stess_ray.config.chain import MAX_JOINTS
from stess_ray.jit import jitable


@jitable
def clamp(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)


@jitable
def dot_joints(one: Array, other: Array) -> float:
    total = 0.0
    for joint in range(MAX_JOINTS):
        total += one[joint] * other[joint]
    return total


@jitable
def invert(matrix: Array, size: int) -> None:
    """Gauss-Jordan in place. The matrix is positive definite, so it needs no pivoting."""
    for pivot in range(size):
        scale = 1 / matrix[pivot, pivot]
        matrix[pivot, pivot] = 1.0
        for column in range(MAX_JOINTS):
            matrix[pivot, column] *= scale
        for other in range(size):
            if other != pivot:
                factor, matrix[other, pivot] = matrix[other, pivot], 0.0
                for column in range(MAX_JOINTS):
                    matrix[other, column] -= factor * matrix[pivot, column]
