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

import psutil
from ray_throughput import collection_rate

from rows.figures import rounded, show, show_ratio

_PEER = Path(__file__).parents[1] / "peers/rllib.py"


def watch_memory(peaks):
    while True:
        for process in psutil.Process().children(recursive=True):
            with suppress(psutil.Error):
                name = process.name().partition(".")[0]
                peaks[name] = max(peaks[name], process.memory_info().rss)
        time.sleep(2)


def run(seed):
    if not (python := os.environ.get("RLLIB_PYTHON")):
        raise SystemExit(__doc__.splitlines()[-1] + " Set it to run this row.")
    peaks = Counter()
    threading.Thread(target=watch_memory, args=[peaks], daemon=True).start()
    ours = collection_rate(actors=2)
    show("stess_ray, 2 actors on cylinders", f"{rounded(ours)} per s")
    output = subprocess.run([python, _PEER], check=True, stdout=subprocess.PIPE).stdout
    theirs = float(output.split()[-1])
    show("RLlib, 2 runners on cylinders", f"{rounded(theirs)} per s")
    show_ratio("faster", ours / theirs, at_least=2)
    for name, peak in peaks.items():
        if name.startswith("ray::"):
            show(f"peak memory of {name}", f"{peak / 1e6:.0f} MB")
