"""Reads a URDF and its SRDF, and refuses what no filter could protect."""

import io
import os
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, TreeBuilder, tostring
from xml.parsers import expat

import numpy as np
from pydantic import ValidationError

from stess_ray.cache import digest, remembered
from stess_ray.config.description import Description, Hull, Inertial, Joint, Link, Visual
from stess_ray.config.documents import read_text
from stess_ray.config.fields import ConfigError
from stess_ray.config.importers.meshes import read_hull
from stess_ray.config.paths import find_file
from stess_ray.config.shapes import Box, Cylinder, Sphere

_MOST_LINKS = 500
_JOINT_TYPES = ("fixed", "revolute", "continuous", "prismatic")
_MOMENTS = ("ixx", "ixy", "ixz", "iyy", "iyz", "izz")
_UNUSED = ("material", "dynamics", "calibration", "transmission", "gazebo")


def read_urdf(path: Path, with_visuals: bool = False) -> Description:
    """Its readers are slow to import, so the result is kept, with a checksum of each mesh."""
    text, folder = read_text(path), path.absolute().parent

    def derive() -> dict[str, Any]:
        reader = _Reader(folder, with_visuals)
        description = reader.read(_parse_xml(text))
        return {"description": description.model_dump_json(), "meshes": reader.sums}

    def is_current(stored: dict[str, Any]) -> bool:
        return all(_sum(name, folder) == then for name, then in stored["meshes"].items())

    with _naming(str(path)):
        stored = remembered(f"{folder} {with_visuals} {text}".encode(), derive, is_current)
    return Description.model_validate_json(stored["description"])


def read_srdf(path: Path) -> tuple[tuple[str, str], ...]:
    """Its `disable_collisions`."""
    text = read_text(path)
    with _naming(str(path)):
        entries = _parse_xml(text).findall("disable_collisions")
        if not entries:
            raise ConfigError("has no <disable_collisions>, which is all that we read of an SRDF")
        return tuple((entry.get("link1", ""), entry.get("link2", "")) for entry in entries)


@contextmanager
def _naming(subject: str) -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        problem = error.errors()[0]
        fault = problem["msg"].removeprefix("Value error, ").removeprefix("Input ")
        hint = "; lengths are in metres" * ("1000" in fault)
        raise ConfigError(f"{subject}: {problem['loc'][0]}: {fault}{hint}") from None
    except ValueError as error:
        raise ConfigError(f"{subject}: {error}") from None


def _sum(mesh: str, folder: Path) -> str:
    file = find_file(mesh, folder)
    return digest(os.fsencode(file) + file.read_bytes())


def _parse_xml(text: str) -> Element:
    """Strictly, as yourdfpy would make do with half a file; but URDFs use undeclared prefixes."""
    parser, builder = expat.ParserCreate(), TreeBuilder()

    def start(tag: str, attributes: dict[str, str]) -> None:
        if tag.startswith("xacro:") or any("${" in value for value in attributes.values()):
            raise ConfigError("this is a xacro file; make a URDF of it with `xacro` first")
        plain = {key: value for key, value in attributes.items() if ":" not in key}
        plain.pop("xmlns", None)
        builder.start(tag.replace(":", "_"), plain)

    parser.StartElementHandler, parser.EndElementHandler = start, builder.end
    try:
        parser.Parse(text.lstrip(), True)
    except expat.ExpatError as error:
        raise ConfigError(f"not well-formed XML: {error}") from None
    if (root := builder.close()).tag != "robot":
        raise ConfigError(f"should begin with <robot>, not <{root.tag}>")
    return root


def _interpret(element: Element) -> Any:
    """One link or joint at a time, so that an error can name it."""
    import yourdfpy

    for parent in list(element.iter()):
        parent[:] = [child for child in parent if child.tag not in _UNUSED]
    alone = io.BytesIO(b'<robot name="">%b</robot>' % tostring(element))
    try:
        robot = yourdfpy.URDF.load(alone, build_scene_graph=False, load_meshes=False).robot
    except (AttributeError, IndexError, KeyError, TypeError) as error:
        raise ConfigError(f"an element or an attribute is missing ({error})") from None
    return (robot.links or robot.joints)[0]


class _Reader:
    def __init__(self, folder: Path, with_visuals: bool) -> None:
        self._folder, self._with_visuals = folder, with_visuals
        self.sums: dict[str, str] = {}

    def read(self, robot: Element) -> Description:
        if not 0 < len(robot.findall("link")) <= _MOST_LINKS:
            raise ConfigError(f"should have from 1 to {_MOST_LINKS} links")
        links, joints = {}, []
        for element in robot.findall("joint"):
            with _naming(f"the joint {element.get('name')!r}"):
                joints.append(_joint(element))
        root = _root([str(element.get("name")) for element in robot.findall("link")], joints)
        for element in robot.findall("link"):
            with _naming(f"the link {element.get('name')!r}"):
                links[element.attrib.get("name", "")] = self._link(element)
        return Description(root=root, links=links, joints=tuple(joints))

    def _link(self, element: Element) -> Link:
        """What is only drawn can be hit all the same, so it stands in for a missing collision."""
        if element.find("collision") is not None and not self._with_visuals:
            element[:] = [child for child in element if child.tag != "visual"]
        for moments in element.findall("inertial/inertia"):  # yourdfpy would take 1 for the rest
            moments.attrib = dict.fromkeys(_MOMENTS, "0") | moments.attrib
        link = _interpret(element)
        drawn = [one for one in link.visuals if self._with_visuals]
        return Link(
            shapes=tuple(map(self._shape, link.collisions or link.visuals)),
            visuals=tuple(
                Visual(file=str(self._find(one.geometry.mesh)), **_pose(one)) for one in drawn
            ),
            inertial=_inertial(link.inertial),
        )

    def _shape(self, element: Any) -> Sphere | Box | Cylinder | Hull:
        geometry = element.geometry
        if geometry.sphere:
            return Sphere(radius=geometry.sphere.radius, **_pose(element))
        if geometry.box:
            return Box(size=geometry.box.size.tolist(), **_pose(element))
        if geometry.cylinder:
            return Cylinder(**vars(geometry.cylinder), **_pose(element))
        scale, origin = geometry.mesh.scale, _origin(element)
        points = read_hull(self._find(geometry.mesh), np.array(1.0 if scale is None else scale))
        return Hull(points=(points @ origin[:3, :3].T + origin[:3, 3]).round(6).tolist())

    def _find(self, mesh: Any) -> Path:
        name = mesh.filename or ""
        self.sums[name] = _sum(name, self._folder)
        return find_file(name, self._folder)


def _origin(element: Any) -> Any:
    return np.eye(4) if element.origin is None else element.origin


def _pose(element: Any) -> dict[str, Any]:
    from scipy.spatial.transform import Rotation

    origin = _origin(element)
    turn = Rotation.from_matrix(origin[:3, :3]).as_quat()
    return {"position": origin[:3, 3].tolist(), "quat_xyzw": turn.tolist()}


def _inertial(element: Any) -> Inertial | None:
    if not (element and element.mass):
        return None
    tensor = np.zeros((3, 3)) if element.inertia is None else element.inertia
    return Inertial(
        mass=element.mass, inertia=tensor[np.triu_indices(3)].tolist(), **_pose(element)
    )


def _joint(element: Element) -> Joint:
    joint = _interpret(element)
    if joint.type not in _JOINT_TYPES:
        raise ConfigError(f"its type is {joint.type!r}; we know {', '.join(_JOINT_TYPES)}")
    limit, bounds = joint.limit, None
    if limit and joint.type != "continuous":
        lower, upper = limit.lower or 0.0, limit.upper or 0.0
        soft = joint.safety_controller  # where the maker's controller stops; MoveIt keeps to it too
        if soft and (soft.soft_lower_limit or 0) < (soft.soft_upper_limit or 0):
            lower = max(lower, soft.soft_lower_limit or 0)
            upper = min(upper, soft.soft_upper_limit or 0)
        bounds = (lower, upper) if lower < upper else None
    return Joint(
        **{key: getattr(joint, key) for key in ("name", "type", "parent", "child")},
        **_pose(joint),
        axis=(0, 0, 1) if joint.type == "fixed" else joint.axis.tolist(),
        bounds=bounds,
        max_velocity=limit.velocity if limit and (limit.velocity or 0) > 0 else None,
        max_torque=limit.effort if limit and 0 < (limit.effort or 0) < np.inf else None,
        mimics=joint.mimic is not None,
    )


def _root(links: list[str], joints: list[Joint]) -> str:
    """Raises unless the links form one tree."""
    for name, count in Counter(links).items():
        if count > 1:
            raise ConfigError(f"two links are named {name!r}")
    into: dict[str, Joint] = {}
    for joint in joints:
        for link in {joint.parent, joint.child}.difference(links):
            raise ConfigError(f"the joint {joint.name!r} names a link {link!r} that is not there")
        if joint.child in into:
            raise _loop(joint)
        into[joint.child] = joint
    for link in links:
        for _ in links:
            link = into[link].parent if link in into else link
        if link in into:
            raise _loop(into[link])
    first, *others = (link for link in links if link not in into)
    if others:
        raise ConfigError(f"no joints lead from the link {first!r} to the link {others[0]!r}")
    return first


def _loop(joint: Joint) -> ConfigError:
    return ConfigError(
        f"the joint {joint.name!r} closes a loop at the link {joint.child!r}; "
        "only a serial arm can be protected"
    )
