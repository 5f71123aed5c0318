"""Finds the element of a mesh or a cloud that is nearest to a convex body.

A search passes over a box only when a gap along some axis proves it far enough. So, as between
convex bodies, rounding can make a surface look nearer than it is, but never farther.
"""

import math

import numba
import numpy as np

from stess_ray.arrays import Array
from stess_ray.config.geometry import MAX_ELEMENTS
from stess_ray.jit import Record, array_at, compiled_apart, jitable
from stess_ray.scene.bodies import BODY, BOX, HULL
from stess_ray.scene.distance import (
    ELEMENT,
    SEARCH,
    lowest_point,
    separation,
)
from stess_ray.scene.tree import NODE, reach_along
from stess_ray.scene.vectors import (
    ZERO,
    Pose,
    Vector,
    add,
    dot,
    load_pose,
    norm,
    relative,
    row,
    store,
    store_row,
    sub,
    times,
    unit,
    unrotate,
    vector,
)

_IMPROVEMENT = 1e-6  # m
_MOST_ROWS = 3 * MAX_ELEMENTS


@jitable
def _from_box(node: Record, point: Vector) -> Vector:
    """From the box's nearest point to the point, along the box's own axes."""
    x, y, z = unrotate(load_pose(node.pose), sub(point, row(node.pose, 3)))
    a, b, c = vector(node.half_size)
    return x - min(max(x, -a), a), y - min(max(y, -b), b), z - min(max(z, -c), c)


@jitable
def _box_is_behind(search: Record, node: Record) -> bool:
    """Whether it adds nothing to a side that has been found."""
    for index in range(search.side_count):
        side = search.sides[index]
        normal, witness = vector(side.normal), vector(side.witness)
        top = dot(normal, row(node.pose, 3)) + reach_along(node, normal) - side.height
        if top <= _IMPROVEMENT or top <= search.slope * norm(_from_box(node, witness)):
            return True
    return False


@jitable
def _element_is_behind(search: Record, corners: Array, first: int, each: int) -> bool:
    for index in range(search.side_count):
        side, is_behind = search.sides[index], True
        for corner in range(first, first + each):
            point = row(corners, corner)
            top = dot(vector(side.normal), point) - side.height
            is_behind &= top <= search.slope * norm(sub(point, vector(side.witness)))
        if is_behind:
            return True
    return False


@jitable
def _lowest(search: Record, moving: Record, poses: tuple[Pose, Pose], axis: Vector) -> Vector:
    one = lowest_point(search, moving, poses[0], axis)
    other = one if poses[0] == poses[1] else lowest_point(search, moving, poses[1], axis)
    return one if dot(one, axis) <= dot(other, axis) else other


@jitable
def _box_gap(
    search: Record, node: Record, moving: Record, poses: tuple[Pose, Pose], way: Vector, need: float
) -> float:
    """Searched only until it is clear whether the box is farther than `need`."""
    piece, frame = search.piece, load_pose(node.pose)
    piece.core = BOX
    store(piece.half_size, vector(node.half_size))
    store(search.piece_axis, way)
    seen = relative(frame, poses[0]), relative(frame, poses[1])
    return separation(search, piece, moving, seen, search.piece_axis, need, need)


@jitable
def _load_element(search: Record, corners: Array, first: int, each: int) -> None:
    search.piece.core, search.piece.first_point = HULL, ELEMENT
    search.piece.last_point = ELEMENT + each
    for corner in range(each):
        store_row(search.points, ELEMENT + corner, row(corners, first + corner))


def nearest_element(
    search: Record,
    surface: Record,
    moving: Record,
    poses: tuple[Pose, Pose],
    normal: Vector,
    limits: tuple[float, float, float],
) -> float:
    """As `separation`, but another element may be nearer than the one found by `slack`.

    It ends at the first element that is `too_near`. The one found is left as the search's `piece`,
    and its normal as `piece_axis`.
    """
    nodes = array_at(surface.nodes_at, _MOST_ROWS, NODE)
    corners = array_at(surface.corners_at, (_MOST_ROWS, 3), np.float64)
    each, radii = surface.corners_each, surface.radius + moving.radius
    search.piece.radius, (enough, slack, too_near) = surface.radius, limits
    # Three cheap stand-ins for the body: one of its points, a plane below it, a ball around it.
    witness = _lowest(search, moving, poses, normal)
    floor = dot(witness, normal) - radii
    centre = times(add(poses[0][3], poses[1][3]), 0.5)
    ball = moving.bound + norm(sub(centre, poses[0][3])) + surface.radius

    best, need, passed_over, at_most, found = enough, enough, math.inf, math.inf, -1
    search.waiting[0], depth = 0, 1
    while depth and (found < 0 or (best >= too_near and best > -radii)):
        depth -= 1
        index = search.waiting[depth]
        node = nodes[index]
        if _box_is_behind(search, node):
            continue
        way = _from_box(node, witness)
        if not norm(way) - radii < best - _IMPROVEMENT:
            gap = floor - dot(normal, row(node.pose, 3)) - reach_along(node, normal)
            if not gap > need:
                gap = norm(_from_box(node, centre)) - ball
            if not gap > need and way != ZERO:
                gap = _box_gap(search, node, moving, poses, unit(way), need)
            if gap > need:
                passed_over = min(passed_over, gap)
                continue
        if node.end > index + 1:
            near, far = index + 1, nodes[index + 1].end
            if norm(_from_box(nodes[far], witness)) < norm(_from_box(nodes[near], witness)):
                near, far = far, near
            search.waiting[depth], search.waiting[depth + 1] = far, near
            depth += 2
            continue

        # Beginning at the likeliest element lets the plane rule out most of the others.
        first, least = node.first, math.inf
        for corner in range(node.first, node.last, each):
            between = sub(witness, row(corners, corner))
            if dot(between, between) < least:
                first, least = corner, dot(between, between)
        for _ in range(node.first, node.last, each):
            element, first = first, first + each if first + each < node.last else node.first
            gap = math.inf
            for corner in range(element, element + each):
                gap = min(gap, floor - dot(normal, row(corners, corner)))
            if gap > max(need, best - _IMPROVEMENT):
                passed_over = min(passed_over, gap)
                continue
            if _element_is_behind(search, corners, element, each):
                continue
            _load_element(search, corners, element, each)
            way = sub(witness, row(corners, element))
            store(search.piece_axis, normal if way == ZERO else unit(way))
            gap = separation(search, search.piece, moving, poses, search.piece_axis, best)
            if gap > best:
                passed_over = min(passed_over, gap)
                continue
            best, need, at_most, found = gap, gap - slack, search.at_most, element
            normal, witness = vector(search.piece_axis), vector(search.witness)
            floor = dot(_lowest(search, moving, poses, normal), normal) - radii
    if found < 0:
        return passed_over
    _load_element(search, corners, found, each)
    store(search.piece_axis, normal)
    store(search.witness, witness)
    search.at_most = at_most
    return best


def search_address() -> int:
    body, triple = numba.from_dtype(BODY), numba.types.UniTuple(numba.float64, 3)
    poses = numba.types.UniTuple(numba.types.UniTuple(triple, 4), 2)
    types = numba.from_dtype(SEARCH), body, body, poses, triple, triple
    return compiled_apart(nearest_element, *types).address
