"""Puts the objects of `scene.file` among the obstacles and the attachments.

From there on, a configuration stands alone.
"""

import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from stess_ray.config.chain import find_chain
from stess_ray.config.documents import Document
from stess_ray.config.errors import place_of
from stess_ray.config.fields import ConfigError
from stess_ray.config.importers import Contents, Destination, import_scene
from stess_ray.config.layers import last_to_set
from stess_ray.config.obstacles import MAX_OBSTACLES
from stess_ray.config.schema import Config, Imported
from stess_ray.config.shapes import Shape


def with_scene_file(config: Config, layers: Sequence[Document]) -> Config:
    """Naming a file, or none, replaces the objects that an earlier one gave."""
    scene, carried = config.scene, config.robot.attached
    keys = "file", "offset", "obstacles", "imported"
    file, offset, listed, recorded = (last_to_set(f"scene.{key}", layers) for key in keys)
    own, record, shift = scene.obstacles, scene.imported, scene.offset
    if record and listed > recorded:
        record = record.model_copy(update={"names": ()})  # that list has been replaced
    if record and last_to_set("robot.attached", layers) > recorded:
        record = record.model_copy(update={"attached": ()})
    if record and (scene.file or file > recorded):
        own, carried = _without(own, record.names), _without(carried, record.attached)
        shift, record = shift if offset > recorded or any(shift) else record.offset, None

    objects, attached = _read(config, shift, layers)
    if any(scene.offset) and not objects and (scene.file or offset >= file):
        raise ConfigError(
            f"{place_of(['scene', 'offset'], layers)}: scene.offset: it moves only the objects of "
            "scene.file, and there are none. For a stored run, name the file again beside it; "
            "other obstacles move by their `position`"
        )
    if objects or attached:
        record = Imported(offset=shift, names=_names(objects), attached=_names(attached))
        repeats = {*objects, *attached}  # a run of format 1 or 2 has them without a record
        own = tuple(obstacle for obstacle in own if obstacle not in repeats)
        carried = tuple(attachment for attachment in carried if attachment not in repeats)
    if (count := len(own) + len(objects)) > MAX_OBSTACLES:
        raise ConfigError(
            f"{scene.file}: with scene.obstacles this makes {count:,} obstacles, "
            f"more than the limit of {MAX_OBSTACLES:,}"
        )
    for name in {*_names(attached)} & {one.name for one in (*carried, *scene.objects)}:
        raise ConfigError(
            f"{scene.file}: it attaches {name!r}, and robot.attached or scene.objects has that "
            "name too; change one of them"
        )
    resolved = {"file": None, "offset": (0.0, 0.0, 0.0), "imported": record}
    scene = scene.model_copy(update=resolved | {"obstacles": (*own, *objects)})
    robot = config.robot.model_copy(update={"attached": (*carried, *attached)})
    return config.model_copy(update={"scene": scene, "robot": robot})


def _read(config: Config, offset: tuple[float, ...], layers: Sequence[Document]) -> Contents:
    if not (file := config.scene.file):
        return Contents([], [])
    if not os.path.isfile(file):  # noqa: PTH113 (Path.is_file raises for a name that is too long)
        place = place_of(["scene", "file"], layers)
        raise ConfigError(f"{place}: scene.file: there is no file {file!r}")
    chain = find_chain(config.robot, config.sources.robot)
    return import_scene(Path(file), Destination(offset, config.robot.base_position, chain))


def _names(shapes: Sequence[Shape]) -> tuple[str, ...]:
    return tuple(str(shape.name) for shape in shapes)


def _without[S: Shape](shapes: Sequence[S], names: Sequence[str]) -> tuple[S, ...]:
    """A file's objects come last, so one of the user's with the same name stays."""
    left, kept = Counter(names), []
    for shape in reversed(shapes):
        left[str(shape.name)] -= 1
        if left[str(shape.name)] < 0:
            kept.append(shape)
    return tuple(reversed(kept))
