"""Reads YAML strictly: bounded in size, no repeated keys, numbers as YAML 1.2 spells them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import yaml

from stess_ray.config.fields import ConfigError

MAX_BYTES = 10_000_000
_MAX_VALUES = 2_000_000
_MAX_DEPTH = 32


class _Loader(yaml.CSafeLoader):
    """PyYAML follows YAML 1.1, where 1e-3 is text, 010 is eight and the name `no` is false."""

    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {}  # type: ignore[misc]


for _tag, _pattern, _first in [
    ("null", r"~|null|Null|NULL|", ["~", "n", "N", ""]),
    ("bool", r"true|True|TRUE|false|False|FALSE", "tTfF"),
    ("int", r"[-+]?[0-9]{1,30}", "-+0123456789"),
    ("float", r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?", "-+.0123456789"),
    ("float", r"[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN)", "-+."),
    ("merge", r"<<", "<"),
]:
    _Loader.add_implicit_resolver(
        f"tag:yaml.org,2002:{_tag}", re.compile(f"^(?:{_pattern})$"), list(_first)
    )
_Loader.add_constructor("tag:yaml.org,2002:int", lambda _, node: int(node.value))


@dataclass(frozen=True)
class Document:
    """Data with its origin, so that an error can name the file and the line."""

    source: str
    data: Any
    root: yaml.Node | None = None

    def locate(self, path: Sequence[str | int]) -> tuple[int, str]:
        """How many keys of `path` this document holds, and where the last of them stands."""
        data, node, depth, place = self.data, self.root, 0, self.source
        for key in path:
            if isinstance(data, dict) and key in data:
                data = data[key]
                if node:
                    pairs = [pair for pair in node.value if pair[0].value == str(key)]
                    mark, node = pairs[-1] if pairs else (node, None)
                    place = f"{self.source}, line {mark.start_mark.line + 1}"
            elif isinstance(data, list) and isinstance(key, int) and key < len(data):
                data = data[key]
                if node:
                    node = node.value[key]
                    place = f"{self.source}, line {node.start_mark.line + 1}"
            else:
                break
            depth += 1
        return depth, place


def read_text(path: Path) -> str:
    """The text of a user's file, refused before it is read if it is too large."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise ConfigError(f"{path}: the file is larger than the limit of 10 MB")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise ConfigError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise ConfigError(f"{path}: the file is not UTF-8 text; save it as UTF-8") from None


def parse_yaml(text: str, source: str) -> Document:
    try:
        _check_structure(text)
        loader = _Loader(text)
        root = loader.get_single_node()
        return Document(source, loader.construct_document(root) if root else None, root)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line if error.problem_mark else 0
        problem = ", ".join(filter(None, [error.context, error.problem]))
        written = "".join(text.splitlines()[line : line + 1])
        if "\t" in written:
            problem += " (indent with spaces, not tabs)"
        problem += f"; the line reads {written[:70]!r}"  # this also shows invisible characters
        raise ConfigError(f"{source}, line {line + 1}: {problem}") from None
    except (yaml.YAMLError, ValueError) as error:
        raise ConfigError(f"{source}: {error}") from None


@dataclass
class _Collection:
    anchor: str | None
    values_before: int
    keys: set[str] | None
    children: int = 0


def _check_structure(text: str) -> None:
    """Refuse repeated keys, deep nesting and runaway aliases before anything is built."""
    open_collections: list[_Collection] = []
    anchored_sizes: dict[str | None, int] = {}
    values = 0
    event: Any
    for event in yaml.parse(text, _Loader):
        if isinstance(event, yaml.CollectionEndEvent):
            closed = open_collections.pop()
            anchored_sizes[closed.anchor] = values - closed.values_before
        if not isinstance(event, yaml.NodeEvent):
            continue
        problem = _note_child(open_collections[-1], event) if open_collections else None
        if isinstance(event, yaml.AliasEvent):
            values += anchored_sizes.get(event.anchor, 1)
            if any(collection.anchor == event.anchor for collection in open_collections):
                problem = f"the alias *{event.anchor} contains itself"
        elif isinstance(event, yaml.CollectionStartEvent):
            keys: set[str] | None = set() if isinstance(event, yaml.MappingStartEvent) else None
            open_collections.append(_Collection(event.anchor, values, keys))
        values += 1
        if values > _MAX_VALUES:
            problem = f"more than {_MAX_VALUES:,} values once aliases are expanded"
        if len(open_collections) > _MAX_DEPTH:
            problem = f"nested more than {_MAX_DEPTH} deep"
        if problem:
            raise yaml.MarkedYAMLError(problem=problem, problem_mark=event.start_mark)  # type: ignore[arg-type]


def _note_child(parent: _Collection, event: yaml.NodeEvent) -> str | None:
    parent.children += 1
    if parent.keys is None or parent.children % 2 == 0 or not isinstance(event, yaml.ScalarEvent):
        return None
    if event.value in parent.keys:
        return f"the key {event.value!r} is repeated; keep one"
    parent.keys.add(event.value)
    return None
