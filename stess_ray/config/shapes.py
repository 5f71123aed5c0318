"""Convex shapes as users declare them. `position` is the centre; `length` is along the shape's z."""

import math
from abc import abstractmethod
from typing import Annotated, Literal

from pydantic import Field

from stess_ray.config.fields import Length, NonNegative, Point, Quaternion, Section, exactly


class Shape(Section):
    shape: str
    name: str | None = None
    position: Point
    quat_xyzw: Quaternion = (0.0, 0.0, 0.0, 1.0)

    @property
    @abstractmethod
    def outer_radius(self) -> float:
        """Of a ball around `position` that holds the shape."""

    def least_distance(self, point: tuple[float, ...]) -> float:
        """The shape is no nearer than this."""
        return math.dist(self.position, point) - self.outer_radius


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
