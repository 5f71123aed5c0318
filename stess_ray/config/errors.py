"""Turns pydantic's errors into messages that name the file, the key and the fix."""

import difflib
from collections.abc import Iterable, Sequence
from itertools import takewhile
from typing import Any, get_args

from pydantic import BaseModel, ValidationError

from stess_ray.config.documents import Document, KeyPath
from stess_ray.config.fields import DECIMAL_POINT, ConfigError
from stess_ray.config.obstacles import Obstacle
from stess_ray.config.robot import Tip
from stess_ray.config.schema import Config
from stess_ray.config.stack import AnyTask

_MAX_SHOWN = 8
_MAPPING = "should be a mapping of keys to values"
_PLAIN_WORDS = {
    "missing": "this key is required",
    "model_type": _MAPPING,
    "model_attributes_type": _MAPPING,
    "dict_type": _MAPPING,
    "tuple_type": "should be a list, in brackets or with a dash before each item",
    "float_parsing": "should be a number, like 0.05",
    "float_type": "should be a number, like 0.05",
    "int_parsing": "should be a whole number, like 1000",
    "too_short": "should hold at least one valid item",
}
SECTIONS: dict[str, Any] = {
    name: field.annotation
    for name, field in Config.model_fields.items()
    if isinstance(field.annotation, type) and issubclass(field.annotation, BaseModel)
}
_KINDS: dict[str, Any] = {
    kind.model_fields[tag].default: kind
    for union, tag in ((Obstacle, "shape"), (AnyTask, "type"))
    for kind in get_args(get_args(union)[0])
}


class Misfit(ConfigError):
    """A value that is wrong only for this arm or this file. Loading adds where it stands."""

    def __init__(self, path: KeyPath, fault: str) -> None:
        super().__init__(path, fault)
        self.path, self._fault = path, fault

    def __str__(self) -> str:
        return f"{_dotted(self.path)}: {self._fault}"


def _dotted(path: KeyPath) -> str:
    return "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in path).lstrip(
        "."
    )


def suggest(word: str, choices: Iterable[str]) -> str:
    choices = list(choices)
    close = difflib.get_close_matches(word.lower(), choices, n=1)
    return f"did you mean {close[0]!r}?" if close else f"choose from {', '.join(choices)}"


def unknown_key(key: str, choices: Iterable[str]) -> str:
    if key.isdigit():  # in braces, a decimal comma begins the next key
        return f"unknown key ({DECIMAL_POINT})"
    if not key.isprintable():
        return f"unknown key; retype it, as it holds an invisible character: {key!r}"
    return f"unknown key; {suggest(key, choices)}"


def describe(problem: Any) -> str:
    """What is wrong with a value."""
    given = problem["input"]
    message = problem["msg"].removeprefix("Value error, ").removeprefix("Input ")
    message = _PLAIN_WORDS.get(problem["type"], message)
    if "<word>" in problem["loc"]:
        message += ", or a position like [0.4, 0, 0.3]"
    if "<random>" in problem["loc"]:
        message += ", or a quaternion like [1, 0, 0, 0]"
    if problem["type"] == "float_parsing" and "," in given:
        message += f" ({DECIMAL_POINT})"
    if isinstance(given, dict | list):
        return message
    return f"{message}; got {'nothing' if given in (None, '') else repr(given)[:60]}"


def place_of(path: KeyPath, layers: Sequence[Document]) -> str:
    """The file and line of the last layer that holds the most of `path`."""
    merged = list(takewhile(lambda key: isinstance(key, str), path))  # lists replace each other
    layer = max(reversed(layers), key=lambda layer: layer.depth(merged))
    line = layer.line(path)
    return f"{layer.source}, line {line}" if line else layer.source


def explain(error: ValidationError, data: Any, layers: Sequence[Document]) -> ConfigError:
    """`data` is what was validated: the merge of `layers`, of which the last wins."""
    lines = []
    for problem in error.errors()[:_MAX_SHOWN]:
        path = _key_path(problem, data)
        place = place_of(path, layers)
        lines.append(": ".join(filter(None, [place, _dotted(path), _advise(problem, data)])))
    if error.error_count() > _MAX_SHOWN:
        lines.append(f"... and {error.error_count() - _MAX_SHOWN} more")
    return ConfigError("\n".join(lines))


def _key_path(problem: Any, data: Any) -> KeyPath:
    """Drop the names of union members, which pydantic mixes in with the user's keys."""
    path = []
    for key in problem["loc"]:
        if (isinstance(data, dict) and key in data) or (
            isinstance(data, list) and isinstance(key, int)
        ):
            data = data[key]
            path.append(key)
    return [*path, problem["loc"][-1]] if problem["type"] == "missing" else path


def _advise(problem: Any, data: Any) -> str:
    kind, (*owners, key) = problem["type"], problem["loc"] or [""]
    if kind == "extra_forbidden":
        return _advise_on_key(owners, key)
    if kind == "union_tag_not_found":
        needs = f"needs the key {problem['ctx']['discriminator']}"
        if owners != ["filter", "tasks"]:
            return needs
        others = [name for name in data["filter"]["tasks"] if name != key]
        return f"a new task {needs}; to change one of the others, {suggest(key, others)}"
    if kind == "union_tag_invalid":
        tags = problem["ctx"]["expected_tags"].replace("'", "").split(", ")
        tag, key = problem["ctx"]["tag"], problem["ctx"]["discriminator"].strip("'")
        return f"unknown {key} {tag!r}; {suggest(tag, tags)}"
    return describe(problem)


def _advise_on_key(owners: list[Any], key: str) -> str:
    if len(owners) > 1:
        kind = Tip if owners == ["robot", "tip"] else _KINDS.get(owners[-1])
        fields = [name for name in getattr(kind, "model_fields", ()) if name != "geometry"]
        fields += ["rpy"] * ("shape" in fields) + ["link"] * ("attached" in owners)
        return unknown_key(key, [*fields, *getattr(kind, "array_keys", ())])
    section, dot, rest = key.partition(".")
    if dot and section in SECTIONS:
        return f"dots are for the command line; in a file, write {rest} under {section}:"
    homes = [name for name, section in SECTIONS.items() if key in section.model_fields]
    if homes or key in Config.model_fields:
        return f"unknown key here; it belongs under {' or '.join(homes) or 'no other key'}"
    beside = SECTIONS[owners[0]].model_fields if owners else ["extends", *Config.model_fields]
    return unknown_key(key, beside)
