"""Hostile actions among meshes and clouds from a folder. Exits with 1 if there is a fault.

python benchmarks/surfaces.py FOLDER [--steps 200000]

Each file makes a scene, turned and scaled at random, and each mesh a second one as a noisy depth
camera sees it. Besides the audit, coal judges the read-back joints.
"""

import argparse
import logging
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import trimesh
from coal_judge import CoalJudge
from safety import FIRST_SEED, in_words
from scipy.spatial.transform import Rotation

from stess_ray import SafetyFilter, load_config
from stess_ray.config.simulation import IMPERFECT
from stess_ray.config.surfaces import Mesh, Points
from stess_ray.experiments.verify import verify

MESHES, CLOUDS = (".stl", ".obj", ".dae", ".glb"), (".pcd", ".npy")
_SIZES, _PLACES = (0.3, 0.8), ((0.35, -0.35, 0.1), (0.7, 0.35, 0.45))  # m
_ROOM_AT_HOME, _NOISE, _PIXELS = 0.04, 0.001, 300


def rendered(mesh, rng):
    """From 2.5 away, for a mesh of size 1."""
    u, v = np.random.default_rng(0).uniform(-0.3, 0.3, (2, _PIXELS**2))
    rays = np.column_stack([u, v, np.ones_like(u)])
    turn, solid = Rotation.random(rng=rng), trimesh.Trimesh(*mesh, process=False)
    eyes = np.tile(turn.apply([0, 0, -2.5]), (len(rays), 1))
    return solid.ray.intersects_location(eyes, turn.apply(rays), multiple_hits=False)[0]


def scene(file, is_rendered, seed):
    rng, control = np.random.default_rng(seed), ("tip", "pose", "joints")[seed % 3]
    read = (Points if file.suffix in CLOUDS else Mesh)(file=str(file), any_size=True).geometry
    low, high = np.percentile(read.vertices, [2, 98], axis=0)
    vertices = (read.vertices - (low + high) / 2) / (high - low).max()
    if is_rendered:
        vertices = rendered((vertices, read.triangles), rng)
    overrides = [f"seed={seed}", "scene.obstacles=[]", f"task.control={control}"]
    overrides += ["filter.tasks={walls: null, vertical: null}"] * (control != "tip")
    overrides += [f"task.max_speed={(1, 0.5)[seed % 2]}"] * (control != "joints")
    config = load_config("reach3d", [*overrides, *IMPERFECT * (seed % 4 == 0)])
    while True:
        points = vertices * rng.uniform(*_SIZES)
        where = {"position": rng.uniform(*_PLACES).tolist(), "name": file.stem, "any_size": True}
        where["quat_xyzw"] = Rotation.random(rng=rng).as_quat().tolist()
        if is_rendered or read.triangles is None:
            surface = Points(
                points=points + rng.normal(0, _NOISE * is_rendered, points.shape), **where
            )
        else:
            surface = Mesh(vertices=points, triangles=read.triangles, **where)
        world = SafetyFilter(config).world
        world.add_obstacle(surface)
        if all(
            pair.body != file.stem for pair in world.pairs_within(config.robot.home, _ROOM_AT_HOME)
        ):
            only = config.scene.model_copy(update={"obstacles": (surface,)})
            return config.model_copy(update={"scene": only})


def audit(file, is_rendered, seed, steps, judged):
    logging.disable()
    config = scene(file, is_rendered, seed)
    surface, infos = config.scene.obstacles[0], []
    result = verify(config, steps, after_step=infos.append)
    gaps = np.array([i["clearance"] if i["nearest"][1] == file.stem else 1 for i in infos])
    chosen = [*np.argsort(gaps)[:judged], *np.random.default_rng(seed).choice(steps, judged)]
    least = CoalJudge(surface).least_gap(np.vstack([infos[step]["q"] for step in chosen]))
    print(
        f"{file.name}{' rendered' * is_rendered}, {surface.geometry.elements:,} elements, "
        f"{config.task.control}: {in_words([result])}, within 15 mm of it in "
        f"{np.mean(gaps < 0.015):.0%} of the steps, at least {gaps.min() * 1000:.2f} mm, by coal "
        f"{least * 1000:.2f} mm, filter {np.median(result.latencies) * 1e6:.0f} us, "
        f"braking {result.statuses['braking'] / result.statuses.total():.1%}",
        *result.faults,
        flush=True,
    )
    result.latencies.clear()
    return result, least


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--steps", type=int, default=200_000, help="in all")
    parser.add_argument(
        "--judged", type=int, default=100, help="nearest steps of a scene, and as many others"
    )
    parser.add_argument("--seed", type=int, default=FIRST_SEED)
    parser.add_argument("--workers", type=int, default=2)
    options = parser.parse_args()
    files = sorted(file for file in options.folder.rglob("*") if file.suffix in MESHES + CLOUDS)
    scenes = [(file, False) for file in files] + [(f, True) for f in files if f.suffix in MESHES]
    steps = -(-options.steps // len(scenes))
    with ProcessPoolExecutor(options.workers) as pool:
        jobs = [
            pool.submit(audit, *one, seed, steps, options.judged)
            for seed, one in enumerate(scenes, options.seed)
        ]
        results, gaps = zip(*(job.result() for job in jobs), strict=True)
    print(f"In all: {in_words(results)}, by coal {min(gaps) * 1000:.2f} mm")
    sys.exit(min(gaps) <= 0 or any(result.faults for result in results))


if __name__ == "__main__":
    main()
