"""`stess train cylinders`, and `eval`, `resume` and `report` on what it leaves."""

import shutil
import tempfile
import time
from pathlib import Path

import numpy as np

from rows.figures import show, spread
from rows.processes import show_measures, stess
from stess_ray.config import dump_config
from stess_ray.runs.folder import RunFolder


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
        stess("train", "cylinders", "train.steps=10", "--out", folder / "fills the caches")
        runs = [stess("train", "cylinders", f"seed={s}", "--out", folder / str(s)) for s in seeds]
        show_measures("stess train cylinders", runs)
        trained = folder / str(seed)
        for episodes in (10, 100):
            evaluation = stess("eval", trained, "--episodes", episodes)
            show_measures(f"stess eval, {episodes} episodes", [evaluation])
        full_replays(trained, folder)
        reports(trained, folder)
