"""All that we use of a URDF. It stands alone, so it can travel with a configuration."""

from collections import defaultdict
from functools import cached_property
from typing import Annotated, Literal

from pydantic import Field

from stess_ray.config.fields import (
    Direction,
    NonNegative,
    Number,
    Point,
    Quaternion,
    Section,
    exactly,
)
from stess_ray.config.shapes import Box, Cylinder, Sphere


class Hull(Section):
    """The convex hull of a mesh, which is also what PyBullet makes of a moving one."""

    shape: Literal["hull"] = "hull"
    points: tuple[tuple[float, float, float], ...]


class Visual(Section):
    file: str
    position: Point
    quat_xyzw: Quaternion


class Inertial(Section):
    mass: NonNegative
    position: Point
    """Of the centre of mass."""
    quat_xyzw: Quaternion = (0.0, 0.0, 0.0, 1.0)
    inertia: Annotated[tuple[Number, ...], exactly(6)]
    """About that centre: xx, xy, xz, yy, yz and zz, in kg m^2."""


class Link(Section):
    shapes: tuple[Annotated[Sphere | Box | Cylinder | Hull, Field(discriminator="shape")], ...]
    visuals: tuple[Visual, ...] = ()
    inertial: Inertial | None = None


class Joint(Section):
    name: str
    type: str
    parent: str
    child: str
    position: Point
    quat_xyzw: Quaternion
    axis: Direction
    bounds: tuple[float, float] | None
    max_velocity: float | None
    max_torque: float | None = None
    mimics: bool


class Description(Section):
    """A tree of links."""

    root: str
    links: dict[str, Link]
    joints: tuple[Joint, ...]
    unchecked: tuple[tuple[str, str], ...] = ()
    """The pairs of links that an SRDF exempts from collision checks."""

    @cached_property
    def joints_from(self) -> dict[str, list[Joint]]:
        by_parent = defaultdict(list)
        for joint in self.joints:
            by_parent[joint.parent].append(joint)
        return by_parent

    def path_to(self, link: str) -> list[Joint]:
        """The joints from the root."""
        into, path = {joint.child: joint for joint in self.joints}, []
        while link in into:
            path.append(into[link])
            link = into[link].parent
        return path[::-1]
