"""Reads YAML strictly: bounded in size, no repeated keys, numbers as YAML 1.2 spells them.

PyYAML's own loader follows YAML 1.1, where 1e-3 is text, 010 is eight and the name `no` is false,
and it keeps the last of two equal keys. So only its parser is used, and the values are built here.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from operator import getitem
from pathlib import Path
from typing import Any, NoReturn

import yaml

from stess_ray.config.fields import ConfigError

MAX_BYTES = 10_000_000
_MAX_VALUES = 2_000_000
_MAX_DEPTH = 32

# Their values stay as they are written: the name 1.10 is not 1.1. So do all keys.
TEXT_KEYS = {
    *("name", "id", "frame_id", "child_frame_id", "link"),
    *("extends", "file", "urdf", "srdf", "start_from", "job"),
}
_PLAIN = re.compile(
    r"(?P<int>[-+]?[0-9]{1,30})"
    r"|(?P<float>[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?)"
    r"|(?P<not_finite>[-+]?\.(inf|Inf|INF|nan|NaN|NAN))"
    r"|(?P<true>true|True|TRUE)|(?P<false>false|False|FALSE)|(?P<null>~|null|Null|NULL|)"
)
_VALUE_OF: dict[str | None, Any] = {
    "int": int,
    "float": float,
    "not_finite": lambda text: float(text.replace(".", "")),
    "true": lambda _: True,
    "false": lambda _: False,
    "null": lambda _: None,
}
_TAG = "tag:yaml.org,2002:"
_HARMLESS_TAGS = {_TAG + kind for kind in ("str", "int", "float", "bool", "binary", "map", "seq")}
_UNSEEN = re.compile("[\u00a0\u2000-\u200f\u202f\u3000\ufeff]")  # as copied from a web page

KeyPath = Sequence[str | int]


@dataclass(frozen=True)
class Document:
    """Data with its origin, so that an error can name the file and the line."""

    source: str
    data: Any
    text: str | None = None
    is_override: bool = False
    deepest_line: int = _MAX_DEPTH + 1
    """Lines are known for paths of up to this many keys."""

    def sets(self, key: str) -> bool:
        """Whether the dotted key stands here, and is not left blank."""
        path = key.split(".")
        return self.depth(path) == len(path) and self.value(key) not in ("", {})

    def value(self, key: str) -> Any:
        return reduce(getitem, key.split("."), self.data)

    def depth(self, path: KeyPath) -> int:
        """How many keys of `path` this document holds."""
        data, depth = self.data, 0
        for key in path:
            keys = range(len(data)) if isinstance(data, list) else data
            if not isinstance(keys, dict | range) or key not in keys:
                break
            data, depth = data[key], depth + 1
        return depth

    def line(self, path: KeyPath) -> int | None:
        """Of the last key of `path` that is written out here."""
        known = (self._lines.get(tuple(path[:depth])) for depth in range(len(path), 0, -1))
        return next(filter(None, known), None)

    @cached_property
    def _lines(self) -> dict[KeyPath, int]:
        """From a second reading, as only errors need them."""
        lines: dict[KeyPath, int] = {}
        if self.text:
            _Builder(self.text, lines, deepest_line=self.deepest_line).document()
        return lines


def read_text(path: Path, *, limit: int = MAX_BYTES) -> str:
    """The text of a user's file. No more of it than the limit is read."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(limit + 1)
    except OSError as error:
        raise ConfigError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise ConfigError(f"{path}: the file is not UTF-8 text; save it as UTF-8") from None
    if len(text) > limit:
        raise ConfigError(f"{path}: the file is larger than the limit of {limit // 10**6} MB")
    return text


def parse_yaml(text: str, source: str, blank: str | None = None) -> Document:
    """`blank` stands for a key with nothing after it."""
    try:
        return Document(source, _Builder(text, blank=blank).document(), text)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line if error.problem_mark else 0
        problem = ", ".join(filter(None, [error.context, error.problem]))
    except yaml.reader.ReaderError as error:
        line, problem = text.encode().count(b"\n", 0, error.position), error.reason
    except UnicodeEncodeError:
        raise ConfigError(f"{source}: this is not UTF-8 text") from None
    lines = text.split("\n")
    written = "".join(lines[line : line + 1])
    if "\t" in written:
        problem += " (indent with spaces, not tabs)"
    problem += f"; the line reads {written[:70]!r}"  # this also shows invisible characters
    if line and _UNSEEN.search(lines[line - 1]):
        problem += f", and the one before it {lines[line - 1][:70]!r}"
    raise ConfigError(f"{source}, line {line + 1}: {problem}")


class _Builder:
    """Makes dicts and lists from the parser's events. It stops at the first thing that is wrong."""

    def __init__(
        self,
        text: str,
        lines: dict[KeyPath, int] | None = None,
        blank: str | None = None,
        deepest_line: int = 0,
    ) -> None:
        self._next_event, self._lines = yaml.CSafeLoader(text).get_event, lines
        self._blank, self._deepest_line = blank, deepest_line
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._values = 0

    def document(self) -> Any:
        """Empty documents do not count: `rostopic echo` ends each message with `---`."""
        data = None
        for event in iter(self._next_event, None):
            if isinstance(event, yaml.NodeEvent):
                value = self._value(event, ())
                if data is not None and value is not None:
                    _refuse(event, "a second document begins here; keep one")
                data = value if data is None else data
        if isinstance(data, dict):
            return {key: value for key, value in data.items() if not key.startswith("x-")}
        return data

    def _value(self, event: Any, path: tuple[str | int, ...]) -> Any:
        before = self._values
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                _refuse(event, f"the alias *{event.anchor} contains itself, or has no anchor above")
            value, size = self._anchors[event.anchor]
            self._values += size
            if self._values > _MAX_VALUES:
                _refuse(event, f"more than {_MAX_VALUES:,} values once aliases are expanded")
            return value
        if event.tag and event.tag not in _HARMLESS_TAGS:
            _refuse(event, f"the tag {event.tag.replace(_TAG, '!!')} is not allowed; remove it")
        if len(path) > _MAX_DEPTH:
            _refuse(event, f"nested more than {_MAX_DEPTH} deep")
        self._values += 1
        if isinstance(event, yaml.ScalarEvent):
            value = _scalar(event, path[-1] if path else None)
            if path and value is None and not event.value:
                value = self._blank
        elif isinstance(event, yaml.SequenceStartEvent):
            value = [
                self._value(item, self._step(path, index, item))
                for index, item in enumerate(self._children())
            ]
        else:
            value = self._mapping(path)
        if event.anchor:
            self._anchors[event.anchor] = value, self._values - before
        return value

    def _mapping(self, path: tuple[str | int, ...]) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        inherited: dict[str, Any] = {}
        for key in self._children():
            if not isinstance(key, yaml.ScalarEvent):
                _refuse(key, "a key should be a word")
            if key.value in mapping:
                _refuse(key, f"the key {key.value!r} is repeated; keep one")
            value = self._value(self._next_event(), self._step(path, key.value, key))
            mapping[key.value] = value
            if key.value == "<<":
                for parent in value if isinstance(value, list) else [value]:
                    if not isinstance(parent, dict):
                        _refuse(key, "<< takes the alias of a mapping")
                    inherited = parent | inherited
        mapping.pop("<<", None)
        return inherited | mapping

    def _children(self) -> Iterator[Any]:
        while not isinstance(event := self._next_event(), yaml.CollectionEndEvent):
            yield event

    def _step(self, path: tuple[str | int, ...], key: str | int, event: Any) -> Any:
        path = (*path, key)
        if self._lines is not None and len(path) <= self._deepest_line:
            self._lines[path] = event.start_mark.line + 1
        return path


def _scalar(event: Any, key: str | int | None) -> Any:
    text, is_plain = event.value, not event.style and event.tag != _TAG + "str"
    match = _PLAIN.fullmatch(text) if is_plain else None
    if not match or (key in TEXT_KEYS and match.lastgroup != "null"):
        return text
    return _VALUE_OF[match.lastgroup](text)


def _refuse(event: Any, problem: str) -> NoReturn:
    raise yaml.MarkedYAMLError(problem=problem, problem_mark=event.start_mark)
