"""`ReachEnv` with the real arm in the simulated one's place. It lives in the control process."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from stess_ray.arms.franka.arm import FrankaArm
from stess_ray.arms.franka.faults import RobotError
from stess_ray.arms.franka.link import Link
from stess_ray.arms.franka.realtime import drop_priority, take_priority
from stess_ray.arrays import Array
from stess_ray.config import Config
from stess_ray.envs.franka.checks import check_readiness
from stess_ray.envs.franka.homing import Homing
from stess_ray.envs.franka.rules import tightened
from stess_ray.envs.reach import Info, ReachEnv
from stess_ray.panda import CONTROL_DT
from stess_ray.safety.watch import Watch

_FIRST_SPEED = 0.25  # of the full one
_COASTING_TICKS = 4  # for which an action outlasts its step, while the next is on its way


class FrankaReachEnv(ReachEnv):
    """At reduced speed a step takes longer and goes as far, so that the policy sees one task."""

    arm: FrankaArm

    def __init__(self, config: Config, trace: bool, link: Link, stopped: Callable[[], bool]):
        """When `stopped` says so, a step or a reset raises `KeyboardInterrupt`."""
        self._link, self._stopped = link, stopped
        super().__init__(tightened(config), trace=trace)
        self._homing = Homing(self.safety)
        self._seconds_driven, self._coasting = 0.0, 0

    def step(self, action: ArrayLike) -> tuple[Any, float, bool, bool, Info]:
        observation, reward, terminated, truncated, info = super().step(action)
        size = self.config.task.dimensions
        observation[size : 2 * size] /= self._speed
        return observation, reward, terminated, truncated, info

    def idle(self) -> None:
        """One tick between two requests."""
        q, dq = self.arm.next_state()
        if self._coasting:
            self._coasting -= 1
            self.arm.apply(self.safety.step(q, dq, self._action).ddq)
        else:
            self.arm.hold()

    def _open_arm(self) -> FrankaArm:
        if failed := [f for f in check_readiness(self._link, self.safety) if not f.passed]:
            lines = (f"\n  {finding.subject}: {finding.found}; {finding.fix}" for finding in failed)
            raise RobotError("the robot is not ready:" + "".join(lines))
        self._link.claim()
        return FrankaArm(self.config, self._link, Watch(self.safety.world))

    def _move_to(self, q: Array) -> list[Array]:
        arm, positions = self.arm, []
        self._coasting = 0
        if not arm.enabled:
            arm.enable()
            self._seconds_driven = 0.0
        arm.brake()

        def next_state() -> tuple[Array, Array]:
            state = self._next_state()
            positions.append(arm.q)
            return state

        speed = self.config.franka.reset_speed * self._share_of_speed()
        drop_priority()  # the search may take seconds, while the arm stands
        legs = self._homing.route(self._next_state()[0], q, speed, self._next_state)
        take_priority()
        for target in legs:
            end = self._homing.leg(target, speed, next_state, arm.apply)
            arm.reset(end.q)
        self._homing.require_arrival(end, q)
        return [*positions, arm.q]

    def _drive(self, action: Array) -> tuple[list[Array], tuple[str, ...], str]:
        ticks, self._coasting = self.config.task.ticks_per_step, 0
        stretched = round(ticks / self._share_of_speed())
        self._speed = ticks / stretched
        # An action that is not finite stays so, and the filter says so.
        self._action = np.where(np.isfinite(action), action.clip(-1, 1), action) * self._speed
        positions, commands = [], []
        for _ in range(stretched):
            commands.append(self.safety.step(*self._next_state(), self._action))
            self.arm.apply(commands[-1].ddq)
            positions.append(self.arm.q)
        self._coasting = _COASTING_TICKS
        self._seconds_driven += stretched * CONTROL_DT
        blocked_by = dict.fromkeys(name for command in commands for name in command.blocked_by)
        status = next((c.status for c in reversed(commands) if c.status != "ok"), "ok")
        return positions, tuple(blocked_by), status

    def _next_state(self) -> tuple[Array, Array]:
        state = self.arm.next_state()
        if self._stopped():
            raise KeyboardInterrupt
        return state

    def _share_of_speed(self) -> float:
        settings = self.config.franka
        ramp = _FIRST_SPEED + (1 - _FIRST_SPEED) * self._seconds_driven / settings.ramp_seconds
        return min(ramp, settings.speed)
