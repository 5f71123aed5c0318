"""What lies between a velocity command and the joints: libfranka's limiter, then a servo."""

import math

import numpy as np

from stess_ray.arms.engine import bullet
from stess_ray.arms.franka.interface import (
    ACCELERATION_CAP,
    CYCLE,
    JERK_CAP,
    JOINTS,
    UNFILTERED,
    VELOCITY_CAP,
)
from stess_ray.arms.simulated import SimulatedArm
from stess_ray.arrays import Array
from stess_ray.config import Config
from stess_ray.poses import quaternion

_SERVO = 1 / 3  # of the error per cycle, so the joints run 2 ms behind their desired positions
_EASING = JERK_CAP / ACCELERATION_CAP  # 1/s; near the velocity cap, the acceleration fades


def limit(command: Array, dq: Array, ddq: Array, cutoff: float) -> Array:
    """The acceleration that the robot is given, after `dq` and `ddq` in the cycle before."""
    wanted = (command - dq) / CYCLE
    if cutoff < UNFILTERED:
        wanted *= CYCLE / (CYCLE + 1 / (2 * math.pi * cutoff))
    wanted = np.minimum(np.maximum(wanted, ddq - JERK_CAP * CYCLE), ddq + JERK_CAP * CYCLE)
    highest = np.minimum(_EASING * (VELOCITY_CAP - dq), ACCELERATION_CAP)
    lowest = np.maximum(_EASING * (-VELOCITY_CAP - dq), -ACCELERATION_CAP)
    return np.maximum(np.minimum(wanted, highest), lowest)


class Drive:
    """A PyBullet Panda in the configuration's scene, with one physics step per cycle."""

    def __init__(self, config: Config) -> None:
        self.arm = SimulatedArm(config, CYCLE, has_servo=False)  # this is its servo
        base = bullet.getQuaternionFromEuler((0, 0, config.robot.base_yaw))
        self._to_base = bullet.invertTransform(config.robot.base_position, base)
        tip, flange = (self.arm.model.frames[name].pose for name in ("tip", "flange"))
        self._tip = tip[:3, 3], quaternion(tip[:3, :3])
        self.tip_on_flange = (np.linalg.inv(flange) @ tip).T.ravel().tolist()
        self.place(np.array(config.robot.home))

    def place(self, q: Array) -> None:
        self.arm.reset(q)
        self.q_d, self.dq_d, self._ddq_d, self.deflection = q, *np.zeros((3, JOINTS))

    def cycle(self, command: Array, cutoff: float) -> None:
        self._ddq_d = limit(command, self.dq_d, self._ddq_d, cutoff)
        self.dq_d = self.dq_d + CYCLE * self._ddq_d
        self.q_d = self.q_d + CYCLE * self.dq_d
        dq = (self.q_d + self.deflection - self.arm.q) * (_SERVO / CYCLE)
        self.arm.apply((dq - self.arm.dq) / CYCLE)

    def tip(self) -> tuple[list[float], float]:
        """Its frame in the base's, and its speed."""
        arm = self.arm
        link = bullet.getLinkState(arm.robot, arm.joints[-1], True, True, arm.client)
        position, orientation = bullet.multiplyTransforms(*link[4:6], *self._tip)
        lever, spin = np.subtract(position, link[0]), link[7]
        turning = [spin[i - 2] * lever[i - 1] - spin[i - 1] * lever[i - 2] for i in range(3)]
        frame = _matrix(*bullet.multiplyTransforms(*self._to_base, position, orientation))
        return frame, math.hypot(*np.add(link[6], turning))


def _matrix(position: tuple[float, ...], quat_xyzw: tuple[float, ...]) -> list[float]:
    """Homogeneous, column by column."""
    rotation = bullet.getMatrixFromQuaternion(quat_xyzw)
    return [*rotation[0::3], 0, *rotation[1::3], 0, *rotation[2::3], 0, *position, 1]
