"""How a learner sees a task with a layout: from the object, and turned or mirrored about it.

Situations that differ only by the task's symmetry then look alike, and share what is learned. The
view also says where in the cell it stands and which way it faces. So they never look quite the
same, and nothing false is learned where an obstacle, a wall or the arm's reach tells them apart.

The export to ONNX traces this code, so it keeps to a few of NumPy's functions.
"""

from typing import Any, NamedTuple

import numpy as np

from stess_ray.arrays import Array

_FINE = 3.0  # the last centimetres between the hand and the object decide a contact
_YAW_GAIN = 0.5


class Frame(NamedTuple):
    """The view's x axis in the cell, and 1 or -1 for the side that its y axis is on."""

    cos: Any
    sin: Any
    side: Any


class View(NamedTuple):
    symmetry: str
    matrix: Array
    bias: Array
    """The two give the x of all vectors, then their y and z, the yaws, and the other values.

    The first vector leads from the object to the hand, and the second to the goal.
    """
    vectors: int
    yaws: int
    cell_gain: float
    """How loudly the view says which way it faces."""

    def see(self, observation: Any, frame: Frame | None = None) -> tuple[Any, Frame]:
        """The network's inputs, for one observation or any batch. By default, as a policy acts."""
        values, count = observation @ self.matrix + self.bias, self.vectors
        x, y, z = (values[..., axis * count : (axis + 1) * count] for axis in range(3))
        yaws, others = (
            values[..., 3 * count : 3 * count + self.yaws],
            values[..., 3 * count + self.yaws :],
        )
        cos, sin, side = frame = frame or self._frame(x, y)
        x, y = cos * x + sin * y, side * (cos * y - sin * x)
        near = [np.tanh(_FINE * axis[..., :1]) for axis in (x, y, z)]

        # cos and sin of 4 (yaw - heading), by doubling the heading twice.
        cos2, sin2 = cos * cos - sin * sin, 2 * cos * sin
        cos4, sin4 = cos2 * cos2 - sin2 * sin2, 2 * cos2 * sin2
        along, across = _YAW_GAIN * np.cos(4 * yaws), _YAW_GAIN * np.sin(4 * yaws)
        turned = cos4 * along + sin4 * across, side * (cos4 * across - sin4 * along)
        facing = [self.cell_gain * part for part in (cos, sin, side * cos, side * sin)]
        return np.concatenate([x, y, z, *near, *turned, others, *facing], axis=-1), frame

    def training_frames(self, shape: tuple[int, ...]) -> Frame | None:
        """With mirrors, a batch's rows are seen in each of the four by turns."""
        if self.symmetry != "mirror":
            return None
        turns = np.broadcast_to(np.arange(shape[-1]), shape)[..., None]
        cos, side = (np.float32(1) - 2 * bit.astype(np.float32) for bit in divmod(turns % 4, 2))
        return Frame(cos, 0 * cos, side)

    def seen_action(self, action: Any, frame: Frame) -> Any:
        (cos, sin, side), x, y = frame, action[..., :1], action[..., 1:2]
        return np.concatenate([cos * x + sin * y, side * (cos * y - sin * x), action[..., 2:]], -1)

    def turned_back(self, seen: Any, frame: Frame) -> Any:
        x, y = seen[..., :1], frame.side * seen[..., 1:2]
        return self.seen_action(
            np.concatenate([x, y, seen[..., 2:]], -1), Frame(frame.cos, -frame.sin, 1.0)
        )

    def real_action(self, seen: Any, frame: Frame) -> Any:
        return np.minimum(np.maximum(self.turned_back(seen, frame), -1), 1)

    def _frame(self, x: Any, y: Any) -> Frame:
        """One that can turn faces the goal, with the hand on its left."""
        ahead, left, zero = x[..., 1:2], y[..., 1:2], 0 * x[..., :1]
        if self.symmetry != "turn":
            return Frame(zero + 1, zero, zero + 1)
        ahead = ahead + 1e-9 * _sign(ahead)  # an object that is on its goal needs a frame too
        length = np.sqrt(ahead * ahead + left * left)
        cos, sin = ahead / length, left / length
        return Frame(cos, sin, _sign(cos * y[..., :1] - sin * x[..., :1]))


def _sign(values: Any) -> Any:
    """1 at zero."""
    return np.sign(np.sign(values) + 0.5)
