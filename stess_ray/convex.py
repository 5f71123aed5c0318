"""Convex hulls of point sets. SciPy is slow to import, so only these functions load it."""

import heapq

import numpy as np

from stess_ray.arrays import Array

_MOST_CORNERS = 1000
_SIMPLIFIED_TO = 0.0003  # m; well within the 1 mm by which the filter and PyBullet grow each hull


def corners(points: Array) -> Array:
    """The points that span the hull, in their order."""
    from scipy.spatial import ConvexHull, QhullError

    try:
        return points[ConvexHull(points).vertices]
    except QhullError:  # they lie in a plane
        return np.unique(points, axis=0)


def simplified(hull: Array) -> Array:
    """The same corners, unless they are very many."""
    return thin(hull, _SIMPLIFIED_TO)[0] if len(hull) > _MOST_CORNERS else hull


def thin(points: Array, tolerance: float) -> tuple[Array, float]:
    """A few of the points, and how far at most any other lies outside their hull.

    The point that is farthest outside joins them until that is within `tolerance`. Distances only
    fall as the hull grows, so one is measured again only when it comes up as the largest.
    """
    kept = points[:1].round(5)
    waiting = [(-np.inf, index, 0) for index in range(len(points))]
    while True:
        gap, index, measured_with = heapq.heappop(waiting)
        if measured_with < len(kept):
            gap = -_distance_to_hull(kept, points[index])
        elif -gap <= tolerance:
            return kept, -gap
        else:
            kept = np.vstack([kept, points[index].round(5)])
            heapq.heappush(waiting, (gap, index, 0))
            continue
        heapq.heappush(waiting, (gap, index, len(kept)))


def _distance_to_hull(hull: Array, point: Array) -> float:
    """To a mix of the hull's points, so that an inexact solution can only overstate it."""
    from scipy.optimize import nnls

    weights, _ = nnls(np.vstack([(hull - point).T, np.ones(len(hull))]), np.eye(4)[3])
    return float(np.linalg.norm(weights @ hull / weights.sum() - point))
