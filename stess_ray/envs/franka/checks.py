"""Checks the real arm against the configuration. Nothing here moves it."""

import io
import time
from collections.abc import Iterator

import numpy as np

from stess_ray.arms.franka import ros
from stess_ray.arms.franka.arm import LATENESS, TICK, TRANSIT
from stess_ray.arms.franka.faults import RobotError
from stess_ray.arms.franka.link import SECOND, Link
from stess_ray.arms.franka.realtime import quicken_python, take_priority
from stess_ray.arms.franka.setup import Finding, check_setup
from stess_ray.arrays import Array
from stess_ray.clock import CONTROL_DT
from stess_ray.config import Config
from stess_ray.config.tracking import SPARE
from stess_ray.envs.franka.rules import require_franka, tightened
from stess_ray.poses import rotation_vector, transformed
from stess_ray.robots import RobotModel
from stess_ray.safety import SafetyFilter
from stess_ray.safety.plan_monitor import PlanMonitor

_TIP_TOLERANCE, _TURN_TOLERANCE = 0.003, 0.02  # m and rad
_TIMED_TICKS = 400


def check(config: Config) -> Iterator[Finding]:
    """Everything, for `stess robot check`."""
    safety, monitor = compile_filter(config)
    fix = "start roscore or `stess robot rehearse`, and set ROS_MASTER_URI to it"
    try:
        link = Link()
    except RobotError as error:
        yield Finding("master", False, str(error), fix)
        return
    with link:
        robot = link.parameter("franka_control/robot_ip")
        yield Finding("master", True, f"{ros.rosgraph.get_master_uri()}, robot: {robot}", fix)
        findings = list(check_readiness(link, safety))
        yield from findings
        if link.state and all(f.passed for f in findings if f.subject == "controller"):
            yield from _timing(link, safety, monitor)


def compile_filter(config: Config) -> tuple[SafetyFilter, PlanMonitor]:
    """The real arm's filter, with all of its kernels compiled."""
    require_franka(config)
    safety = SafetyFilter(tightened(config))
    safety.step(config.robot.home, safety.world.at_rest)
    safety.world.clearance(config.robot.home)
    return safety, PlanMonitor(safety.world)


def check_readiness(link: Link, safety: SafetyFilter) -> Iterator[Finding]:
    """All that must hold before a motion. Bad timing only stops one."""
    yield from check_setup(link)
    if state := link.state:
        q = np.array(state.q)
        yield _pose(safety, q)
        frames = (np.reshape(frame, (4, 4)).T for frame in (state.O_T_EE, state.F_T_EE))
        yield _tool(safety.model, safety.world.tip(q)[0], *frames)


def _pose(safety: SafetyFilter, q: Array) -> Finding:
    distance, part, body = safety.world.clearance(q)
    how = "touches" if distance <= 0 else f"is {distance * 1000:.0f} mm from"
    found = f"{part} {how} {body!r}" if body else "clear"
    return Finding(
        "pose",
        distance >= SPARE,
        found,
        "guide the arm away by hand; if it really is clear, correct the scene or the base pose",
    )


def _tool(model: RobotModel, tip: Array, in_base: Array, on_flange: Array) -> Finding:
    tool = model.settings.tool or "flange"
    apart = float(np.linalg.norm(transformed(model.base, in_base[:3, 3]) - tip))
    expected = np.linalg.inv(model.frames["flange"].pose) @ model.frames["tip"].pose
    axes = slice(2, 3) if tool == "rod" else slice(0, 3)  # a rod is round
    turned = np.linalg.norm((on_flange - expected)[:3, axes], axis=0).max()
    found = f"O_T_EE is {apart * 1000:.1f} mm and {turned:.2f} rad from the {tool}'s tip"
    (x, y, z), yaw = expected[:3, 3].round(4) + 0, rotation_vector(expected[:3, :3])[2]
    return Finding(
        "tool",
        bool(apart <= _TIP_TOLERANCE and turned <= _TURN_TOLERANCE),
        found,
        f"set robot.tool to what is mounted, and Desk's end effector to match: {z:.4f} m along the "
        f"flange's z{f' ({x} along x, {y} along y)' * bool(x or y)}, turned by "
        f"{np.degrees(yaw):.0f} degrees about it",
    )


def _timing(link: Link, safety: SafetyFilter, monitor: PlanMonitor) -> Iterator[Finding]:
    """A tick's work at a tick's rate, with commands that go nowhere."""
    lead, points = safety.config.franka.lead, np.zeros((10, safety.model.joints))
    quicken_python()
    take_priority()
    due, lateness, work = time.monotonic(), [], []
    for _ in range(_TIMED_TICKS):
        time.sleep(max(due - time.monotonic(), 0))
        began, state = time.monotonic(), link.state
        safety.step(state.q_d, state.dq_d)
        monitor.deviation(state.q, state.q_d)
        monitor.braking()
        monitor.commit()
        monitor.rewind(0)
        link.command(0, np.arange(len(points)) * TICK, points, points).serialize(io.BytesIO())
        work.append(time.monotonic() - began)
        lateness.append(time.monotonic() - due)
        due += CONTROL_DT
    late, allowed = np.quantile(lateness, 0.99), LATENESS * lead
    yield Finding(
        "loop timing",
        bool(late <= allowed),
        f"a tick takes {np.median(work) * 1000:.2f} ms; 99% end within {late * 1000:.1f} ms of "
        f"being due, and {allowed * 1000:.0f} ms are allowed",
        "close other programs, allow real-time priority (rtprio in limits.conf), "
        "or raise franka.lead",
    )
    offsets = np.array(link.offsets.copy())
    jitter = np.quantile(offsets.max() - offsets, 0.98) / SECOND
    round_trip, allowed = link.round_trip(), TRANSIT * lead
    yield Finding(
        "network",
        bool(round_trip + jitter <= allowed),
        f"{round_trip * 1000:.1f} ms there and back, and {jitter * 1000:.1f} ms of jitter; "
        f"together, {allowed * 1000:.0f} ms are allowed",
        "use a cable, or raise franka.lead",
    )
