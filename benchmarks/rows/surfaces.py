"""The filter among 100,000 and a million triangles or points, and replacing a cloud."""

import time
import tracemalloc

import numpy as np
import trimesh
from scipy.spatial import cKDTree

from rows.charges import charges, our_filter, show_charges
from rows.figures import rounded, show, show_ratio, spread, take_turns
from rows.spheres import sphere_scene
from stess_ray import SafetyFilter
from stess_ray.config.surfaces import Mesh, Points

_NOISE = 0.001  # m, of a scan


def balls(spheres, triangles):
    """The same spheres, as one mesh."""
    side = round((triangles / len(spheres) / 4) ** 0.5) + 1
    ball = trimesh.creation.uv_sphere(count=(side, side))
    return trimesh.util.concatenate(
        [ball.copy().apply_scale(one.radius).apply_translation(one.position) for one in spheres]
    )


def hills(triangles):
    """Ground under the whole workspace, which much of the arm is near at once."""
    side = round((triangles / 2) ** 0.5) + 1
    x, y = np.meshgrid(np.linspace(0.25, 0.85, side), np.linspace(-0.5, 0.5, side))
    vertices = np.stack([x, y, 0.18 + 0.08 * np.sin(14 * x) * np.cos(11 * y)], axis=-1)
    first = np.arange(side * side).reshape(side, side)[:-1, :-1, None]
    faces = first + np.array([0, 1, side, 1, side + 1, side])
    return trimesh.Trimesh(vertices.reshape(-1, 3), faces.reshape(-1, 3), process=False)


def scan(mesh, count, seed):
    points = trimesh.sample.sample_surface(mesh, count, seed=seed)[0]
    return points + np.random.default_rng(seed).normal(0, _NOISE, points.shape)


def run(seed):
    few = sphere_scene(25, seed)
    centres, ground = [one.position for one in few.scene.obstacles], hills(50).vertices
    loops, scans = {"25 spheres": charges(few, our_filter(few), seed, centres)}, {}
    for count in (100_000, 1_000_000):
        meshes = {"spheres": (balls(few.scene.obstacles, count), centres)}
        for name, (mesh, targets) in (meshes | {"hills": (hills(count), ground)}).items():
            scans[name, count] = scan(mesh, count, seed)
            for kind, surface in (
                ("triangles", Mesh(vertices=mesh.vertices, triangles=mesh.faces)),
                ("points", Points(points=scans[name, count])),
            ):
                scene = few.scene.model_copy(update={"obstacles": (surface,)})
                config = few.model_copy(update={"scene": scene})
                loop = charges(config, our_filter(config), seed, targets)
                loops[f"{name} of {count:,} {kind}"] = loop
    for label, rounds in take_turns(loops, 10).items():
        medians, _ = show_charges(label, rounds)
        means = rounds[..., 0].mean(axis=1)
        if label == "25 spheres":
            base = medians, means
        else:
            show_ratio("over 25 spheres", medians / base[0], at_most=5)
            show("and in the mean", f"{spread(means / base[1])} times")
    for (name, count), points in scans.items():
        _race_trees(f"{name} of {count:,} points", SafetyFilter(few), points)


def _race_trees(label, safety, points):
    def replace():
        safety.set_cloud("scan", points, safety.config.robot.home)

    rounds = take_turns({"ours": _timed(replace), "scipy": _timed(lambda: cKDTree(points))}, 9)
    tracemalloc.start()
    replace()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    times = f"{spread(rounds['ours'])} ms", f"cKDTree {spread(rounds['scipy'])} ms"
    show(f"replacing {label}", *times, f"at most {rounded(peak / 1e6)} MB")
    show_ratio("faster than cKDTree", rounds["scipy"] / rounds["ours"], at_least=2)


def _timed(work):
    while True:
        began = time.perf_counter()
        work()
        yield (time.perf_counter() - began) * 1000
