"""Joint torques by the recursive Newton-Euler algorithm, for compiled code."""

from collections.abc import Sequence

import numpy as np

from stess_ray.arrays import Array
from stess_ray.config.chain import MAX_JOINTS
from stess_ray.jit import Record, jitable
from stess_ray.robots.inertia import GRAVITY, Inertia
from stess_ray.robots.kinematics import move_links, point_motion
from stess_ray.scene.vectors import (
    ZERO,
    Vector,
    add,
    cross,
    dot,
    load_pose,
    rotate,
    row,
    sub,
    times,
    transform,
    unrotate,
)

# Entry j is the link that joint j moves, in that link's frame.
MASSES = np.dtype(
    [
        ("mass", "f8", MAX_JOINTS),
        ("centre", "f8", (MAX_JOINTS, 3)),
        ("tensor", "f8", (MAX_JOINTS, 3, 3)),
    ],
    align=True,
)


def install_masses(masses: Record, inertias: Sequence[Inertia]) -> None:
    for name, values in zip(Inertia._fields, zip(*inertias, strict=True), strict=True):
        masses[name][: len(inertias)] = values


@jitable
def _product(tensor: Array, v: Vector) -> Vector:
    return dot(row(tensor, 0), v), dot(row(tensor, 1), v), dot(row(tensor, 2), v)


@jitable
def joint_torques(chain: Record, masses: Record, links: Record, torques: Array) -> None:
    """M q'' + C q' + g for links that have been placed and moved."""
    force, moment = ZERO, ZERO  # on the links from this one outward, about the world's origin
    for joint in range(chain.joints - 1, -1, -1):
        link, tensor = joint + 1, masses.tensor[joint]
        pose = load_pose(links.poses[link])
        centre = transform(pose, row(masses.centre, joint))
        acceleration = add(point_motion(links, link, centre)[1], (0.0, 0.0, GRAVITY))
        own_force = times(acceleration, masses.mass[joint])
        spin = unrotate(pose, row(links.spin, link))
        spin_rate = unrotate(pose, row(links.spin_rate, link))
        euler = add(_product(tensor, spin_rate), cross(spin, _product(tensor, spin)))
        force = add(force, own_force)
        moment = add(moment, add(rotate(pose, euler), cross(centre, own_force)))
        load = force if chain.slides[joint] else sub(moment, cross(pose[3], force))
        torques[joint] = dot(pose[2], load)


@jitable
def mass_matrix(chain: Record, masses: Record, links: Record, bias: Array, matrix: Array) -> None:
    """M and the bias, so that the torques are M q'' + bias. The links must have been placed."""
    for joint in range(chain.joints):
        links.ddq[joint] = 0.0
    move_links(chain, links)
    joint_torques(chain, masses, links, bias)
    for joint in range(chain.joints):
        links.ddq[joint] = 1.0
        move_links(chain, links)
        links.ddq[joint] = 0.0
        joint_torques(chain, masses, links, matrix[joint])
        for other in range(chain.joints):
            matrix[joint, other] -= bias[other]
