"""Transitions per second into the replay on Ray, with updates off, beside RLlib's SAC.

RLLIB_PYTHON names the Python of an environment with stess_ray and ray[rllib].
"""

import os
import subprocess
import threading
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
from ray_throughput import collection_rate

from rows.figures import show, show_ratio, spread

_PEER = Path(__file__).parents[1] / "peers/rllib.py"


def watch_memory(peaks):
    while True:
        for process in psutil.Process().children(recursive=True):
            with suppress(psutil.Error):
                name = process.name().partition(".")[0]
                peaks[name] = max(peaks[name], process.memory_info().rss)
        time.sleep(2)


def rllib_rate(python, *overrides):
    output = subprocess.run([python, _PEER, *overrides], check=True, stdout=subprocess.PIPE).stdout
    return float(output.split()[-1])


def run(seed):
    if not (python := os.environ.get("RLLIB_PYTHON")):
        raise SystemExit(__doc__.splitlines()[-1] + " Set it to run this row.")
    peaks = Counter()
    threading.Thread(target=watch_memory, args=[peaks], daemon=True).start()
    # With one tick a step, the simulator hides less of what each library adds.
    for ticks in ("task.ticks_per_step=22", "task.ticks_per_step=1"):
        rounds = [(collection_rate(2, ticks), rllib_rate(python, ticks)) for _ in range(3)]
        ours, theirs = np.transpose(rounds)
        show(f"stess_ray, 2 actors, {ticks}", f"{spread(ours)} per s")
        show(f"RLlib, 2 runners, {ticks}", f"{spread(theirs)} per s")
        show_ratio("faster", ours / theirs, at_least=2)
    for name, peak in peaks.items():
        if name.startswith("ray::"):
            show(f"peak memory of {name}", f"{peak / 1e6:.0f} MB")
