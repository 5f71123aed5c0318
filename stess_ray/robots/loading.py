"""Builds a model from an arm's description, its tool and its attachments."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from stess_ray.arrays import Array
from stess_ray.config import Config, ConfigError
from stess_ray.config.catalog import Fingers, catalog
from stess_ray.config.chain import find_chain, shipped_description
from stess_ray.config.description import Description, Inertial, Joint, Visual
from stess_ray.config.robot import Robot
from stess_ray.config.schema import Source
from stess_ray.poses import pose_at, rotation_matrix, transformed, turned_by
from stess_ray.robots.inertia import (
    PLACEHOLDER,
    Inertia,
    combined,
    declared_inertia,
    uniform_inertia,
)
from stess_ray.robots.model import Frame, Gripper, Part, RobotModel
from stess_ray.robots.solids import Solid, enclosing_points, place, swept

_HOLDING_SHARE = 0.65  # of its torque limit, that a joint must be able to hold the arm at home with


def load_model(config: Config) -> RobotModel:
    return build_model(config.robot, config.sources.robot)


@lru_cache(16)
def build_model(robot: Robot, source: Source | None) -> RobotModel:
    chain = find_chain(robot, source)
    tree = _Tree(chain.joints, chain.shipped.inertials)
    tree.add(chain.description, chain.description.root, Frame(0, np.eye(4)), None)
    has_masses = any(link and pieces for link, pieces in tree.masses.items())
    own_masses = tree.inertias() if has_masses else None
    tip, gripper = tree.frames[chain.tip_link], None
    hand = chain.tool_links or [name for name, at in tree.frames.items() if at.link == tip.link]
    if robot.tool:
        tool = catalog().tools[robot.tool]
        description, tree.one_hull = shipped_description(tool.urdf), tool.one_hull
        tree.add(description, description.root, tip, tree.nearest_part[chain.tip_link])
        tip, gripper = tree.frames["tip"], tree.free_fingers(tool.fingers) if tool.fingers else None
    tree.parts = [part._replace(may_touch=part.name in hand) for part in tree.parts]
    frames = tree.frames | {"tip": Frame(tip.link, tip.pose @ pose_at(robot.tip.offset))}
    for index, attachment in enumerate(robot.attached):
        link, pose = frames[attachment.link]
        name = attachment.name or f"attached{index}"
        solids = (place(attachment, pose),)
        tree.parts.append(Part(name, link, solids, may_touch=attachment.may_touch))
        tree.masses[link].append(uniform_inertia(attachment).moved(pose))
    base = pose_at(robot.base_position, turned_by(np.array([0, 0, robot.base_yaw])))
    inertias = tree.inertias() if own_masses else (PLACEHOLDER,) * len(chain.joints)
    geometry = base, np.array(tree.mounts), frames, tuple(tree.parts)
    model = RobotModel(robot, source, chain, *geometry, inertias, chain.max_torque, gripper)
    return replace(model, max_torque=_believable_torques(model, own_masses))


def _believable_torques(model: RobotModel, own_masses: tuple[Inertia, ...] | None) -> Array:
    """An effort that could not hold the bare arm at home is a placeholder, as many URDFs have."""
    robot, limits = model.settings, model.max_torque
    if not own_masses:
        if robot.max_torque:
            raise ConfigError("robot.max_torque: has no effect, as the URDF has no <inertial>")
        return np.full(model.joints, np.inf)
    if robot.max_torque or robot.model:
        return limits
    needed = np.abs(replace(model, inertias=own_masses).holding_torques(robot.home))
    return np.where(needed < _HOLDING_SHARE * limits, limits, np.inf)


class _Tree:
    """Walks descriptions from the base outward."""

    def __init__(self, moving: Sequence[Joint], inertials: Mapping[str, Inertial]) -> None:
        """`inertials` replace the descriptions' own."""
        self._moving, self._inertials = moving, inertials
        self.masses: dict[int, list[Inertia]] = defaultdict(list)
        self.one_hull: Sequence[str] = ()
        self.mounts: list[Array] = []
        self.frames: dict[str, Frame] = {}
        self.parts: list[Part] = []
        self.nearest_part: dict[str, str | None] = {}

    def inertias(self) -> tuple[Inertia, ...]:
        return tuple(combined(self.masses[link + 1]) for link in range(len(self._moving)))

    def free_fingers(self, settings: Fingers) -> Gripper:
        """Their part grows to hold them wherever they are, so that opening is always safe."""
        index = [part.name for part in self.parts].index(settings.link)
        closed, across = self.parts[index], self.frames[settings.link].pose[:3, 1]
        fingers = tuple(
            closed._replace(solids=(solid,), visuals=(visual,), may_touch=True)
            for solid, visual in zip(closed.solids, closed.visuals, strict=True)
        )
        directions = np.array([across, -across])
        strokes = [
            np.vstack([finger.enclosing_points() + shift for shift in (0, settings.stroke * way)])
            for finger, way in zip(fingers, directions, strict=True)
        ]
        self.parts[index] = closed._replace(solids=tuple(strokes))
        return Gripper(settings, fingers, directions)

    def add(self, description: Description, name: str, frame: Frame, joined_to: str | None) -> None:
        link = description.links[name]
        solids = tuple(place(shape, frame.pose) for shape in link.shapes)
        visuals = tuple((one.file, frame.pose @ _origin(one)) for one in link.visuals)
        # Each shape is a part, as one may meet its neighbour at the joint and another be far away.
        groups = [solids] if name in self.one_hull else [(solid,) for solid in solids]
        self.parts += [Part(name, frame.link, group, joined_to, visuals) for group in groups]
        joined_to = name if solids else joined_to
        self.frames[name], self.nearest_part[name] = frame, joined_to
        if inertial := self._inertials.get(name, link.inertial):
            self.masses[frame.link].append(declared_inertia(inertial).moved(frame.pose))
        for joint in description.joints_from[name]:
            pose = frame.pose @ _origin(joint)
            if joint.type == "fixed":
                self.add(description, joint.child, Frame(frame.link, pose), joined_to)
            elif joint in self._moving:
                self.mounts.append(pose @ _z_onto(joint.axis))
                child = Frame(frame.link + 1, _z_onto(joint.axis).T)
                self.add(description, joint.child, child, joined_to)
            else:
                self.parts += [
                    Part(loose, frame.link, (transformed(frame.pose, points),), joined_to)
                    for loose, points in _anywhere(description, joint)
                ]
                self.masses[frame.link] += _masses_behind(description, joint, frame.pose)


def _masses_behind(description: Description, joint: Joint, frame: Array) -> Iterator[Inertia]:
    """For a joint that we do not drive, taken to be at zero."""
    pose = frame @ _origin(joint)
    if inertial := description.links[joint.child].inertial:
        yield declared_inertia(inertial).moved(pose)
    for further in description.joints_from[joint.child]:
        yield from _masses_behind(description, further, pose)


def _anywhere(description: Description, joint: Joint) -> Iterator[tuple[str, Array]]:
    """For a joint that we do not drive: hulls of the links behind it, wherever they may be."""
    solids: list[Solid] = [place(s, np.eye(4)) for s in description.links[joint.child].shapes]
    behind = [(joint.child, np.vstack([*map(enclosing_points, solids)]))] if solids else []
    for further in description.joints_from[joint.child]:
        behind += _anywhere(description, further)
    turn, bounds = _z_onto(joint.axis), joint.bounds or (-math.pi, math.pi)
    for name, points in behind:
        if joint.type != "fixed":
            about_z = transformed(turn.T, points)
            points = transformed(turn, swept(about_z, joint.type == "prismatic", *bounds))
        yield name, transformed(_origin(joint), points)


def _origin(element: Joint | Visual) -> Array:
    return pose_at(element.position, rotation_matrix(element.quat_xyzw))


def _z_onto(axis: Sequence[float]) -> Array:
    x, y, z = axis
    across = math.hypot(x, y)
    about = np.array([-y, x, 0]) / across if across else np.array([1.0, 0, 0])
    return pose_at(rotation=turned_by(about * math.atan2(across, z)))
