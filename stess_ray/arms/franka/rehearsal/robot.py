"""The rehearsal robot's modes and its 1 kHz cycle. Needs no ROS."""

from typing import Any

import numpy as np

from stess_ray.arms.franka.interface import CYCLE, JOINTS, UNFILTERED, Mode
from stess_ray.arms.franka.rehearsal.controller import Knot, TrajectoryController
from stess_ray.arms.franka.rehearsal.drive import Drive
from stess_ray.arms.franka.rehearsal.record import Record
from stess_ray.arrays import Array
from stess_ray.config import Config

JOINT_NAMES = [f"panda_joint{number}" for number in range(1, JOINTS + 1)]
COLLISION, PAST_A_LIMIT = "cartesian_reflex", "joint_position_limits_violation"
DISCONTINUITY = "joint_motion_generator_velocity_discontinuity"

_STILL = np.zeros(JOINTS)
_ABRUPT = 0.01  # rad/s at which a controller may no longer just stop
_PUSH, _PUSH_SPEED = 0.05, 0.1  # rad and rad/s, of joint 1


class Robot:
    """It has franka_control's traps: a controller that is left running restarts by itself."""

    def __init__(self, config: Config) -> None:
        self.drive, self.record = Drive(config), Record()
        self.cycles = 0
        self.error: str | None = None
        self.held: Mode | None = None
        """The mode that a person keeps it in."""
        self.pushed = self.crashed = False
        self._settings: dict[str, Any] | None = None
        self._controller: TrajectoryController | None = None
        self._cutoff: float = UNFILTERED

    @property
    def running(self) -> bool:
        return self._settings is not None

    @property
    def mode(self) -> Mode:
        if self.held:
            return self.held
        return Mode.REFLEX if self.error else Mode.MOVE if self.running else Mode.IDLE

    def start_controller(self, settings: dict[str, Any], cutoff: float) -> None:
        self.record.events.append("start")
        self._settings, self._cutoff = settings, cutoff

    def stop_controller(self) -> None:
        self.record.events.append("stop")
        if self.mode == Mode.MOVE and np.abs(self.drive.dq_d).max() > _ABRUPT:
            self.trip(DISCONTINUITY)
        self._settings = self._controller = None

    def place(self, q: Array) -> None:
        self.drive.place(q)
        self._controller = self.error = None

    def trip(self, error: str) -> None:
        if not self.error:
            self.record.events.append(error)
            self.error = error

    def recover(self) -> None:
        self.record.events.append("recover")
        self.error = None

    def receive(self, names: list[str], delay: float, knots: list[Knot]) -> None:
        """A command that starts `delay` seconds after the next cycle."""
        if self._controller:
            now = (self.cycles + 1) * CYCLE
            self._controller.receive(names, now + delay, knots, now, self.drive.q_d)

    def cycle(self) -> None:
        drive, command = self.drive, _STILL
        self.cycles += 1
        if self.mode != Mode.MOVE or self.crashed:
            self._controller = None
        elif self._settings:
            self._controller = self._controller or TrajectoryController(
                self._settings, JOINT_NAMES, drive.q_d
            )
            command = self._controller.command(self.cycles * CYCLE, drive.q_d)
        if not np.isfinite(command).all():
            self.crashed, command = True, _STILL
        bend = (_PUSH if self.pushed else 0) - drive.deflection[0]
        drive.deflection[0] += min(max(bend, -_PUSH_SPEED * CYCLE), _PUSH_SPEED * CYCLE)
        drive.cycle(command, self._cutoff)

    def sense(self) -> list[float]:
        """Audit the cycles since the last call. Returns the tip's frame."""
        audit, (frame, self.tip_speed) = self.drive.arm.audit(), self.drive.tip()
        self.record.audited(audit, self.tip_speed)
        if self.mode == Mode.MOVE:
            q, chain = self.drive.arm.q, self.drive.arm.model.chain
            if audit.contacts:
                self.trip(COLLISION)
            elif ((q < chain.lower) | (q > chain.upper)).any():
                self.trip(PAST_A_LIMIT)
        return frame
