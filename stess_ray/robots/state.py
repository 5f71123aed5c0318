"""What can be known of an arm at one moment."""

from typing import NamedTuple

import numpy as np

from stess_ray.arrays import Array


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

    def copy(self) -> ArmState:
        """For a user's code, which may compute in place."""
        return ArmState(*map(np.array, self))
