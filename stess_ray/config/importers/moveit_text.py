"""MoveIt's `.scene` text. Quaternions are x, y, z, w; a cylinder is radius, length.

After the scene's name, each object is `* name`, its shapes and, in the newer of two versions, a
pose before them and subframes after them. A line with a full stop ends the file.
"""

from collections import deque

from stess_ray.config.fields import DECIMAL_POINT, ConfigError
from stess_ray.config.importers.collector import (
    ORIGIN,
    Collector,
    Placement,
    placement,
    unsupported,
)


class _Words:
    """An object's words, each with its line."""

    def __init__(self, name: str, line: int) -> None:
        self.name, self._line = name, line
        self.left: deque[tuple[str, int]] = deque()

    def line(self) -> int:
        """Of the word that was read last."""
        return self._line

    def word(self) -> str:
        if not self.left:
            raise ValueError("it ends too early")
        word, self._line = self.left.popleft()
        return word

    def number(self) -> float:
        word = self.word()
        try:
            return float(word)
        except ValueError:
            hint = f" ({DECIMAL_POINT})" * ("," in word)
            raise ValueError(f"expected a number{hint}; got {word[:60]!r}") from None

    def numbers(self, count: int) -> list[float]:
        return [self.number() for _ in range(count)]

    def count(self) -> int:
        number = self.number()
        if number < 0 or not number.is_integer():
            raise ValueError(f"expected a count; got {number:g}")
        return int(number)

    def pose(self) -> Placement:
        return placement(self.numbers(3), self.numbers(4))


def read(text: str, collector: Collector) -> None:
    lines = [line.strip() for line in text.split("\n")]
    objects: list[_Words] = []
    for number, line in enumerate(lines, start=1):
        if line.startswith("*"):
            objects.append(_Words(line[1:].strip(), number))
            collector.expect(len(objects))
        elif line == ".":
            if any(lines[number:]):
                raise ConfigError(f"{collector.source}, line {number}: text follows the last '.'")
            break
        elif line and objects:
            objects[-1].left += ((word, number) for word in line.split())
        elif line and any(lines[: number - 1]):
            raise ConfigError(f"{collector.source}, line {number}: expected '* ' and a name")
    else:
        raise ConfigError(f"{collector.source}: the last line, '.', is missing; is the file cut?")

    for words in objects:
        with collector.reading(words.name, words.line):
            _read_object(words, collector)


def _read_object(words: _Words, collector: Collector) -> None:
    has_pose = len(words.left) > 1 and words.left[0][1] == words.left[1][1]  # two words on a line
    frame = words.pose() if has_pose else ORIGIN
    for _ in range(words.count()):
        kind = words.word()
        size: dict[str, object]
        if kind == "box":
            size = {"size": words.numbers(3)}
        elif kind == "sphere":
            size = {"radius": words.number()}
        elif kind == "cylinder":
            size = {"radius": words.number(), "length": words.number()}
        else:
            raise unsupported(kind)
        collector.add(words.name, frame.then(words.pose()), shape=kind, **size)
        words.numbers(4)  # colour
    for _ in range(words.count() if has_pose and words.left else 0):
        words.word()  # a subframe's name
        words.numbers(7)
    if words.left:
        raise ValueError(f"{words.word()!r} follows its last shape; is the number of shapes right?")
