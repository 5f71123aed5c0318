"""Turns pydantic's errors into messages that name the file, the key and the fix."""

import difflib
from collections.abc import Iterable, Sequence
from typing import Any

from pydantic import ValidationError

from stess_ray.config.documents import Document
from stess_ray.config.fields import ConfigError, Section

_MAX_SHOWN = 8
KeyPath = list[str | int]


def suggest(word: str, choices: Iterable[str]) -> str:
    choices = list(choices)
    close = difflib.get_close_matches(word, choices, n=1)
    return f"did you mean {close[0]!r}?" if close else f"choose from {', '.join(choices)}"


def explain(error: ValidationError, data: Any, layers: Sequence[Document]) -> ConfigError:
    """`data` is what was validated: the merge of `layers`, of which the last wins."""
    lines = []
    for problem in error.errors()[:_MAX_SHOWN]:
        path = _key_path(problem["loc"], data)
        _, place = max((layer.locate(path) for layer in reversed(layers)), key=lambda at: at[0])
        key = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in path)
        lines.append(": ".join(filter(None, [place, key.lstrip("."), _describe(problem)])))
    if error.error_count() > _MAX_SHOWN:
        lines.append(f"... and {error.error_count() - _MAX_SHOWN} more")
    return ConfigError("\n".join(lines))


def _key_path(location: Sequence[str | int], data: Any) -> KeyPath:
    """Drop the names of union members, which pydantic mixes in with the user's keys."""
    path: KeyPath = []
    for position, key in enumerate(location, start=1):
        if (isinstance(data, dict) and key in data) or (
            isinstance(data, list) and isinstance(key, int)
        ):
            data = data[key]  # type: ignore[index]
            path.append(key)
        elif position == len(location) and isinstance(data, dict) and key not in data.values():
            path.append(key)
    return path


def _describe(problem: Any) -> str:
    kind, given = problem["type"], problem["input"]
    if kind == "extra_forbidden":
        return f"unknown key; {suggest(str(problem['loc'][-1]), _keys_beside(problem['loc']))}"
    if kind == "invalid_key":
        return "unknown key (decimals take a point, not a comma)"
    if kind == "missing":
        return "this key is required"
    if kind == "union_tag_not_found":
        return f"needs the key {problem['ctx']['discriminator']}"
    if kind == "union_tag_invalid":
        tags = problem["ctx"]["expected_tags"].replace("'", "").split(", ")
        tag, key = problem["ctx"]["tag"], problem["ctx"]["discriminator"].strip("'")
        return f"unknown {key} {tag!r}; {suggest(tag, tags)}"
    message = {
        "model_type": "should be a mapping of keys to values",
        "tuple_type": "should be a list, like [1, 2, 3]",
        "float_parsing": "should be a number, like 0.05",
    }.get(kind, problem["msg"].removeprefix("Value error, ").removeprefix("Input "))
    return message if isinstance(given, dict | list) else f"{message}; got {repr(given)[:60]}"


def _keys_beside(location: Sequence[str | int]) -> list[str]:
    """The keys of the section in which an unknown one stands."""
    sections, found = [Section], []
    while sections:
        sections += (subclasses := sections.pop().__subclasses__())
        found += subclasses
    owner = location[-2] if len(location) > 1 else None
    config = next(section for section in found if section.__name__ == "Config")
    if len(location) == 2:
        return list(config.model_fields[str(owner)].annotation.model_fields)  # type: ignore[union-attr]
    for section in found:
        tag = section.model_fields.get("type") or section.model_fields.get("shape")
        if owner and tag and tag.default == owner:
            return list(section.model_fields)
    return ["extends", *config.model_fields]
