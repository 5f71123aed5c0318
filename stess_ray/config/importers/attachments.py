"""Puts the objects that MoveIt has attached to a link on the same link of our arm."""

import math
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from stess_ray.config.catalog import catalog
from stess_ray.config.chain import Chain
from stess_ray.config.errors import suggest
from stess_ray.config.importers.collector import Collector, obstacle
from stess_ray.config.importers.solids import Part, Plane
from stess_ray.config.importers.values import ORIGIN, Placement, numbers, shifted
from stess_ray.config.obstacles import Obstacle
from stess_ray.config.robot import Attachment
from stess_ray.config.shapes import Box, Cylinder, Sphere
from stess_ray.config.surfaces import Mesh

_ATTACHMENT: TypeAdapter[Attachment] = TypeAdapter(Attachment)
_THINNEST = 0.001  # m, for the box around a flat mesh


def attach(
    name: str, parts: Sequence[Part], frame: str, link: str, weight: Any, collector: Collector
) -> None:
    """The parts are placed in `frame`, which must move with `link`."""
    chain = collector.destination.chain
    carrier, _ = _our_frame(link, chain)
    holder, origin = _our_frame(frame, chain) if frame not in ("", "world") else ("", ORIGIN)
    if not holder or _last_joint(holder, chain) != _last_joint(carrier, chain):
        raise ValueError(f"give its pose in the frame of its link, with `frame_id: {link}`")
    (mass,) = numbers([weight or 0], 1, "weight")
    solids = [_convex(name, origin, part) for part in parts]
    volumes = [_volume(solid) for solid in solids]
    taken = {*chain.description.links, *chain.tool_links, *(a.name for a in collector.attached)}
    for solid, volume in zip(solids, volumes, strict=True):
        unique, number = name, 1
        while unique in taken:
            unique = f"{name}#{(number := number + 1)}"
        taken.add(unique)
        carried = {"name": unique, "link": holder, "mass": mass * volume / sum(volumes)}
        collector.attached.append(_ATTACHMENT.validate_python(solid.model_dump() | carried))
        collector.expect(len(collector.attached))


def _our_frame(name: str, chain: Chain) -> tuple[str, Placement]:
    """The link that a file means by that name, and where the named frame is on it."""
    frames = chain.frames()
    prefixes = "|".join(base.removesuffix("link0") for base in catalog().base_frames)
    short = re.sub(f"^({prefixes})", "", name)
    link, position = catalog().frame_aliases.get(short, (short, (0, 0, 0)))
    if name in frames:
        return name, ORIGIN
    if link in frames and (chain.shipped.urdf or link in chain.tool_links):
        return link, shifted(position)
    if link == "hand":
        raise ValueError(f"it is on {name!r}, and this arm has no hand; set robot.tool")
    if name in chain.description.links or short.endswith("finger"):
        raise ValueError(f"{name!r} moves on a joint that is not the arm's; attach it to the hand")
    raise ValueError(f"{name!r} is no link of the arm; {suggest(short, frames)}")


def _last_joint(link: str, chain: Chain) -> str | None:
    """Of those that move the link."""
    path = chain.description.path_to(link if link in chain.description.links else chain.tip_link)
    return next((joint.name for joint in reversed(path) if joint.type != "fixed"), None)


def _convex(name: str, origin: Placement, part: Part) -> Obstacle:
    """A mesh becomes the box around it, along its own axes."""
    if isinstance(part.shape, Plane):
        raise ValueError("the arm cannot carry a plane")
    where = origin.then(part.where)
    solid = obstacle(name, where, part.shape)
    if not isinstance(solid, Mesh):
        return solid
    low, high = solid.geometry.vertices.min(axis=0), solid.geometry.vertices.max(axis=0)
    box = {"shape": "box", "size": np.maximum(high - low, _THINNEST).tolist()}
    return obstacle(name, where.then(shifted((low + high) / 2)), box)


def _volume(solid: Obstacle) -> float:
    if isinstance(solid, Box):
        return math.prod(solid.size)
    if isinstance(solid, Cylinder):
        return math.pi * solid.radius**2 * solid.length
    assert isinstance(solid, Sphere)
    return 4 / 3 * math.pi * solid.radius**3
