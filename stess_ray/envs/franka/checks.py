"""Checks the real arm against the configuration. Nothing here moves it."""

import io
import time
from collections.abc import Iterator

import numpy as np

from stess_ray import panda
from stess_ray.arms.franka import ros
from stess_ray.arms.franka.arm import LATENESS, TICK, TRANSIT
from stess_ray.arms.franka.faults import RobotError
from stess_ray.arms.franka.link import SECOND, Link
from stess_ray.arms.franka.realtime import quicken_python, take_priority
from stess_ray.arms.franka.setup import Finding, check_setup
from stess_ray.arrays import Array
from stess_ray.config import Config
from stess_ray.config.schema import Robot
from stess_ray.envs.franka.rules import SPARE, tightened
from stess_ray.safety import SafetyFilter
from stess_ray.safety.watch import Watch

_TIP_TOLERANCE, _TURN_TOLERANCE = 0.003, 0.02  # m and rad
_TIMED_TICKS = 400


def check(config: Config) -> Iterator[Finding]:
    """Everything, for `stess robot check`."""
    safety, watch = compile_filter(config)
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
            yield from _timing(link, safety, watch)


def compile_filter(config: Config) -> tuple[SafetyFilter, Watch]:
    """The real arm's filter, with all of its kernels compiled."""
    safety = SafetyFilter(tightened(config))
    safety.step(config.robot.home, np.zeros(panda.JOINTS))
    safety.world.clearance(config.robot.home)
    return safety, Watch(safety.world)


def check_readiness(link: Link, safety: SafetyFilter) -> Iterator[Finding]:
    """All that must hold before a motion. Bad timing only stops one."""
    yield from check_setup(link)
    if state := link.state:
        q = np.array(state.q)
        yield _pose(safety, q)
        frames = (np.reshape(frame, (4, 4)).T for frame in (state.O_T_EE, state.F_T_EE))
        yield _tool(safety.config.robot, safety.world.tip(q)[0], *frames)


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


def _tool(robot: Robot, tip: Array, in_base: Array, on_flange: Array) -> Finding:
    reported = robot.base_position + _turn(robot.base_yaw) @ in_base[:3, 3]
    apart = float(np.linalg.norm(reported - tip))
    yaw = panda.HAND_YAW if robot.tool == "hand" else 0.0
    axes = slice(0, 3) if robot.tool == "hand" else slice(2, 3)  # a rod is round
    turned = np.linalg.norm((on_flange[:3, :3] - _turn(yaw))[:, axes], axis=0).max()
    found = f"O_T_EE is {apart * 1000:.1f} mm and {turned:.2f} rad from the {robot.tool}'s tip"
    length = panda.TIP_OFFSET[robot.tool] - panda.FLANGE
    return Finding(
        "tool",
        bool(apart <= _TIP_TOLERANCE and turned <= _TURN_TOLERANCE),
        found,
        f"set robot.tool to what is mounted, and Desk's end effector to match: {length:.4f} m "
        f"along the flange's z, turned by {np.degrees(yaw):.0f} degrees about it",
    )


def _turn(yaw: float) -> Array:
    cos, sin = np.cos(yaw), np.sin(yaw)
    return np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])


def _timing(link: Link, safety: SafetyFilter, watch: Watch) -> Iterator[Finding]:
    """A tick's work at a tick's rate, with commands that go nowhere."""
    lead, points = safety.config.franka.lead, np.zeros((10, panda.JOINTS))
    quicken_python()
    take_priority()
    due, lateness, work = time.monotonic(), [], []
    for _ in range(_TIMED_TICKS):
        time.sleep(max(due - time.monotonic(), 0))
        began, state = time.monotonic(), link.state
        safety.step(state.q, state.dq)
        watch.deviation(state.q, state.q_d)
        watch.braking(panda.MAX_VELOCITY)
        link.command(0, np.arange(len(points)) * TICK, points, points).serialize(io.BytesIO())
        work.append(time.monotonic() - began)
        lateness.append(time.monotonic() - due)
        due += panda.CONTROL_DT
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
