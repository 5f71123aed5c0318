"""Runs a command inside private namespaces, and prints what it did to the machine as JSON.

ray_watcher.py FILE_TO_WAIT_FOR|- COMMAND...: with a file, Ctrl-C is pressed once it exists. The
name may be a pattern.
"""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil

trigger, *command = sys.argv[1:]
process = subprocess.Popen(command, stdout=sys.stderr, start_new_session=True)
listening, with_torch = set(), set()
while process.poll() is None:
    sockets = psutil.net_connections("tcp")
    listening |= {socket.laddr.ip for socket in sockets if socket.status == "LISTEN"}
    if trigger != "-" and any(Path("/").glob(trigger.lstrip("/"))):
        with_torch = {
            worker.cmdline()[0].split(".")[0].strip()
            for worker in psutil.Process(process.pid).children(recursive=True)
            if "libtorch" in Path(f"/proc/{worker.pid}/maps").read_text()
        }
        os.killpg(process.pid, signal.SIGINT)
        trigger = "-"
    time.sleep(0.2)

time.sleep(1)
ours = {1, os.getpid()}
left = [p.cmdline() for p in psutil.process_iter() if p.pid not in ours and p.status() != "zombie"]
# The namespace has no route out, so the kernel counts every attempt to leave it.
names, counts = (line.split() for line in Path("/proc/net/snmp").read_text().splitlines()[:2])
findings = {"status": process.returncode, "listening": sorted(listening), "left": left}
findings |= {"with_torch": sorted(with_torch), "outbound": int(counts[names.index("OutNoRoutes")])}
print(json.dumps(findings))
