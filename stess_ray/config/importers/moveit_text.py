"""MoveIt's `.scene` text. Quaternions are x, y, z, w; a cylinder is radius, length.

After the scene's name, each object is `* name`, its shapes and, in the newer of two versions, a
pose before them and subframes after them. A line with a full stop ends the file.
"""

from collections.abc import Iterator
from itertools import islice

from stess_ray.config.fields import ConfigError
from stess_ray.config.importers.collector import (
    ORIGIN,
    Collector,
    Placement,
    placement,
    unsupported,
)


def read(text: str, collector: Collector) -> None:
    lines = [line.strip() for line in text.splitlines()]
    objects: list[tuple[str, list[str]]] = []
    for number, line in enumerate(lines, start=1):
        if line.startswith("*"):
            objects.append((line[1:].strip(), []))
        elif line == ".":
            if any(lines[number:]):
                raise ConfigError(f"{collector.source}, line {number}: text follows the last '.'")
            break
        elif line and objects:
            objects[-1][1].append(line)
        elif line and any(lines[: number - 1]):
            raise ConfigError(f"{collector.source}, line {number}: expected '* ' and a name")
    else:
        raise ConfigError(f"{collector.source}: the last line, '.', is missing; is the file cut?")

    collector.expect(len(objects))
    for name, body in objects:
        with collector.reading(name):
            _read_object(name, body, collector)


def _numbers(words: Iterator[str], count: int) -> list[float]:
    numbers = [float(word) for word in islice(words, count)]
    if len(numbers) < count:
        raise ValueError("it ends too early")
    return numbers


def _pose(words: Iterator[str]) -> Placement:
    return placement(_numbers(words, 3), _numbers(words, 4))


def _read_object(name: str, body: list[str], collector: Collector) -> None:
    has_pose = bool(body) and len(body[0].split()) > 1
    words = iter(" ".join(body).split())
    frame = _pose(words) if has_pose else ORIGIN
    shapes = int(next(words, "0"))
    if shapes < 1:
        raise ValueError("it has no shapes")
    for _ in range(shapes):
        kind = next(words, "a missing shape")
        size: dict[str, object]
        if kind == "box":
            size = {"size": _numbers(words, 3)}
        elif kind == "sphere":
            size = {"radius": _numbers(words, 1)[0]}
        elif kind == "cylinder":
            size = dict(zip(("radius", "length"), _numbers(words, 2), strict=True))
        else:
            raise unsupported(kind)
        collector.add(name, frame.then(_pose(words)), shape=kind, **size)
        _numbers(words, 4)  # colour
    for _ in range(int(next(words, "0")) if has_pose else 0):
        next(words, None)  # a subframe's name
        _numbers(words, 7)
    if left := next(words, None):
        raise ValueError(f"{left!r} follows its last shape; is the number of shapes right?")
