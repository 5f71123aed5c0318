"""Meshes and point clouds as users declare them. `position` is that of their own origin."""

from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BeforeValidator, ConfigDict, Field, model_validator

from stess_ray.config.fields import Joints, Length, Number, Point, exactly
from stess_ray.config.geometry import Geometry, finite_points
from stess_ray.config.geometry_files import read_mesh, read_points
from stess_ray.config.shapes import Shape

CLOUD_RADIUS = 0.004  # m

Scale = Annotated[
    tuple[Number, ...],
    exactly(3),
    BeforeValidator(lambda value: value if isinstance(value, list | tuple) else [value] * 3),
]
"""One number stands for all three axes."""


class Surface(Shape):
    model_config = ConfigDict(arbitrary_types_allowed=True)

    position: Point = (0.0, 0.0, 0.0)
    file: str | None = None
    scale: Scale = (1.0, 1.0, 1.0)
    geometry: Geometry = Field(exclude=True)
    """Already scaled. Validation makes it, from the file or from the arrays that were given."""

    @property
    def outer_radius(self) -> float:
        return float(np.linalg.norm(self.geometry.vertices, axis=1).max(initial=0))


class Mesh(Surface):
    """From a `file`, or from `vertices` and `triangles`."""

    shape: Literal["mesh"] = "mesh"

    @model_validator(mode="before")
    @classmethod
    def _with_geometry(cls, given: Any) -> Any:
        if not isinstance(given, dict) or "geometry" in given:
            return given
        given = dict(given)
        if given.get("file"):
            read = read_mesh(Path(given["file"]))
        else:
            read = Geometry(given.pop("vertices"), given.pop("triangles"))
        return given | {"geometry": Geometry(read.vertices * given.get("scale", 1), read.triangles)}


class Points(Surface):
    """From a `file`, or from `points`. Each is a ball."""

    shape: Literal["points"] = "points"
    radius: Length = CLOUD_RADIUS
    joints: Joints | None = None
    """Where the arm stood during the scan, by default at `robot.home`. Its own points are dropped."""

    @model_validator(mode="before")
    @classmethod
    def _with_geometry(cls, given: Any) -> Any:
        if not isinstance(given, dict) or "geometry" in given:
            return given
        given = dict(given)
        if given.get("file"):
            points = read_points(Path(given["file"])).vertices
        else:
            points = finite_points(given.pop("points"))
        return given | {"geometry": Geometry(points * given.get("scale", 1))}
