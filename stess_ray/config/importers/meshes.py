"""Finds the meshes that a URDF names, and reads their convex hulls."""

import os
from collections.abc import Iterator
from importlib.machinery import PathFinder
from pathlib import Path

import numpy as np

from stess_ray.arrays import Array
from stess_ray.config.fields import ConfigError
from stess_ray.convex import corners, simplified

_MOST_BYTES = 200 * 10**6
_LARGEST = 10.0  # m across


def find_file(name: str, folder: Path, kind: str = "mesh") -> Path:
    """By a path from `folder`, or as ROS would, or in an installed Python package."""
    candidates = list(_candidates(name.replace("\\", "/"), folder))
    if found := next(filter(os.path.isfile, candidates), None):
        return found
    raise ConfigError(f"the {kind} {name!r} is missing; put it at {candidates[0]}")


def _candidates(name: str, folder: Path) -> Iterator[Path]:
    if not name.startswith("package://"):
        yield folder / name.removeprefix("file://")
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


def read_hull(file: Path, scale: Array) -> Array:
    """Its corners, in metres."""
    import trimesh

    if file.stat().st_size > _MOST_BYTES:
        raise ConfigError(f"the mesh {file} is larger than the limit of 200 MB; simplify it")
    try:
        scene = trimesh.load_scene(file, process=False, skip_materials=True)
        vertices = (scene.convert_units("m") if scene.units else scene).to_mesh().vertices
    except Exception as error:  # damage shows as nearly any kind
        raise ConfigError(f"the mesh {file} cannot be read ({error})") from None
    points = np.asarray(vertices).reshape(-1, 3) * scale
    if len(points) < 3 or not np.isfinite(points).all():
        raise ConfigError(f"the mesh {file} is empty or damaged")
    if (size := np.ptp(points, axis=0).max()) > _LARGEST:
        raise ConfigError(
            f"the mesh {file} is {size:.4g} m across. If it is in millimetres, give it "
            'scale="0.001 0.001 0.001"'
        )
    return simplified(corners(points))
