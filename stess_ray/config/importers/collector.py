"""Gathers a file's obstacles, and the reason for each object that cannot be one."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
from pydantic import TypeAdapter, ValidationError
from scipy.spatial.transform import Rotation

from stess_ray.arrays import Array
from stess_ray.config.errors import describe, unknown_key
from stess_ray.config.fields import ConfigError, Point, Quaternion
from stess_ray.config.obstacles import MAX_OBSTACLES, Obstacle

_OBSTACLE: TypeAdapter[Obstacle] = TypeAdapter(Obstacle)
_POINT: TypeAdapter[tuple[float, ...]] = TypeAdapter(Point)
_QUATERNION: TypeAdapter[tuple[float, ...]] = TypeAdapter(Quaternion)


class Placement(NamedTuple):
    position: Array
    rotation: Rotation

    def then(self, inner: Placement) -> Placement:
        if self is ORIGIN:
            return inner
        position = self.position + self.rotation.apply(inner.position)
        return Placement(position, self.rotation * inner.rotation)


ORIGIN = Placement(np.zeros(3), Rotation.identity())


def point(values: Any) -> Array:
    return np.array(_POINT.validate_python(values))


def placement(position: Any, quat_xyzw: Any) -> Placement:
    return Placement(point(position), Rotation.from_quat(_QUATERNION.validate_python(quat_xyzw)))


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


def unsupported(kind: object) -> ValueError:
    return ValueError(f"{kind} is not supported; enclose it in boxes, cylinders or spheres")


class Collector:
    def __init__(self, source: str, offset: tuple[float, ...]) -> None:
        self.source, self._offset = source, offset
        self._obstacles: list[Obstacle] = []
        self._refusals: list[str] = []

    def expect(self, count: int) -> None:
        if count > MAX_OBSTACLES:
            raise ConfigError(f"{self.source}: more obstacles than the limit of {MAX_OBSTACLES:,}")

    @contextmanager
    def reading(self, name: object, line: Callable[[], int | None]) -> Iterator[None]:
        """Whatever is wrong with the object that the block reads becomes its refusal."""
        try:
            yield
            return
        except ConfigError:
            raise
        except ValidationError as error:
            problem = error.errors()[0]
            field = "".join(f"{key}: " for key in problem["loc"][1:2])
            reason = field + describe(problem)
        except KeyError as error:
            reason = f"the key {error} is missing"
        except (ValueError, TypeError, AttributeError) as error:
            reason = str(error)
        self._refusals.append(f"  line {line() or 1}, {str(name)!r}: {reason}")
        self.expect(len(self._refusals))

    def add(self, name: object, where: Placement, **shape: Any) -> None:
        position = (where.position + self._offset).tolist()
        pose = {"position": position, "quat_xyzw": where.rotation.as_quat().tolist()}
        self._obstacles.append(_OBSTACLE.validate_python({"name": str(name)} | pose | shape))
        self.expect(len(self._obstacles))

    def finish(self) -> list[Obstacle]:
        if self._refusals:
            heading = f"{self.source}: these objects cannot be loaded; fix or remove them:"
            raise ConfigError("\n".join([heading, *self._refusals]))
        return self._obstacles
