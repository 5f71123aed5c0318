"""While one configuration loads, reads each file once and keeps count of what has been read."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from stess_ray.config.geometry import Geometry, require_small_scene


class GeometryCache:
    def __init__(self) -> None:
        self._made: dict[Hashable, Geometry | ValueError] = {}
        self._elements = 0

    def once(self, make: Callable[..., Geometry], *arguments: Hashable) -> Geometry:
        """A failure is kept too, as it may take as long."""
        if (key := (make, *arguments)) not in self._made:
            require_small_scene(self._elements)
            try:
                self._made[key] = make(*arguments)
            except ValueError as error:
                self._made[key] = error
        if isinstance(made := self._made[key], ValueError):
            raise made
        return made

    def count(self, geometry: Geometry) -> None:
        self._elements += geometry.elements
        require_small_scene(self._elements)


# Validation makes the geometry, in a configuration and in the readers of scene files alike.
_current: ContextVar[GeometryCache | None] = ContextVar("geometry_cache", default=None)


def current_cache() -> GeometryCache:
    return _current.get() or GeometryCache()


@contextmanager
def sharing_geometry() -> Iterator[None]:
    with _current.set(GeometryCache()):
        yield
