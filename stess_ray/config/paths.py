"""Finds the files that a URDF, a scene or an obstacle names."""

import os
from collections.abc import Iterator
from importlib.machinery import PathFinder
from pathlib import Path
from urllib.parse import unquote

from stess_ray.config.fields import ConfigError


def find_file(name: str, folder: Path, kind: str = "mesh") -> Path:
    """By a path from `folder`, or as ROS would, or in an installed Python package."""
    candidates = list(_candidates(name.replace("\\", "/"), folder))
    if found := next(filter(os.path.isfile, candidates), None):
        return found
    raise ConfigError(f"the {kind} {name!r} is missing; put it at {candidates[0]}")


def _candidates(name: str, folder: Path) -> Iterator[Path]:
    if name.startswith("file://"):  # ROS's users seldom escape a name, and other programs do
        yield from (folder / spelt.removeprefix("file://") for spelt in (name, unquote(name)))
        return
    if not name.startswith("package://"):
        yield folder / os.path.expanduser(name)  # noqa: PTH111 (Path's raises for an unknown user)
        return
    package, _, inside = name.removeprefix("package://").partition("/")
    around = [folder, *folder.parents]
    yield from (place / inside for place in around if place.name == package)
    yield from (place / package / inside for place in around)
    for variable, share in (("ROS_PACKAGE_PATH", ""), ("AMENT_PREFIX_PATH", "share")):
        for root in filter(None, os.environ.get(variable, "").split(os.pathsep)):
            yield Path(root, share, package, inside)
    spec = PathFinder.find_spec(package)
    yield from (Path(root, inside) for root in (spec and spec.submodule_search_locations) or ())
    yield from (place / inside for place in around[:2])  # the package's folder has another name
