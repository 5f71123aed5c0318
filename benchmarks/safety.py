"""Long audits under hostile actions. Exits with 1 if any of them finds a fault.

python benchmarks/safety.py rig
python benchmarks/safety.py arms [--only NAME...]
python benchmarks/safety.py clutter [--plant imperfect|mujoco] [--scene FILE X Y Z ...]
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
from stess_ray.config.simulation import IMPERFECT
from stess_ray.envs.arm import open_simulated
from stess_ray.exchange import MotionTally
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


def audit(label, config, steps, after_step=lambda info: None, open_arm=open_simulated):
    result = verify(config, steps, after_step=after_step, open_arm=open_arm)
    print(f"{label}: {in_words([result])}", *result.faults, flush=True)
    result.latencies.clear()
    return [result]


def in_words(results):
    uses, depths = Counter(), Counter()
    for result in results:
        shares = result.limit_uses | result.load_uses
        uses |= {kind: np.max(share) for kind, share in shares.items()}
        depths |= result.depths
    moved = [result.travelled / result.commanded for result in results]
    near = [result.closest_obstacle * 1000 for result in results]
    motion = MotionTally().join(result.motion for result in results).figures()
    return (
        f"{sum(r.steps for r in results):,} steps, {sum(r.contacts for r in results)} contacts, "
        f"least clearance {min(r.closest.clearance for r in results) * 1000:.2f} mm, "
        f"to an obstacle {min(near):.2f} to {max(near):.2f} mm, "
        f"limits used: {', '.join(f'{kind} {use:.4f}' for kind, use in uses.items())}, "
        f"into a keep-out {max(depths.values(), default=0) * 1000:.2f} mm, "
        f"jerk {max(r.jerk_quantile(0.999) for r in results):.0f} at p99.9 and "
        f"{motion['jerk']:.0f} at most, shaking {motion['shaking']:.2%}, "
        f"stuck {motion['stuck']:.0%}, moved {min(moved):.0%} to {max(moved):.0%}"
    )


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


def audit_clutter(seed, steps, plant):
    speed, tool = (1.0, 0.5, 1.0, 0.25, 1.0, 0.75, 1.0)[seed % 7], ("hand", "rod")[seed % 5 > 2]
    config, open_arm = cluttered_config(seed, speed, tool), open_simulated
    if plant != "ideal":
        config = load_config(config, IMPERFECT)
    if plant == "mujoco":
        from mujoco_arm import MujocoArm as open_arm
    return audit(f"seed {seed}, {tool}, {speed} m/s", config, steps, open_arm=open_arm)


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
    print(
        f"{name}, {len(arm.robot.home)} joints: {in_words(results)}",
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
    parser.add_argument("--seed", type=int, default=FIRST_SEED, help="of the first scene")
    parser.add_argument("--plant", choices=["ideal", "imperfect", "mujoco"], default="ideal")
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
        seeds = range(options.seed, options.seed + options.scenes)
        jobs += [(audit_clutter, seed, steps, options.plant) for seed in seeds]
    with ProcessPoolExecutor(options.workers) as pool:
        results = [r for future in [pool.submit(*job) for job in jobs] for r in future.result()]

    print(
        f"In all: {in_words(results)}, "
        f"{sum(len(r.faults) for r in results)} faults, {min(r.closest for r in results)}, "
        f"ticks by status {dict(sum((r.statuses for r in results), Counter()))}"
    )
    sys.exit(any(result.faults for result in results))


if __name__ == "__main__":
    main()
