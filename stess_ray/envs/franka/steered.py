"""The real arm as an environment's `Arm`. It lives in the control process."""

from collections.abc import Callable

import numpy as np

from stess_ray.arms.franka.arm import FrankaArm
from stess_ray.arms.franka.faults import RobotError
from stess_ray.arms.franka.link import Link
from stess_ray.arms.franka.realtime import drop_priority, take_priority
from stess_ray.arrays import Array
from stess_ray.clock import CONTROL_DT
from stess_ray.envs.franka.checks import check_readiness
from stess_ray.envs.franka.homing import Homing
from stess_ray.safety import SafetyFilter
from stess_ray.safety.plan_monitor import PlanMonitor

_FIRST_SPEED = 0.25  # of the full one
_COASTING_TICKS = 4  # for which an action outlasts its step, while the next is on its way


class SteeredFranka:
    """Adds what needs the filter: the way to a start, and the ticks between two steps."""

    def __init__(self, safety: SafetyFilter, link: Link, stopped: Callable[[], bool]) -> None:
        """When `stopped` says so, a step or a reset raises `KeyboardInterrupt`."""
        if failed := [finding for finding in check_readiness(link, safety) if not finding.passed]:
            lines = (f"\n  {finding.subject}: {finding.found}; {finding.fix}" for finding in failed)
            raise RobotError("the robot is not ready:" + "".join(lines))
        link.claim()
        self.franka = franka = FrankaArm(safety.config, link, PlanMonitor(safety.world))
        self.apply, self.close, self.audit = franka.apply, franka.close, franka.twin.audit
        self.place_obstacle, self.set_model = franka.twin.place_obstacle, franka.twin.set_model
        self.remove_obstacle = franka.twin.remove_obstacle
        self._safety, self._homing, self._stopped = safety, Homing(safety), stopped
        self._seconds_driven, self._coasting = 0.0, 0

    @property
    def q(self) -> Array:
        return self.franka.q

    @property
    def dq(self) -> Array:
        return self.franka.dq

    @property
    def sensed(self) -> tuple[Array, Array]:
        return self.q, self.dq

    def move_to(self, q: Array, rng: np.random.Generator) -> list[Array]:
        franka, positions, self._coasting = self.franka, [], 0
        if not franka.enabled:
            franka.enable()
            self._seconds_driven = 0.0
        franka.brake()

        def next_state() -> tuple[Array, Array]:
            state = self.next_state()
            positions.append(franka.q)
            return state

        speed = self._safety.config.franka.reset_speed * self._share_of_speed()
        drop_priority()  # the search may take seconds, while the arm stands
        legs = self._homing.route(self.next_state()[0], q, speed, self.next_state)
        take_priority()
        for target in legs:
            end = self._homing.leg(target, speed, next_state, franka.apply)
            franka.brake()
        self._homing.require_arrival(end, q)
        return [*positions, franka.q]

    def begin_step(self, action: Array, ticks: int) -> tuple[Array, int]:
        """At reduced speed a step takes longer and goes as far, so the policy sees one task."""
        stretched = round(ticks / self._share_of_speed())
        # An action that is not finite stays so, and the filter says so.
        self._action = np.where(np.isfinite(action), action.clip(-1, 1), action) * ticks / stretched
        self._seconds_driven += stretched * CONTROL_DT
        self._coasting = _COASTING_TICKS
        return self._action, stretched

    def next_state(self) -> tuple[Array, Array]:
        state = self.franka.next_state()
        if self._stopped():
            raise KeyboardInterrupt
        return state

    def idle(self) -> None:
        """One tick between two requests."""
        q, dq = self.franka.next_state()
        if self._coasting:
            self._coasting -= 1
            self.franka.apply(self._safety.step(q, dq, self._action).ddq)
        else:
            self.franka.hold()

    def _share_of_speed(self) -> float:
        settings = self._safety.config.franka
        ramp = _FIRST_SPEED + (1 - _FIRST_SPEED) * self._seconds_driven / settings.ramp_seconds
        return min(ramp, settings.speed)
