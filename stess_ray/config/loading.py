"""Merges presets, files and overrides into one validated configuration."""

import os
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from stess_ray.config.documents import TEXT_KEYS, Document, parse_yaml, read_text
from stess_ray.config.errors import explain, place_of, suggest
from stess_ray.config.fields import ConfigError
from stess_ray.config.importers import import_scene
from stess_ray.config.schema import Config, Filter
from stess_ray.config.shapes import MAX_OBSTACLES

_PRESETS = Path(__file__).with_name("presets")
_RECIPES = Path(__file__).with_name("recipes.yaml")
_PATH_KEYS = (("scene", "file"), ("train", "start_from"))
_RECIPE_SECTIONS = ("learner", "replay", "exploration")

ConfigSource = str | PathLike[str] | Config


def preset_names() -> list[str]:
    return sorted(path.stem for path in _PRESETS.glob("*.yaml"))


def load_config(source: ConfigSource, overrides: Sequence[str] = ()) -> Config:
    """Resolve a preset's name, a YAML file or a `Config`, with `KEY=VALUE` overrides on top.

    Raises `ConfigError` for any bad input.
    """
    if isinstance(source, Config) and not overrides:
        return source
    layers = _read_layers(source, overrides)
    # Tasks merge with the default ones too, so that declaring a task never drops a safety task.
    data: dict[str, Any] = {"filter": Filter().model_dump(mode="json", include={"tasks"})}
    for layer in layers:
        data = _apply_layer(data, layer.data)
    data = _merge(_recipe_settings(data), data)
    try:
        return _with_imported_obstacles(Config.model_validate(data), layers)
    except ValidationError as error:
        raise explain(error, data, layers) from None


def locate(error: ConfigError, source: ConfigSource, overrides: Sequence[str]) -> ConfigError:
    """For a fault that shows only after loading. If it begins with a key, add the key's place."""
    path = str(error).partition(": ")[0].split(".")
    if len(path) != 2 or path[0] not in Config.model_fields or not path[1].isidentifier():
        return error
    return ConfigError(f"{place_of(path, _read_layers(source, overrides))}: {error}")


def dump_config(config: Config) -> str:
    """YAML that loads back to an equal configuration."""
    data = config.model_dump(mode="json")
    if config.gymnasium:
        data = {k: v for k, v in data.items() if k not in ("robot", "scene", "task", "filter")}
    return yaml.dump(
        data, Dumper=_Dumper, sort_keys=False, default_flow_style=None, allow_unicode=True
    )


class _Dumper(yaml.CSafeDumper):
    """Quotes text that begins like a number: PyYAML would leave the name 1e3 bare."""


_Dumper.add_representer(
    str,
    lambda dumper, text: dumper.represent_scalar(
        "tag:yaml.org,2002:str", text, style=None if text[:1].isalpha() else "'"
    ),
)


def _read_layers(source: ConfigSource, overrides: Sequence[str]) -> list[Document]:
    if isinstance(source, Config):
        layers = [Document("configuration", source.model_dump(mode="json"))]
    else:
        layers = _read_with_parents(_find(str(source), Path()), [])
    typed = map(_parse_override, [overrides] if isinstance(overrides, str) else overrides)
    # A change of recipe starts afresh, so it goes first wherever it was typed.
    return layers + sorted(typed, key=lambda layer: "recipe" not in layer.data)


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


def _read_with_parents(path: Path, children: list[Path]) -> list[Document]:
    """The file and all that it extends, ancestors first."""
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
    if "extends" not in document.data:
        return [document]
    name, children = str(document.data.pop("extends") or ""), [*children, path.resolve()]
    try:
        parent = _find(name, path.parent)
        if parent.resolve() in children:
            raise ConfigError(f"{name!r} leads back to this file; break the cycle")
    except ConfigError as error:
        raise ConfigError(f"{path}, line {document.line(['extends'])}: extends: {error}") from None
    return [*_read_with_parents(parent, children), document]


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
    return Document(source, data)


def _anchor_paths(data: dict[str, Any], folder: Path) -> None:
    """A path in a file is relative to that file."""
    for section, key in _PATH_KEYS:
        settings = data.get(section)
        name = settings.get(key) if isinstance(settings, dict) else None
        if name == "":
            del data[section][key]
        elif isinstance(name, str):
            data[section][key] = str(_resolve(name, folder))


def _apply_layer(base: dict[str, Any], layer: dict[str, Any]) -> dict[str, Any]:
    if layer.get("recipe", base.get("recipe", "default")) != base.get("recipe", "default"):
        learner = base.get("learner")
        base = {key: value for key, value in base.items() if key not in _RECIPE_SECTIONS}
        if isinstance(learner, dict) and "device" in learner:
            base["learner"] = {"device": learner["device"]}
    train = layer.get("train")
    if isinstance(train, dict) and train.get("episodes") is not None and "steps" not in train:
        layer = layer | {"train": train | {"steps": None}}  # or inherited steps would overrule it
    return _merge(base, layer)


def _merge(base: Any, layer: Any) -> Any:
    """Mappings merge; lists, values and a task that changes its type replace.

    A section, a task or a list with nothing under it changes nothing.
    """
    if (isinstance(base, dict) and layer is None) or (
        isinstance(base, dict | list) and layer == ""
    ):
        return base
    if not (isinstance(base, dict) and isinstance(layer, dict)):
        return layer
    if "type" in base and layer.get("type", base["type"]) != base["type"]:
        return layer
    return base | {key: _merge(base.get(key), value) for key, value in layer.items()}


def _recipe_settings(data: dict[str, Any]) -> dict[str, Any]:
    recipes = parse_yaml(_RECIPES.read_text(), _RECIPES.name).data
    recipe = recipes["thesis" if data.get("recipe") == "thesis" else "default"]
    task = data.get("task")
    if data.get("gymnasium"):
        kind = "gymnasium"
    elif not isinstance(task, dict) or task.get("goal", "random") == "random":
        kind = "any_goal"
    else:
        kind = "fixed_goal_sparse" if task.get("reward") == "sparse" else "fixed_goal"
    settings = _merge(recipe["all"], recipe.get(kind, {}))
    return _merge(settings, recipe.get(str(data.get("gymnasium")), {}))


def _with_imported_obstacles(config: Config, layers: Sequence[Document]) -> Config:
    scene = config.scene
    if scene.file is None:
        return config
    if not os.path.isfile(scene.file):  # noqa: PTH113
        raise ConfigError(
            f"{place_of(['scene', 'file'], layers)}: scene.file: there is no file {scene.file!r}"
        )
    obstacles = (*scene.obstacles, *import_scene(Path(scene.file), scene.offset))
    if len(obstacles) > MAX_OBSTACLES:
        raise ConfigError(
            f"{scene.file}: with scene.obstacles this makes {len(obstacles):,} obstacles, "
            f"more than the limit of {MAX_OBSTACLES:,}"
        )
    resolved = {"file": None, "offset": (0.0, 0.0, 0.0), "obstacles": obstacles}
    return config.model_copy(update={"scene": scene.model_copy(update=resolved)})
