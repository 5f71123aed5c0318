"""A configuration as plain settings, in which meshes and clouds need care."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from stess_ray.config.geometry import Geometry
from stess_ray.config.schema import Config
from stess_ray.config.surfaces import FOLDER_KEY, Surface

type Settings = dict[str, Any]


def surfaces(config: Config) -> list[Surface]:
    return [one for one in config.scene.obstacles if isinstance(one, Surface)]


def surface_settings(settings: Settings) -> Iterator[Settings]:
    """In the order of `surfaces`. The settings need not be valid."""
    listed = isinstance(scene := settings.get("scene"), dict) and scene.get("obstacles")
    for one in listed if isinstance(listed, list) else ():
        if isinstance(one, dict) and one.get("shape") in ("mesh", "points"):
            yield one


def geometries(config: Config, settings: Settings) -> Iterator[tuple[Settings, Geometry]]:
    """Each mesh and cloud in the configuration's own dump, with its geometry."""
    return zip(surface_settings(settings), (one.geometry for one in surfaces(config)), strict=True)


def standalone_settings(config: Config) -> Settings:
    """As JSON has them, but with the geometry itself, so that validation reads no file."""
    settings = config.model_dump(mode="json")
    for one, geometry in geometries(config, settings):
        one["geometry"] = geometry
    return settings


def anchor_surfaces(settings: Settings, folder: Path) -> None:
    """Make their files and stored copies relative to the folder."""
    for one in surface_settings(settings):
        one[FOLDER_KEY] = str(folder.absolute())
