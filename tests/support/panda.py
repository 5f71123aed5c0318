"""Facts about the Panda from Franka's data sheet and PyBullet's files, to check ours against."""

from pathlib import Path

import numpy as np
import pybullet_data
from scipy.spatial.transform import Rotation

CONTROL_DT = 0.005
LOWER = np.array([-2.8973, -1.7628, -2.8973, -3.0718, -2.8973, -0.0175, -2.8973])
UPPER = np.array([2.8973, 1.7628, 2.8973, -0.0698, 2.8973, 3.7525, 2.8973])
MAX_VELOCITY = np.array([2.175, 2.175, 2.175, 2.175, 2.61, 2.61, 2.61])
MAX_ACCELERATION = np.array([15.0, 7.5, 10.0, 12.5, 15.0, 20.0, 20.0])
LINKS = tuple(f"link{index}" for index in range(8))
TOOL_PARTS = {"hand": ("hand", "fingers"), "rod": ("rod",)}
MESHES = Path(pybullet_data.getDataPath(), "franka_panda/meshes/collision")


def part_names(tool):
    return LINKS + TOOL_PARTS[tool]


def self_collision_pairs(tool):
    pairs = [(near, far) for near in LINKS[:3] for far in LINKS[5:] + TOOL_PARTS[tool]]
    return pairs + ([("link5", "hand")] if tool == "hand" else [("link3", "rod"), ("link4", "rod")])


def mesh_vertices(part):
    """In the frame of the link that carries the part."""
    lines = (MESHES / f"{part.removesuffix('s')}.obj").read_text().splitlines()
    vertices = np.array([line.split()[1:4] for line in lines if line.startswith("v ")], dtype=float)
    if part == "fingers":
        vertices = np.vstack([vertices, vertices * (-1, -1, 1)]) + np.array([0, 0, 0.0584])
    if part in LINKS:
        return vertices
    return Rotation.from_euler("z", -np.pi / 4).apply(vertices) + np.array([0, 0, 0.107])
