"""Lower bounds on PyBullet's distances, at the ticks in which it was not asked.

Two convex shapes that were measured d apart lie on the two sides of a slab of width d. At any other
tick they are still d apart, less what the part has moved into that slab.
"""

import math

import numpy as np

from stess_ray.arrays import Array
from stess_ray.jit import Record, Records, jitable, kernel, tick_kernel
from stess_ray.robots.kinematics import LINK_POSES, place_links
from stess_ray.scene.vectors import (
    Pose,
    Vector,
    compose,
    displacement,
    dot,
    load_pose,
    relative,
    row,
    store,
    store_pose,
    sub,
    times,
    transform,
    unrotate,
    vector,
)

TICKS = 32  # that are kept, at most
POSES = (TICKS, *LINK_POSES)
HORIZON = 0.05  # m; farther pairs are not reported
ALMOST_TOUCHING = 0.0005  # m; so small a gap is measured in its own tick
NORMAL_ERROR = 0.01  # rad by which a slab may be turned from the normal that is given for it

# A box around one part, seen from another part's link or, for the obstacles, from the base.
VIEW = np.dtype(
    [
        ("seen_from", "i8"),  # numbered as in `place_links`
        ("link", "i8"),
        ("among_obstacles", "?"),
        ("local", "f8", (4, 3)),  # the box, in its link's frame
        ("half_size", "f8", 3),
        ("radius", "f8"),
        ("inside", "f8", (2, 3)),  # a point of the part, and one of the other, on their links
        ("pose", "f8", (4, 3)),  # at the latest tick
        ("travel", "f8"),  # no point of the box has covered more
    ],
    align=True,
)

# That part and one other body.
TRACK = np.dtype(
    [
        ("view_index", "i8"),
        ("is_unlisted", "?"),  # it stands for all obstacles without a track of their own
        ("touch", "f8"),  # the view's travel before which they cannot touch
        ("lowest", "f8"),  # of the bounds
        # The latest measurement.
        ("pose", "f8", (4, 3)),
        ("normal", "f8", 3),  # toward the part
        ("gap", "f8"),
        ("other_gap", "f8"),  # to whatever that slab does not keep away
        ("bounds", "f8", TICKS),
    ],
    align=True,
)

Slab = tuple[Vector, float, float]
"""The normal, the gap and the other gap."""


@jitable
def _box_pose(view: Record, poses: Array) -> Pose:
    link = relative(load_pose(poses[view.seen_from]), load_pose(poses[view.link]))
    return compose(link, load_pose(view.local))


@jitable
def _bound(view: Record, slab: Slab, measured: Pose, pose: Pose) -> float:
    normal, gap, other_gap = slab
    moved = displacement(measured, pose, view.radius)
    entered = dot(normal, sub(measured[3], pose[3])) + 2 * NORMAL_ERROR * moved
    for axis in range(3):
        entered += abs(dot(normal, sub(measured[axis], pose[axis]))) * view.half_size[axis]
    return min(gap - min(entered, moved), other_gap - moved)


@tick_kernel
def add_tick(
    chains: Records,
    views: Records,
    tracks: Records,
    poses: Array,
    q: Array,
    tick: int,
    obstacle_travel: float,
) -> bool:
    """Bound every gap at `q`. True if one may be almost 0, or a list of obstacles ran out."""
    place_links(chains[0], q, poses[tick])
    for view in views:
        pose = _box_pose(view, poses[tick])
        view.travel += displacement(load_pose(view.pose), pose, view.radius)
        view.travel += obstacle_travel * view.among_obstacles
        store_pose(view.pose, pose)
    is_urgent = False
    for track in tracks:
        view = views[track.view_index]
        track.gap -= obstacle_travel * view.among_obstacles
        track.other_gap -= obstacle_travel * view.among_obstacles
        bound = track.touch - view.travel
        if bound < HORIZON:
            slab = vector(track.normal), track.gap, track.other_gap
            bound = _bound(view, slab, load_pose(track.pose), load_pose(view.pose))
            track.touch = view.travel + bound
        track.bounds[tick] = bound
        track.lowest = min(track.lowest, bound) if tick else bound
        is_urgent |= bound < (HORIZON if track.is_unlisted else ALMOST_TOUCHING)
    return is_urgent


@kernel
def most_doubtful(tracks: Records, ticks: int, below: float, look_back: bool) -> tuple[int, int]:
    """The track and the tick to measure next, or -1. The arm stands at the last tick."""
    chosen, tick, lowest = -1, ticks - 1, below
    for index in range(len(tracks)):
        bound = tracks[index].bounds[tick]
        if tracks[index].is_unlisted and bound < HORIZON:
            return index, tick
        if bound < lowest:
            chosen, lowest = index, bound
    if chosen >= 0 or not look_back:
        return chosen, tick
    for index in range(len(tracks)):
        if tracks[index].lowest < lowest:
            chosen, lowest = index, tracks[index].lowest
    while chosen >= 0 and tracks[chosen].bounds[tick] != lowest:
        tick -= 1
    return chosen, tick


@kernel
def add_measurement(
    views: Records,
    tracks: Records,
    poses: Array,
    ticks: int,
    index: int,
    tick: int,
    normal: Vector,
    gap: float,
    other_gap: float,
) -> None:
    """Raise a track's bounds by what was measured at one tick. The normal is in the world."""
    track = tracks[index]
    view = views[track.view_index]
    measured = _box_pose(view, poses[tick])
    frame, link = load_pose(poses[tick, view.seen_from]), load_pose(poses[tick, view.link])
    apart = sub(transform(link, row(view.inside, 0)), transform(frame, row(view.inside, 1)))
    if not view.among_obstacles and dot(normal, apart) < 0:
        normal = times(normal, -1.0)  # within one body, PyBullet may give it either way round
    slab = unrotate(frame, normal), gap, other_gap
    track.bounds[tick], track.lowest = gap, math.inf
    for other in range(ticks):
        if other != tick and track.bounds[other] < HORIZON:
            bound = _bound(view, slab, measured, _box_pose(view, poses[other]))
            track.bounds[other] = max(track.bounds[other], bound)
        track.lowest = min(track.lowest, track.bounds[other])
    if tick == ticks - 1:
        store_pose(track.pose, measured)
        store(track.normal, slab[0])
        track.gap, track.other_gap, track.touch = gap, other_gap, view.travel + gap
