"""Puts the objects of `scene.file` among the obstacles, so that a configuration stands alone."""

import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from stess_ray.config.documents import Document
from stess_ray.config.errors import place_of
from stess_ray.config.fields import ConfigError
from stess_ray.config.importers import import_scene
from stess_ray.config.layers import last_to_set
from stess_ray.config.obstacles import MAX_OBSTACLES, Obstacle
from stess_ray.config.schema import Imported, Scene


def resolve_scene(scene: Scene, layers: Sequence[Document]) -> Scene:
    """Naming a file, or none, replaces the objects that an earlier one gave."""
    keys = "file", "offset", "obstacles", "imported"
    file, offset, listed, recorded = (last_to_set(f"scene.{key}", layers) for key in keys)
    own, record, shift = scene.obstacles, scene.imported, scene.offset
    if record and listed > recorded:
        record = record.model_copy(update={"names": ()})  # that list has been replaced
    if record and (scene.file or file > recorded):
        own = _without(own, record.names)
        shift, record = shift if offset > recorded or any(shift) else record.offset, None

    objects = _read(scene.file, shift, layers) if scene.file else []
    if any(scene.offset) and not objects and (scene.file or offset >= file):
        raise ConfigError(
            f"{place_of(['scene', 'offset'], layers)}: scene.offset: it moves only the objects of "
            "scene.file, and there are none. For a stored run, name the file again beside it; "
            "other obstacles move by their `position`"
        )
    if objects:
        record = Imported(offset=shift, names=tuple(str(item.name) for item in objects))
        repeats = set(objects)  # a run of format 1 or 2 has them without a record
        own = tuple(obstacle for obstacle in own if obstacle not in repeats)
    if (count := len(own) + len(objects)) > MAX_OBSTACLES:
        raise ConfigError(
            f"{scene.file}: with scene.obstacles this makes {count:,} obstacles, "
            f"more than the limit of {MAX_OBSTACLES:,}"
        )
    resolved = {"file": None, "offset": (0.0, 0.0, 0.0), "imported": record}
    return scene.model_copy(update=resolved | {"obstacles": (*own, *objects)})


def _read(file: str, offset: tuple[float, ...], layers: Sequence[Document]) -> list[Obstacle]:
    if not os.path.isfile(file):  # noqa: PTH113 (Path.is_file raises for a name that is too long)
        place = place_of(["scene", "file"], layers)
        raise ConfigError(f"{place}: scene.file: there is no file {file!r}")
    return import_scene(Path(file), offset)


def _without(obstacles: Sequence[Obstacle], names: Sequence[str]) -> tuple[Obstacle, ...]:
    """A file's objects come last, so an obstacle of the user's with the same name stays."""
    left, kept = Counter(names), []
    for obstacle in reversed(obstacles):
        left[str(obstacle.name)] -= 1
        if left[str(obstacle.name)] < 0:
            kept.append(obstacle)
    return tuple(reversed(kept))
