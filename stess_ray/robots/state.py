"""What can be known of an arm at one moment."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from stess_ray.arrays import Array


class ObjectState(NamedTuple):
    position: Array
    rotation: Array
    velocity: Array
    spin: Array
    clearance: float
    """From the hand and its fingers, up to 5 cm."""

    def copy(self) -> ObjectState:
        position, rotation, velocity, spin = map(np.array, self[:4])
        return ObjectState(position, rotation, velocity, spin, self.clearance)


class ArmState(NamedTuple):
    """Positions and directions are in the world's frame."""

    q: Array
    dq: Array
    tip: Array
    velocity: Array
    rotation: Array
    """Its columns are the tip's x, y and z axes."""
    spin: Array
    """The tip's angular velocity."""
    gap: float = 0.0
    """Between the fingers."""
    is_closing: bool = False
    """From the command to close until the one to open."""
    objects: Mapping[str, ObjectState] = {}

    def copy(self) -> ArmState:
        """For a user's code, which may compute in place."""
        q, dq, tip, velocity, rotation, spin = map(np.array, self[:6])
        objects = {name: one.copy() for name, one in self.objects.items()}
        return ArmState(q, dq, tip, velocity, rotation, spin, self.gap, self.is_closing, objects)
