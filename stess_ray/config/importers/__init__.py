"""Reads MoveIt and cuRobo scenes. Every object is either loaded or refused by name."""

from pathlib import Path

from stess_ray.config.documents import parse_yaml, read_text
from stess_ray.config.fields import ConfigError
from stess_ray.config.obstacles import Obstacle


def import_scene(path: Path, offset: tuple[float, ...]) -> list[Obstacle]:
    # SciPy's rotations are slow to import, and most runs have no scene file.
    from stess_ray.config.importers import curobo, moveit_text, moveit_yaml
    from stess_ray.config.importers.collector import Collector

    text, collector = read_text(path), Collector(str(path), offset)
    if path.suffix.lower() == ".scene":
        moveit_text.read(text, collector)
        return collector.finish()
    document = parse_yaml(text, str(path))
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
