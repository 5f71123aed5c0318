"""The cost of the lowest level, with the lambda term of thesis 2.9.

    |E q'' - b|^2 + lambda^2 |N (q'' - q''_idle)|^2,    N = mu^2 (E' E + mu^2 I)^-1

E stacks all equality rows, and N is a damped projector onto their null space. While the rows can
be met, this is the strict hierarchy with the posture last. Where the action is blocked, or the
arm is near a singularity, it keeps the joints from thrashing for the sake of a tiny gain.
"""

import math

from stess_ray.arrays import Array
from stess_ray.jit import Record, jitable
from stess_ray.panda import JOINTS

_LAMBDA = 0.3  # m/rad
_MU = 0.04  # m/rad; directions with less leverage than this count as null space


@jitable
def invert(matrix: Array) -> None:
    """Gauss-Jordan in place. The matrix is positive definite, so it needs no pivoting."""
    for pivot in range(JOINTS):
        scale = 1 / matrix[pivot, pivot]
        matrix[pivot, pivot] = 1.0
        for column in range(JOINTS):
            matrix[pivot, column] *= scale
        for other in range(JOINTS):
            if other != pivot:
                factor, matrix[other, pivot] = matrix[other, pivot], 0.0
                for column in range(JOINTS):
                    matrix[other, column] -= factor * matrix[pivot, column]


@jitable
def _sum_equalities(state: Record) -> None:
    for i in range(JOINTS):
        state.gradient[i] = 0.0
        for j in range(JOINTS):
            state.hessian[i, j] = 0.0
    for index in range(state.count):
        target = state.lower[JOINTS + index]
        if target == state.upper[JOINTS + index]:
            for i in range(JOINTS):
                state.gradient[i] -= state.rows[index, i] * target
                for j in range(JOINTS):
                    state.hessian[i, j] += state.rows[index, i] * state.rows[index, j]


@jitable
def _idle_acceleration(state: Record) -> None:
    """q''_idle = kp N (posture - q) - kd q', with the projected error capped in length."""
    squared = 0.0
    for i in range(JOINTS):
        state.idle[i] = 0.0
        for j in range(JOINTS):
            state.idle[i] += state.null_space[i, j] * (state.posture[j] - state.q[j])
        squared += state.idle[i] ** 2
    kp, kd, cap = state.posture_gains[0], state.posture_gains[1], state.posture_gains[2]
    pull = kp * cap / max(math.sqrt(squared), cap)
    for i in range(JOINTS):
        state.idle[i] = pull * state.idle[i] - kd * state.dq[i]


@jitable
def build_objective(state: Record) -> None:
    _sum_equalities(state)
    for i in range(JOINTS):
        for j in range(JOINTS):
            state.null_space[i, j] = state.hessian[i, j] / _MU**2 + (i == j)
    invert(state.null_space)
    _idle_acceleration(state)
    for i in range(JOINTS):
        for j in range(JOINTS):
            weight = 0.0
            for k in range(JOINTS):
                weight += _LAMBDA**2 * state.null_space[k, i] * state.null_space[k, j]
            state.hessian[i, j] += weight
            state.gradient[i] -= weight * state.idle[j]
