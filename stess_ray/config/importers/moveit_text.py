"""MoveIt's `.scene` text. Quaternions are x, y, z, w; a cylinder or a cone is radius, length.

After the scene's name, each object is `* name`, its shapes and, in the newer of two versions, a
pose before them and subframes after them. A line with a full stop ends the file.
"""

from bisect import bisect_left
from contextlib import suppress
from itertools import accumulate

import numpy as np

from stess_ray.config.fields import DECIMAL_POINT, ConfigError
from stess_ray.config.geometry import require_few_enough
from stess_ray.config.importers.collector import Collector
from stess_ray.config.importers.solids import Part, Plane, Settings, cone, mesh, plane, unsupported
from stess_ray.config.importers.values import ORIGIN, Placement, placement


class _Words:
    """An object's words. `lines` follow its name, which is on the line numbered `heading`."""

    def __init__(self, lines: list[str], heading: int) -> None:
        self._lines, self._heading = lines, heading
        self._words, self._read = " ".join(lines).split(), 0

    @property
    def left(self) -> int:
        return len(self._words) - self._read

    def begin_with_a_pose(self) -> bool:
        return len(next(filter(None, self._lines), "").split()) > 1

    def line(self) -> int:
        """Of the word that was read last."""
        counts = accumulate((len(line.split()) for line in self._lines), initial=0)
        return self._heading + bisect_left([*counts], self._read)

    def word(self) -> str:
        if not self.left:
            raise ValueError("it ends too early")
        self._read += 1
        return self._words[self._read - 1]

    def number(self) -> float:
        word = self.word()
        try:
            return float(word)
        except ValueError:
            hint = f" ({DECIMAL_POINT})" * ("," in word)
            raise ValueError(f"expected a number{hint}; got {word[:60]!r}") from None

    def numbers(self, count: int) -> list[float]:
        if count <= self.left:
            with suppress(ValueError):
                numbers = [*map(float, self._words[self._read : self._read + count])]
                self._read += count
                return numbers
        return [self.number() for _ in range(count)]  # which stops at the fault

    def count(self) -> int:
        number = self.number()
        if number < 0 or not number.is_integer():
            raise ValueError(f"expected a count; got {number:g}")
        return int(number)

    def pose(self) -> Placement:
        return placement(self.numbers(3), self.numbers(4))


def read(text: str, collector: Collector) -> None:
    lines = [line.strip() for line in text.split("\n")]
    end = lines.index(".") if "." in lines else len(lines)
    starts = [index for index, line in enumerate(lines[:end]) if line.startswith("*")]
    collector.expect(len(starts))
    titles = [index for index, line in enumerate(lines[: [*starts, end][0]]) if line]
    if len(titles) > 1:
        raise ConfigError(f"{collector.source}, line {titles[1] + 1}: expected '* ' and a name")
    if end == len(lines):
        raise ConfigError(f"{collector.source}: the last line, '.', is missing; is the file cut?")
    if any(lines[end + 1 :]):
        raise ConfigError(f"{collector.source}, line {end + 1}: text follows the last '.'")

    for start, stop in zip(starts, [*starts[1:], end], strict=False):
        name, words = lines[start][1:].strip(), _Words(lines[start + 1 : stop], start + 1)
        with collector.reading(name, words.line):
            _read_object(name, words, collector)


def _read_object(name: str, words: _Words, collector: Collector) -> None:
    has_pose = words.begin_with_a_pose()
    frame = words.pose() if has_pose else ORIGIN
    for _ in range(words.count()):
        collector.add(name, Part(_shape(words), frame.then(words.pose())))
        words.numbers(4)  # colour
    for _ in range(words.count() if has_pose and words.left else 0):
        words.word()  # a subframe's name
        words.numbers(7)
    if words.left:
        raise ValueError(f"{words.word()!r} follows its last shape; is the number of shapes right?")


def _shape(words: _Words) -> Settings | Plane:
    match kind := words.word():
        case "box":
            return {"shape": kind, "size": words.numbers(3)}
        case "sphere":
            return {"shape": kind, "radius": words.number()}
        case "cylinder":
            return {"shape": kind, "radius": words.number(), "length": words.number()}
        case "cone":
            return cone(words.number(), words.number())
        case "plane":
            return plane(words.numbers(4))
        case "mesh":
            counts = words.count(), words.count()
            require_few_enough(counts[1], "triangles")
            vertices, triangles = (np.reshape(words.numbers(3 * n), (-1, 3)) for n in counts)
            return mesh(vertices, triangles)
    raise unsupported(f"the shape {kind[:60]!r}")
