"""The Panda's collision shapes, which enclose PyBullet's meshes (scripts/fit_hulls.py)."""

import json
from pathlib import Path

import numpy as np

from stess_ray import panda
from stess_ray.arrays import Array
from stess_ray.config.schema import Robot
from stess_ray.jit import Record
from stess_ray.scene.bodies import BODY, CYLINDER, HULL
from stess_ray.scene.links import base_pose

_HULLS = json.loads(Path(__file__).with_name("hulls.json").read_text())


def install_robot(state: Record, robot: Robot) -> Array:
    """Write the robot into the state, and return its parts as bodies."""
    state["poses"][0] = base_pose(robot.base_position, robot.base_yaw)
    state["tip_offset"] = 0, 0, panda.TIP_OFFSET[robot.tool]

    names = panda.part_names(robot.tool)
    state["parts"] = len(names)
    for near, far in panda.self_collision_pairs(robot.tool):
        state["can_touch"][names.index(near), names.index(far)] = True

    parts, used = np.zeros(len(names), BODY), 0
    for index, (name, part) in enumerate(zip(names, parts, strict=True)):
        part["link"] = min(index, panda.JOINTS)
        if name == "rod":
            corners = _shape_rod(part)
        else:
            corners = _shape_hull(part, name, state["search"]["points"], used)
            used = part["last_point"]
        part["bound"] = np.linalg.norm(corners - part["offset"], axis=1).max() + part["radius"]
        part["extent"] = part["bound"]
        state["lever"][index] = _levers(corners, part["link"])
    return parts


def _shape_rod(part: Record) -> Array:
    part["core"] = CYLINDER
    part["half_size"] = panda.ROD_RADIUS, panda.ROD_RADIUS, panda.ROD_LENGTH / 2
    part["offset"] = 0, 0, panda.FLANGE + panda.ROD_LENGTH / 2
    return np.array([[panda.ROD_RADIUS, 0, panda.TIP_OFFSET["rod"]]])


def _shape_hull(part: Record, name: str, shared_points: Array, first: int) -> Array:
    corners = np.array(_HULLS[name]["points"])
    part["core"], part["radius"] = HULL, _HULLS[name]["radius"]
    part["offset"] = (corners.min(axis=0) + corners.max(axis=0)) / 2
    part["first_point"], part["last_point"] = first, first + len(corners)
    shared_points[first : first + len(corners)] = corners - part["offset"]
    return corners


def _levers(corners: Array, link: int) -> Array:
    """For each joint, a bound on the corners' distance from its axis that holds in any pose."""
    levers = np.zeros(panda.JOINTS)
    if link:
        levers[link - 1] = np.linalg.norm(corners[:, :2], axis=1).max()
        spans = np.hypot(panda.DH_A, panda.DH_D)
        for joint in range(link - 1):
            levers[joint] = spans[joint + 1 : link].sum() + np.linalg.norm(corners, axis=1).max()
    return levers
