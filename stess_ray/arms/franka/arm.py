"""The real arm. It is sent the next state and the braking after it, so silence stops it."""

import math
import time
from typing import Protocol

import numpy as np

from stess_ray.arms.franka.faults import CommunicationError, RobotError
from stess_ray.arms.franka.interface import CONTROLLER, Mode
from stess_ray.arms.franka.link import SECOND, Link, wait_until
from stess_ray.arms.franka.plan import Plan
from stess_ray.arms.simulated import SimulatedArm
from stess_ray.arrays import Array
from stess_ray.clock import CONTROL_DT
from stess_ray.config import Config

TICK = round(CONTROL_DT * SECOND)
# Shares of `franka.lead`. A tick may begin late by the first, and the link may use the second.
LATENESS, TRANSIT = 0.25, 0.75
# Ticks before a command's first point. The controller reads the clock anew for each command, and
# would have to make up for every microsecond of difference within a single tick.
_BRIDGE = 4
_UNCONFIRMED = "The last command ends at rest, but the robot has not confirmed that"


class PlanMonitor(Protocol):
    """What the arm needs to know of the filter."""

    def braking(self) -> Array: ...

    def commit(self) -> None: ...

    def rewind(self, ticks: int) -> None: ...

    def forget(self) -> None: ...

    def deviation(self, q: Array, other: Array) -> float: ...


class FrankaArm:
    """Commands are planned `franka.lead` ahead, and stamped with the robot's time.

    A command that comes late or after a lost one therefore still describes the same motion. Each
    tick, call `next_state` and then `apply` or `hold`. After a `RobotError`, call `halt`.
    """

    def __init__(self, config: Config, link: Link, monitor: PlanMonitor) -> None:
        self._settings, self._link, self._monitor = config.franka, link, monitor
        self._lead = round(config.franka.lead * SECOND)
        self.twin = SimulatedArm(config)
        """Posed like the real arm in each tick, for the audit."""
        self.enabled = False
        self._measure()
        self.twin.reset(self.q)

    def enable(self) -> None:
        link, settings = self._link, self._settings
        if fault := link.mode_fault():
            raise fault
        link.start_controller()
        link.forget_modes()
        # The controller works on the desired state, which differs a little from the measured one.
        memory = math.ceil((2 * settings.timeout + settings.lead) / CONTROL_DT)
        self._plan = Plan(np.array(link.state.q_d), memory)
        self._start, self._tick, self._branched = link.now() + self._lead, 0, 0
        self._monitor.forget()
        self._woke = self._awake_since = time.monotonic()
        self.enabled = True

    def next_state(self) -> tuple[Array, Array]:
        """Wait until a command is due. Returns the planned state that it starts from."""
        link, timeout = self._link, self._settings.timeout
        wait = max(self._time(self._tick) - self._lead - link.now(), 0) / SECOND
        time.sleep(wait)
        now = time.monotonic()
        away, self._woke = now - self._woke - wait, now
        if away > timeout:
            self._awake_since = now  # the states of that time are still waiting to be read
            if self._plan.rest > self._tick:
                raise CommunicationError(f"the control loop was held up for {away:.2f} s")
        # Ticks that can no longer be changed in time are left to the braking that was sent.
        self._tick = max(self._tick, self._tick_after(TRANSIT))
        self._require_health(now - self._awake_since)
        self._monitor.rewind(self._tick - self._branched)
        return self._plan.state(self._tick)

    def apply(self, ddq: Array) -> None:
        """Send the filter's plan, whose newest tick this is, unless it is too late."""
        if not np.isfinite(ddq).all():
            raise RobotError("the filter's command is not finite")
        if self._tick >= self._tick_after(TRANSIT - LATENESS):
            self._plan.branch(self._tick, self._monitor.braking())
            self._monitor.commit()
            self._branched = self._tick + 1
        self.hold()

    def hold(self) -> None:
        """Go on braking, or standing. The plan is sent again, in case the last one was lost."""
        start = self._tick_after(0)
        ticks, positions, velocities = self._plan.knots(start + _BRIDGE)
        self._link.send(self._time(start), (ticks - start) * TICK, positions, velocities)
        self._tick += 1

    def brake(self) -> None:
        """Returns once the robot has reported the end of the plan."""
        while self._measured_at < self._time(self._plan.rest + 2):
            self.next_state()
            self.hold()

    def halt(self, fault: RobotError) -> RobotError:
        """Send nothing more, wait for rest and stop the controller. Returns the real cause."""
        link = self._link
        at_rest = link.wait_for_rest(self._time(self._plan.rest) if self.enabled else 0)
        self.enabled = False
        # A reflex first shows as a gap in the states, or as a tracking error.
        shown = link.mode_fault()
        if shown and (isinstance(fault, CommunicationError) or type(shown) is RobotError):
            fault = shown
        ending = "The arm is at rest" if at_rest else _UNCONFIRMED
        try:
            link.stop_controller()
        except RobotError as error:
            return RobotError(f"{fault}. {ending}; {error}")
        return (type(fault) if at_rest else RobotError)(f"{fault}. {ending}")

    def recover(self) -> None:
        """After `halt` gave a `CommunicationError`. Raises if anything else has happened since."""
        link = self._link
        wait_until(lambda: not link.master_lost)
        shown = link.mode_fault()
        if obstacle := link.master_lost or (shown if type(shown) is RobotError else None):
            raise obstacle
        link.recover()
        link.forget_modes()

    def close(self) -> None:
        try:
            if self.enabled:
                self.brake()
                self._link.stop_controller()
        except RobotError as fault:
            raise self.halt(fault) from None
        finally:
            self.twin.close()

    def _time(self, tick: int) -> int:
        return self._start + tick * TICK

    def _tick_after(self, share_of_lead: float) -> int:
        return math.ceil((self._link.now() - self._start + share_of_lead * self._lead) / TICK)

    def _measure(self) -> None:
        state = self._link.state
        self.q, self.dq = np.array(state.q), np.array(state.dq)
        self._measured_at = state.header.stamp.to_nsec()

    def _require_health(self, awake: float) -> None:
        link, settings = self._link, self._settings
        if fault := link.mode_fault() or link.master_lost:
            raise fault
        if Mode.IDLE in link.modes:
            raise RobotError(f"something else stopped {CONTROLLER}")
        if min(link.age(), awake) > settings.timeout:
            raise CommunicationError(
                f"the robot's state is stale, by {link.age():.2f} s; "
                "check franka_control and the network"
            )
        self._measure()
        planned = self._plan.position((self._measured_at - self._start) / TICK)
        strayed = self._monitor.deviation(self.q, planned)
        if not np.isfinite(self.q + self.dq + planned).all():
            raise RobotError("the robot's state is not finite")
        self.twin.follow(self.q)
        if strayed > settings.tracking_tolerance:
            raise RobotError(
                f"tracking error: the arm is {strayed * 1000:.1f} mm off its plan, beyond "
                "franka.tracking_tolerance; look for a contact, a wrong load or a slow network"
            )
