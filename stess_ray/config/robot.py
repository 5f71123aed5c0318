"""The `robot` section: which arm it is, where it stands and what it carries."""

from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from stess_ray.config.catalog import catalog
from stess_ray.config.fields import (
    NONE_IS_EMPTY,
    Joints,
    NonNegative,
    Number,
    Point,
    Positive,
    Section,
)
from stess_ray.config.shapes import Box, Capsule, Cylinder, Sphere

PerJoint = Annotated[
    tuple[Positive, ...],
    BeforeValidator(lambda value: value if isinstance(value, list | tuple) else [value]),
]
"""One number stands for all joints."""


class Carried(Section):
    link: str
    mass: NonNegative = 0.0
    """In kg, spread evenly."""
    may_touch: bool = False
    """Whether it may push objects, as the hand may."""


class AttachedSphere(Carried, Sphere):
    pass


class AttachedBox(Carried, Box):
    pass


class AttachedCylinder(Carried, Cylinder):
    pass


class AttachedCapsule(Carried, Capsule):
    pass


Attachment = Annotated[
    AttachedSphere | AttachedBox | AttachedCylinder | AttachedCapsule, Field(discriminator="shape")
]
"""A shape in the frame of a link."""


class Tip(Section):
    link: str | None = None
    """The tool is mounted here."""
    offset: Point = (0.0, 0.0, 0.0)
    """From the tool's own tip, or else from the link."""


class Robot(Section):
    model: str | None = None
    urdf: str | None = None
    srdf: str | None = None
    tool: str | None = None
    tip: Tip = Tip()
    base_position: Point = (0.0, 0.0, 0.0)
    base_yaw: Number = 0.0
    home: Joints
    max_velocity: PerJoint | None = None
    max_acceleration: PerJoint | None = None
    max_jerk: PerJoint | None = None
    max_torque: PerJoint | None = None
    max_speed: Positive | None = None
    """Of `tip.link`, as is `max_spin`."""
    max_spin: Positive | None = None
    attached: Annotated[tuple[Attachment, ...], NONE_IS_EMPTY] = ()

    @property
    def has_gripper(self) -> bool:
        return bool(self.tool and catalog().tools[self.tool].fingers)

    @model_validator(mode="before")
    @classmethod
    def _with_the_models_defaults(cls, given: Any) -> Any:
        given = given or {}
        if not isinstance(given, dict) or given.get("urdf"):
            return given
        default, arms = next(iter(catalog().arms)), catalog().arms
        name = given.get("model") or default
        return arms.get(str(name), arms[default]).defaults | given | {"model": name}

    @field_validator("model", "tool")
    @classmethod
    def _in_the_catalog(cls, name: str | None, field: Any) -> str | None:
        names = [*catalog().arms] if field.field_name == "model" else [*catalog().tools, "none"]
        if name not in (None, *names):
            raise ValueError(f"should be {' or '.join(map(repr, names))}")
        return None if name == "none" else name

    @model_validator(mode="after")
    def _one_arm(self) -> Self:
        if self.model and self.urdf:
            raise ValueError("give either model or urdf")
        if self.srdf and not self.urdf:
            raise ValueError("srdf goes with urdf")
        if self.urdf and not self.max_acceleration:
            raise ValueError("give max_acceleration, in rad/s^2 or m/s^2, as a URDF has none")
        return self
