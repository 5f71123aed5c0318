"""glTF 2, as one binary file (GLB) or as JSON."""

import json
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from stess_ray.config.formats import common
from stess_ray.config.geometry import Geometry, require_few_enough

_HEADER = struct.Struct("<4sIII4s")  # magic, version, length; the first chunk's length and type
_TRIANGLES, _STRIP, _FAN = 4, 5, 6
_UNREAD_EXTENSIONS = ("draco", "meshopt", "gpu_instancing")


def read_binary(file: Path) -> Geometry:
    with file.open("rb") as stream:
        header = stream.read(_HEADER.size)
        if len(header) < _HEADER.size or not header.startswith(b"glTF"):
            raise ValueError("it is cut off within its header, or is no GLB file")
        _, _, length, json_length, _ = _HEADER.unpack(header)
        common.require_count(min(file.stat().st_size, length), length, "bytes")
        return _read(file, "glb", stream.read(min(json_length, length)))


def read_text(file: Path) -> Geometry:
    return _read(file, "gltf", file.read_bytes())


def _read(file: Path, kind: str, description: bytes) -> Geometry:
    with common.reading("it is cut off or damaged"):
        model = json.loads(description)
        unread, count = next(_unread_features(model), None), _count_triangles(model)
    if unread:
        raise ValueError(f"it uses {unread}; export it without")
    require_few_enough(count, "triangles")
    with common.reading():
        scene = common.load_scene(file, kind)
    return common.triangles_of(scene, file)


def _unread_features(model: Any) -> Iterator[str]:
    """trimesh would leave out or misplace the triangles of these."""
    for name in model.get("extensionsUsed", ()):
        if any(word in name for word in _UNREAD_EXTENSIONS):
            yield name
    for node in model.get("nodes", ()):
        if "skin" in node:
            yield "a skin"
        if "camera" in node and ("mesh" in node or node.get("children")):
            yield "a camera that carries other parts"
    for mesh in model.get("meshes", ()):
        if any(mesh.get("weights", ())):
            yield "morph targets"
        for primitive in mesh["primitives"]:
            positions = model["accessors"][primitive["attributes"]["POSITION"]]
            if primitive.get("mode") == _FAN:
                yield "fans of triangles"
            if "sparse" in positions or positions.get("normalized"):
                yield "sparse or normalised positions"


def _count_triangles(model: Any) -> int:
    """Of its meshes, each taken once."""
    count = 0
    for mesh in model.get("meshes", ()):
        for primitive in mesh["primitives"]:
            listing = primitive.get("indices", primitive["attributes"]["POSITION"])
            corners = model["accessors"][listing]["count"]
            by_mode = {_TRIANGLES: corners // 3, _STRIP: corners - 2}
            count += by_mode.get(primitive.get("mode", _TRIANGLES), 0)
    return count
