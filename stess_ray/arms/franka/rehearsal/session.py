"""Runs the rehearsal robot under a rosmaster of its own, and takes events from its user."""

import json
import os
import socket
import subprocess
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict

import numpy as np

from stess_ray.arms.franka import interface, ros
from stess_ray.arms.franka.faults import RobotError
from stess_ray.arms.franka.interface import LOST_PACKETS, Mode
from stess_ray.arms.franka.link import wait_until
from stess_ray.arms.franka.realtime import quicken_python, take_priority
from stess_ray.arms.franka.rehearsal.node import Node
from stess_ray.arms.franka.rehearsal.record import Record
from stess_ray.arms.franka.rehearsal.robot import COLLISION, Robot
from stess_ray.config import Config, ConfigError

EVENTS = (
    "collision, packets, stop, guide, push, silence, release, "
    "network DELAY JITTER LOSS, place Q1 ... Q7, report, clear"
)
_LOOPBACK = "127.0.0.1"
# It ends when its input closes, so it never outlives the rehearsal.
_MASTER = """
import logging, sys, rosmaster.master
logging.disable()  # it reports every node that was killed with a traceback
master = rosmaster.master.Master(int(sys.argv[1]))
master.start()
sys.stdin.read()
"""


def rehearse(config: Config, port: int, events: Iterable[str], say: Callable[[str], None]) -> None:
    """Runs until it is interrupted. Port 0 is any free one. Each event gets a one-line answer."""
    robot = Robot(config)
    with _own_master(port) as uri:
        try:
            node = Node(robot, config.seed)
            quicken_python()
            take_priority()

            def listen() -> None:
                for line in events:
                    with node.lock:
                        reply = _happen(node, line.split())
                    say(reply)

            say(f"The rehearsal robot is at ROS_MASTER_URI={uri}")
            say(f"Type an event: {EVENTS}")
            threading.Thread(target=listen, daemon=True).start()
            node.spin()
        finally:
            ros.stop_node()


@contextmanager
def _own_master(port: int) -> Iterator[str]:
    """Never one that is already there, which might have a real robot."""
    try:
        with socket.create_server((_LOOPBACK, port)) as probe:
            port = probe.getsockname()[1]
    except OSError as error:
        raise ConfigError(
            f"--port {port}: {os.strerror(error.errno or 0)}; choose another"
        ) from None
    uri = f"http://{_LOOPBACK}:{port}"
    os.environ.pop("ROS_HOSTNAME", None)
    os.environ.update(ROS_MASTER_URI=uri, ROS_IP=_LOOPBACK)
    command = [sys.executable, "-Pc", _MASTER, str(port)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True):
        if not wait_until(ros.rosgraph.is_master_online, 60):
            raise RobotError("rosmaster did not start")
        yield uri


def _happen(node: Node, words: list[str]) -> str:
    robot = node.robot
    try:
        numbers = np.array(words[1:], dtype=float)
    except ValueError:
        numbers = np.array([np.nan])
    match words[0] if words and np.isfinite(numbers).all() else "", len(numbers):
        case "collision", 0:
            robot.trip(COLLISION)
        case "packets", 0:
            robot.trip(LOST_PACKETS)
        case "stop", 0:
            robot.held = Mode.USER_STOPPED
        case "guide", 0:
            robot.held = Mode.GUIDING
        case "push", 0:
            robot.pushed = True
        case "silence", 0:
            node.silent = True
        case "release", 0:
            robot.held, robot.pushed, node.silent = None, False, False
        case "network", 3 if (numbers >= 0).all():
            node.commands.delay, node.commands.jitter, node.commands.loss = numbers
            node.states.delay, node.states.jitter, _ = numbers
        case "place", interface.JOINTS:
            if robot.mode == Mode.MOVE:
                return "not while a controller runs"
            robot.place(numbers)
        case "clear", 0:
            robot.record = Record()
        case "report", 0:
            arm = robot.drive.arm
            now = {"mode": robot.mode.name.lower(), "q": arm.q.tolist(), "dq": arm.dq.tolist()}
            return json.dumps(now | {"tip_speed": robot.tip_speed} | asdict(robot.record))
        case _:
            return f"the events are: {EVENTS}"
    return "ok"
