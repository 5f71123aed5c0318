"""`stess --help`, and from start to the first step with a cold and a warm Numba cache."""

import sys
import tempfile

from rows.processes import measure, show_measures, stess

_FIRST_STEP = """
import gymnasium
env = gymnasium.make("stess_ray:StessReach-v0")
env.reset()
env.step([1, 0])
"""


def run(seed):
    show_measures("stess --help", [stess("--help") for _ in range(9)])
    command = [sys.executable, "-c", _FIRST_STEP]
    with tempfile.TemporaryDirectory() as one, tempfile.TemporaryDirectory() as many:
        show_measures("first step, cold cache", [measure(command, NUMBA_CACHE_DIR=one)])
        warm = [measure(command, NUMBA_CACHE_DIR=one) for _ in range(5)]
        show_measures("first step, warm cache", warm)
        show_measures("16 at once, cold cache", [measure(command, 16, NUMBA_CACHE_DIR=many)])
