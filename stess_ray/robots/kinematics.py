"""Where the links are, for compiled code. The arm is an argument, so a new one compiles nothing."""

import math

import numpy as np

from stess_ray.arrays import Array
from stess_ray.config.chain import MAX_JOINTS
from stess_ray.jit import Record, jitable
from stess_ray.poses import as_rows
from stess_ray.robots.model import RobotModel
from stess_ray.scene.vectors import Pose, add, compose, load_pose, store_pose, sub, times

CHAIN = np.dtype(
    [
        ("joints", "i8"),
        ("base", "f8", (4, 3)),
        ("mounts", "f8", (MAX_JOINTS, 4, 3)),
        ("slides", "u1", MAX_JOINTS),
    ],
    align=True,
)
LINK_POSES = (MAX_JOINTS + 1, 4, 3)


def install_chain(chain: Record, model: RobotModel) -> None:
    chain["joints"], chain["base"] = model.joints, as_rows(model.base)
    chain["mounts"][: model.joints] = as_rows(model.mounts)
    chain["slides"][: model.joints] = model.slides


@jitable
def place_links(chain: Record, q: Array, poses: Array) -> None:
    """T_i = T_(i-1) mount_i Rz(q_i), or Tz(q_i) for a joint that slides."""
    pose = load_pose(chain.base)
    store_pose(poses[0], pose)
    for joint in range(chain.joints):
        x, y, z, origin = compose(pose, load_pose(chain.mounts[joint]))
        if chain.slides[joint]:
            origin = add(origin, times(z, q[joint]))
        else:
            cos, sin = math.cos(q[joint]), math.sin(q[joint])
            x, y = add(times(x, cos), times(y, sin)), sub(times(y, cos), times(x, sin))
        pose = x, y, z, origin
        store_pose(poses[joint + 1], pose)


@jitable
def part_pose(poses: Array, part: Record) -> Pose:
    return compose(load_pose(poses[part.link]), load_pose(part.local))
