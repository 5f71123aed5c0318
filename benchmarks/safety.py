"""Long audits under hostile actions. Exits with 1 if any of them finds a fault.

python benchmarks/safety.py rig
python benchmarks/safety.py arms [--only NAME...]
python benchmarks/safety.py clutter [--scene FILE X Y Z ...]
"""

import argparse
import sys
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

from stess_ray import load_config
from stess_ray.arms.engine import bullet
from stess_ray.arms.simulated import SimulatedArm
from stess_ray.experiments.clutter import cluttered_config, with_clutter
from stess_ray.experiments.random_arms import random_arm
from stess_ray.experiments.verify import verify

FIRST_SEED = 1000  # the filter was developed on seeds below 100
ROD_TIP = 0.107 + 0.3  # m along link 7's z
SCENE_STEPS = 10_000
CAMERA = (
    "{shape: box, name: camera, link: link7, position: [0.06, 0, 0.12], size: [0.025, 0.09, 0.025]}"
)
ARMS = {
    "panda+camera": [f"robot.attached=[{CAMERA}]"],
    "fr3": ["robot.model=fr3"],
    "ur5e": [
        "robot.urdf=package://airo_models/arms/ur5e/ur5e.urdf",
        "robot={tip: {link: tool0}, home: [0, -1.75, 1.5, -1.32, -1.57, 0], max_acceleration: 8}",
    ],
    "iiwa": [
        "robot.urdf=package://pybullet_data/kuka_iiwa/model.urdf",
        "robot={tip: {link: lbr_iiwa_link_7}, home: [0, 0.4, 0, -1.4, 0, 1.2, 0]}",
        "robot={max_acceleration: 10, max_velocity: [1.48, 1.48, 1.74, 1.3, 2.26, 2.35, 2.35]}",
    ],
}
CHAINS = [f"chain{FIRST_SEED + index}" for index in range(20)]


def audit(label, config, steps, after_step=lambda info: None):
    result = verify(config, steps, after_step=after_step)
    uses = ", ".join(f"{kind} {use.max():.4f}" for kind, use in result.limit_uses.items())
    print(
        f"{label}: {result.steps} steps, {result.contacts} contacts, "
        f"least clearance {result.closest.clearance * 1000:.2f} mm {result.closest.between}, "
        f"limits used: {uses}, moved {result.travelled / result.commanded:.0%}",
        *result.faults,
        flush=True,
    )
    result.latencies.clear()
    return [result]


def audit_rig(preset, speed, steps):
    """Also measures the tip against the plane and the walls, at every tick, in PyBullet."""
    config = load_config(preset, [f"task.max_speed={speed}", f"seed={FIRST_SEED}"])
    ruler, low, high = SimulatedArm(config), np.full(3, np.inf), np.full(3, -np.inf)

    def measure_tips(info):
        for q in info["q"]:
            bullet.resetJointStatesMultiDof(
                ruler.robot, range(7), q[:, None].tolist(), physicsClientId=ruler.client
            )
            position, turn = bullet.getLinkState(ruler.robot, 6, 0, 1, ruler.client)[4:6]
            tip = bullet.multiplyTransforms(position, turn, (0, 0, ROD_TIP), turn)[0]
            np.minimum(low, tip, out=low)
            np.maximum(high, tip, out=high)

    result = audit(f"{preset} at {speed} m/s", config, steps, measure_tips)
    off_plane = max(high[2] - 0.77, 0.77 - low[2])
    past_walls = max(*(high[:2] - (0.1, 0.2)), *((-0.4, -0.3) - low[:2]))
    print(f"  {off_plane * 1000:.3f} mm off the plane, {past_walls * 1000:.3f} mm past the walls")
    return result


def audit_clutter(seed, steps):
    speed, tool = (1.0, 0.5, 1.0, 0.25, 1.0, 0.75, 1.0)[seed % 7], ("hand", "rod")[seed % 5 > 2]
    return audit(f"seed {seed}, {tool}, {speed} m/s", cluttered_config(seed, speed, tool), steps)


def load_arm(name):
    with tempfile.TemporaryDirectory() as folder:
        if name not in ARMS:
            return random_arm(int(name.removeprefix("chain")), Path(folder))
        (file := Path(folder, "arm.yaml")).write_text("task: {max_speed: 1}")
        return load_config(file, ARMS[name])


def audit_scene(arm, index, steps):
    """Each cluttered scene has the next control in turn."""
    seed, control = FIRST_SEED + index, ("joints", "pose", "tip")[index % 3]
    config = with_clutter(load_config(arm, [f"task.control={control}", f"seed={seed}"]), seed)
    result = verify(config, steps)
    result.latencies.clear()
    return result


def audit_arm(name, steps):
    arm, firsts = load_arm(name), enumerate(range(0, steps, SCENE_STEPS))
    results = [audit_scene(arm, index, min(SCENE_STEPS, steps - first)) for index, first in firsts]
    uses = {kind: max(r.limit_uses[kind].max() for r in results) for kind in results[0].limit_uses}
    moved = [result.travelled / result.commanded for result in results]
    print(
        f"{name}, {len(arm.robot.home)} joints: {sum(r.steps for r in results):,} steps, "
        f"{sum(r.contacts for r in results)} contacts, "
        f"least clearance {min(r.closest.clearance for r in results) * 1000:.2f} mm, "
        f"to an obstacle {min(r.closest_obstacle for r in results) * 1000:.2f} mm, "
        f"limits used: {', '.join(f'{kind} {use:.4f}' for kind, use in uses.items())}, "
        f"moved {min(moved):.0%} to {max(moved):.0%}",
        *(f"scene {index}: {fault}" for index, r in enumerate(results) for fault in r.faults),
        flush=True,
    )
    return results


def audit_file(file, offset, steps):
    scene = ["scene.obstacles=[]", f"scene.file={file}", f"scene.offset=[{','.join(offset)}]"]
    config = load_config("reach3d", [*scene, "task.max_speed=1", f"seed={FIRST_SEED}"])
    return audit(file, config, steps)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", choices=["rig", "arms", "clutter"])
    parser.add_argument("--steps", type=int, help="per scene, or per arm")
    parser.add_argument("--only", nargs="+", default=[*ARMS, *CHAINS], help="of the arms")
    parser.add_argument("--scenes", type=int, default=100)
    parser.add_argument("--scene", nargs=4, action="append", default=[], help="FILE X Y Z")
    parser.add_argument("--workers", type=int, default=2)
    options = parser.parse_args()

    if options.suite == "rig":
        steps = options.steps or 100_000
        jobs = [(audit_rig, preset, 0.05, steps) for preset in ("cylinders", "spheres")]
        presets = ("cylinders", "spheres", "pocket")
        jobs += [(audit_rig, preset, 0.5, steps // 5) for preset in presets]
    elif options.suite == "arms":
        jobs = [(audit_arm, name, options.steps or 200_000) for name in options.only]
    else:
        steps = options.steps or SCENE_STEPS
        jobs = [(audit_file, file, offset, steps) for file, *offset in options.scene]
        jobs += [(audit_clutter, FIRST_SEED + index, steps) for index in range(options.scenes)]
    with ProcessPoolExecutor(options.workers) as pool:
        results = [r for future in [pool.submit(*job) for job in jobs] for r in future.result()]

    print(
        f"In all: {sum(r.steps for r in results):,} steps, "
        f"{sum(r.contacts for r in results)} contacts, "
        f"{sum(len(r.faults) for r in results)} faults, {min(r.closest for r in results)}, "
        f"ticks by status {dict(sum((r.statuses for r in results), Counter()))}"
    )
    sys.exit(any(result.faults for result in results))


if __name__ == "__main__":
    main()
