"""Meshes and point clouds as users declare them. `position` is that of their own origin."""

import json
import logging
from abc import abstractmethod
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    field_serializer,
    model_validator,
)

from stess_ray.cache import digest
from stess_ray.config.fields import Joints, Number, Point, Section, exactly
from stess_ray.config.geometry import Geometry, checked_mesh, finite_points
from stess_ray.config.geometry_cache import current_cache
from stess_ray.config.geometry_copies import copy_name, read_copy
from stess_ray.config.geometry_files import read_mesh, read_points
from stess_ray.config.paths import find_file
from stess_ray.config.shapes import Shape
from stess_ray.config.units import require_metres

CLOUD_RADIUS = 0.004  # m
FOLDER_KEY = "relative_to"
"""Beside an obstacle's own keys, the folder where its paths begin. Loading adds it."""

_log = logging.getLogger(__name__)
_LARGEST_RADIUS = 0.1  # m; one in millimetres would make every point count as the arm's
_UNSCALED = (1.0, 1.0, 1.0)
_FARTHEST = 10_000.0  # m from an obstacle's origin; no `position` brings that near an arm
_NOT_YET_MADE = Geometry(np.empty((0, 3)))


def _without_zero(scale: tuple[float, ...]) -> tuple[float, ...]:
    if not all(scale):
        raise ValueError("should not be zero")
    return scale


Scale = Annotated[
    tuple[Number, ...],
    exactly(3),
    BeforeValidator(lambda value: [value] * 3 if np.isscalar(value) else value),
    AfterValidator(_without_zero),
]
"""One number stands for all three axes."""


class Copy(Section):
    """What JSON and stored configurations have in the place of the geometry."""

    stored: str
    made_from: str
    """A checksum of `file` and `scale`, so that no edit of either goes unnoticed."""


def _checksum(file: str | None, scale: tuple[float, ...]) -> str:
    return digest(json.dumps([file, scale]).encode())[:12]


class Surface(Shape):
    model_config = ConfigDict(arbitrary_types_allowed=True)

    noun: ClassVar[str]
    array_keys: ClassVar[tuple[str, ...]]
    """Those that stand in for a file."""

    position: Point = (0.0, 0.0, 0.0)
    file: str | None = None
    scale: Scale = _UNSCALED
    any_size: bool = Field(default=False, exclude_if=lambda any_size: not any_size)
    geometry: Geometry
    """Already scaled. Validation makes it, from the file or from the arrays that were given."""

    @property
    def outer_radius(self) -> float:
        return self.geometry.outer_radius

    @staticmethod
    @abstractmethod
    def _read(file: Path) -> Geometry: ...

    @staticmethod
    @abstractmethod
    def _from_arrays(*arrays: Any) -> Geometry: ...

    @field_serializer("geometry", when_used="json")
    def _as_copy(self, geometry: Geometry) -> Copy:
        return Copy(stored=copy_name(geometry), made_from=_checksum(self.file, self.scale))

    @model_validator(mode="wrap")
    @classmethod
    def _with_geometry(cls, given: Any, validate: Callable[[Any], Self]) -> Self:
        """The other keys are checked first, as a file may take seconds to read."""
        if not isinstance(given, dict) or isinstance(given.get("geometry"), Geometry):
            return validate(given)
        given = dict(given)
        folder = Path(str(given.pop(FOLDER_KEY, ""))).absolute()
        arrays = [array for key in cls.array_keys if (array := given.pop(key, None)) is not None]
        surface = validate(given | {"geometry": _NOT_YET_MADE})
        made = surface._make(arrays, _as_record(given.get("geometry")), folder)
        current_cache().count(made["geometry"])
        vars(surface).update(made)  # it is frozen from here on
        return surface

    def _make(self, arrays: list[Any], copy: Copy | None, folder: Path) -> dict[str, Any]:
        """The geometry, and the keys that change with it."""
        cache, fitting = current_cache(), (self.scale, self.any_size)
        if copy and not arrays and copy.made_from == _checksum(self.file, self.scale):
            stored = folder / copy.stored
            return {"geometry": cache.once(_restored, self._read, stored, self.file, self.scale)}
        if self.file and not arrays:
            file = find_file(self.file, folder, self.noun)
            file = file.parent.resolve() / file.name  # a link's own name tells the format
            subject = f"the {self.noun} {file}"
            geometry = cache.once(_fitted_file, self._read, file, subject, *fitting)
            return {"file": str(file), "geometry": geometry}
        if copy and not arrays and copy.made_from == _checksum(None, _UNSCALED):
            unscaled = read_copy(folder / copy.stored)
        elif len(arrays) == len(self.array_keys) and not self.file:
            unscaled = self._from_arrays(*arrays)
        else:
            raise ValueError(f"give either file, or {' and '.join(self.array_keys)}")
        geometry = _fitted(unscaled, f"the {self.noun}", *fitting)
        return {"file": None, "scale": _UNSCALED, "geometry": geometry}


class Mesh(Surface):
    """From a `file`, or from `vertices` and `triangles`."""

    noun = "mesh"
    array_keys = ("vertices", "triangles")

    shape: Literal["mesh"] = "mesh"

    @staticmethod
    def _read(file: Path) -> Geometry:
        return read_mesh(file)

    @staticmethod
    def _from_arrays(*arrays: Any) -> Geometry:
        return checked_mesh(*arrays)


class Points(Surface):
    """From a `file`, or from `points`. Each is a ball."""

    noun = "cloud"
    array_keys = ("points",)

    shape: Literal["points"] = "points"
    radius: Annotated[Number, Field(gt=0, le=_LARGEST_RADIUS)] = CLOUD_RADIUS
    joints: Joints | None = None
    """Where the arm stood in the scan, by default at `robot.home`. Its own points are dropped."""

    @property
    def outer_radius(self) -> float:
        return self.geometry.outer_radius + self.radius

    @staticmethod
    def _read(file: Path) -> Geometry:
        return read_points(file)

    @staticmethod
    def _from_arrays(*arrays: Any) -> Geometry:
        return Geometry(finite_points(*arrays))


type Reader = Callable[[Path], Geometry]


def _as_record(given: Any) -> Copy | None:
    try:
        return None if given is None else Copy.model_validate(given)
    except ValidationError:
        raise ValueError("geometry: only a run writes this key; name a file with `file`") from None


def _fitted_file(read: Reader, file: Path, *fitting: Any) -> Geometry:
    return _fitted(current_cache().once(read, file), *fitting)


def _fitted(unscaled: Geometry, subject: str, scale: tuple[float, ...], any_size: bool) -> Geometry:
    if not any_size:
        require_metres(unscaled, scale, subject)
    with np.errstate(over="ignore"):
        geometry = unscaled.scaled(scale)
        if geometry.outer_radius <= _FARTHEST:
            return geometry
        is_near = np.linalg.norm(geometry.vertices, axis=1) <= _FARTHEST
    if geometry.triangles is not None or is_near.mean() < 0.5:
        raise ValueError(f"{subject} reaches more than {_FARTHEST:g} m from its own origin")
    return Geometry(geometry.vertices[is_near])  # some scanners write a huge number for no echo


def _restored(read: Reader, copy: Path, file: str | None, scale: tuple[float, ...]) -> Geometry:
    """The original stands in for a lost copy, as long as it has not changed."""
    try:
        return read_copy(copy)
    except ValueError as error:
        if not file:
            raise
        with suppress(ValueError):
            original = _fitted_file(read, Path(file), file, scale, True)
            if original.digest == copy.stem:
                _log.warning("%s; using %s instead", error, file)
                return original
        raise ValueError(f"{error}, and its original {file} has changed or gone") from None
