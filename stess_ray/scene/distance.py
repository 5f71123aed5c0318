"""Distances between convex bodies by the Gilbert-Johnson-Keerthi algorithm.

Every result is a gap measured along an axis. Any axis gives a true lower bound on the distance,
so rounding or an early stop can make the bodies look nearer than they are, but never farther.
"""

import math

import numpy as np

from stess_ray.arrays import Array
from stess_ray.jit import Record, jitable
from stess_ray.scene.bodies import BODY, support
from stess_ray.scene.tree import MAX_DEPTH
from stess_ray.scene.vectors import (
    AXES,
    Pose,
    Vector,
    add,
    dot,
    norm,
    row,
    store,
    store_row,
    sub,
    times,
    transform,
    unrotate,
    vector,
)

MAX_HULL_POINTS = 8192
ELEMENT = MAX_HULL_POINTS - 3  # the last points are for the element that is being measured
MAX_SIDES = 8
_MAX_ITERATIONS = 50

# Where a surface faces a body, in the surface's frame. `height` is the surface's, along the normal.
SIDE = np.dtype([("gap", "f8"), ("normal", "f8", 3), ("witness", "f8", 3), ("height", "f8")])
# What a part remembers of its last search through a surface: its pose there, and the least gap.
SEARCHED = {"searched_at": ("f8", (4, 3)), "searched_gap": "f8"}

SEARCH = np.dtype(
    [
        ("points", "f8", (MAX_HULL_POINTS, 3)),  # of all hulls
        ("simplex", "f8", (3, 3)),  # points of moving - fixed
        ("sources", "f8", (3, 3)),  # the points of the moving core that they came from
        ("witness", "f8", 3),  # the moving core's point nearest to the fixed one
        ("axis", "f8", 3),  # for a search that has none of its own to start from
        ("at_most", "f8"),  # an upper bound on the distance
        # For surfaces.py.
        ("piece", BODY),  # an element, or a box of the tree
        ("piece_axis", "f8", 3),
        ("waiting", "i8", MAX_DEPTH),  # nodes
        ("sides", SIDE, MAX_SIDES),
        ("side_count", "i8"),
        ("slope", "f8"),
    ],
    align=True,
)


@jitable
def lowest_point(search: Record, body: Record, pose: Pose, axis: Vector) -> Vector:
    """The core's lowest point along `axis`."""
    return transform(pose, support(body, search.points, unrotate(pose, times(axis, -1.0))))


@jitable
def gap_along(search: Record, fixed: Record, moving: Record, pose: Pose, axis: Vector) -> float:
    """The gap along a unit axis. The axis and `moving`'s pose are in the frame of `fixed`."""
    between = sub(lowest_point(search, moving, pose, axis), support(fixed, search.points, axis))
    return dot(between, axis) - fixed.radius - moving.radius


@jitable
def separation(
    search: Record,
    fixed: Record,
    moving: Record,
    poses: tuple[Pose, Pose],
    axis: Array,
    enough: float,
    too_near: float = -math.inf,
) -> float:
    """The distance from `fixed` to the hull of `moving` at two poses in the frame of `fixed`.

    Starts from `axis` and leaves the best one there, pointing from `fixed` to `moving`. Stops as
    soon as the gap exceeds `enough`; otherwise it sets the search's `witness` and `at_most`. If the
    cores overlap, the result is at most minus the two radii. It also stops once `at_most` is
    `too_near`.
    """
    start, end = poses
    swept, radii = start != end, fixed.radius + moving.radius
    direction, count = vector(axis), 0
    best, ceiling = -math.inf, math.inf
    for _ in range(_MAX_ITERATIONS):
        source = lowest_point(search, moving, start, direction)
        if swept:
            later = lowest_point(search, moving, end, direction)
            if dot(later, direction) < dot(source, direction):
                source = later
        point = sub(source, support(fixed, search.points, direction))
        if dot(point, direction) > best:
            best = dot(point, direction)
            store(axis, direction)
        if best - radii > enough:
            break
        nearest, count = _grow_simplex(search, count, point, source)
        length = norm(nearest)
        search.at_most = length - radii
        if length - best <= 2e-7 + 1e-4 * abs(length - radii) or not 1e-12 < length < ceiling:
            break
        if search.at_most < too_near:
            break
        direction, ceiling = times(nearest, 1 / length), length
    return best - radii


@jitable
def separation_or_depth(
    search: Record, fixed: Record, moving: Record, pose: Pose, enough: float
) -> float:
    """As `separation`, but from no earlier axis, and with a way out for cores that overlap.

    That is the best of the fixed body's own axes and the line between the centres. The search's
    `axis` is set along with its `witness`.
    """
    outward = times(pose[3], 1 / norm(pose[3])) if norm(pose[3]) else AXES[2]
    store(search.axis, outward)
    gap = separation(search, fixed, moving, (pose, pose), search.axis, enough)
    if gap > -fixed.radius - moving.radius:
        return gap
    for axis in AXES:
        for sign in (1.0, -1.0):
            along = gap_along(search, fixed, moving, pose, times(axis, sign))
            if along > gap:
                gap = along
                store(search.axis, times(axis, sign))
    store(search.witness, lowest_point(search, moving, pose, vector(search.axis)))
    return gap


@jitable
def _face_weights(point: Vector, first: Vector, second: Vector) -> tuple[float, float]:
    """Weights of the two edges from `point` that lead to their plane's point nearest the origin."""
    a, b, c = dot(first, first), dot(first, second), dot(second, second)
    d, e = -dot(first, point), -dot(second, point)
    determinant = a * c - b * b
    return (c * d - b * e) / determinant, (a * e - b * d) / determinant


@jitable
def _grow_simplex(search: Record, count: int, point: Vector, source: Vector) -> tuple[Vector, int]:
    """Add a point, and keep the vertex, edge or triangle with it that is nearest the origin.

    Degenerate faces give NaN weights, which fail every comparison and so are passed over.
    """
    nearest, kept, weights = point, (0, 0), (0.0, 0.0)
    for i in range(count):
        first = sub(row(search.simplex, i), point)
        for j in range(i, count):
            second = sub(row(search.simplex, j), point)
            if i == j:
                s, t = -dot(first, point) / dot(first, first), 0.0
                s = 1.0 if s > 1 else s
            else:
                s, t = _face_weights(point, first, second)
            candidate = add(point, add(times(first, s), times(second, t)))
            inside = s > 0 and t >= 0 and s + t <= 1
            if inside and dot(candidate, candidate) < dot(nearest, nearest):
                nearest, kept, weights = candidate, (i, j), (s, t)

    witness, count = times(source, 1 - weights[0] - weights[1]), 0
    for slot in range(2):
        if weights[slot] > 0:
            witness = add(witness, times(row(search.sources, kept[slot]), weights[slot]))
            store_row(search.simplex, count, row(search.simplex, kept[slot]))
            store_row(search.sources, count, row(search.sources, kept[slot]))
            count += 1
    store_row(search.simplex, count, point)
    store_row(search.sources, count, source)
    store(search.witness, witness)
    return nearest, count + 1
