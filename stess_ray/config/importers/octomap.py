"""The data of an octomap_msgs/Octomap: a tree of cubes, written depth first.

OctoMap's own reader trusts its input, and crashes the process on some damaged data.
"""

import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np

from stess_ray.arrays import Array
from stess_ray.config.importers.solids import Settings, mesh
from stess_ray.config.importers.values import length, only_keys, whole_list
from stess_ray.config.importers.voxels import exposed_faces

MAX_VOXELS = 10_000_000
_MOST_BYTES = 50_000_000
_DEPTH = 16
_OCTANTS = np.arange(8)[:, None] >> np.arange(3) & 1  # of each child, along x, y and z
_FULL_NODE = np.dtype([("log_odds", "<f4"), ("children", "u1")])
_OCCUPIED, _INNER = 2, 3  # of a child's two bits in the binary form; the others are free or unknown
_DAMAGED = "its data is damaged or cut off, or `binary` is wrong"

type Cubes = tuple[Array, int]
"""Their lowest corners and the length of their edges, in voxels."""


def occupied_surface(message: dict[str, Any]) -> Settings | None:
    """None if nothing is occupied."""
    only_keys(message, ["data", "header", "binary", "id", "resolution"])
    if not (data := _bytes(message["data"])):  # a scene without a map still has the message
        return None
    is_binary, kind = message.get("binary", False), message.get("id", "OcTree")
    if not isinstance(is_binary, bool):
        raise ValueError(f"binary should be true or false; got {repr(is_binary)[:60]}")
    if kind != "OcTree":
        raise ValueError(f"its id is {kind!r}, and like MoveIt we read only 'OcTree'")
    resolution = length(message["resolution"])
    cubes = [*(_binary_cubes if is_binary else _full_cubes)(data)]
    count = sum(len(corners) * edge**3 for corners, edge in cubes)
    if count > MAX_VOXELS:
        raise ValueError(f"{count:,} occupied voxels exceed the limit of {MAX_VOXELS:,}")
    if not count:
        return None
    cells = [
        (corners[:, None] + np.indices([edge] * 3).reshape(3, -1).T).reshape(-1, 3)
        for corners, edge in cubes
        if len(corners)
    ]
    vertices, triangles = exposed_faces(np.concatenate(cells))
    return mesh(vertices * resolution, triangles)


def _bytes(data: Any) -> bytes:
    """ROS prints signed bytes. Robowflex compresses them, and writes that in hexadecimal."""
    if isinstance(data, str) and data:
        stream = zlib.decompressobj()
        try:
            plain = stream.decompress(bytes.fromhex(data), _MOST_BYTES)
        except ValueError, zlib.error:
            raise ValueError("its data is neither a list nor Robowflex's hexadecimal") from None
        if len(plain) == _MOST_BYTES:
            raise ValueError(f"its data is larger than the limit of {_MOST_BYTES // 10**6} MB")
        if not stream.eof:
            raise ValueError(_DAMAGED)
        return plain
    values = whole_list(None if data == "" else data, "data")
    if not all(type(value) is int and -128 <= value <= 255 for value in values):
        raise ValueError("its data should be whole numbers from -128 to 127")
    return np.array(values).astype(np.uint8).tobytes()


def _binary_cubes(data: bytes) -> Iterator[Cubes]:
    """Only inner nodes are written, each as two bits for each child."""
    children = _records(data, np.dtype("<u2"))[:, None] >> np.arange(0, 16, 2, dtype="u2") & 3
    for nodes, corners, edge in _levels(children == _INNER):
        parents, octants = np.nonzero(children[nodes] == _OCCUPIED)
        if edge == 1:
            raise ValueError(_DAMAGED)
        yield corners[parents] + edge // 2 * _OCTANTS[octants], edge // 2


def _full_cubes(data: bytes) -> Iterator[Cubes]:
    """Every node is written. A leaf is occupied if that is at least as likely as not."""
    records = _records(data, _FULL_NODE)
    if np.isnan(records["log_odds"]).any():
        raise ValueError(_DAMAGED)
    is_occupied = (records["children"] == 0) & (records["log_odds"] >= 0)
    has_child = np.unpackbits(records["children"][:, None], axis=1, bitorder="little").view(bool)
    for nodes, corners, edge in _levels(has_child):
        yield corners[is_occupied[nodes]], edge


def _records(data: bytes, record: np.dtype) -> Array:
    if len(data) % record.itemsize:
        raise ValueError(_DAMAGED)
    return np.frombuffer(data, record)


def _levels(has_child: Array) -> Iterator[tuple[Array, Array, int]]:
    """From the root down: the nodes of each depth, their lowest corners and their edge.

    `has_child` has a row for each node, which marks the children that are written after it.
    """
    after = _subtree_ends(has_child.sum(axis=1))
    nodes, corners = np.zeros(1, int), np.full((1, 3), -(2 ** (_DEPTH - 1)))
    for edge in (2**power for power in range(_DEPTH, -1, -1)):
        yield nodes, corners, edge
        following, children, child_corners = nodes + 1, [], []
        for octant, has in zip(_OCTANTS, has_child[nodes].T, strict=True):
            children.append(following[has])
            child_corners.append(corners[has] + edge // 2 * octant)
            following[has] = after[children[-1]]
        nodes, corners = np.concatenate(children), np.concatenate(child_corners)
        if not len(nodes):
            return
    raise ValueError(_DAMAGED)


def _subtree_ends(child_counts: Array) -> Array:
    """For each node, the first one that does not descend from it.

    Count the nodes that have been announced but not yet written. A node's subtree ends where that
    count is first one less than it was at the node.
    """
    awaited = np.concatenate([[1], 1 + np.cumsum(child_counts - 1)])
    if awaited[-1] or not awaited[:-1].all():
        raise ValueError(_DAMAGED)
    places = len(awaited)
    keys = np.sort(awaited * places + np.arange(places))
    keys_of_nodes, ends = keys[1:], np.empty(places - 1, int)
    ends[keys_of_nodes % places] = keys[keys.searchsorted(keys_of_nodes - places)] % places
    return ends
