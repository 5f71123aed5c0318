"""Every body, of the arm or of the scene, is a core grown by a radius.

The core is convex, but for that of a mesh or a cloud, which is a surface of convex elements.
"""

import math

import numpy as np

from stess_ray.arrays import Array
from stess_ray.config import shapes
from stess_ray.config.obstacles import Obstacle
from stess_ray.config.surfaces import Mesh, Points
from stess_ray.jit import Record, jitable
from stess_ray.poses import rotation_matrix
from stess_ray.scene.tree import tree_of
from stess_ray.scene.vectors import ZERO, Vector, row, vector

BOX, CYLINDER, HULL, SURFACE = range(4)

BODY = np.dtype(
    [
        ("pose", "f8", (4, 3)),  # in the world; a convex body's origin is its centre
        ("extent", "f8", 3),  # half sizes of a box along the world's axes that holds the body
        ("velocity", "f8", 3),  # of an obstacle
        # Of an obstacle that is placed again and again; see safety/tracking.py.
        ("tracked_velocity", "f8", 3),
        ("is_placed", "?"),  # since the reset
        ("placed_at", "f8"),
        ("period", "f8"),  # between placements; 0 while that is not known
        ("core", "i8"),
        ("half_size", "f8", 3),  # of a box; a cylinder has (radius, radius, half its length)
        ("first_point", "i8"),  # a hull's span in the shared array of points
        ("last_point", "i8"),
        ("nodes_at", "i8"),  # the addresses of a surface's tree, which must outlive the body
        ("corners_at", "i8"),
        ("search_at", "i8"),  # and that of the code that searches it
        ("corners_each", "i8"),  # of its elements
        ("radius", "f8"),
        ("link", "i8"),  # the link that carries it; obstacles belong to the fixed link 0
        ("local", "f8", (4, 3)),  # a part's pose in its link's frame
        ("bound", "f8"),  # radius of a ball around a part's centre that holds it
        # Among objects; see safety/objects.py.
        ("may_touch", "?"),
        ("ignores_obstacles", "?"),
        ("only_part", "i8"),  # that an object's stand-in is for, or -1 for all that may not touch
    ],
    align=True,
)


def pack_obstacle(obstacle: Obstacle) -> Array:
    """An array of one body. A sphere is a box without size, and a capsule one without width."""
    body = np.zeros(1, BODY)
    match obstacle:
        case shapes.Sphere():
            body["radius"] = obstacle.radius
        case shapes.Capsule():
            body["radius"], body["half_size"] = obstacle.radius, (0, 0, obstacle.length / 2)
        case shapes.Box():
            body["half_size"] = np.array(obstacle.size) / 2
        case shapes.Cylinder():
            body["core"] = CYLINDER
            body["half_size"] = obstacle.radius, obstacle.radius, obstacle.length / 2
        case Mesh() | Points():
            point_at_tree(body[0], obstacle)
    axes = rotation_matrix(obstacle.quat_xyzw).T
    body["pose"] = [*axes, obstacle.position]
    body["extent"] = body["half_size"] @ np.abs(axes) + body["radius"]
    return body


def point_at_tree(body: Record, surface: Mesh | Points) -> None:
    from stess_ray.scene.tree_search import search_address  # which needs this module

    nodes, corners = tree_of(surface.geometry)
    body["nodes_at"], body["corners_at"] = nodes.ctypes.data, corners.ctypes.data
    body["core"], body["search_at"], body["corners_each"] = SURFACE, search_address(), 3
    if isinstance(surface, Points):
        body["corners_each"], body["radius"] = 1, surface.radius
    pose, half_size = nodes[0]["pose"], nodes[0]["half_size"]
    body["half_size"] = np.abs(pose[3]) + half_size @ np.abs(pose[:3])


@jitable
def is_ball(body: Record) -> bool:
    return body.core == BOX and vector(body.half_size) == ZERO


@jitable
def support(body: Record, points: Array, direction: Vector) -> Vector:
    """The point of the core that lies farthest along `direction`, both in the body's frame."""
    x, y, z = direction
    if body.core == HULL:
        farthest, best = body.first_point, -math.inf
        for index in range(body.first_point, body.last_point):
            height = points[index, 0] * x + points[index, 1] * y + points[index, 2] * z
            if height > best:
                farthest, best = index, height
        return row(points, farthest)
    top = math.copysign(body.half_size[2], z)
    if body.core == CYLINDER:
        across = math.sqrt(x * x + y * y)
        outward = body.half_size[0] / across if across > 1e-100 else 0.0
        return x * outward, y * outward, top
    return math.copysign(body.half_size[0], x), math.copysign(body.half_size[1], y), top


@jitable
def box_gap(body: Record, centre: Vector, extent: Vector) -> float:
    """A lower bound on the distance from the body to a box along the world's axes."""
    squared = 0.0
    for axis in range(3):
        gap = abs(body.pose[3, axis] - centre[axis]) - body.extent[axis] - extent[axis]
        squared += max(gap, 0.0) ** 2
    return math.sqrt(squared)
