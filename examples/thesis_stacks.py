"""The three examples of thesis 2.2, with no simulator: each adds a task above the ones before.

python examples/thesis_stacks.py
"""

from pathlib import Path

import numpy as np

from stess_ray import SafetyFilter

CONFIGS = Path(__file__).parents[1] / "configs"


def settle(safety, seconds=8):
    q, dq = np.array(safety.config.robot.home), np.zeros(7)
    for _ in range(round(seconds / safety.control_dt)):
        dq += safety.step(q, dq).ddq * safety.control_dt
        q += dq * safety.control_dt
    return q, dq


if __name__ == "__main__":
    for file in sorted(CONFIGS.glob("example*.yaml")):
        safety = SafetyFilter.from_config(file)
        q, dq = settle(safety)
        print(f"{file.name}: the tip ends at {safety.world.tip(q)[0].round(3)}")
        for name, task in safety.monitor(q, dq).items():
            if name in ("avoid", "touch", "pose"):
                print(f"  {name}: |e| = {np.linalg.norm(task.error):.4f}")
