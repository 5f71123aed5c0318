"""Where the Panda's links are."""

import math

import numpy as np

from stess_ray.arrays import Array
from stess_ray.jit import jitable
from stess_ray.panda import DH_A, DH_ALPHA, DH_D, JOINTS
from stess_ray.scene.vectors import Pose, add, store_pose, sub, times

_COS_ALPHA, _SIN_ALPHA = np.cos(DH_ALPHA).round(), np.sin(DH_ALPHA).round()


@jitable
def place_links(poses: Array, base: Pose, q: Array) -> None:
    """T_i = T_(i-1) Rx(alpha) Tx(a) Rz(q) Tz(d), the modified Denavit-Hartenberg convention."""
    x, y, z, origin = base
    store_pose(poses[0], base)
    for joint in range(JOINTS):
        cos, sin = _COS_ALPHA[joint], _SIN_ALPHA[joint]
        y, z = add(times(y, cos), times(z, sin)), sub(times(z, cos), times(y, sin))
        origin = add(origin, add(times(x, DH_A[joint]), times(z, DH_D[joint])))
        cos, sin = math.cos(q[joint]), math.sin(q[joint])
        x, y = add(times(x, cos), times(y, sin)), sub(times(y, cos), times(x, sin))
        store_pose(poses[joint + 1], (x, y, z, origin))


def base_pose(position: tuple[float, ...], yaw: float) -> Array:
    cos, sin = math.cos(yaw), math.sin(yaw)
    return np.array([(cos, sin, 0), (-sin, cos, 0), (0, 0, 1), position])
