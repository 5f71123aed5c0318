"""Times a filter in closed loop, while the tip charges at one sphere after another."""

import time

import numpy as np

from rows.figures import rounded, show, spread
from stess_ray import SafetyFilter
from stess_ray.clock import CONTROL_DT

_CHARGES, _TICKS = 3, 150  # a round


def our_filter(config):
    step = SafetyFilter(config).step
    return lambda q, dq, action: step(q, dq, action).ddq


def charges(config, step, seed, centres=None):
    """Yields each tick's seconds in `step`, the tip's speed and the arm's clearance."""
    world, rng = SafetyFilter(config).world, np.random.default_rng(seed)
    if centres is None:
        centres = [sphere.position for sphere in config.scene.obstacles[:25]]
    while True:
        q, dq, ticks = np.array(config.robot.home), world.at_rest, []
        for target in np.repeat(rng.choice(centres, _CHARGES), _TICKS, axis=0):
            tip, velocity = world.tip(q, dq)
            action = (target - tip) / np.abs(target - tip).max()
            began = time.perf_counter()
            ddq = step(q, dq, action)
            seconds = time.perf_counter() - began
            ticks.append((seconds, np.linalg.norm(velocity), world.clearance(q).distance))
            dq = dq + CONTROL_DT * ddq
            q = q + CONTROL_DT * dq
        yield ticks


def show_charges(label, rounds):
    """Returns each round's median, and the 99th percentile of all ticks, in microseconds."""
    seconds, speeds, clearances = np.moveaxis(rounds, -1, 0)
    medians, slow = np.median(seconds, axis=1) * 1e6, np.percentile(seconds, 99) * 1e6
    show(
        label,
        f"{spread(medians)} us",
        f"p99 {rounded(slow)} us",
        f"tip at {speeds.mean():.2f} m/s",
        f"within 5 cm of something for {np.mean(clearances < 0.05):.0%}",
        f"least clearance {clearances.min() * 1000:.0f} mm",
    )
    return medians, slow
