"""cuRobo's world YAML. A pose is x, y, z and then a quaternion as w, x, y, z."""

from functools import partial
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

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
    point,
    unsupported,
)

_SHAPE_KEYS = {
    "cuboid": ["dims"],
    "sphere": ["radius", "position"],
    "cylinder": ["radius", "height"],
    "capsule": ["radius", "base", "tip"],
}
_COMMON_KEYS = ["pose", "color", "texture_id", "texture", "material"]
MARKERS = [*_SHAPE_KEYS, "mesh", "voxel", "blox"]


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
    if kind not in _SHAPE_KEYS:
        raise unsupported(kind)
    only_keys(fields, _SHAPE_KEYS[kind] + _COMMON_KEYS)
    if fields.get("position") is not None:  # it overrules `pose` in cuRobo too
        where = Placement(point(fields["position"]), ORIGIN.rotation)
    else:
        pose = check_count(listed(fields["pose"], "pose"), 7, "pose (x, y, z, qw, qx, qy, qz) ")
        where = placement(pose[:3], [*pose[4:], pose[3]])

    if kind == "cuboid":
        collector.add(name, where, shape="box", size=fields["dims"])
    elif kind == "sphere":
        collector.add(name, where, shape=kind, radius=fields["radius"])
    elif kind == "cylinder":
        collector.add(name, where, shape=kind, radius=fields["radius"], length=fields["height"])
    else:
        base, tip = (point(fields.get(end, (0, 0, 0))) for end in ("base", "tip"))
        length = float(np.linalg.norm(tip - base))
        x, y, z = tip - base if tip[2] >= base[2] else base - tip
        turn = Rotation.from_quat((-y, x, 0, length + z or 1))  # the shortest from z to that axis
        where = where.then(Placement((base + tip) / 2, turn))
        collector.add(name, where, shape=kind, radius=fields["radius"], length=length)
