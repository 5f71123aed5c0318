"""The arms and tools that ship, as robots/models/catalog.yaml lists them."""

from functools import cache
from pathlib import Path
from typing import Any

import yaml

from stess_ray.config.description import Inertial
from stess_ray.config.fields import Joints, Point, Section

MODELS = Path(__file__).parents[1] / "robots" / "models"


class Slowdown(Section):
    """Toward `lower` or `upper`, d away, a joint's speed is at most sqrt(slope d) - offset."""

    slope: Joints
    offset: Joints
    lower: Joints
    upper: Joints


class ShippedArm(Section):
    """Limits and inertials that are not given are the URDF's."""

    urdf: str = ""
    defaults: dict[str, Any] = {}  # noqa: RUF012 (pydantic copies it)
    tip_link: str | None = None
    lower: Joints | None = None
    upper: Joints | None = None
    max_velocity: Joints | None = None
    max_acceleration: Joints | None = None
    max_speed: float | None = None
    max_spin: float | None = None
    inertials: dict[str, Inertial] = {}  # noqa: RUF012
    slowdown: Slowdown | None = None
    padding: dict[str, float] = {}  # noqa: RUF012
    unchecked: tuple[tuple[str, str | tuple[str, ...]], ...] = ()


class Fingers(Section):
    """The two shapes of `link` slide apart, the first along its y and the second against it."""

    link: str
    stroke: float
    """Of each, in m. The speed and the force are each one's too."""
    speed: float
    force: float


class ShippedTool(Section):
    """Its URDF's root is mounted on the arm, and it has a link named `tip`."""

    urdf: str
    one_hull: tuple[str, ...] = ()
    fingers: Fingers | None = None


class Catalog(Section):
    arms: dict[str, ShippedArm]
    tools: dict[str, ShippedTool]
    base_frames: tuple[str, ...]
    frame_aliases: dict[str, tuple[str, Point]]


@cache
def catalog() -> Catalog:
    return Catalog(**yaml.load((MODELS / "catalog.yaml").read_text(), yaml.CSafeLoader))
