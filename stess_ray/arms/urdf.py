"""The Panda as URDF: PyBullet's collision meshes and a rigid tool.

The joints have no stops, which would hide from an audit that the filter crossed a limit.
"""

import math
from pathlib import Path
from xml.sax.saxutils import quoteattr

import numpy as np
import pybullet_data

from stess_ray import panda
from stess_ray.arrays import Array

_MESHES = Path(pybullet_data.getDataPath(), "franka_panda/meshes/collision")
_MASSES = (2.9, 2.7, 2.73, 2.04, 2.08, 3.0, 1.3, 0.5)  # kg


def link_names(tool: str) -> tuple[str, ...]:
    """By PyBullet's link index plus one. The fingers are closed, and part of the hand."""
    return (*panda.LINKS, tool)


def mesh_vertices(part: str) -> Array:
    """Of a part other than the rod, in the frame of the link that carries it."""
    mesh = "finger" if part == "fingers" else part
    lines = (_MESHES / f"{mesh}.obj").read_text().splitlines()
    vertices = np.array([line.split()[1:4] for line in lines if line.startswith("v ")], dtype=float)
    if part in panda.LINKS:
        return vertices
    if part == "fingers":
        vertices = np.vstack([vertices, vertices * (-1, -1, 1)])
        vertices[:, 2] += panda.FINGER_OFFSET
    cos, sin = math.cos(panda.HAND_YAW), math.sin(panda.HAND_YAW)
    return vertices @ [[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]] + (0, 0, panda.FLANGE)


def panda_urdf(tool: str) -> str:
    elements = [
        _link(name, mass, [(_mesh(name), _origin())])
        for name, mass in zip(panda.LINKS, _MASSES, strict=True)
    ]
    elements += [_revolute_joint(joint) for joint in range(panda.JOINTS)]
    if tool == "rod":
        rod = f'<cylinder radius="{panda.ROD_RADIUS}" length="{panda.ROD_LENGTH}"/>'
        elements.append(_link(tool, 0.2, [(rod, _origin(z=panda.ROD_LENGTH / 2))]))
    else:
        fingers = [(_mesh("finger"), _origin(z=panda.FINGER_OFFSET, yaw=y)) for y in (0, math.pi)]
        elements.append(_link(tool, 0.73, [(_mesh("hand"), _origin()), *fingers]))
    mount = _origin(z=panda.FLANGE, yaw=panda.HAND_YAW if tool == "hand" else 0)
    elements.append(
        f'<joint name="flange" type="fixed"><parent link="link7"/><child link="{tool}"/>'
        f"{mount}</joint>"
    )
    return '<robot name="panda">{}</robot>'.format("\n".join(elements))


def _origin(x: float = 0, y: float = 0, z: float = 0, roll: float = 0, yaw: float = 0) -> str:
    return f'<origin xyz="{x} {y} {z}" rpy="{roll} 0 {yaw}"/>'


def _mesh(name: str) -> str:
    return f"<mesh filename={quoteattr(str(_MESHES / f'{name}.obj'))}/>"


def _link(name: str, mass: float, shapes: list[tuple[str, str]]) -> str:
    collisions = "".join(
        f"<collision>{origin}<geometry>{geometry}</geometry></collision>"
        for geometry, origin in shapes
    )
    # PyBullet ignores this inertia, and works one out from the shape and the mass.
    inertia = '<inertia ixx="1" iyy="1" izz="1" ixy="0" ixz="0" iyz="0"/>'
    inertial = f'<inertial><mass value="{mass}"/>{inertia}</inertial>'
    return f'<link name="{name}">{inertial}{collisions}</link>'


def _revolute_joint(joint: int) -> str:
    a, d, alpha = panda.DH_A[joint], panda.DH_D[joint], panda.DH_ALPHA[joint]
    return (
        f'<joint name="joint{joint + 1}" type="continuous">'
        f'<parent link="link{joint}"/><child link="link{joint + 1}"/>'
        f'{_origin(a, -d * math.sin(alpha), d * math.cos(alpha), roll=alpha)}<axis xyz="0 0 1"/>'
        "</joint>"
    )
