"""The joints from an arm's base to its tip, with their limits, and what must agree with them."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from stess_ray.arrays import Array
from stess_ray.config import stack
from stess_ray.config.catalog import MODELS, ShippedArm, catalog
from stess_ray.config.description import Description, Joint
from stess_ray.config.errors import Misfit, suggest
from stess_ray.config.fields import check_count
from stess_ray.config.importers.urdf import read_urdf
from stess_ray.config.robot import Attachment, Robot
from stess_ray.config.schema import Config, Source
from stess_ray.config.surfaces import Points
from stess_ray.config.task import WITH_OBJECTS

MIN_JOINTS, MAX_JOINTS = 3, 9
_FINGER_OVERLAP = 0.012  # m that an object must stand above the margin
_KG_PER_NEWTON = 0.1  # of one finger's friction; the other one's is for accelerating
_JERK_PER_ACCELERATION = 500  # 1/s, as on both of Franka's arms


class Chain(NamedTuple):
    description: Description
    shipped: ShippedArm
    """Empty for a user's URDF."""
    tip_link: str
    joints: list[Joint]
    """Those that move."""
    lower: Array
    """Infinite for a continuous joint, as is `upper`."""
    upper: Array
    max_velocity: Array
    max_acceleration: Array
    max_jerk: Array
    max_torque: Array
    """Infinite where it is not known, as are the next two."""
    max_speed: float
    max_spin: float
    tool_links: tuple[str, ...]

    def frames(self) -> list[str]:
        """The names of the frames that the joints' positions fix."""
        links, moving = [self.description.root], {joint.name for joint in self.joints}
        for link in links:
            for joint in self.description.joints_from[link]:
                links += [joint.child] * (joint.type == "fixed" or joint.name in moving)
        return list(dict.fromkeys([*links, *self.tool_links, "tip"]))


@lru_cache
def shipped_description(file: str) -> Description:
    return read_urdf(MODELS / file, with_visuals=True)


_from_json = lru_cache(8)(Description.model_validate_json)


def find_chain(robot: Robot, source: Source | None) -> Chain:
    shipped = catalog().arms[robot.model] if robot.model else ShippedArm()
    description = _from_json(source.text) if source else shipped_description(shipped.urdf)
    tip_link = robot.tip.link or shipped.tip_link
    if tip_link not in description.links:
        choice = suggest(tip_link or "", description.links)
        fault = f"the arm has no link {tip_link!r}" if tip_link else "this key is required"
        raise Misfit(["robot", "tip", "link"], f"{fault}; {choice}")
    joints = [joint for joint in description.path_to(tip_link) if joint.type != "fixed"]
    if not MIN_JOINTS <= len(joints) <= MAX_JOINTS:
        raise Misfit(
            ["robot", "tip", "link"],
            f"{len(joints)} joints lead to {tip_link!r}, and an arm may have {MIN_JOINTS} to "
            f"{MAX_JOINTS}",
        )
    _require_limits(description, joints, has_velocities=bool(robot.max_velocity))

    def limit(key: str, makers: Sequence[float | None] | None) -> Array:
        """A user may lower the maker's limit, but not raise it."""
        most = np.array([value or np.inf for value in makers or [None] * len(joints)])
        given = getattr(robot, key) or most
        if len(given) > 1:
            _require_count(["robot", key], given, len(joints))
        for index in np.flatnonzero(given > most[: len(joints)]):
            raise Misfit(["robot", key], f"joint {index + 1} allows at most {most[index]:g}")
        return np.broadcast_to(given[: len(joints)], len(joints)).astype(float)

    def tip_limit(key: str) -> float:
        most = getattr(shipped, key) or np.inf
        if (given := getattr(robot, key) or most) > most:
            raise Misfit(["robot", key], f"this arm allows at most {most:g}")
        return float(given)

    max_acceleration = limit("max_acceleration", shipped.max_acceleration)
    efforts = [joint.max_torque for joint in joints]
    makers_jerk = [_JERK_PER_ACCELERATION * one for one in shipped.max_acceleration or ()]
    lower, upper = np.array([joint.bounds or (-np.inf, np.inf) for joint in joints]).T
    return Chain(
        *(description, shipped, tip_link, joints),
        np.array(shipped.lower or lower)[: len(joints)],
        np.array(shipped.upper or upper)[: len(joints)],
        limit("max_velocity", shipped.max_velocity or [joint.max_velocity for joint in joints]),
        max_acceleration,
        limit("max_jerk", makers_jerk)
        if robot.max_jerk
        else _JERK_PER_ACCELERATION * max_acceleration,
        # A URDF's effort is often a placeholder, so a user may replace it.
        limit("max_torque", None if source and robot.max_torque else efforts),
        tip_limit("max_speed"),
        tip_limit("max_spin"),
        tuple(shipped_description(catalog().tools[robot.tool].urdf).links if robot.tool else ()),
    )


def check_against_arm(config: Config) -> None:
    """Raises a `Misfit` for a setting that names a joint or a link that the arm does not have."""
    chain, home = find_chain(config.robot, config.sources.robot), config.robot.home
    _require_count(["robot", "home"], home, len(chain.joints))
    for index in np.flatnonzero((home < chain.lower) | (home > chain.upper)):
        unit = "metres" if chain.joints[index].type == "prismatic" else "radians"
        bounds = f"[{chain.lower[index]}, {chain.upper[index]}] {unit}"
        raise Misfit(["robot", "home"], f"joint {index + 1} should be within {bounds}")
    check_attachments(chain, config.robot.attached)
    check_stack(chain, config.filter.tasks)
    for number, obstacle in enumerate(config.scene.obstacles):
        if isinstance(obstacle, Points) and obstacle.joints is not None:
            path: list[str | int] = ["scene", "obstacles", number, "joints"]
            _require_count(path, obstacle.joints, len(chain.joints))
    _check_objects(config, chain)


def _check_objects(config: Config, chain: Chain) -> None:
    kind, objects = config.task.type, config.scene.objects
    if kind in WITH_OBJECTS and len(objects) < 1 + (kind == "stack"):
        needed = "two objects" if kind == "stack" else "an object"
        raise Misfit(["task", "type"], f"{kind} needs {needed} in scene.objects")
    if kind in WITH_OBJECTS:
        least = config.filter.kept_margin + _FINGER_OVERLAP
        if 2 * objects[0].half_height(objects[0].quat_xyzw) < least:
            fault = f"the fingers keep off the table, so it must be {least * 1000:.0f} mm high"
            raise Misfit(["scene", "objects", 0], fault)
    if kind in ("pick", "stack"):
        if not config.robot.has_gripper:
            raise Misfit(["task", "type"], f"{kind} needs robot.tool: gripper")
        fingers = catalog().tools[str(config.robot.tool)].fingers
        assert fingers
        if min(objects[0].half_sizes[:2]) >= fingers.stroke:
            fault = f"the fingers open to {2 * fingers.stroke} m, which is too little to grasp it"
            raise Misfit(["scene", "objects", 0], fault)
        if objects[0].mass > (most := fingers.force * objects[0].friction * _KG_PER_NEWTON):
            fault = f"with this friction the fingers can carry at most {most:.2g} kg"
            raise Misfit(["scene", "objects", 0, "mass"], fault)
    taken = {*chain.description.links, *chain.tool_links, *(a.name for a in config.robot.attached)}
    for index, one in enumerate(objects):
        if one.name in taken:
            raise Misfit(["scene", "objects", index, "name"], f"{one.name!r} is a part of the arm")


def check_attachments(chain: Chain, attached: Iterable[Attachment]) -> None:
    taken = {*chain.description.links, *chain.tool_links}
    for index, attachment in enumerate(attached):
        _require_frame(["robot", "attached", index, "link"], attachment.link, chain)
        if (name := attachment.name) and name in taken:
            raise Misfit(["robot", "attached", index, "name"], f"{name!r} is taken; choose another")
        taken.add(str(name))


def check_stack(chain: Chain, tasks: Mapping[str, stack.AnyTask]) -> None:
    count = len(chain.joints)
    for name, task in tasks.items():
        path: list[str | int] = ["filter", "tasks", name]
        if link := getattr(task, "link", None):
            _require_frame([*path, "link"], link, chain)
        positions = getattr(task, "positions", {})
        if not isinstance(positions, dict):
            _require_count([*path, "positions"], positions, count)
        elif max(positions, default=0) > count:
            raise Misfit([*path, "positions"], f"the joints are numbered from 1 to {count}")


def _require_limits(description: Description, moving: list[Joint], has_velocities: bool) -> None:
    """Other joints need bounds too, as their links are protected wherever they may be."""
    for joint in description.joints:
        fault = None
        if joint.type in ("revolute", "prismatic") and not joint.bounds:
            fault = "has no position limits; give it <limit lower upper>, with lower below upper"
        elif joint in moving and joint.mimics:
            fault = "mimics another, and the filter moves every joint by itself"
        elif joint in moving and not (joint.max_velocity or has_velocities):
            fault = "has no velocity limit; give it <limit velocity>, or set robot.max_velocity"
        if fault:
            raise Misfit(["robot", "urdf"], f"the joint {joint.name!r} {fault}")
    if not any(description.links[j.child].shapes for j in description.joints):
        raise Misfit(["robot", "urdf"], "no moving link has a <collision>, so none is protected")


def _require_count(path: list[str | int], values: Sequence[float] | Array, count: int) -> None:
    try:
        check_count(values, count)
    except ValueError as error:
        raise Misfit(path, str(error)) from None


def _require_frame(path: list[str | int], link: str, chain: Chain) -> None:
    if link not in (frames := chain.frames()):
        moves = link in chain.description.links
        fault = "moves on a joint that is not the arm's" if moves else "is no link of the arm"
        raise Misfit(path, f"{link!r} {fault}; {suggest(link, frames)}")
