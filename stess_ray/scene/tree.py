"""The index of a mesh or a cloud: a binary tree of boxes, each turned to fit what it holds.

Elements, which are triangles or points, are sorted along a Z-order curve, so every node holds one
span of them. The order and the turning only make searches quick: a box holds its span in any case.
"""

import math
import weakref
from typing import NamedTuple

import numpy as np

from stess_ray.arrays import Array
from stess_ray.config.geometry import MAX_ELEMENTS, Geometry
from stess_ray.jit import Record, Records, jitable, kernel
from stess_ray.scene.vectors import (
    AXES,
    ZERO,
    Pose,
    Vector,
    add,
    cross,
    load_pose,
    norm,
    rotate,
    row,
    store,
    store_pose,
    sub,
    times,
    unit,
    unrotate,
    vector,
)

NODE = np.dtype(
    [
        ("pose", "f8", (4, 3)),
        ("half_size", "f8", 3),
        ("first", "i4"),  # its span of the corners
        ("last", "i4"),
        ("end", "i4"),  # the node after its descendants; its first child comes right after itself
    ],
    align=True,
)

_INDEX_BITS, _CELL_BITS = MAX_ELEMENTS.bit_length(), 14  # a sort key has three cells and an index
MAX_DEPTH = 3 * _CELL_BITS + _INDEX_BITS + 2
_LEAF = {1: 24, 3: 6}  # elements, by the corners that each has
_GRID_REACH = 32.0  # m around the middle element; an outlier must not make the cells coarse
_FINER = 8  # a box is fitted around descendants this much smaller, as its children's stand out far
_ROUNDING = 1e-9  # m


class Tree(NamedTuple):
    nodes: Records
    corners: Array
    """Those of each element in turn: three of a triangle, or one of a point."""


_trees: dict[int, Tree] = {}


def tree_of(geometry: Geometry) -> Tree:
    """It is built once, and stays at its place in memory for as long as the geometry lives."""
    if id(geometry) not in _trees:
        vertices, triangles = geometry.vertices, geometry.triangles
        elements = vertices[:, None] if triangles is None else vertices.take(triangles, axis=0)
        _trees[id(geometry)] = _build(elements)
        weakref.finalize(geometry, _trees.pop, id(geometry))
    return _trees[id(geometry)]


def _build(elements: Array) -> Tree:
    count, each, _ = elements.shape
    keys, spans = np.empty(count, np.uint64), np.empty((2 * count + 1, 3), np.int32)
    _find_keys(elements, keys)
    keys.sort()
    corners = elements.take(keys.view(np.int64) & (1 << _INDEX_BITS) - 1, axis=0).reshape(-1, 3)
    nodes = np.empty(_split(keys, _LEAF[each], spans, np.empty((MAX_DEPTH, 2), np.int64)), NODE)
    _fit_boxes(corners, spans, each, nodes, np.empty((len(nodes), 9)))
    return Tree(nodes, corners)


@jitable
def _spread(cell: int) -> int:
    """Puts two zeros after each bit."""
    cell = (cell | cell << 16) & 0x0000FF0000FF
    cell = (cell | cell << 8) & 0x00F00F00F00F
    cell = (cell | cell << 4) & 0x0C30C30C30C3
    return (cell | cell << 2) & 0x249249249249


@jitable
def _lesser(a: Vector, b: Vector) -> Vector:
    return min(a[0], b[0]), min(a[1], b[1]), min(a[2], b[2])


@jitable
def _greater(a: Vector, b: Vector) -> Vector:
    return max(a[0], b[0]), max(a[1], b[1]), max(a[2], b[2])


@kernel
def _find_keys(elements: Array, keys: Array) -> None:
    if not len(keys):
        return
    low = high = middle = row(elements[len(keys) // 2], 0)
    for element in elements:
        low, high = _lesser(low, row(element, 0)), _greater(high, row(element, 0))
    reach, each = (_GRID_REACH, _GRID_REACH, _GRID_REACH), elements.shape[1]
    low, high = _greater(low, sub(middle, reach)), _lesser(high, add(middle, reach))
    last_cell = (1 << _CELL_BITS) - 1
    cells = last_cell / max(max(sub(high, low)), _ROUNDING)
    for index in range(len(keys)):
        total, code = ZERO, 0
        for corner in range(each):
            total = add(total, row(elements[index], corner))
        for place in times(sub(times(total, 1 / each), low), cells):
            code = code << 1 | _spread(int(min(max(place, 0.0), last_cell)))
        keys[index] = code << _INDEX_BITS | index


@kernel
def _split(keys: Array, leaf: int, spans: Array, waiting: Array) -> int:
    """Each node's span, in depth-first order, and its end. Returns how many there are."""
    count, depth = 0, 1
    waiting[0, 0], waiting[0, 1] = 0, len(keys)
    while depth:
        depth -= 1
        first, last = waiting[depth, 0], waiting[depth, 1]
        spans[count, 0], spans[count, 1] = first, last
        count += 1
        if last - first > leaf:
            # Two keys differ in the highest bit that the ends do, if their xor is that large.
            low, high, differing = first, last - 1, keys[first] ^ keys[last - 1]
            while high - low > 1:
                middle = (low + high) // 2
                own = keys[first] ^ keys[middle]
                low, high = (low, middle) if own > own ^ differing else (middle, high)
            waiting[depth, 0], waiting[depth + 1, 0], waiting[depth + 1, 1] = high, first, high
            depth += 2
    for node in range(count - 1, -1, -1):
        is_leaf = spans[node, 1] - spans[node, 0] <= leaf
        spans[node, 2] = node + 1 if is_leaf else spans[spans[node + 1, 2], 2]
    return count


@jitable
def _add_up_moments(corners: Array, first: int, last: int, moments: Array) -> None:
    """The sums of x, y, z, of xx, yy, zz and of xy, yz, zx."""
    total = squares = products = ZERO
    for index in range(first, last):
        x, y, z = row(corners, index)
        total, squares = add(total, (x, y, z)), add(squares, (x * x, y * y, z * z))
        products = add(products, (x * y, y * z, z * x))
    for index, value in enumerate(total + squares + products):
        moments[index] = value


@jitable
def _dominant(matrix: Pose) -> Vector:
    """A symmetric matrix's longest column, which leans to its largest eigenvalue's direction."""
    x, y, z = matrix[0][0], matrix[1][1], matrix[2][2]
    return matrix[0] if x >= max(y, z) else matrix[1] if y >= z else matrix[2]


@jitable
def _fitting_axes(moments: Array, count: int) -> Pose:
    """x is where the corners spread most, and z where they spread least."""
    x, y, z = mean = times(vector(moments), 1 / count)
    xx, yy, zz = sub(times(vector(moments[3:]), 1 / count), (x * x, y * y, z * z))
    xy, yz, zx = sub(times(vector(moments[6:]), 1 / count), (x * y, y * z, z * x))
    a, b, c = (xx + _ROUNDING, xy, zx), (xy, yy + _ROUNDING, yz), (zx, yz, zz + _ROUNDING)
    inverse = cross(b, c), cross(c, a), cross(a, b), ZERO  # but for a factor
    normal = unit(rotate(inverse, _dominant(inverse)))
    across = cross(normal, unit(_dominant((a, b, c, ZERO))))
    if not norm(across) > 0.01:
        return AXES[0], AXES[1], AXES[2], mean
    return cross(unit(across), normal), unit(across), normal, mean


@jitable
def reach_along(node: Record, direction: Vector) -> float:
    """How far the box reaches from its centre."""
    x, y, z = unrotate(load_pose(node.pose), direction)
    return abs(x) * node.half_size[0] + abs(y) * node.half_size[1] + abs(z) * node.half_size[2]


@jitable
def _bounds(corners: Array, nodes: Records, index: int, frame: Pose) -> tuple[Vector, Vector]:
    node, inner = nodes[index], index + 1
    low, high = (math.inf, math.inf, math.inf), (-math.inf, -math.inf, -math.inf)
    if inner == node.end:
        for corner in range(node.first, node.last):
            point = unrotate(frame, row(corners, corner))
            low, high = _lesser(low, point), _greater(high, point)
    while inner < node.end:
        box = nodes[inner]
        if box.end > inner + 1 and (box.last - box.first) * _FINER > node.last - node.first:
            inner += 1
            continue
        centre = unrotate(frame, row(box.pose, 3))
        half = reach_along(box, frame[0]), reach_along(box, frame[1]), reach_along(box, frame[2])
        low, high = _lesser(low, sub(centre, half)), _greater(high, add(centre, half))
        inner = box.end
    return (low, high) if node.last else (ZERO, ZERO)


@kernel
def _fit_boxes(corners: Array, spans: Array, each: int, nodes: Records, moments: Array) -> None:
    for index in range(len(nodes) - 1, -1, -1):
        node = nodes[index]
        node.first, node.last = each * spans[index, 0], each * spans[index, 1]
        node.end = spans[index, 2]
        if node.end == index + 1:
            _add_up_moments(corners, node.first, node.last, moments[index])
        else:
            for k in range(moments.shape[1]):
                moments[index, k] = moments[index + 1, k] + moments[nodes[index + 1].end, k]
        frame = _fitting_axes(moments[index], node.last - node.first)
        low, high = _bounds(corners, nodes, index, frame)
        store_pose(
            node.pose, (frame[0], frame[1], frame[2], rotate(frame, times(add(low, high), 0.5)))
        )
        store(node.half_size, add(times(sub(high, low), 0.5), (_ROUNDING, _ROUNDING, _ROUNDING)))
