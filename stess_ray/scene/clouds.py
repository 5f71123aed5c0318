"""Takes the points of known bodies out of a cloud."""

import math

import numpy as np

from stess_ray.arrays import Array
from stess_ray.jit import Record, Records, jitable, kernel
from stess_ray.scene.bodies import BOX
from stess_ray.scene.distance import separation
from stess_ray.scene.vectors import (
    AXES,
    ZERO,
    Vector,
    dot,
    load_pose,
    norm,
    row,
    store,
    sub,
    unit,
    unrotate,
)

_FARTHEST = 1000.0  # m, as for any position
_GRID = 2**20  # cells along an axis, so that the three numbers of a cell fit one integer
_AROUND_BASE = 0.03  # m


def are_apart(
    searches: Records, bodies: Records, points: Array, radius: float, floor: float = -math.inf
) -> Array:
    """For each point, whether it is finite, higher than `floor`, and its ball touches no body."""
    points = np.require(points, np.float64, ["C", "W"])
    centres, bounds = bodies["pose"][:, 3], bodies["bound"][:, None] + radius
    low, high = (centres - bounds).min(axis=0), (centres + bounds).max(axis=0)
    marks, box = np.zeros(len(points), bool), np.array([(low + high) / 2, (high - low) / 2])
    _mark_apart(searches, bodies, box, points, float(radius), float(floor), marks)
    return marks


def cell_keys(points: Array, cell: float) -> Array:
    """For each point, a number that it shares with the others in its cube of a grid."""
    cells = (np.floor(points / cell).clip(-_GRID / 2, _GRID / 2 - 1) + _GRID / 2).astype(np.int64)
    return cells @ (_GRID**2, _GRID, 1)


def with_wider_base(parts: Records) -> Records:
    """A base cannot move, so its collision shapes are often smaller than it looks."""
    wider = parts.copy()
    for name in ("radius", "bound"):
        wider[name] += _AROUND_BASE * (parts["link"] == 0)
    return wider


@jitable
def _room_around(search: Record, bodies: Records, point: Vector) -> float:
    """The ball can move this far and still be free. Or, below zero, and still touch a body."""
    room, ball = math.inf, search.piece
    for body in bodies:
        offset = sub(point, row(body.pose, 3))
        gap = norm(offset) - body.bound - ball.radius
        if gap <= 0:
            local = unrotate(load_pose(body.pose), offset)
            store(search.axis, AXES[2] if local == ZERO else unit(local))
            pose = AXES[0], AXES[1], AXES[2], local
            gap = separation(search, body, ball, (pose, pose), search.axis, 0.0, 0.0)
            if gap <= 0:
                return min(search.at_most, 0.0)
        room = min(room, gap)
    return room


@kernel
def _mark_apart(
    searches: Records,
    bodies: Records,
    box: Array,
    points: Array,
    radius: float,
    floor: float,
    marks: Array,
) -> None:
    search, judged, room = searches[0], ZERO, 0.0
    search.piece.core, search.piece.radius = BOX, radius
    store(search.piece.half_size, ZERO)
    for index in range(len(points)):
        point = row(points, index)
        if not (dot(point, point) < _FARTHEST**2 and point[2] > floor):
            continue
        x, y, z = sub(point, row(box, 0))
        if abs(x) <= box[1, 0] and abs(y) <= box[1, 1] and abs(z) <= box[1, 2]:
            # A camera's next point is mostly so near that the same holds for it.
            if not dot(sub(point, judged), sub(point, judged)) < room**2:
                judged, room = point, _room_around(search, bodies, point)
            if room <= 0:
                continue
        marks[index] = True
