"""Reads a configuration as layers: the files that it extends, the file itself, then overrides."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from stess_ray.config.documents import TEXT_KEYS, Document, parse_yaml, read_text
from stess_ray.config.errors import suggest
from stess_ray.config.fields import ConfigError
from stess_ray.config.plain import anchor_surfaces
from stess_ray.config.task import names_a_file

_PRESETS = Path(__file__).with_name("presets")
_PATH_KEYS = (
    *(("scene", "file"), ("train", "start_from"), ("replay", "demonstrations")),
    *(("robot", "urdf"), ("robot", "srdf")),
)
_MOST_FILES = 1000


def preset_names() -> list[str]:
    return sorted(path.stem for path in _PRESETS.glob("*.yaml"))


def read_files(source: str) -> list[Document]:
    """A preset or a file, and all that it extends, ancestors first."""
    path, seen = _find(source, Path()), set[Path]()
    documents = [_read_file(path)]
    while "extends" in (child := documents[-1]).data:
        name = str(child.data.pop("extends") or "")
        seen.add(path.resolve())
        try:
            path = _find(name, path.parent)
            if path.resolve() in seen:
                raise ConfigError(f"{name!r} leads back to this file; break the cycle")
            if len(documents) == _MOST_FILES:
                raise ConfigError(f"a chain holds at most {_MOST_FILES:,} files; merge some")
        except ConfigError as error:
            place = f"{child.source}, line {child.line(['extends'])}"
            raise ConfigError(f"{place}: extends: {error}") from None
        documents.append(_read_file(path))
    return documents[::-1]


def read_overrides(overrides: Sequence[str]) -> list[Document]:
    typed = map(_parse_override, [overrides] if isinstance(overrides, str) else overrides)
    # A change of recipe starts afresh, so it goes first wherever it was typed.
    return sorted(typed, key=lambda layer: "recipe" not in layer.data)


def last_to_set(key: str, layers: Sequence[Document]) -> int:
    """The index of the last layer with the dotted key, or -1. All overrides count as the first."""
    index = max((i for i, layer in enumerate(layers) if layer.sets(key)), default=-1)
    return min(index, sum(not layer.is_override for layer in layers))


def _resolve(name: str, folder: Path) -> Path:
    return folder / os.path.expanduser(name)  # noqa: PTH111 (Path's raises for an unknown user)


def _find(name: str, folder: Path) -> Path:
    if name in preset_names():
        return _PRESETS / f"{name}.yaml"
    path = _resolve(name, folder)
    if not os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises for a name that is too long)
        raise ConfigError(
            f"{name!r} is neither a file nor a preset; {suggest(name, preset_names())}"
        )
    return path


def _read_file(path: Path) -> Document:
    source = f"preset {path.stem}" if path.parent == _PRESETS else str(path)
    if path.suffix.lower() == ".scene":
        raise _is_a_scene(path)
    # Unlike null, a blank is no value: where one is needed, validation refuses it.
    document = parse_yaml(read_text(path), source, blank="")
    if not isinstance(document.data, dict):
        raise ConfigError(f"{path}: should hold keys and values, such as `extends: cylinders`")
    if document.data.keys() & {"world", "collision_objects", "cuboid", "sphere", "mesh"}:
        raise _is_a_scene(path)
    _anchor_paths(document.data, path.parent)
    return document


def _is_a_scene(path: Path) -> ConfigError:
    return ConfigError(
        f"{path}: this looks like a MoveIt or cuRobo scene. Name it as scene.file in a "
        "configuration, such as one that has `extends: reach3d`"
    )


def _parse_override(override: str) -> Document:
    source = f"override {override!r}"
    key, equals, text = override.partition("=")
    if not equals or not all(key.strip().split(".")):
        raise ConfigError(f"{source}: write it as KEY=VALUE, such as train.episodes=50")
    if not text.strip():  # as an unset variable of the shell leaves it
        raise ConfigError(f"{source}: the value is missing; write null for none")
    parts = key.strip().split(".")
    is_text = parts[-1] in TEXT_KEYS and text != "null" and text[0] not in "'\""
    data: Any = text if is_text else parse_yaml(text, source).data
    for part in reversed(parts):
        data = {part: data}
    _anchor_paths(data, Path())
    return Document(source, data, is_override=True)


def _anchor_paths(data: dict[str, Any], folder: Path) -> None:
    """A path in a file is relative to that file. Those that a run keeps are made absolute."""
    for section, key in _PATH_KEYS:
        settings = data.get(section)
        name = settings.get(key) if isinstance(settings, dict) else None
        if name == "":
            del data[section][key]
        elif isinstance(name, str) and not name.startswith("package://"):
            path = _resolve(name, folder)
            data[section][key] = str(path.absolute() if section == "robot" else path)
    anchor_surfaces(data, folder)
    for settings, key in ((data.get("task"), "type"), (data, "gymnasium")):
        if isinstance(settings, dict) and names_a_file(settings.get(key)):
            settings[key] = str(_resolve(settings[key], folder).absolute())
