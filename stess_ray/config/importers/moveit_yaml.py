"""moveit_msgs/PlanningScene as YAML. Quaternions are x, y, z, w; a cylinder is height, radius."""

from typing import Any

from stess_ray.config.importers.collector import (
    ORIGIN,
    Collector,
    Placement,
    only_keys,
    placement,
    unsupported,
)

MARKERS = {"world", "collision_objects"}

_ROOT_FRAMES = ("", "world", "base", "base_link", "panda_link0")
_TYPE_NAMES = {1: "box", 2: "sphere", 3: "cylinder", 4: "cone"}  # shape_msgs/SolidPrimitive
_DIMENSIONS = {"box": 3, "sphere": 1, "cylinder": 2}
_WORLD_KEYS = ["collision_objects", "octomap"]
_SCENE_KEYS = """world name robot_state robot_model_name fixed_frame_transforms is_diff
    allowed_collision_matrix link_padding link_scale object_colors""".split()  # noqa: SIM905
_OBJECT_KEYS = """id header pose type primitives primitive_poses meshes mesh_poses planes
    plane_poses subframe_names subframe_poses operation color""".split()  # noqa: SIM905


def read(scene: dict[Any, Any], collector: Collector) -> None:
    with collector.reading("world"):
        if "world" not in scene:
            scene = {"world": scene}
        only_keys(scene, _SCENE_KEYS)
        world = scene["world"] or {}
        only_keys(world, _WORLD_KEYS)
        octomap = world.get("octomap") or {}
        if octomap.get("octomap", octomap).get("data"):
            collector.refuse("octomap", str(unsupported("an octomap")))
        for attached in (scene.get("robot_state") or {}).get("attached_collision_objects") or []:
            collector.refuse(attached["object"]["id"], "objects on the arm are not supported")

        frames = dict.fromkeys(_ROOT_FRAMES, ORIGIN)
        for stamped in scene.get("fixed_frame_transforms") or []:
            pose = _pose(stamped["transform"], "translation", "rotation")
            frames[stamped["child_frame_id"].lstrip("/")] = _frame(stamped, frames).then(pose)

        objects = world.get("collision_objects") or []
        collector.expect(len(objects))
        for number, fields in enumerate(objects, start=1):
            name = (isinstance(fields, dict) and fields.get("id")) or f"object {number}"
            with collector.reading(name):
                _read_object(name, fields, _frame(fields, frames), collector)


def _frame(stamped: Any, frames: dict[str, Placement]) -> Placement:
    name = str((stamped.get("header") or {}).get("frame_id") or "").lstrip("/")
    if name not in frames:
        raise ValueError(f"the frame {name!r} is unknown; list it in fixed_frame_transforms")
    return frames[name]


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


def _read_object(name: object, fields: Any, frame: Placement, collector: Collector) -> None:
    only_keys(fields, _OBJECT_KEYS)
    for key, kind in (("meshes", "a mesh"), ("planes", "a plane")):
        if fields.get(key):
            raise unsupported(kind)
    if fields.get("operation") not in (None, 0, 2, "add", "append", "\0", "\2"):
        raise ValueError("only objects that are added can be loaded, not moves or removals")
    primitives, poses = fields.get("primitives") or [], fields.get("primitive_poses") or []
    if not primitives:
        raise ValueError("it has no primitives")
    if len(poses) != len(primitives) and (poses or len(primitives) > 1 or not fields.get("pose")):
        raise ValueError(f"it has {len(primitives)} primitives but {len(poses)} primitive_poses")

    frame = frame.then(_pose(fields["pose"])) if fields.get("pose") else frame
    for index, primitive in enumerate(primitives):
        kind = str(_TYPE_NAMES.get(primitive["type"], primitive["type"])).lower()
        size = primitive["dimensions"]
        if kind not in _DIMENSIONS:
            raise unsupported(f"the shape {kind!r}")
        if len(size) != _DIMENSIONS[kind]:
            raise ValueError(f"a {kind} has {_DIMENSIONS[kind]} dimensions, not {len(size)}")
        where = frame.then(_pose(poses[index])) if poses else frame
        if kind == "box":
            collector.add(name, where, shape=kind, size=size)
        elif kind == "sphere":
            collector.add(name, where, shape=kind, radius=size[0])
        else:
            collector.add(name, where, shape=kind, length=size[0], radius=size[1])
