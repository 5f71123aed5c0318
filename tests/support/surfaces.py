"""Small meshes and clouds of our own."""

import numpy as np
import trimesh

from stess_ray import load_config
from stess_ray.config.surfaces import Mesh, Points


def as_mesh(mesh, **fields):
    return Mesh(vertices=mesh.vertices, triangles=mesh.faces, **fields)


def as_cloud(mesh, count, noise=0.0, **fields):
    points = trimesh.sample.sample_surface(mesh, count, seed=0)[0]
    return Points(points=points + np.random.default_rng(0).normal(0, noise, (count, 3)), **fields)


def bowl(radius=0.16, depth=0.1):
    """An open surface without thickness, whose lowest point is its origin."""
    angles = np.linspace(0, np.pi / 2, 16)
    profile = np.column_stack([radius * np.sin(angles), depth * (1 - np.cos(angles))])
    return trimesh.creation.revolve(profile, sections=48)


def boxes(*sizes_and_centres):
    return trimesh.util.concatenate(
        [trimesh.creation.box(size).apply_translation(at) for size, at in sizes_and_centres]
    )


def shelf():
    """Open toward -x, with its origin at the middle of its foot."""
    boards = [((0.25, 0.5, 0.01), (0, 0, z)) for z in (0.25, 0.6)]
    sides = [((0.25, 0.01, 0.6), (0, y, 0.3)) for y in (-0.25, 0.25)]
    return boxes(*boards, *sides, ((0.01, 0.5, 0.6), (0.125, 0, 0.3)))


def among(preset, obstacles, *overrides):
    config = load_config(preset, ["scene.obstacles=[]", *overrides])
    scene = config.scene.model_copy(update={"obstacles": tuple(obstacles)})
    return config.model_copy(update={"scene": scene})
