"""The simulated arm's joint controller and gears: commanded accelerations in, torques out.

The controller sums the accelerations to a setpoint, and asks for

    u = q''_set + kp (q_set - q) + kd (q'_set - q')

by computed torque, with the masses that it believes in. If those are wrong or the gears have
friction, the rotors' inertia J takes up some of the difference, as in a real joint:

    (M_true + J) (q'' - u) = torque_believed(u) - friction - torque_true(u)

The links get torque_believed(u) - friction - J (q'' - u), cut off at the torque limits.

An arm that touches things must also resist them with its rotors. PyBullet has none, so
`with_rotors` adds J to the links themselves. The torque that this takes counts toward no limit.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from stess_ray.arms.protocol import Motion
from stess_ray.arms.smoothness import SMOOTHNESS, SWING, add_velocities, start_smoothness
from stess_ray.arrays import Array
from stess_ray.config.chain import MAX_JOINTS
from stess_ray.jit import Record, Records, jitable, kernel, tick_kernel
from stess_ray.robots import RobotModel
from stess_ray.robots.dynamics import MASSES, install_masses, joint_torques, mass_matrix
from stess_ray.robots.inertia import Inertia
from stess_ray.robots.joint_space import clamp, dot_joints, invert
from stess_ray.robots.kinematics import CHAIN, LINKS, install_chain, update_links

_KP, _KD = 6400.0, 140.0  # 1/s^2 and 1/s
_ROTOR = 0.2  # kg m^2, as seen from the link
_SLIP = 0.05  # rad/s, over which friction builds up
_SETTLING_ROUNDS = 8

_VECTORS = "q", "dq", "max_torque", "torques", "excess", "bias", "disturbance", "spent"
DRIVE = np.dtype(
    [
        ("chain", CHAIN),
        ("links", LINKS),
        ("believed", MASSES),
        ("actual", MASSES),
        ("rotors", MASSES),  # the share of both that is not the links' own
        ("has_rotors", "?"),
        ("smoothness", SMOOTHNESS),
        *((name, "f8", MAX_JOINTS) for name in _VECTORS),
        ("matrix", "f8", (MAX_JOINTS, MAX_JOINTS)),
        ("cycle", "f8"),
        ("friction", "f8"),
        ("is_exact", "?"),
        ("has_servo", "?"),
        ("peak", "f8"),  # the largest torque asked for, as a share of its limit
    ],
    align=True,
)


def with_rotors(model: RobotModel) -> RobotModel:
    links = zip(model.inertias, _rotors(model), strict=True)
    return replace(
        model, inertias=tuple(link._replace(tensor=link.tensor + own.tensor) for link, own in links)
    )


def _rotors(model: RobotModel) -> list[Inertia]:
    return [Inertia(0.0, np.zeros(3), np.diag([0, 0, _ROTOR * turns])) for turns in ~model.slides]


class Drive:
    def __init__(self, model: RobotModel, cycle: float, has_servo: bool, has_rotors: bool) -> None:
        self._drives, joints = np.zeros(1, DRIVE), slice(model.joints)
        drive, self._joints = self._drives[0], model.joints
        install_chain(drive["chain"], model)
        drive["cycle"], drive["has_servo"], drive["has_rotors"] = cycle, has_servo, has_rotors
        install_masses(drive["rotors"], _rotors(model))
        drive["max_torque"][joints] = model.max_torque if has_servo else np.inf
        drive["smoothness"]["swing"][joints] = SWING * model.chain.max_acceleration
        self._is_limited = bool(np.isfinite(drive["max_torque"][joints]).any())
        self._torques = drive["torques"][joints]

    def __setstate__(self, fields: dict[str, Any]) -> None:
        vars(self).update(fields)
        self._drives = self._drives.astype(DRIVE)
        self._torques = self._drives[0]["torques"][: self._joints]

    def load(self, believed: Sequence[Inertia], actual: Sequence[Inertia], friction: float) -> None:
        drive = self._drives[0]
        install_masses(drive["believed"], believed)
        install_masses(drive["actual"], actual)
        drive["friction"] = friction
        drive["is_exact"] = not friction and drive["believed"] == drive["actual"]

    def hold(self, q: Array, dq: Array) -> None:
        """As if it had been doing so for a while."""
        drive = self._drives[0]
        drive["q"][: len(q)], drive["dq"][: len(q)] = q, dq
        start_smoothness(drive["smoothness"], dq)
        if not drive["is_exact"]:
            _settle(self._drives, q, dq)
        self.motion()

    def torques(self, q: Array, dq: Array, ddq: Array) -> list[float]:
        """For one cycle that starts at `q` and `dq`."""
        _cycle(self._drives, q, dq, np.ascontiguousarray(ddq, np.float64))
        return self._torques.tolist()

    def motion(self) -> Motion | None:
        """Since the last call."""
        ticks, jerk, torque, shaking = _take_figures(self._drives)
        if not ticks:
            return None
        return Motion(jerk, torque if self._is_limited else math.nan, shaking / ticks)


@jitable
def _find_torques(drive: Record, q: Array, dq: Array) -> None:
    """For the commanded acceleration in `links`. Also finds the `disturbance`, q'' - u."""
    chain, links, joints = drive.chain, drive.links, len(q)
    for joint in range(joints):
        links.q[joint], links.dq[joint] = q[joint], dq[joint]
        feedback = _KP * (drive.q[joint] - q[joint]) + _KD * (drive.dq[joint] - dq[joint])
        links.ddq[joint] += feedback if drive.has_servo else 0.0
    update_links(chain, links)
    joint_torques(chain, drive.believed, links, drive.torques)
    if drive.has_rotors:
        joint_torques(chain, drive.rotors, links, drive.spent)
    if drive.is_exact:
        return
    rotor = 0.0 if drive.has_rotors else _ROTOR
    joint_torques(chain, drive.actual, links, drive.excess)
    mass_matrix(chain, drive.actual, links, drive.bias, drive.matrix)
    for joint in range(joints):
        drive.torques[joint] -= drive.friction * math.tanh(dq[joint] / _SLIP)
        drive.excess[joint] = drive.torques[joint] - drive.excess[joint]
        drive.matrix[joint, joint] += rotor
    invert(drive.matrix, joints)
    for joint in range(joints):
        drive.disturbance[joint] = dot_joints(drive.matrix[joint], drive.excess)
        drive.torques[joint] -= rotor * drive.disturbance[joint]


@kernel
def _settle(drives: Records, q: Array, dq: Array) -> None:
    """Put the setpoint where the feedback balances the wrong weight."""
    drive = drives[0]
    for _ in range(_SETTLING_ROUNDS):
        for joint in range(len(q)):
            drive.links.ddq[joint] = 0.0
        _find_torques(drive, q, dq)
        for joint in range(len(q)):
            drive.q[joint] = q[joint] - drive.disturbance[joint] / _KP


@tick_kernel
def _cycle(drives: Records, q: Array, dq: Array, ddq: Array) -> None:
    drive, saturates = drives[0], False
    add_velocities(drive.smoothness, dq)
    for joint in range(len(q)):
        drive.links.ddq[joint] = ddq[joint]
    _find_torques(drive, q, dq)
    for joint in range(len(q)):
        torque, limit = drive.torques[joint] - drive.spent[joint], drive.max_torque[joint]
        drive.peak = max(drive.peak, abs(torque) / limit)
        drive.torques[joint] = clamp(torque, -limit, limit) + drive.spent[joint]
        saturates |= abs(torque) > limit
    for joint in range(len(q)):
        if saturates:  # or the setpoint would run away from an arm that cannot follow
            drive.q[joint], drive.dq[joint] = q[joint], dq[joint]
        drive.dq[joint] += drive.cycle * ddq[joint]
        drive.q[joint] += drive.cycle * drive.dq[joint]


@tick_kernel
def _take_figures(drives: Records) -> tuple[int, float, float, int]:
    drive, meter = drives[0], drives[0].smoothness
    figures = meter.ticks, meter.jerk, drive.peak, meter.shaking_ticks
    meter.ticks, meter.jerk, drive.peak, meter.shaking_ticks = 0, 0.0, 0.0, 0
    return figures
