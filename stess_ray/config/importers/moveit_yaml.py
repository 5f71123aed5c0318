"""moveit_msgs/PlanningScene as YAML: its frames, its objects, its octomap and what is attached."""

from functools import partial
from typing import Any

from stess_ray.config.catalog import catalog
from stess_ray.config.documents import Document
from stess_ray.config.importers.attachments import attach
from stess_ray.config.importers.collector import Collector
from stess_ray.config.importers.moveit_objects import frame_name, read_parts, read_pose
from stess_ray.config.importers.octomap import occupied_surface
from stess_ray.config.importers.solids import Part, unsupported
from stess_ray.config.importers.values import ORIGIN, Placement, keyed, listed, only_keys

MARKERS = {"scene", "world", "collision_objects", "octomap", "robot_state"}

_ROOT_FRAMES = ("", "world", "base", "base_link", *catalog().base_frames)
_ATTACHED = "attached_collision_objects"
_WORLD_KEYS = ["collision_objects", "octomap", "collision_map"]
_SCENE_KEYS = """world name robot_state robot_model_name robot_model_root fixed_frame_transforms
    is_diff allowed_collision_matrix link_padding link_scale object_colors""".split()  # noqa: SIM905
_STATE_KEYS = ["joint_state", "multi_dof_joint_state", _ATTACHED, "is_diff"]
_ATTACHED_KEYS = ["link_name", "object", "touch_links", "detach_posture", "weight"]

type Frames = dict[str, Placement]


def read(document: Document, collector: Collector) -> None:
    """The file holds a scene, only its world, or the answer of /get_planning_scene."""
    scene = document.data
    at: list[str] = []  # where the scene is in the file
    with collector.reading("the scene", lambda: document.line(at)):
        if "scene" in scene:
            only_keys(scene, ["scene"])
            scene, at = keyed(scene["scene"], "scene"), ["scene"]
        in_world = [*at, "world"]
        if scene.keys() & _WORLD_KEYS:
            scene, in_world = {"world": scene}, at
        only_keys(scene, _SCENE_KEYS)
        world, state = scene.get("world") or {}, scene.get("robot_state") or {}
        only_keys(world, _WORLD_KEYS)
        only_keys(state, _STATE_KEYS)
        objects = listed(world.get("collision_objects"), "collision_objects")
        attached = listed(state.get(_ATTACHED), _ATTACHED)
        collector.expect(len(objects) + len(attached))
        if scene.get("is_diff") and not objects:
            raise ValueError("it holds only changes (is_diff); save the whole scene")
        if "world" not in scene and not attached:
            raise KeyError("world")
        if keyed(world.get("collision_map"), "collision_map").get("boxes"):
            raise unsupported("collision_map, which MoveIt has given up,")

        root, names = collector.destination.chain.description.root, set()
        frames = _frames(scene.get("fixed_frame_transforms"), root)
        for index, fields in enumerate(objects):
            name = _name(fields, f"object {index + 1}")
            line = partial(document.line, [*in_world, "collision_objects", index])
            with collector.reading(name, line):
                parts = read_parts(fields, collector.folder, is_new=name not in names)
                frame = _frame(frame_name(fields), frames)
                for shape, where in parts:
                    collector.add(name, Part(shape, frame.then(where)))
            names.add(name)
        with collector.reading("octomap", partial(document.line, [*in_world, "octomap"])):
            _read_octomap(keyed(world.get("octomap"), "octomap"), frames, collector)
        for index, fields in enumerate(attached):
            name = _name(isinstance(fields, dict) and fields.get("object"), f"attached {index + 1}")
            line = partial(document.line, [*at, "robot_state", _ATTACHED, index])
            with collector.reading(name, line):
                _read_attached(name, fields, collector)


def _name(fields: Any, otherwise: str) -> str:
    return str((isinstance(fields, dict) and fields.get("id")) or otherwise)


def _frames(transforms: Any, root: str) -> Frames:
    """Where each frame is.

    MoveIt names a frame in the header and the planning frame as its child, and lists the planning
    frame as its own child. TF has the two names the other way round, for the same numbers.
    """
    links = [
        (frame_name(stamped), str(stamped["child_frame_id"]).lstrip("/"), stamped["transform"])
        for stamped in listed(transforms, "fixed_frame_transforms")
    ]
    frames = dict.fromkeys([*_ROOT_FRAMES, *(a for a, b, _ in links if a == b)], ORIGIN)
    for header, child, transform in links:
        parent, name = (child, header) if child in frames else (header, child)
        if root == parent:
            frames.setdefault(root, ORIGIN)
        frames[name] = _frame(parent, frames).then(read_pose(transform, "translation", "rotation"))
    return {root: ORIGIN} | frames


def _frame(name: str, frames: Frames) -> Placement:
    if name not in frames:
        raise ValueError(f"the frame {name!r} is unknown; list it in fixed_frame_transforms")
    return frames[name]


def _read_octomap(placed: dict[str, Any], frames: Frames, collector: Collector) -> None:
    """The message itself, or one with a pose around it. Then only the outer header counts."""
    message = placed
    if "data" not in placed:
        only_keys(placed, ["octomap", "origin", "header"])
        message = keyed(placed.get("octomap"), "octomap")
    if message and (surface := occupied_surface(message)):
        where = _frame(frame_name(placed), frames).then(read_pose(placed.get("origin") or {}))
        collector.add("octomap", Part(surface, where))


def _read_attached(name: str, fields: Any, collector: Collector) -> None:
    only_keys(fields, _ATTACHED_KEYS)
    is_new = all(one.name != name for one in collector.attached)
    parts = read_parts(fields["object"], collector.folder, is_new)
    frame, link = frame_name(fields["object"]), str(fields["link_name"]).lstrip("/")
    attach(name, parts, frame, link, fields.get("weight"), collector)
