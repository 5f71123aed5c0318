"""Reads the files of meshes and point clouds."""

from pathlib import Path

from stess_ray.config.geometry import Geometry, finite_points


def read_mesh(file: Path) -> Geometry:
    import trimesh

    mesh = trimesh.load_scene(file, process=False, skip_materials=True).to_mesh()
    return Geometry(mesh.vertices, mesh.faces)


def read_points(file: Path) -> Geometry:
    import numpy as np
    import trimesh

    points = np.load(file) if file.suffix == ".npy" else trimesh.load(file, process=False).vertices
    return Geometry(finite_points(points))
