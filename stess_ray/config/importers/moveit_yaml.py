"""moveit_msgs/PlanningScene as YAML. Quaternions are x, y, z, w; a cylinder is height, radius."""

from functools import partial
from typing import Any

from stess_ray.config.catalog import catalog
from stess_ray.config.documents import Document
from stess_ray.config.fields import check_count
from stess_ray.config.importers.collector import (
    ORIGIN,
    Collector,
    Placement,
    keyed,
    listed,
    only_keys,
    placement,
    unsupported,
)

MARKERS = {"scene", "world", "collision_objects"}

_ROOT_FRAMES = ("", "world", "base", "base_link", *catalog().base_frames)
_TYPE_NAMES = {"1": "box", "2": "sphere", "3": "cylinder", "4": "cone", "5": "prism"}
_DIMENSIONS = {"box": 3, "sphere": 1, "cylinder": 2}
_ADD, _APPEND = (None, 0, "add", "\0", "AA=="), (2, "append", "\2", "Ag==")  # ROS 2 prints a byte
_ATTACHED = "attached_collision_objects"
_WORLD_KEYS = ["collision_objects", "octomap"]
_SCENE_KEYS = """world name robot_state robot_model_name fixed_frame_transforms is_diff
    allowed_collision_matrix link_padding link_scale object_colors""".split()  # noqa: SIM905
_OBJECT_KEYS = """id header pose type primitives primitive_poses meshes mesh_poses planes
    plane_poses subframe_names subframe_poses operation color""".split()  # noqa: SIM905


def read(document: Document, collector: Collector) -> None:
    """The file holds a scene, only its world, or the answer of /get_planning_scene."""
    scene = document.data
    at: list[str] = []  # where the scene is in the file
    with collector.reading("the scene", lambda: document.line(at)):
        if "scene" in scene:
            only_keys(scene, ["scene"])
            scene, at = keyed(scene["scene"], "scene"), ["scene"]
        in_world = [*at, "world"]
        if "collision_objects" in scene:
            scene, in_world = {"world": scene}, at
        only_keys(scene, _SCENE_KEYS)
        world = scene["world"] or {}
        only_keys(world, _WORLD_KEYS)
        objects = listed(world.get("collision_objects"), "collision_objects")
        collector.expect(len(objects))
        if scene.get("is_diff") and not objects:
            raise ValueError("it holds only changes (is_diff); save the whole scene")

        with collector.reading("octomap", partial(document.line, [*in_world, "octomap"])):
            octomap = keyed(world.get("octomap"), "octomap")
            if keyed(octomap.get("octomap", octomap), "octomap").get("data"):
                raise unsupported("an octomap")
        for attached in keyed(scene.get("robot_state"), "robot_state").get(_ATTACHED) or []:
            line = partial(document.line, [*at, "robot_state", _ATTACHED])
            with collector.reading(attached["object"]["id"], line):
                raise ValueError("objects on the arm are not supported")

        frames, names = _frames(scene.get("fixed_frame_transforms")), set()
        for index, fields in enumerate(objects):
            name = str((isinstance(fields, dict) and fields.get("id")) or f"object {index + 1}")
            line = partial(document.line, [*in_world, "collision_objects", index])
            with collector.reading(name, line):
                only_keys(fields, _OBJECT_KEYS)
                _check_operation(fields.get("operation"), is_new=name not in names)
                _read_object(name, fields, _frame(_frame_name(fields), frames), collector)
            names.add(name)


def _frames(transforms: Any) -> dict[str, Placement]:
    """Where each frame is.

    MoveIt names a frame in the header and the planning frame as its child, and lists the planning
    frame as its own child. TF has the two names the other way round, for the same numbers.
    """
    links = [
        (_frame_name(stamped), str(stamped["child_frame_id"]).lstrip("/"), stamped["transform"])
        for stamped in listed(transforms, "fixed_frame_transforms")
    ]
    frames = dict.fromkeys([*_ROOT_FRAMES, *(a for a, b, _ in links if a == b)], ORIGIN)
    for header, child, transform in links:
        parent, name = (child, header) if child in frames else (header, child)
        frames[name] = _frame(parent, frames).then(_pose(transform, "translation", "rotation"))
    return frames


def _frame_name(stamped: Any) -> str:
    header = keyed(stamped, "each entry").get("header") or {}
    only_keys(header, ["frame_id", "seq", "stamp"])
    return str(header.get("frame_id") or "").lstrip("/")


def _frame(name: str, frames: dict[str, Placement]) -> Placement:
    if name not in frames:
        raise ValueError(f"the frame {name!r} is unknown; list it in fixed_frame_transforms")
    return frames[name]


def _check_operation(operation: Any, is_new: bool) -> None:
    operation = operation.strip() if isinstance(operation, str) else operation
    if operation not in _ADD and not (is_new and operation in _APPEND):
        raise ValueError("only objects that are added can be loaded, not changes to others")


def _components(value: Any, names: str) -> Any:
    """Messages that ROS printed name their components; hand-written ones list them."""
    if not isinstance(value, dict):
        return value
    only_keys(value, list(names))
    return [value.get(name, 0) for name in names]


def _pose(pose: Any, position: str = "position", orientation: str = "orientation") -> Placement:
    only_keys(pose, [position, orientation])
    quaternion = _components(pose.get(orientation, [0, 0, 0, 1]), "xyzw")
    if quaternion == [0, 0, 0, 0]:  # never set; MoveIt takes it as no rotation
        quaternion = [0, 0, 0, 1]
    return placement(_components(pose.get(position, [0, 0, 0]), "xyz"), quaternion)


def _read_object(name: str, fields: Any, frame: Placement, collector: Collector) -> None:
    for key, kind in (("meshes", "a mesh"), ("planes", "a plane")):
        if fields.get(key):
            raise unsupported(kind)
    primitives, poses = (listed(fields.get(key), key) for key in ("primitives", "primitive_poses"))
    if not primitives:
        raise ValueError("it has no primitives")
    if len(poses) != len(primitives) and (poses or len(primitives) > 1 or not fields.get("pose")):
        raise ValueError(f"it has {len(primitives)} primitives but {len(poses)} primitive_poses")

    frame = frame.then(_pose(fields["pose"])) if fields.get("pose") else frame
    for index, primitive in enumerate(primitives):
        only_keys(primitive, ["type", "dimensions", "polygon"])
        kind = str(primitive["type"]).lower()
        kind = _TYPE_NAMES.get(kind, kind)
        if kind not in _DIMENSIONS:
            raise unsupported(f"the shape {kind!r}")
        size, count = listed(primitive["dimensions"], "dimensions"), _DIMENSIONS[kind]
        if len(size) > 3 or any(size[count:]) or len(size) < count:  # unused ones may be there as 0
            check_count(size, count, f"a {kind}'s dimensions ")
        where = frame.then(_pose(poses[index])) if poses else frame
        if kind == "box":
            collector.add(name, where, shape=kind, size=size)
        elif kind == "sphere":
            collector.add(name, where, shape=kind, radius=size[0])
        else:
            collector.add(name, where, shape=kind, length=size[0], radius=size[1])
