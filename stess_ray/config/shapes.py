"""Convex shapes as users declare them. `position` is the centre; `length` is along its z."""

import math
from abc import abstractmethod
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field, TypeAdapter, ValidationError, model_validator

from stess_ray.arrays import Array
from stess_ray.config.fields import (
    Length,
    NonNegative,
    Number,
    Point,
    Quaternion,
    Section,
    check_count,
    exactly,
)
from stess_ray.poses import pose_at, quaternion, rotation_matrix, turned_by

_ANGLES = TypeAdapter(tuple[Number, Number, Number], config={"allow_inf_nan": False})
_FULL_TURN = 6.3  # rad, as people round it


class Shape(Section):
    shape: str
    name: str | None = None
    position: Point
    quat_xyzw: Quaternion = (0.0, 0.0, 0.0, 1.0)

    @model_validator(mode="before")
    @classmethod
    def _turned_by_rpy(cls, given: Any) -> Any:
        if not isinstance(given, dict) or "rpy" not in given:
            return given
        others = {key: value for key, value in given.items() if key != "rpy"}
        if given["rpy"] is None:
            return others
        if "quat_xyzw" in others:
            raise ValueError("give either rpy or quat_xyzw")
        return others | {"quat_xyzw": _from_rpy(given["rpy"])}

    @property
    def pose(self) -> Array:
        return pose_at(self.position, rotation_matrix(self.quat_xyzw))

    @property
    @abstractmethod
    def outer_radius(self) -> float:
        """Of a ball around `position` that holds the shape."""

    def least_distance(self, point: tuple[float, ...]) -> float:
        """The shape is no nearer than this."""
        return math.dist(self.position, point) - self.outer_radius


def _from_rpy(rpy: Any) -> list[float]:
    """As in a URDF: about the fixed x, then y, then z."""
    try:
        angles = _ANGLES.validate_python(check_count(rpy, 3, "rpy "))
    except ValidationError:
        raise ValueError("rpy should be three angles in radians, like [0, 0, 1.5708]") from None
    if max(map(abs, angles)) > _FULL_TURN:
        radians = ", ".join(f"{math.radians(angle):.5g}" for angle in angles)
        raise ValueError(f"rpy is in radians, and these look like degrees; write [{radians}]")
    roll, pitch, yaw = map(turned_by, np.diag(angles))
    return quaternion(yaw @ pitch @ roll).tolist()


class Sphere(Shape):
    shape: Literal["sphere"] = "sphere"
    radius: Length

    @property
    def outer_radius(self) -> float:
        return self.radius


class Box(Shape):
    shape: Literal["box"] = "box"
    size: Annotated[tuple[Length, ...], exactly(3)]

    @property
    def outer_radius(self) -> float:
        return math.hypot(*self.size) / 2


class Cylinder(Shape):
    shape: Literal["cylinder"] = "cylinder"
    radius: Length
    length: Length

    @property
    def outer_radius(self) -> float:
        return math.hypot(self.radius, self.length / 2)


class Capsule(Shape):
    """`length` is between the centres of the caps."""

    shape: Literal["capsule"] = "capsule"
    radius: Length
    length: Annotated[NonNegative, Field(le=1000)]

    @property
    def outer_radius(self) -> float:
        return self.radius + self.length / 2


ConvexShape = Annotated[Sphere | Box | Cylinder | Capsule, Field(discriminator="shape")]
