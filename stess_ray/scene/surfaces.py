"""Distances from a convex body to any other, which may be a mesh or a cloud."""

import math

from stess_ray.arrays import Array
from stess_ray.jit import Record, call_at, jitable
from stess_ray.scene.bodies import SURFACE
from stess_ray.scene.distance import (
    ELEMENT,
    gap_along,
    lowest_point,
    separation,
    separation_or_depth,
)
from stess_ray.scene.vectors import (
    AXES,
    Pose,
    Vector,
    cross,
    displacement,
    dot,
    load_pose,
    row,
    store,
    store_pose,
    sub,
    times,
    unit,
    vector,
)


@jitable
def _nearest_element(
    search: Record,
    surface: Record,
    moving: Record,
    poses: tuple[Pose, Pose],
    axis: Array,
    enough: float,
    slack: float,
    too_near: float,
) -> float:
    """See `tree_search.nearest_element`."""
    limits = float(enough), float(slack), float(too_near)
    gap = call_at(surface.search_at, (search, surface, moving, poses, vector(axis), limits))
    if gap <= enough:
        store(axis, vector(search.piece_axis))
    return gap


@jitable
def gap_to(
    search: Record,
    fixed: Record,
    moving: Record,
    poses: tuple[Pose, Pose],
    axis: Array,
    enough: float,
    slack: float,
    too_near: float,
) -> float:
    """`separation` from any body. `tree_search.py` explains the last two, which are for speed."""
    if fixed.core != SURFACE:
        return separation(search, fixed, moving, poses, axis, enough)
    search.side_count = 0
    return _nearest_element(search, fixed, moving, poses, axis, enough, slack, too_near)


@jitable
def _way_out(search: Record, moving: Record, pose: Pose) -> float:
    """From the element that the body overlaps: along its normal, or else the surface's axes."""
    piece, first = search.piece, row(search.points, ELEMENT)
    gap = separation_or_depth(search, piece, moving, pose, math.inf)
    second, third = row(search.points, ELEMENT + 1), row(search.points, ELEMENT + 2)
    face = cross(sub(second, first), sub(third, first))
    for sign in (1.0, -1.0):
        normal = times(unit(face), sign)
        along = gap_along(search, piece, moving, pose, normal)
        if piece.last_point == ELEMENT + 3 and along > gap:  # never with the NaN of a sliver
            gap = along
            store(search.axis, normal)
            store(search.witness, lowest_point(search, moving, pose, normal))
    return gap


@jitable
def gap_or_depth(
    search: Record, fixed: Record, moving: Record, pose: Pose, enough: float, slack: float
) -> float:
    """`separation_or_depth` from any body. In a surface, the depth is that in one element."""
    if fixed.core != SURFACE:
        return separation_or_depth(search, fixed, moving, pose, enough)
    store(search.axis, AXES[2])
    gap = gap_to(search, fixed, moving, (pose, pose), search.axis, enough, slack, -math.inf)
    return gap if gap > -fixed.radius - moving.radius else _way_out(search, moving, pose)


@jitable
def add_side(search: Record, fixed: Record, moving: Record, gap: float, normal: Vector) -> None:
    """At the search's witness."""
    side = search.sides[search.side_count]
    store(side.normal, normal)
    store(side.witness, vector(search.witness))
    side.gap = gap
    side.height = dot(normal, vector(search.witness)) - gap - fixed.radius - moving.radius
    search.side_count += 1


@jitable
def add_other_sides(
    search: Record,
    surface: Record,
    moving: Record,
    pose: Pose,
    enough: float,
    slack: float,
    most: int,
) -> None:
    """A hollow faces a body from several sides, and each of them can stop it.

    The next is the nearest element that rises over the planes of all sides so far, by more than
    the search's `slope` times its distance from their witnesses. A slope passes over roughness.
    """
    while search.side_count < most:
        store(search.axis, vector(search.sides[0].normal))
        gap = _nearest_element(
            search, surface, moving, (pose, pose), search.axis, enough, slack, -math.inf
        )
        if gap > enough:
            break
        if gap <= -surface.radius - moving.radius:
            gap = _way_out(search, moving, pose)
        add_side(search, surface, moving, gap, vector(search.axis))


@jitable
def remember_gap(memory: Record, pose: Pose, gap: float) -> None:
    store_pose(memory.searched_at, pose)
    memory.searched_gap = gap


@jitable
def remembered_gap(memory: Record, moving: Record, pose: Pose) -> float:
    """A lower bound, as no point has come nearer by more than it has moved since the search."""
    return memory.searched_gap - displacement(load_pose(memory.searched_at), pose, moving.bound)
