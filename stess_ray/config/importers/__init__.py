"""Reads MoveIt and cuRobo scenes. Every object is either loaded or refused by name."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from stess_ray.config.documents import parse_yaml, read_text
from stess_ray.config.fields import ConfigError
from stess_ray.config.geometry_files import shape_of
from stess_ray.config.obstacles import Obstacle
from stess_ray.config.robot import Attachment

if TYPE_CHECKING:
    from stess_ray.config.chain import Chain

MAX_SCENE_BYTES = 200_000_000  # ROS prints a million triangles in about 120 MB
_DEPTH_OF_OBJECTS = 4  # keys lead to one; below it lie millions of numbers, which need no line


class Destination(NamedTuple):
    """The cell that a file's objects go into."""

    offset: tuple[float, ...]
    base_position: tuple[float, ...]
    chain: Chain


class Contents(NamedTuple):
    obstacles: list[Obstacle]
    attached: list[Attachment]


def import_scene(path: Path, destination: Destination) -> Contents:
    # SciPy's rotations are slow to import, and most runs have no scene file.
    from stess_ray.config.importers import curobo, moveit_text, moveit_yaml
    from stess_ray.config.importers.collector import Collector

    if shape := shape_of(path):
        raise ConfigError(
            f"{path}: scene.file is for MoveIt and cuRobo scenes. List this file under "
            f"scene.obstacles, as {{shape: {shape}, file: {path.name}}}"
        )
    text, collector = read_text(path, limit=MAX_SCENE_BYTES), Collector(path, destination)
    if path.suffix.lower() == ".scene":
        moveit_text.read(text, collector)
        return collector.finish()
    document = replace(parse_yaml(text, str(path)), deepest_line=_DEPTH_OF_OBJECTS)
    data = document.data
    if isinstance(data, dict) and data.keys() & moveit_yaml.MARKERS:
        moveit_yaml.read(document, collector)
    elif isinstance(data, dict) and data.keys() & curobo.MARKERS:
        curobo.read(document, collector)
    else:
        raise ConfigError(
            f"{path}: not a scene. Expected a MoveIt planning scene (with `world:`), a cuRobo "
            "world (with `cuboid:`, `sphere:`, ...) or a MoveIt text file whose name ends in .scene"
        )
    return collector.finish()
