"""Obstacles seen along a world axis, drawn so that what lies within them stays readable."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_rgb
from matplotlib.path import Path

from stess_ray.arrays import Array
from stess_ray.config.obstacles import Obstacle
from stess_ray.config.surfaces import Mesh, Points
from stess_ray.drawing.scenery import Scenery, is_covered, lens_along, walls
from stess_ray.poses import transformed
from stess_ray.report.outlines import along, outlines
from stess_ray.scene.bodies import BODY, pack_obstacle

_SIDE = 700  # pixels of the image that holds meshes and clouds
_MOST_POLYGONS = 300  # beyond them, a PDF or an SVG holds an image instead
_LEVEL = 0.02  # m by which an obstacle may miss a path's level and still count
_THICK = 0.15  # m, from where a shape has its full colour
_SAMPLES = 400


class Shadows:
    """Convex shapes are polygons. Meshes and clouds are an image, with lines along their walls."""

    def __init__(self, obstacles: Sequence[Obstacle], view: Sequence[int]) -> None:
        self._obstacles, self._view, self._axis = obstacles, list(view), 3 - sum(view)
        convex = [one for one in obstacles if not isinstance(one, Mesh | Points)]
        self._surfaces = [one for one in obstacles if isinstance(one, Mesh | Points)]
        self._bodies = np.concatenate([np.zeros(0, BODY), *map(pack_obstacle, convex)], dtype=BODY)
        self._polygons = outlines(self._bodies, np.empty((0, 3)), view)

    @cached_property
    def _scenery(self) -> Scenery:
        return Scenery(self._surfaces)

    def corners_within(self, low: Array, high: Array) -> Array:
        """Points whose bounds hold all that the shadows have within that rectangle."""
        spans = [_placed(one, one.geometry.vertices)[:, self._view] for one in self._surfaces]
        spans = [np.array([span.min(axis=0), span.max(axis=0)]) for span in spans if len(span)]
        polygons = self._polygons[self._meet(np.array([low, high]))]
        return np.vstack([polygons.reshape(-1, 2), *spans]).clip(low, high)

    def samples(self) -> list[Array]:
        """For each obstacle, points along its outline, or all over it if it is not convex."""
        polygons = iter(self._polygons)
        return [
            _scattered(one)[:, self._view]
            if isinstance(one, Mesh | Points)
            else along(next(polygons), _SAMPLES)
            for one in self._obstacles
        ]

    def draw(self, axes: Axes, fill: str, edge: str) -> None:
        """The thicker a shape is along the line of sight, the stronger. Set the limits first."""
        bodies = self._bodies
        slopes = np.abs(bodies["pose"][:, :3, self._axis]) + 1e-9
        thickness = 2 * ((bodies["half_size"] + bodies["radius"][:, None]) / slopes).min(axis=1)
        order = thickness.argsort()
        strengths = 0.16 + 0.5 * np.minimum(thickness[order] / _THICK, 1)
        fills = 1 - strengths[:, None] * (1 - np.array(to_rgb(fill)))
        self._add(axes, order, facecolors=fills, edgecolors="none", zorder=0.2)
        width = 0.7 if len(order) <= _MOST_POLYGONS else 0.2
        self._add(axes, order, facecolors="none", edgecolors=edge, linewidths=width, zorder=0.9)
        self._add_surfaces(axes, [(fill, 0.16), (edge, 0.9)])

    def mark(self, axes: Axes, colour: str) -> None:
        """Hatch the convex shapes, and tint the others."""
        everything = np.arange(len(self._bodies))
        self._add(axes, everything, facecolors="none", edgecolors=colour, hatch="///")
        self._add_surfaces(axes, [(colour, 0.15), (colour, 1)])

    def draw_around(self, axes: Axes, way: Array, fill: str, edge: str) -> None:
        """What is level with the way and beside it is strong. What it passes over or under is pale.

        `way` has points of the world. Without a `fill`, there are only lines.
        """
        low, high = way[:, self._axis].min() - _LEVEL, way[:, self._axis].max() + _LEVEL
        centres = self._bodies["pose"][:, 3, self._axis]
        half, line = self._bodies["extent"][:, self._axis], Path(way[:, self._view])
        is_level = (centres + half >= low) & (centres - half <= high)
        for index in np.flatnonzero(is_level & self._meet(line.get_extents().get_points())):
            outline = Path(self._polygons[index, [*range(self._polygons.shape[1]), 0]])
            is_crossed = outline.intersects_path(line, filled=False)
            is_level[index] = not (is_crossed or outline.contains_point(tuple(way[0, self._view])))
        pale, strong = np.flatnonzero(~is_level), np.flatnonzero(is_level)
        tint = 1 - 0.2 * (1 - np.array(to_rgb(fill)))
        if has_fill := fill != "none":
            self._add(axes, pale, facecolors=tint, edgecolors="none", zorder=0.2)
        self._add(axes, pale, facecolors="none", edgecolors=edge, linewidths=0.6, alpha=0.45)
        self._add(axes, strong, facecolors=fill, edgecolors=edge, linewidths=1.1)
        self._add_surfaces(axes, [(fill, 0.2 * has_fill), (edge, 0.25)])
        self._add_surfaces(axes, [(fill, 0), (edge, 1)], (low, high))

    def _meet(self, corners: Array) -> Array:
        """Which polygons' bounds meet that rectangle."""
        lows, highs = self._polygons.min(axis=1), self._polygons.max(axis=1)
        return ((highs >= corners[0]) & (lows <= corners[1])).all(axis=1)

    def _add(self, axes: Axes, indices: Array, **style: Any) -> None:
        is_shown = self._meet(axes.viewLim.get_points())[indices]
        if np.ndim(style["facecolors"]) == 2:
            style["facecolors"] = style["facecolors"][is_shown]
        polygons = list(self._polygons[indices[is_shown]])
        collection = PolyCollection(polygons, rasterized=len(polygons) > _MOST_POLYGONS, **style)
        axes.add_collection(collection, autolim=False)

    def _add_surfaces(
        self,
        axes: Axes,
        paints: Sequence[tuple[str, float]],
        between: tuple[float, float] | None = None,
    ) -> None:
        """`paints` has a colour and an opacity for their shadows, and one for their walls."""
        if not self._surfaces:
            return
        low, high = axes.viewLim.get_points().copy()
        lens = lens_along(self._view, low, high, _SIDE)
        if between:
            lens = lens.between(np.outer(between, np.eye(3)[self._axis]))
        pixels = self._scenery.through(lens)
        (fill, fill_opacity), (edge, edge_opacity) = paints
        lines = edge_opacity * walls(pixels)
        opacity = lines + (1 - lines) * fill_opacity * is_covered(pixels)
        share = (lines / np.maximum(opacity, 1e-9))[..., None]
        colours = share * to_rgb(edge) + (1 - share) * to_rgb(fill)
        image = (255 * np.dstack([colours, opacity])).round().astype(np.uint8)
        axes.imshow(image, extent=(low[0], high[0], low[1], high[1]), zorder=1.1)


def _placed(surface: Mesh | Points, points: Array) -> Array:
    return transformed(surface.pose, points)


def _scattered(surface: Mesh | Points) -> Array:
    points, triangles = surface.geometry.vertices, surface.geometry.triangles
    rng = np.random.default_rng(0)
    if triangles is not None and len(triangles):
        corners = points[rng.choice(triangles, _SAMPLES)]
        return _placed(surface, np.einsum("nc,ncx->nx", rng.dirichlet([1] * 3, _SAMPLES), corners))
    return _placed(surface, rng.choice(points, _SAMPLES) if len(points) else points)
