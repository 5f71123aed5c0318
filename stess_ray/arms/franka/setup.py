"""Checks that franka_ros is set up for us. Nothing here moves the arm."""

import statistics
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

from stess_ray.arms.franka import interface
from stess_ray.arms.franka.faults import RobotError
from stess_ray.arms.franka.interface import CONTROLLER, CONTROLLER_TYPE, UNFILTERED, Mode
from stess_ray.arms.franka.link import SECOND, Link, wait_until

_LAUNCH = "start the robot with actors/franka_ros/stess.launch"
_LEAST_RATE = 100  # Hz
_STATES_COUNTED = 12


class Finding(NamedTuple):
    subject: str
    passed: bool
    found: str
    fix: str


def check_setup(link: Link) -> Iterator[Finding]:
    yield from _controllers(link)
    yield _gains(link.parameter(CONTROLLER) or {}, link.joints)
    cutoff = link.parameter("franka_control/cutoff_frequency")
    limited = link.parameter("franka_control/rate_limiting")
    yield Finding(
        "cut-off",
        isinstance(cutoff, int | float) and cutoff >= UNFILTERED and limited is True,
        f"{cutoff} Hz, rate limiting {'on' if limited else 'off'}",
        f"{_LAUNCH}, which sets cutoff_frequency to {UNFILTERED} and rate_limiting to true; "
        "a filtered command brakes far too late",
    )
    rivals = link.rivals()
    fix = "end that ROS node; if its machine is gone, run `rosnode cleanup`"
    yield Finding("owner", not rivals, ", ".join(rivals) or "nobody else", fix)
    yield _state_rate(link)
    if link.state:
        fault = link.mode_fault()
        mode = Mode(link.state.robot_mode).name.lower().replace("_", " ")
        yield Finding("mode", not fault, mode, str(fault))


def _controllers(link: Link) -> Iterator[Finding]:
    try:
        controllers = link.controllers()
    except RobotError as error:
        yield Finding("controller", False, str(error), _LAUNCH)
        return
    ours = controllers.pop(CONTROLLER, None)
    found = f"{CONTROLLER} is {f'a {ours.type}' if ours else 'not loaded'}"
    yield Finding("controller", bool(ours) and ours.type == CONTROLLER_TYPE, found, _LAUNCH)
    moving = [
        name
        for name, other in controllers.items()
        if other.state == "running"
        and any(set(claim.resources) & set(link.joints) for claim in other.claimed_resources)
    ]
    yield Finding(
        "other controllers",
        not moving,
        f"{', '.join(moving) or 'none'} holds the joints",
        "stop it, with `rosrun controller_manager controller_manager stop NAME`",
    )


def _gains(settings: dict[str, Any], joints: list[str]) -> Finding:
    fix = f"{_LAUNCH}, with stess_controller.yaml as it is"
    if not joints or sorted(settings.get("joints", ())) != sorted(joints):
        return Finding("gains", False, "the controller lacks franka_control's joints", fix)
    wanted = interface.controller_settings(joints)
    for joint in joints:
        gains = settings.get("gains", {}).get(joint, {})
        found = {name: gains.get(name, 0) for name in "pid"}
        feedforward = settings.get("velocity_ff", {}).get(joint, 0)
        words = ", ".join(f"{name} {value}" for name, value in found.items())
        words += f", velocity_ff {feedforward}"
        if (found, feedforward) != (wanted["gains"][joint], wanted["velocity_ff"][joint]):
            return Finding("gains", False, f"{joint} has {words}", fix)
    return Finding("gains", True, words, fix)


def _state_rate(link: Link) -> Finding:
    if not wait_until(lambda: len(link.stamps) >= _STATES_COUNTED):
        fix = f"{_LAUNCH}; between two machines, set ROS_IP on both"
        return Finding("state rate", False, f"{interface.STATES} is silent", fix)
    rate = SECOND / max(statistics.median(b - a for a, b in pairwise(link.stamps.copy())), 1)
    fix = f"{_LAUNCH}, which sets publish_rate to {interface.STATE_RATE} before it is read"
    return Finding("state rate", rate >= _LEAST_RATE, f"{rate:.0f} Hz", fix)
