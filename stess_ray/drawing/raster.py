"""Counts what lies along each pixel's line of sight, for pictures that look through obstacles.

PyBullet's renderer keeps only the nearest surface, and only its front.
"""

import math

import numpy as np

from stess_ray.arrays import Array
from stess_ray.jit import Records, jitable, kernel
from stess_ray.scene.vectors import Vector, add, cross, dot, norm, row, sub, times, vector

PIXEL = np.dtype(
    [
        ("depth", "f4"),  # of the nearest surface, in metres
        ("normal", "f4", 3),  # of that surface, on the viewer's side
        ("normals", "f4", 3),  # the sum of those of all surfaces
        ("surfaces", "f4"),  # how many triangles it passes
        ("balls", "f4"),  # and how many points of clouds
        ("thickness", "f4"),  # metres inside convex shapes
        ("edge_on", "f4"),  # 1 along a wall that is seen from its edge
    ]
)

_EDGE_ON = 0.08  # the cosine between the line of sight and a normal
# Where a pixel is sampled. Off the centre, so that round numbers put no edge exactly there.
_ACROSS, _DOWN = 0.500137, 0.500311
_LEAST_RADIUS = 0.75  # pixels, which cover at least one sample


@kernel
def draw_triangles(
    pixels: Records,
    matrix: Array,
    near: float,
    far: float,
    vertices: Array,
    triangles: Array,
    is_solid: bool,
) -> None:
    """`matrix` is a `Lens`'s. Only what lies between the two depths counts.

    A triangle's corners stay homogeneous, so one that reaches behind the viewer needs no cutting.
    """
    height, width = pixels.shape
    for index in range(len(triangles)):
        p, q = row(vertices, triangles[index, 0]), row(vertices, triangles[index, 1])
        r = row(vertices, triangles[index, 2])
        depths = _applied(matrix, 3, p), _applied(matrix, 3, q), _applied(matrix, 3, r)
        normal = cross(sub(q, p), sub(r, p))
        if not norm(normal) > 1e-14 or (not is_solid and (max(depths) < near or min(depths) > far)):
            continue
        normal = times(normal, 1 / norm(normal))
        a, b, c = _seen(matrix, p), _seen(matrix, q), _seen(matrix, r)
        top, bottom = 0.0, height - 1.0
        if min(a[2], b[2], c[2]) > 0:
            ys = a[1] / a[2], b[1] / b[2], c[1] / c[2]
            top, bottom = max(min(ys) - _DOWN, top), min(max(ys) - _DOWN, bottom)
            is_edge_on = abs(dot(normal, row(matrix, 3))) < _EDGE_ON
            if is_edge_on and max(depths) >= near and min(depths) <= far:
                for start, end in ((a, b), (b, c), (c, a)):
                    _draw_line(pixels, times(start, 1 / start[2]), times(end, 1 / end[2]))
        volume = dot(a, cross(b, c))
        if volume == 0 or not top <= bottom:
            continue
        side = math.copysign(1, volume)  # 1 for a back, as rows run downwards
        normal = times(normal, -side)
        # Dotted with a pixel's (x, y, 1), each gives one corner's weight, which is positive inside.
        edges = times(cross(b, c), side), times(cross(c, a), side), times(cross(a, b), side)
        total = add(add(edges[0], edges[1]), edges[2])
        weighted = add(times(edges[0], depths[0]), times(edges[1], depths[1]))
        weighted = add(weighted, times(edges[2], depths[2]))
        for y in range(math.ceil(top), math.floor(bottom) + 1):
            left, right = 0.0, width - 1.0
            for edge in edges:
                weight = dot(edge, (_ACROSS, y + _DOWN, 1.0))
                if edge[0] > 0:
                    left = max(left, -weight / edge[0])
                elif edge[0] < 0:
                    right = min(right, -weight / edge[0])
                elif weight < 0:
                    right = -1.0
            if not left <= right:
                continue
            for x in range(math.ceil(left), math.floor(right) + 1):
                sample, pixel = (x + _ACROSS, y + _DOWN, 1.0), pixels[y, x]
                depth = dot(weighted, sample) / dot(total, sample)
                if is_solid:
                    pixel.thickness += side * min(max(depth, near), far)
                if near <= depth <= far:
                    pixel.surfaces += 1
                    for axis in range(3):
                        pixel.normals[axis] += normal[axis]
                        if depth < pixel.depth:
                            pixel.normal[axis] = normal[axis]
                    pixel.depth = min(pixel.depth, depth)


@kernel
def draw_balls(
    pixels: Records, matrix: Array, near: float, far: float, centres: Array, radius: float
) -> None:
    height, width = pixels.shape
    scale = norm(cross(vector(matrix[0]), vector(matrix[3])))  # pixels for a metre, where w is 1
    for index in range(len(centres)):
        depth = _applied(matrix, 3, row(centres, index))
        if not near - radius <= depth <= far + radius:
            continue
        x, y, w = _seen(matrix, row(centres, index))
        x, y, size = x / w - _ACROSS, y / w - _DOWN, max(radius * scale / w, _LEAST_RADIUS)
        if not (w > 0 and -size < x < width + size and -size < y < height + size):
            continue
        for down in range(max(math.ceil(y - size), 0), min(math.floor(y + size) + 1, height)):
            for across in range(max(math.ceil(x - size), 0), min(math.floor(x + size) + 1, width)):
                if (across - x) ** 2 + (down - y) ** 2 <= size**2:
                    pixel = pixels[down, across]
                    pixel.balls += 1
                    if depth < pixel.depth:
                        pixel.depth, pixel.normal[:] = depth, 0


@jitable
def _applied(matrix: Array, index: int, point: Vector) -> float:
    return dot(row(matrix, index), point) + matrix[index, 3]


@jitable
def _seen(matrix: Array, point: Vector) -> Vector:
    return _applied(matrix, 0, point), _applied(matrix, 1, point), _applied(matrix, 2, point)


@jitable
def _draw_line(pixels: Records, start: Vector, end: Vector) -> None:
    """Only the part within the picture is walked."""
    height, width = pixels.shape
    way, first, last = sub(end, start), 0.0, 1.0
    for axis, size in enumerate((width, height)):
        enters, leaves = -start[axis] / way[axis], (size - start[axis]) / way[axis]
        first, last = max(first, min(enters, leaves)), min(last, max(enters, leaves))
    if not first <= last:
        return
    steps = math.ceil(norm(way) * (last - first)) + 1
    for step in range(steps + 1):
        x, y, _ = add(start, times(way, first + (last - first) * step / steps))
        if 0 <= x < width and 0 <= y < height:
            pixels[int(y), int(x)].edge_on = 1
