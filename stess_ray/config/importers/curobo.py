"""cuRobo's world YAML. A pose is x, y, z and then a quaternion as w, x, y, z."""

import os
from contextlib import suppress
from functools import partial
from itertools import batched
from pathlib import Path
from typing import Any

import numpy as np

from stess_ray.config.documents import Document
from stess_ray.config.fields import ConfigError, check_count
from stess_ray.config.importers.collector import Collector
from stess_ray.config.importers.solids import Part, Settings, mesh, mesh_file
from stess_ray.config.importers.values import (
    Placement,
    along,
    keyed,
    listed,
    numbers,
    only_keys,
    placement,
    point,
    shifted,
)
from stess_ray.config.paths import find_file

_OF_A_MESHS_LOOKS = ["vertex_colors", "vertex_normals", "face_colors", "texture_uvs"]
_SHAPE_KEYS = {
    "cuboid": ["dims"],
    "sphere": ["radius", "position"],
    "cylinder": ["radius", "height"],
    "capsule": ["radius", "base", "tip"],
    "mesh": ["file_path", "vertices", "faces", *_OF_A_MESHS_LOOKS],
    "blox": ["mesh_file_path", "map_path", "voxel_size", "integrator_type"],
    "voxel": ["dims", "voxel_size", "feature_tensor", "xyzr_tensor", "feature_dtype"],
}
_COMMON_KEYS = ["pose", "scale", "color", "texture_id", "texture", "material"]
_OF_MAPS_DATA = ("map_path", "feature_tensor", "xyzr_tensor")
MARKERS = [*_SHAPE_KEYS]


def read(document: Document, collector: Collector) -> None:
    world = document.data
    collector.expect(sum(len(group) for group in world.values() if isinstance(group, dict)))
    for kind, objects in world.items():
        with collector.reading(kind, partial(document.line, [kind])):
            for name, fields in keyed(objects, kind).items():
                with collector.reading(name, partial(document.line, [kind, name])):
                    _read_object(kind, name, fields, collector)


def _read_object(kind: str, name: object, fields: Any, collector: Collector) -> None:
    only_keys({kind: fields}, MARKERS)
    only_keys(fields, _SHAPE_KEYS[kind] + _COMMON_KEYS)
    scale = fields.get("scale")
    scale = scale if isinstance(scale, list) else [1 if scale is None else scale]
    scale = numbers(scale * 3 if len(scale) == 1 else scale, 3, "scale")
    if kind != "mesh" and scale != [1, 1, 1]:
        raise ValueError("scale: cuRobo scales only meshes; leave it out")
    if kind in ("blox", "voxel") and not fields.get("mesh_file_path"):
        for key in filter(fields.get, _OF_MAPS_DATA):
            raise ValueError(f"{key}: only cuRobo can read this; export the map as a mesh")
        collector.warn(name, "is an empty map for a camera to fill, so it adds no obstacle")
        return

    where, shape = _pose(fields), dict[str, Any](shape=kind)
    if kind == "cuboid":
        shape = {"shape": "box", "size": fields["dims"]}
    elif kind == "sphere":
        shape |= {"radius": fields["radius"]}
    elif kind == "cylinder":
        shape |= {"radius": fields["radius"], "length": fields["height"]}
    elif kind == "capsule":
        base, tip = (point(fields.get(end, (0, 0, 0))) for end in ("base", "tip"))
        where = where.then(along((base + tip) / 2, tip - base))
        shape |= {"radius": fields["radius"], "length": float(np.linalg.norm(tip - base))}
    else:
        shape = _mesh(fields, scale, collector.folder)
    collector.add(name, Part(shape, where))


def _pose(fields: dict[str, Any]) -> Placement:
    if fields.get("position") is not None:  # it overrules `pose` in cuRobo too
        return shifted(fields["position"])
    pose = check_count(listed(fields["pose"], "pose"), 7, "pose (x, y, z, qw, qx, qy, qz) ")
    return placement(pose[:3], [*pose[4:], pose[3]])


def _mesh(fields: dict[str, Any], scale: list[float], folder: Path) -> Settings:
    file = fields.get("file_path") or fields.get("mesh_file_path")
    if bool(file) == bool(fields.get("vertices")):
        raise ValueError("give either file_path, or vertices and faces")
    if file:
        return mesh_file(_find_asset(str(file), folder), scale)
    faces = listed(fields["faces"], "faces")
    is_flat = not any(isinstance(face, list) for face in faces)
    return mesh(fields["vertices"], [*batched(faces, 3, strict=False)] if is_flat else faces, scale)


def _find_asset(name: str, folder: Path) -> Path:
    """cuRobo's paths begin in its folder of assets, which lies beside that of its world files."""
    for place in (folder, *(above / "assets" for above in (folder, *folder.parents))):
        if os.path.isfile(place / name):  # noqa: PTH113 (Path's raises for too long a name)
            return place / name
    with suppress(ConfigError):
        return find_file(f"package://curobo/content/assets/{name}", folder)
    return find_file(name, folder)
