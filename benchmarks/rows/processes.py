"""Times whole processes from start to exit, and reads the peak memory of the largest."""

import os
import subprocess
import sys
import time

import numpy as np

from rows.figures import rounded, show, spread


def measure(command, at_once=1, **variables):
    """Seconds, CPU seconds and megabytes."""
    began, quiet = time.perf_counter(), {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    env = os.environ | variables
    processes = [subprocess.Popen(map(str, command), env=env, **quiet) for _ in range(at_once)]
    _, statuses, uses = zip(*(os.wait4(process.pid, 0) for process in processes), strict=True)
    if any(statuses):
        raise SystemExit(f"{command} failed")
    cpu = sum(use.ru_utime + use.ru_stime for use in uses)
    return time.perf_counter() - began, cpu, max(use.ru_maxrss for use in uses) * 1024 / 1e6


def show_measures(label, measures):
    wall, cpu, memory = np.transpose(measures)
    show(label, f"{spread(wall)} s", f"{rounded(np.median(cpu))} CPU s", f"{memory.max():.0f} MB")


def stess(*arguments):
    return measure([sys.executable, "-m", "stess_ray", *arguments])
