"""The poses, lists and mappings that all scene files are made of."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from pydantic import TypeAdapter
from scipy.spatial.transform import Rotation

from stess_ray.arrays import Array
from stess_ray.config.errors import unknown_key
from stess_ray.config.fields import Length, Number, Point, Quaternion, check_count

_POINT: TypeAdapter[tuple[float, ...]] = TypeAdapter(Point)
_QUATERNION: TypeAdapter[tuple[float, ...]] = TypeAdapter(Quaternion)
_LENGTH: TypeAdapter[float] = TypeAdapter(Length)
_NUMBERS = TypeAdapter(list[Number], config={"allow_inf_nan": False})


class Placement(NamedTuple):
    position: Array
    rotation: Rotation

    def then(self, inner: Placement) -> Placement:
        if self is ORIGIN:
            return inner
        position = self.position + self.rotation.apply(inner.position)
        return Placement(position, self.rotation * inner.rotation)

    def settings(self) -> dict[str, Any]:
        return {"position": self.position.tolist(), "quat_xyzw": self.rotation.as_quat().tolist()}


ORIGIN = Placement(np.zeros(3), Rotation.identity())


def point(values: Any) -> Array:
    return np.array(_POINT.validate_python(values))


def length(value: Any) -> float:
    return _LENGTH.validate_python(value)


def numbers(values: Any, count: int, key: str) -> list[float]:
    return _NUMBERS.validate_python(check_count(listed(values, key), count, f"{key} "))


def placement(position: Any, quat_xyzw: Any) -> Placement:
    return Placement(point(position), Rotation.from_quat(_QUATERNION.validate_python(quat_xyzw)))


def shifted(position: Any) -> Placement:
    return Placement(point(position), ORIGIN.rotation)


def along(position: Array, axis: Array) -> Placement:
    """By the shortest turn that lays z along the axis, one way or the other."""
    x, y, z = axis if axis[2] >= 0 else -axis
    return Placement(position, Rotation.from_quat((-y, x, 0, np.linalg.norm(axis) + z or 1)))


def only_keys(mapping: Any, known: Sequence[str]) -> None:
    """A misspelt key could hide a pose or a shape, so it refuses the object."""
    if not isinstance(mapping, dict):
        raise ValueError(f"expected keys such as {known[0]!r}, got {repr(mapping)[:60]}")
    if unknown := [key for key in mapping if key not in known]:
        raise ValueError(f"{unknown[0]}: {unknown_key(unknown[0], known)}")


def keyed(value: Any, key: str) -> dict[str, Any]:
    if not isinstance(value, dict | None):
        raise ValueError(f"{key} should hold keys and values; got {repr(value)[:60]}")
    return value or {}


def listed(value: Any, key: str) -> list[Any]:
    if not isinstance(value, list | None):
        raise ValueError(f"{key} should be a list; got {repr(value)[:60]}")
    return value or []


def whole_list(value: Any, key: str) -> list[Any]:
    """One that may be long enough for ROS 2 to have printed only its beginning."""
    if listed(value, key)[-1:] == ["..."]:
        raise ValueError(f"{key}: the list is cut short; print the message with --full-length")
    return listed(value, key)
