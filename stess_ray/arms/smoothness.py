"""Jerk and shaking, from the joint velocities that an arm reads back at each tick."""

import numpy as np

from stess_ray.arrays import Array
from stess_ray.clock import CONTROL_DT
from stess_ray.config.chain import MAX_JOINTS
from stess_ray.jit import Record, jitable

# A joint shakes while its acceleration swings from side to side at 10 Hz or more.
SWING = 0.05  # of the acceleration limit, on each side
_SWINGS = 3  # in a row; a short push and its end make fewer
_HALF_PERIOD = round(0.05 / CONTROL_DT)

SMOOTHNESS = np.dtype(
    [
        *((name, "f8", MAX_JOINTS) for name in ("swing", "dq", "ddq", "side")),
        ("age", "i8", MAX_JOINTS),  # ticks since the joint's acceleration changed sides
        ("swings", "i8", MAX_JOINTS),  # quick ones in a row
        # Since they were last cleared.
        ("jerk", "f8"),
        ("ticks", "i8"),
        ("shaking_ticks", "i8"),
    ],
    align=True,
)


def start_smoothness(meter: Record, dq: Array) -> None:
    meter["dq"][: len(dq)] = dq
    meter["ddq"] = meter["side"] = meter["swings"] = 0
    meter["age"] = _HALF_PERIOD + 1


@jitable
def add_velocities(meter: Record, dq: Array) -> None:
    any_shakes = False
    for joint in range(len(dq)):
        ddq = (dq[joint] - meter.dq[joint]) / CONTROL_DT
        meter.jerk = max(meter.jerk, abs(ddq - meter.ddq[joint]) / CONTROL_DT)
        meter.dq[joint], meter.ddq[joint] = dq[joint], ddq
        meter.age[joint] += 1
        if abs(ddq) > meter.swing[joint] and ddq * meter.side[joint] <= 0:
            meter.swings[joint] = meter.swings[joint] + 1 if meter.age[joint] <= _HALF_PERIOD else 0
            meter.age[joint] = 0
            meter.side[joint] = ddq
        any_shakes |= meter.swings[joint] >= _SWINGS and meter.age[joint] <= _HALF_PERIOD
    meter.ticks += 1
    meter.shaking_ticks += any_shakes
