"""The masses of an arm's links."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from stess_ray.arrays import Array
from stess_ray.config.description import Inertial
from stess_ray.config.robot import Attachment
from stess_ray.config.shapes import Box, Capsule, Cylinder, Sphere
from stess_ray.poses import pose_at, rotation_matrix, transformed

GRAVITY = 9.81  # m/s^2, against the world's z
_LEAST_MASS, _LEAST_MOMENT = 1e-3, 1e-6  # kg and kg m^2; a simulator divides by them


class Inertia(NamedTuple):
    mass: float
    centre: Array
    tensor: Array
    """About the centre."""

    def moved(self, pose: Array) -> Inertia:
        turn = pose[:3, :3]
        return Inertia(self.mass, transformed(pose, self.centre), turn @ self.tensor @ turn.T)


PLACEHOLDER = Inertia(1.0, np.zeros(3), 0.01 * np.eye(3))
"""For each link of an arm whose masses are not known."""


def declared_inertia(inertial: Inertial) -> Inertia:
    xx, xy, xz, yy, yz, zz = inertial.inertia
    tensor = np.array([[xx, xy, xz], [xy, yy, yz], [xz, yz, zz]])
    return _placed(inertial, tensor)


def uniform_inertia(shape: Attachment) -> Inertia:
    """From the mean squares of a point's three coordinates."""
    match shape:
        case Sphere():
            squares = np.full(3, shape.radius**2 / 5)
        case Box():
            squares = np.array(shape.size) ** 2 / 12
        case Cylinder():
            squares = np.array([shape.radius**2 / 4, shape.radius**2 / 4, shape.length**2 / 12])
        case Capsule():
            radius, length = shape.radius, shape.length
            caps = 4 * radius / (4 * radius + 3 * length)  # their share of the volume
            across = radius**2 * (caps / 5 + (1 - caps) / 4)
            of_caps = radius**2 / 5 + 3 * radius * length / 8 + length**2 / 4
            squares = np.array([across, across, caps * of_caps + (1 - caps) * length**2 / 12])
    return _placed(shape, shape.mass * np.diag(squares.sum() - squares))


def combined(pieces: Iterable[Inertia]) -> Inertia:
    """By the parallel axis theorem."""
    pieces = list(pieces)
    mass = max(sum(piece.mass for piece in pieces), _LEAST_MASS)
    centre, tensor = sum((p.mass * p.centre for p in pieces), np.zeros(3)) / mass, np.zeros((3, 3))
    for piece in pieces:
        offset = piece.centre - centre
        tensor += piece.tensor + piece.mass * (
            offset @ offset * np.eye(3) - np.outer(offset, offset)
        )
    moments, axes = np.linalg.eigh(tensor)
    return Inertia(mass, centre, axes * np.maximum(moments, _LEAST_MOMENT) @ axes.T)


def gyration_radius(inertia: Inertia) -> float:
    """The root mean square of the mass's distance from its centre."""
    return math.sqrt(np.trace(inertia.tensor) / (2 * inertia.mass))


def _placed(body: Inertial | Attachment, tensor: Array) -> Inertia:
    pose = pose_at(body.position, rotation_matrix(body.quat_xyzw))
    return Inertia(body.mass, np.zeros(3), tensor).moved(pose)
