"""Machines made of private namespaces, on a switch that leads nowhere else.

Each has its own network, processes and home folder, and sees none of the others' files.
"""

import os
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

ROOT = Path(__file__).parents[2]
HOME = "/srv"
QUIET_RAY = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_USAGE_STATS_REPORT_URL": "http://127.0.0.1:9"}


def wait_for(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"waited {seconds} s in vain"
        time.sleep(0.05)
    return result


class Machine:
    def __init__(self, folder, name, ip):
        self.home, self.ip, self.name = folder / name, ip, name
        (self.home / "tmp").mkdir(parents=True)
        (self.home / "ray_bootstrap_config.yaml").write_text("{}")  # no probes for cloud metadata
        self.env = {
            "PATH": f"{Path(sys.executable).parent}:/usr/sbin:/usr/bin:/sbin:/bin",
            "HOME": HOME,
            "RAY_TMPDIR": f"{HOME}/tmp",
            "PYTHONPATH": str(ROOT),
            "XDG_CACHE_HOME": os.environ.get("XDG_CACHE_HOME", str(Path.home() / ".cache")),
            "RAY_worker_niceness": "0",
            **QUIET_RAY,
        }
        # It lasts until its input closes, so it cannot outlive the tests.
        script = f'mount --bind "$0" {HOME} && mount -t tmpfs hidden "$1" && ip link set lo up'
        namespaces = ["unshare", "-npmuf", "--mount-proc", "--kill-child"]
        self._holder = subprocess.Popen(
            [*namespaces, "sh", "-c", f"{script} && echo up && cat; :", self.home, folder],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        assert self._holder.stdout.readline() == b"up\n"
        (self.init,) = psutil.Process(self._holder.pid).children()
        self._namespace = self._namespace_of(self.init.pid)
        self._started = []

    def start(self, *command, log=None, cwd=HOME):
        """Its output goes to the file `log` in the home folder."""
        enter = ["nsenter", "-t", str(self.init.pid), "-n", "-m", "-p", "-u", "env", "-C", cwd]
        with (self.home / (log or "daemons.log")).open("a") as output:
            process = subprocess.Popen(
                [*enter, *map(str, command)],
                env=self.env,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )
        process.output = (self.home / (log or "daemons.log")).read_text
        self._started.append(process)
        return process

    def run(self, *command, status=0, cwd=HOME):
        process = self.start(*command, log=f"command-{len(self._started)}.log", cwd=cwd)
        assert process.wait(400) == status, process.output()
        return process.output()

    def processes(self, title=""):
        found = []
        for process in psutil.process_iter():
            with suppress(OSError, psutil.Error):
                if self._namespace_of(process.pid) == self._namespace:
                    words = " ".join(process.cmdline())
                    found += [process] if words and title in words else []
        return found

    def workers(self):
        kinds = "Hub", "ActorWorker", "LearnerWorker", "EvaluatorWorker"
        return [process for kind in kinds for process in self.processes(f"ray::{kind}")]

    def pull_the_plug(self):
        self._holder.kill()
        self._holder.communicate()
        for process in self._started:
            process.wait()

    @staticmethod
    def _namespace_of(pid):
        return Path(f"/proc/{pid}/ns/pid").readlink()


class Network:
    def __init__(self, folder):
        if os.geteuid() or not all(map(shutil.which, ("ip", "nsenter", "unshare"))):
            pytest.skip("machines made of namespaces need root, ip, nsenter and unshare")
        self._folder = folder
        self.machines = [Machine(folder, "switch", None)]
        self._switch_does("link add switch type bridge", "link set switch up")

    def add(self, name):
        number = len(self.machines)
        machine = Machine(self._folder, name, f"10.7.0.{number}")
        self.machines.append(machine)
        self._switch_does(
            f"link add port{number} type veth peer name eth0 netns {machine.init.pid}",
            f"link set port{number} master switch up",
        )
        # Ray takes the address of the default route for its own. No gateway is behind it.
        routes = f"ip addr add {machine.ip}/24 dev eth0 && ip link set eth0 up"
        machine.run("sh", "-c", f"{routes} && ip route add default dev eth0")
        return machine

    def start_ray(self, *names, cpus=2):
        """The first machine is the head."""
        for name in names:
            machine, head = self.add(name), self.machines[1]
            machine.env |= {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": "0123456789abcdef" * 4}
            role = ["--head", "--include-dashboard=false"]
            role = role if machine is head else [f"--address={head.ip}:6379"]
            machine.run(
                "ray", "start", *role, f"--num-cpus={cpus}", "--object-store-memory=200000000"
            )
            yield machine

    def close(self):
        for machine in self.machines:
            if machine._holder.returncode is None:
                machine.pull_the_plug()

    def _switch_does(self, *commands):
        for command in commands:
            enter = ["nsenter", "-t", str(self.machines[0].init.pid), "-n"]
            subprocess.run([*enter, "ip", *command.split()], check=True)
