"""A second reader of MoveIt and cuRobo scenes, to check the product's. It shares no code with it.

It follows the owners' readers in plain loops, trusts its input, and puts everything in the world.
"""

import math
import os
import re
import struct
import zlib
from pathlib import Path
from typing import NamedTuple

import collada
import numpy as np
import yaml


class Solid(NamedTuple):
    name: str
    kind: str
    pose: np.ndarray
    """4 x 4."""
    data: object
    """Sizes, a plane's four numbers, or for a mesh or an octomap three corners in each row."""
    link: str | None = None
    """If it is attached, the pose is in that link's frame."""


def read(path):
    text = path.read_text(encoding="utf-8-sig")
    if path.suffix.lower() == ".scene":
        return list(read_text(text))
    data = next(filter(None, yaml.load_all(text, yaml.CSafeLoader)))
    is_moveit = {"scene", "world", "collision_objects"} & data.keys()
    return list((read_message if is_moveit else read_curobo)(data, path.absolute().parent))


def matrix(position, quaternion):
    x, y, z, w = floats(quaternion) if any(floats(quaternion)) else (0, 0, 0, 1)
    pose, cross = np.eye(4), np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    pose[:3, :3] += 2 * (w * cross + cross @ cross) / (x * x + y * y + z * z + w * w)
    pose[:3, 3] = floats(position)
    return pose


def floats(values):
    if isinstance(values, dict):
        values = [values[axis] for axis in "xyzw" if axis in values]
    return [float(value) for value in values]


def indexed(vertices, triangles):
    return np.array([[vertices[int(index)] for index in triangle] for triangle in triangles])


def read_text(text):
    for block in re.split(r"^\s*\*", text, flags=re.MULTILINE)[1:]:
        name, body = block.split("\n", 1)
        words = iter(body.split())

        def take(count, words=words):
            return [float(next(words)) for _ in range(count)]

        is_new = len(body.strip().split("\n")[0].split()) > 1
        frame = matrix(take(3), take(4)) if is_new else np.eye(4)
        for _ in range(int(next(words))):
            kind = next(words)
            data = take({"sphere": 1, "box": 3, "plane": 4}.get(kind, 2))
            if kind == "mesh":
                data = indexed(*([take(3) for _ in range(int(count))] for count in data))
            yield Solid(name.strip(), kind, frame @ matrix(take(3), take(4)), data)
            take(4)


def read_message(scene, folder):
    scene = scene.get("scene", scene)
    world, frames = scene.get("world", scene), {}
    for one in scene.get("fixed_frame_transforms") or []:
        name = frame_of(one) if "header" in one else one["child_frame_id"]
        shift = one["transform"]
        frames[name] = matrix(shift.get("translation", [0, 0, 0]), shift.get("rotation", [0] * 4))
    for one in world.get("collision_objects") or []:
        yield from read_object(one, frames.get(frame_of(one), np.eye(4)), folder)
    if (placed := world.get("octomap")) and placed["octomap"]["data"]:
        pose = frames.get(frame_of(placed), np.eye(4)) @ pose_of(placed.get("origin"))
        if len(faces := voxel_faces(placed["octomap"])):
            yield Solid("octomap", "octomap", pose, faces)
    for one in (scene.get("robot_state") or {}).get("attached_collision_objects") or []:
        for solid in read_object(one["object"], np.eye(4), folder):
            yield solid._replace(link=frame_of(one["object"]))


def frame_of(stamped):
    return (stamped.get("header") or {}).get("frame_id", "").lstrip("/")


def pose_of(pose):
    pose = pose or {}
    return matrix(pose.get("position", [0, 0, 0]), pose.get("orientation", [0, 0, 0, 1]))


def read_object(one, frame, folder):
    frame = frame @ pose_of(one.get("pose"))
    for key, singular in (("primitives", "primitive"), ("meshes", "mesh"), ("planes", "plane")):
        poses = iter(one.get(f"{singular}_poses") or [])
        for shape in one.get(key) or []:
            kind = singular
            if key == "primitives":
                kind = {1: "box", 2: "sphere", 3: "cylinder", 4: "cone"}.get(shape["type"])
                kind, data = kind or shape["type"].lower(), floats(shape["dimensions"])
                data = data[1::-1] if kind in ("cylinder", "cone") else data
            elif key == "planes":
                data = floats(shape["coef"])
            elif "resource" in shape:
                name = shape["resource"].removeprefix("package://")
                data = mesh_file(name, folder) * floats(shape.get("dimensions", [1, 1, 1]))
            else:
                rows = [t["vertex_indices"] if type(t) is dict else t for t in shape["triangles"]]
                data = indexed([floats(vertex) for vertex in shape["vertices"]], rows)
            yield Solid(str(one["id"]), kind, frame @ pose_of(next(poses, None)), data)


def read_curobo(world, folder):
    for kind, group in world.items():
        for name, one in (group or {}).items():
            x, y, z, w, *axis = [*one["position"], 1, 0, 0, 0] if "position" in one else one["pose"]
            pose, file = matrix([x, y, z], [*axis, w]), one.get("file_path")
            if kind == "cuboid":
                yield Solid(str(name), "box", pose, floats(one["dims"]))
            elif kind in ("sphere", "cylinder"):
                yield Solid(str(name), kind, pose, floats([one["radius"], one.get("height", 0)]))
            elif kind == "capsule":
                ends = [floats(one.get(end, [0, 0, 0])) for end in ("base", "tip")]
                yield Solid(str(name), kind, pose, (float(one["radius"]), ends))
            elif file := file or one.get("mesh_file_path"):
                scale = np.array(one.get("scale") or 1, float)
                yield Solid(str(name), "mesh", pose, mesh_file(file, folder) * scale)
            elif kind == "mesh":
                data = indexed(one["vertices"], np.reshape(one["faces"], (-1, 3)))
                yield Solid(str(name), kind, pose, data * np.array(one.get("scale") or 1, float))


def mesh_file(name, folder):
    places = [
        above / inside / name for above in (folder, *folder.parents) for inside in ("", "assets")
    ]
    if not (file := next(filter(os.path.isfile, places), None)):
        raise FileNotFoundError(name)
    return {".stl": read_stl, ".obj": read_obj, ".dae": read_dae}[file.suffix.lower()](file)


def read_stl(file: Path):
    data = file.read_bytes()
    if len(data) == 84 + 50 * int.from_bytes(data[80:84], "little"):
        numbers = [row[3:12] for row in struct.iter_unpack("<12fH", data[84:])]
    else:
        numbers = [floats(row) for row in re.findall(rb"vertex\s+(\S+)\s+(\S+)\s+(\S+)", data)]
    return np.reshape(numbers, (-1, 3, 3))


def read_obj(file: Path):
    vertices, triangles = [], []
    for key, *words in filter(None, map(str.split, file.read_text().splitlines())):
        if key == "v":
            vertices.append(floats(words[:3]))
        elif key == "f":
            ring = [index - (index > 0) for index in (int(word.split("/")[0]) for word in words)]
            triangles += [(ring[0], ring[i], ring[i + 1]) for i in range(1, len(ring) - 1)]
    return indexed(vertices, triangles)


def read_dae(file: Path):
    """Without its unit and its up axis, as both owners read it."""
    scene, parts = collada.Collada(str(file), ignore=[collada.DaeError]).scene, []
    for geometry in scene.objects("geometry"):
        for part in geometry.primitives():
            part = part.triangleset() if hasattr(part, "triangleset") else part
            if len(part) and part.vertex_index.shape[1] == 3:
                parts.append(part.vertex[part.vertex_index])
    return np.concatenate(parts).astype(float)


def voxel_faces(message):
    filled, triangles = occupied_voxels(message), []
    for voxel in filled:
        for axis in range(3):
            for side in (0, 1):
                beside = list(voxel)
                beside[axis] += 2 * side - 1
                if tuple(beside) not in filled:
                    steps = np.roll(
                        [[side, 0, 0], [side, 1, 0], [side, 1, 1], [side, 0, 1]], axis, 1
                    )
                    a, b, c, d = steps + voxel
                    triangles += [(a, b, c), (a, c, d)]
    return np.array(triangles) * message["resolution"]


def occupied_voxels(message):
    data, filled = message["data"], set()
    if isinstance(data, str):
        data = zlib.decompress(bytes.fromhex(data))
    stream = (byte % 256 for byte in data)

    def fill(corner, edge):
        x, y, z = corner
        filled.update((x + i, y + j, z + k) for i, j, k in np.ndindex(edge, edge, edge))

    def child(corner, edge, number):
        return [at + edge // 2 * (number >> axis & 1) for axis, at in enumerate(corner)], edge // 2

    def full(corner, edge):
        odds, children = struct.unpack("<fB", bytes(next(stream) for _ in range(5)))
        if not children and 1 / (1 + math.exp(-odds)) >= 0.5:
            fill(corner, edge)
        for number in range(8):
            if children >> number & 1:
                full(*child(corner, edge, number))

    def binary(corner, edge):
        bits = next(stream) + 256 * next(stream)
        for number in range(8):
            first, second = bits >> 2 * number & 1, bits >> 2 * number + 1 & 1
            if second:
                (binary if first else fill)(*child(corner, edge, number))

    (binary if message["binary"] else full)([-32768] * 3, 65536)
    return filled
