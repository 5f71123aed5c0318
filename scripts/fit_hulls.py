"""Fit the filter's collision shapes to PyBullet's meshes and write stess_ray/safety/hulls.json.

Each shape is the convex hull of some of a mesh's vertices, grown by a radius. The vertex farthest
outside is added until all are within a tolerance; the radius then takes in the rest.
"""

import json
from pathlib import Path

import numpy as np
import pybullet_data
from scipy.optimize import nnls
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

from stess_ray import panda

TOLERANCE = 0.004
BULLET_MARGIN = 0.001  # PyBullet grows every convex mesh by this
MESHES = Path(pybullet_data.getDataPath(), "franka_panda/meshes/collision")


def read_vertices(mesh: str) -> np.ndarray:
    lines = (MESHES / f"{mesh}.obj").read_text().splitlines()
    return np.array([line.split()[1:4] for line in lines if line.startswith("v ")], dtype=float)


def meshes_in_link_frames() -> dict[str, np.ndarray]:
    finger = read_vertices("finger") + np.array([0, 0, panda.FINGER_OFFSET])
    on_flange = {
        "hand": read_vertices("hand"),
        "fingers": np.vstack([finger, finger * (-1, -1, 1)]),
    }
    turn = Rotation.from_euler("z", panda.HAND_YAW)
    return {link: read_vertices(link) for link in panda.LINKS} | {
        name: turn.apply(vertices) + np.array([0, 0, panda.FLANGE])
        for name, vertices in on_flange.items()
    }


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
    shapes = {name: fit(vertices) for name, vertices in meshes_in_link_frames().items()}
    lines = ",\n".join(f'"{name}": {json.dumps(shape)}' for name, shape in shapes.items())
    (Path(panda.__file__).parent / "safety/hulls.json").write_text(f"{{\n{lines}\n}}\n")
