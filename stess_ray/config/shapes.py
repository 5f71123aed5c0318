"""Obstacles as users declare them. `position` is the centre; `length` is along the shape's z."""

from typing import Annotated, Literal

from pydantic import Field

from stess_ray.config.fields import Length, NonNegative, Point, Quaternion, Section, exactly

MAX_OBSTACLES = 10_000


class Shape(Section):
    shape: str
    name: str | None = None
    position: Point
    quat_xyzw: Quaternion = (0.0, 0.0, 0.0, 1.0)


class Sphere(Shape):
    shape: Literal["sphere"] = "sphere"
    radius: Length


class Box(Shape):
    shape: Literal["box"] = "box"
    size: Annotated[tuple[Length, ...], exactly(3)]


class Cylinder(Shape):
    shape: Literal["cylinder"] = "cylinder"
    radius: Length
    length: Length


class Capsule(Shape):
    """`length` is between the centres of the caps."""

    shape: Literal["capsule"] = "capsule"
    radius: Length
    length: Annotated[NonNegative, Field(le=1000)]


Obstacle = Annotated[Sphere | Box | Cylinder | Capsule, Field(discriminator="shape")]
