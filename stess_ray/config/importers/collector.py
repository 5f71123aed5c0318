"""Gathers a file's obstacles and attachments, and the reason for each object that cannot load."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from pydantic import TypeAdapter, ValidationError

from stess_ray.config.errors import describe
from stess_ray.config.fields import ConfigError
from stess_ray.config.importers import Contents, Destination
from stess_ray.config.importers.solids import Part, Plane, Settings
from stess_ray.config.importers.values import Placement
from stess_ray.config.obstacles import MAX_OBSTACLES, Obstacle
from stess_ray.config.robot import Attachment

_log = logging.getLogger(__name__)

_OBSTACLE: TypeAdapter[Obstacle] = TypeAdapter(Obstacle)
_ABOVE_THE_BASE = np.array([0, 0, 0.1])  # m; in the arm, even if a plane is what it stands on
_OWN_KEYS = (
    " under scene.obstacles instead. A cuRobo file takes `scale` too, and a MoveIt file takes "
    "`dimensions`, with one factor for each axis"
)


class _TooManyError(ConfigError):
    pass


class Collector:
    def __init__(self, path: Path, destination: Destination) -> None:
        self.source, self.folder = str(path), path.absolute().parent
        self.destination = destination
        self._contents = Contents([], [])
        self._refusals: list[str] = []

    @property
    def attached(self) -> list[Attachment]:
        return self._contents.attached

    def expect(self, count: int) -> None:
        if count > MAX_OBSTACLES:
            limit = f"{MAX_OBSTACLES:,}"
            raise _TooManyError(f"{self.source}: more obstacles than the limit of {limit}")

    @contextmanager
    def reading(self, name: object, line: Callable[[], int | None]) -> Iterator[None]:
        """Whatever is wrong with the object that the block reads becomes its refusal."""
        try:
            yield
            return
        except _TooManyError:
            raise
        except ValidationError as error:
            problem = error.errors()[0]
            field = "".join(f"{key}: " for key in problem["loc"][1:2])
            reason = field + describe(problem)
        except KeyError as error:
            reason = f"the key {error} is missing"
        except (ValueError, TypeError, AttributeError) as error:
            reason = str(error)
        reason += _OWN_KEYS * reason.endswith("`any_size: true`")
        self._refusals.append(f"  line {line() or 1}, {str(name)!r}: {reason}")
        self.expect(len(self._refusals))

    def add(self, name: object, part: Part) -> None:
        shape, (position, rotation) = part
        where = Placement(position + self.destination.offset, rotation)
        if isinstance(shape, Plane):
            where, shape = shape.slab(where, self.destination.base_position + _ABOVE_THE_BASE)
        self._contents.obstacles.append(obstacle(name, where, shape))
        self.expect(len(self._contents.obstacles))

    def warn(self, name: object, doubt: str) -> None:
        _log.warning("%s: %r %s", self.source, str(name), doubt)

    def finish(self) -> Contents:
        if self._refusals:
            heading = f"{self.source}: these objects cannot be loaded; fix or remove them:"
            raise ConfigError("\n".join([heading, *self._refusals]))
        return self._contents


def obstacle(name: object, where: Placement, shape: Settings) -> Obstacle:
    return _OBSTACLE.validate_python({"name": str(name)} | where.settings() | shape)
