"""The free bodies that the hand may touch, as users declare them."""

from collections.abc import Sequence
from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from stess_ray.config.fields import Number, Point, Section
from stess_ray.config.shapes import Box, Capsule, Cylinder, Shape, Sphere
from stess_ray.poses import rotation_matrix

MAX_OBJECTS, MAX_MASS = 8, 0.8  # kg of them all, as the hand may push them in a row
MAX_FORCE, FORCE_WINDOW = 30.0, 0.05  # N on an object, apart from the grasp, averaged over s
_THINNEST, _LONGEST = 0.01, 0.4  # m


class Loose(Section):
    name: Annotated[str, Field(min_length=1)]
    position: Point | None = None
    """Without one, each episode draws it."""
    # Heavier objects would take most of the force that is allowed, just to be moved.
    mass: Annotated[Number, Field(ge=0.01, le=0.5)] = 0.1
    # With more, an object jams between the hand and the table instead of sliding.
    friction: Annotated[Number, Field(ge=0.1, le=0.6)] = 0.5

    @property
    def half_sizes(self) -> tuple[float, ...]:
        """Along its own axes."""
        if isinstance(self, Box):
            return tuple(side / 2 for side in self.size)
        assert isinstance(self, Sphere | Cylinder | Capsule)
        ends = 0 if isinstance(self, Cylinder) else self.radius
        return self.radius, self.radius, getattr(self, "length", 0) / 2 + ends

    def half_height(self, quat_xyzw: Sequence[float]) -> float:
        """Of the box around it."""
        return float(np.abs(rotation_matrix(quat_xyzw)[2]) @ self.half_sizes)

    def at_origin(self) -> Self:
        return self.model_copy(update={"position": (0.0, 0.0, 0.0), "quat_xyzw": (0, 0, 0, 1.0)})

    @model_validator(mode="after")
    def _fits_a_hand(self) -> Self:
        assert isinstance(self, Shape)
        if not all(_THINNEST <= 2 * half <= _LONGEST for half in self.half_sizes):
            raise ValueError(f"an object should measure {_THINNEST} to {_LONGEST} m each way")
        return self


class LooseSphere(Loose, Sphere):
    pass


class LooseBox(Loose, Box):
    pass


class LooseCylinder(Loose, Cylinder):
    pass


class LooseCapsule(Loose, Capsule):
    pass


SceneObject = Annotated[
    LooseSphere | LooseBox | LooseCylinder | LooseCapsule, Field(discriminator="shape")
]
