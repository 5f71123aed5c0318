"""Starts `stess robot rehearse` on loopback and talks to it, for tests and benchmarks."""

import json
import os
import platform
import signal
import subprocess
import sys
import time
from contextlib import closing
from importlib.util import find_spec

import pytest
from cluster_nodes import wait_for
from commands import STESS

from stess_ray.runs.folder import RunFolder

ROD = "rod at 0 0.425 0.7 yaw -1.571"
GUEST = 1024  # in episodes.csv
_ENDS_WITH_US = ("setpriv", "--pdeathsig", "TERM")


def _require_ros():
    if find_spec("rospy"):
        return
    release = platform.freedesktop_os_release() if sys.platform == "linux" else {}
    if release.get("VERSION_CODENAME") == "bookworm" and os.geteuid() == 0:
        pytest.fail("ROS can be installed here: run `make system-packages`")
    pytest.skip("needs ROS 1's Python packages, linked by actors/franka_ros/link_ros.py")


class Rehearsal:
    """`environment` holds the variables that lead a process to this robot, and to no other."""

    def __init__(self, folder, config, *overrides, enter=()):
        _require_ros()
        self.environment = {"ROS_HOME": str(folder), "TMPDIR": str(folder), "ROS_IP": "127.0.0.1"}
        self.process = subprocess.Popen(
            [
                *enter,
                *_ENDS_WITH_US,
                *STESS,
                "robot",
                "rehearse",
                str(config),
                *overrides,
                "--port",
                "0",
            ],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env=os.environ | self.environment,
        )
        greeting = self.process.stdout.readline()
        assert "ROS_MASTER_URI=" in greeting, "the rehearsal robot did not start"
        self.environment["ROS_MASTER_URI"] = greeting.strip().rpartition("=")[2]
        self.process.stdout.readline()

    def tell(self, *words):
        print(*words, file=self.process.stdin, flush=True)
        return self.process.stdout.readline().strip()

    def report(self):
        return json.loads(self.tell("report"))

    def restore(self, q):
        """At rest at `q`, with an empty record."""
        for event in (["guide"], ["place", *q], ["release"], ["clear"]):
            assert self.tell(*event) == "ok"

    def wait_for(self, condition, seconds=60):
        deadline = time.monotonic() + seconds
        while not condition(report := self.report()):
            assert time.monotonic() < deadline, report
            time.sleep(0.004)
        return report

    def close(self):
        self.process.terminate()
        self.process.communicate(timeout=30)


def join_a_job(network, folder, overrides, episodes):
    """Serve `cylinders` with a simulated actor, and let the arm add so many episodes to it.

    Returns the run folder, what `stess robot join` printed, and the robot's report.
    """
    (machine,) = network.start_ray("head")
    job = ["--job", "lab", "--out", "run", "ray.actors=1", "train.episodes=1000000"]
    server = machine.start(*STESS, "serve", "cylinders", *overrides, *job, log="serve.log")
    enter = ["nsenter", "-t", str(machine.init.pid), "-n"]
    with closing(Rehearsal(folder, "cylinders", enter=enter)) as robot:
        machine.env["ROS_MASTER_URI"] = robot.environment["ROS_MASTER_URI"]
        words = ["robot", "join", "cylinders", *overrides, "--job", "lab", "--confirm", ROD]
        arm = machine.start(*STESS, *words, log="arm.log")
        run = RunFolder(machine.home / "run")

        def enough():
            assert arm.poll() is None, arm.output()
            assert server.poll() is None, server.output()
            time.sleep(0.5)
            lines = run.episodes_file.read_text().splitlines() if run.exists() else []
            return sum(line.split(",")[3:4] == [str(GUEST)] for line in lines) >= episodes

        wait_for(enough, 120 + 60 * episodes)
        machine.processes("stess_ray serve")[-1].send_signal(signal.SIGINT)
        assert arm.wait(120) == 0, arm.output()
        server.wait(120)
        return run, arm.output(), robot.report()


def stands(report):
    return max(map(abs, report["dq"])) < 0.002
