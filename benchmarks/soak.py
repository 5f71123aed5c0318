"""Train with 16 actors while workers are killed at random, and watch memory and processes.

    python benchmarks/soak.py OUT [--minutes 20]

It kills only descendants of the run that it starts, on a private Ray.
"""

import argparse
import json
import signal
import subprocess
import sys
import time
from collections import Counter, defaultdict
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil

CAPACITY, SECONDS_BETWEEN_KILLS = 20_000, 20
VICTIMS = {"ActorWorker": 0.55, "LearnerWorker": 0.2, "Hub": 0.15, "EvaluatorWorker": 0.1}


def role(process):
    title = " ".join(process.cmdline())
    return next((name for name in VICTIMS if title.startswith(f"ray::{name}")), "driver and Ray")


def survey(driver):
    """The run's processes by role, and their proportional memory in MB."""
    processes, megabytes = defaultdict(list), Counter()
    for process in (driver, *driver.children(recursive=True)):
        with suppress(psutil.Error):
            processes[role(process)].append(process)
            megabytes[role(process)] += process.memory_full_info().pss / 1e6
    return processes, megabytes


def soak(out, minutes):
    settings = [
        *("seed=1000", "ray.actors=16", f"replay.capacity={CAPACITY}"),
        "train={episodes: 1000000, eval_every: 20, checkpoint_seconds: 30}",
    ]
    command = [sys.executable, "-m", "stess_ray", "train", "cylinders", *settings, "--out", out]
    driver, rng = psutil.Popen(command, stdout=subprocess.DEVNULL), np.random.default_rng(1000)
    summary_file = Path(out, "summary.json")
    while not summary_file.exists() and driver.poll() is None:
        time.sleep(1)

    began, samples, seen, kills = time.monotonic(), [], set(), Counter()
    while (minute := (time.monotonic() - began) / 60) < minutes and driver.poll() is None:
        time.sleep(rng.uniform(0.5, 1.5) * SECONDS_BETWEEN_KILLS)
        processes, megabytes = survey(driver)
        seen.update(*processes.values())
        if json.loads(summary_file.read_text())["replay_size"] == CAPACITY:
            samples.append((minute, megabytes))
        victim = str(rng.choice(list(VICTIMS), p=list(VICTIMS.values())))
        if processes[victim]:
            processes[victim][rng.integers(len(processes[victim]))].kill()
            kills[victim] += 1
    if driver.poll() is None:
        driver.send_signal(signal.SIGINT)
    status = driver.wait()
    _, left = psutil.wait_procs(seen, timeout=10)
    left = [process for process in left if process.status() != psutil.STATUS_ZOMBIE]

    print(f"status {status}, {len(left)} processes left, kills {dict(kills)}")
    print(json.loads(summary_file.read_text()))
    print("Median MB in each quarter of the time with a full buffer:")
    for quarter in np.array_split(np.arange(len(samples)), 4):
        rows = [samples[index][1] for index in quarter]
        medians = {name: round(np.median([row[name] for row in rows])) for name in sorted(rows[0])}
        total = np.median([row.total() for row in rows])
        print(f"from minute {samples[quarter[0]][0]:.0f}: {total:.0f} in all; {medians}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("out")
    parser.add_argument("--minutes", type=float, default=20)
    soak(**vars(parser.parse_args()))
