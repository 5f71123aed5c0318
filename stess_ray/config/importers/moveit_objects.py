"""moveit_msgs/CollisionObject as YAML. Quaternions are x, y, z, w; a cylinder is height, radius."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from stess_ray.config.fields import check_count
from stess_ray.config.importers.solids import (
    Part,
    Plane,
    Settings,
    cone,
    mesh,
    mesh_file,
    plane,
    unsupported,
)
from stess_ray.config.importers.values import (
    Placement,
    keyed,
    listed,
    numbers,
    only_keys,
    placement,
    whole_list,
)
from stess_ray.config.paths import find_file

_TYPE_NAMES = {"1": "box", "2": "sphere", "3": "cylinder", "4": "cone", "5": "prism"}
_DIMENSIONS = {"box": 3, "sphere": 1, "cylinder": 2, "cone": 2}
_ADD, _APPEND = (None, 0, "add", "\0", "AA=="), (2, "append", "\2", "Ag==")  # ROS 2 prints a byte
_OBJECT_KEYS = """id header pose type primitives primitive_poses meshes mesh_poses planes
    plane_poses subframe_names subframe_poses operation color""".split()  # noqa: SIM905
_AXES = ("x", "y", "z")


def read_parts(fields: Any, folder: Path, is_new: bool) -> list[Part]:
    """In the frame that the object's header names."""
    only_keys(fields, _OBJECT_KEYS)
    _check_operation(fields.get("operation"), is_new)
    kinds: list[tuple[str, str, Callable[[Any], Settings | Plane]]] = [
        ("primitives", "primitive_poses", _primitive),
        ("meshes", "mesh_poses", lambda one: _mesh(one, folder)),
        ("planes", "plane_poses", _plane),
    ]
    frame, parts = read_pose(fields["pose"]) if fields.get("pose") else None, []
    for key, of_poses, read in kinds:
        shapes, poses = whole_list(fields.get(key), key), listed(fields.get(of_poses), of_poses)
        if frame and len(shapes) == 1 and not poses:
            parts.append(Part(read(shapes[0]), frame))
            continue
        if len(poses) != len(shapes):
            raise ValueError(f"it has {len(shapes)} {key} but {len(poses)} {of_poses}")
        for shape, pose in zip(shapes, map(read_pose, poses), strict=True):
            parts.append(Part(read(shape), frame.then(pose) if frame else pose))
    if not parts:
        raise ValueError("it has no primitives, meshes or planes")
    return parts


def frame_name(stamped: Any) -> str:
    header = keyed(stamped, "each entry").get("header") or {}
    only_keys(header, ["frame_id", "seq", "stamp"])
    return str(header.get("frame_id") or "").lstrip("/")


def read_pose(pose: Any, position: str = "position", orientation: str = "orientation") -> Placement:
    only_keys(pose, [position, orientation])
    quaternion = _components(pose.get(orientation, [0, 0, 0, 1]), (*_AXES, "w"))
    if quaternion == [0, 0, 0, 0]:  # never set; MoveIt takes it as no rotation
        quaternion = [0, 0, 0, 1]
    return placement(_components(pose.get(position, [0, 0, 0]), _AXES), quaternion)


def _components(value: Any, names: tuple[str, ...]) -> Any:
    """Messages that ROS printed name their components; hand-written ones list them."""
    if not isinstance(value, dict):
        return value
    only_keys(value, names)
    return [value.get(name, 0) for name in names]


def _check_operation(operation: Any, is_new: bool) -> None:
    operation = operation.strip() if isinstance(operation, str) else operation
    if operation not in _ADD and not (is_new and operation in _APPEND):
        raise ValueError("only objects that are added can be loaded, not changes to others")


def _primitive(primitive: Any) -> Settings:
    only_keys(primitive, ["type", "dimensions", "polygon"])
    kind = str(primitive["type"]).lower()
    kind = _TYPE_NAMES.get(kind, kind)
    if kind not in _DIMENSIONS:
        raise unsupported(f"the shape {kind!r}")
    size, count = listed(primitive["dimensions"], "dimensions"), _DIMENSIONS[kind]
    if len(size) > 3 or any(size[count:]) or len(size) < count:  # unused ones may be there as 0
        check_count(size, count, f"a {kind}'s dimensions ")
    if kind == "box":
        return {"shape": kind, "size": size}
    if kind == "sphere":
        return {"shape": kind, "radius": size[0]}
    if kind == "cone":
        return cone(height=size[0], radius=size[1])
    return {"shape": kind, "length": size[0], "radius": size[1]}


def _mesh(fields: Any, folder: Path) -> Settings:
    """Robowflex may name a file instead, and its `dimensions` are factors, not lengths."""
    if "resource" in keyed(fields, "a mesh"):
        only_keys(fields, ["resource", "dimensions"])
        scale = numbers(fields.get("dimensions") or [1, 1, 1], 3, "a mesh's dimensions")
        return mesh_file(find_file(str(fields["resource"]), folder), scale)
    only_keys(fields, ["vertices", "triangles", "resource"])
    vertices, triangles = (whole_list(fields[key], key) for key in ("vertices", "triangles"))
    return mesh(
        [_vertex(vertex) for vertex in vertices],
        [one["vertex_indices"] if isinstance(one, dict) else one for one in triangles],
    )


def _vertex(value: Any) -> Any:
    """ROS prints all three, so a missing one is damage."""
    if isinstance(value, dict) and len(value) < len(_AXES):
        raise ValueError(f"a vertex should have x, y and z; got {repr(value)[:60]}")
    return _components(value, _AXES)


def _plane(fields: Any) -> Plane:
    only_keys(fields, ["coef"])
    return plane(fields["coef"])
