"""Whole commands from start to exit, with the peak memory of their largest process."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from rows.figures import rounded, show, spread
from stess_ray.config import dump_config
from stess_ray.runs.folder import RunFolder

_STESS = [sys.executable, "-m", "stess_ray"]
_FIRST_STEP = """
import gymnasium
env = gymnasium.make("stess_ray:StessReach-v0")
env.reset()
env.step([1, 0])
"""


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
    return measure([*_STESS, *arguments])


def starts(folder):
    show_measures("stess --help", [stess("--help") for _ in range(9)])
    command = [sys.executable, "-c", _FIRST_STEP]
    for label, at_once, cache, repeats in (
        ("cold cache", 1, "one", 1),
        ("warm cache", 1, "one", 5),
        ("cold cache, 16 at once", 16, "many", 1),
    ):
        cache = str(folder / cache)
        measures = [measure(command, at_once, NUMBA_CACHE_DIR=cache) for _ in range(repeats)]
        show_measures(f"first step, {label}", measures)
    measure(command)  # fills the usual cache


def full_replays(trained, folder):
    for size in (10**5, 10**6):
        run = RunFolder(shutil.copytree(trained, folder / f"replay{size}"))
        state, seconds = run.states.load(), []
        for name in ("rows", "followers"):
            array = state["replay"][name]
            state["replay"][name] = array[np.arange(size) % len(array)]
        state["replay"]["stored"] = size
        for _ in range(5):
            began = time.perf_counter()
            run.states.save(state)
            seconds.append(time.perf_counter() - began)
        show(f"checkpoint with {size:,} transitions", f"{spread(seconds)} s")
        resumes = [stess("resume", run.path, f"train.episodes={n}") for n in (31, 32, 33)]
        show_measures("stess resume from it, for one more episode", resumes)


def reports(trained, folder):
    """Of copies of one run, under other seeds."""
    for count in (10, 100):
        for seed in range(count):
            run = RunFolder(shutil.copytree(trained, folder / f"runs{count}" / str(seed)))
            run.config_file.write_text(dump_config(run.config.model_copy(update={"seed": seed})))
        show_measures(f"stess report on {count} runs", [stess("report", run.path.parent)])


def run(seed):
    with tempfile.TemporaryDirectory() as name:
        folder, seeds = Path(name), range(seed, seed + 3)
        starts(folder)
        runs = [stess("train", "cylinders", f"seed={s}", "--out", folder / str(s)) for s in seeds]
        show_measures("stess train cylinders", runs)
        trained = folder / str(seed)
        for episodes in (10, 100):
            evaluation = stess("eval", trained, "--episodes", episodes)
            show_measures(f"stess eval, {episodes} episodes", [evaluation])
        for steps in (3000, 30_000):
            verification = stess("verify", "reach3d", f"seed={seed}", "--steps", steps)
            show_measures(f"stess verify reach3d, {steps:,} steps", [verification])
        full_replays(trained, folder)
        reports(trained, folder)
