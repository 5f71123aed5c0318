"""Fit the filter's collision shapes to PyBullet's meshes and write stess_ray/safety/hulls.json.

Each shape is the convex hull of some of a mesh's vertices, grown by a radius. The vertex farthest
outside is added until all are within a tolerance; the radius then takes in the rest.
"""

import json
from pathlib import Path

import numpy as np
from scipy.optimize import nnls
from scipy.spatial import ConvexHull

from stess_ray import panda
from stess_ray.arms.urdf import mesh_vertices

TOLERANCE = 0.004
BULLET_MARGIN = 0.001  # PyBullet grows every convex mesh by this


def distance_to_hull(points: np.ndarray, vertex: np.ndarray) -> float:
    weights, _ = nnls(np.vstack([(points - vertex).T, np.ones(len(points))]), np.eye(4)[3])
    return float(np.linalg.norm(weights @ points / weights.sum() - vertex))


def fit(vertices: np.ndarray) -> dict[str, object]:
    corners = vertices[ConvexHull(vertices).vertices]
    points = corners[:1].round(5)
    while True:
        gaps = np.array([distance_to_hull(points, corner) for corner in corners])
        if gaps.max() <= TOLERANCE:
            print(f"{len(points)} points, {gaps.max() * 1000:.1f} mm outside the mesh")
            radius = round(gaps.max() + BULLET_MARGIN + 1e-5, 5)
            return {"radius": radius, "points": points.tolist()}
        points = np.vstack([points, corners[gaps.argmax()].round(5)])


if __name__ == "__main__":
    shapes = {name: fit(mesh_vertices(name)) for name in panda.part_names("hand")}
    lines = ",\n".join(f'"{name}": {json.dumps(shape)}' for name, shape in shapes.items())
    (Path(panda.__file__).parent / "safety/hulls.json").write_text(f"{{\n{lines}\n}}\n")
