"""The table and the obstacles in a frame. They are drawn again only when something changes."""

import operator
from typing import NamedTuple

import numpy as np
from PIL import Image

from stess_ray.arms.renderer import Camera
from stess_ray.arrays import Array
from stess_ray.config import Config
from stess_ray.config.obstacles import Obstacle
from stess_ray.drawing.scenery import Lens, Scenery, cloud_density, edges, is_covered, jumps, walls
from stess_ray.envs.cameras import Framing
from stess_ray.safety.world import World

FINE = 2  # pictures are drawn this much larger and then reduced, which smooths their lines

_TABLE, _OBSTACLE, _EDGE = (233, 233, 233), (240, 190, 95), (140, 95, 20)
_VEIL = 0.3  # the share of an obstacle's colour in an arm behind it
_STEP = 0.015  # m of depth between two pixels that make an outline
_LEVEL = 0.02  # m above and below the workspace that the map counts as within it


class Backdrop(NamedTuple):
    camera: Camera
    colours: Array
    depth: Array

    def around(self, photograph: Array, depth: Array) -> Array:
        """With the photograph's things in it. Obstacles in front of them only tint them."""
        colours, seen = self.colours.copy(), np.isfinite(depth)
        veil = _VEIL * (depth[seen] > self.depth[seen])[:, None]
        colours[seen] = (1 - veil) * photograph[seen] + veil * colours[seen]
        return colours


class Backdrops:
    def __init__(self, config: Config, targets: list[Array]) -> None:
        self._config, self._targets = config, targets
        self._framing: Framing | None = None
        self._obstacles: list[Obstacle] = []
        self._poses = self._box = np.empty(0)

    def of(self, world: World, marks: Array) -> tuple[Backdrop, Backdrop]:
        """The front view and the map, which both hold the marks."""
        obstacles, poses = list(world.obstacles.values()), world.obstacle_bodies["pose"]
        is_same = np.array_equal(poses, self._poses)
        if not (is_same and all(map(operator.is_, obstacles, self._obstacles, strict=True))):
            self._obstacles, self._poses, self._box = obstacles, poses.copy(), np.empty(0)
            self._table, self._scenery = sceneries(self._config, world)
        self._framing = self._framing or Framing(self._config, self._targets, self._scenery)
        if not np.array_equal(box := self._framing.box(marks), self._box):
            front, above = self._framing.cameras(marks)
            self._box, self._drawn = box, (self._front(front), self._map(above, box))
        return self._drawn

    def _front(self, camera: Camera) -> Backdrop:
        """Obstacles are glass, with strong edges in front and faint ones behind."""
        lens = camera.lens.scaled(FINE)
        pixels, (image, table_depth) = self._scenery.through(lens), self._ground(lens)
        depth = np.minimum(pixels["depth"], lens.far)
        covered = is_covered(pixels) & (depth < table_depth)
        light = camera.light / np.linalg.norm(camera.light)
        is_cloud = ~pixels["normal"].any(axis=-1)
        shade = 0.68 + 0.32 * (pixels["normal"] @ light.astype(np.float32))
        shade[is_cloud] = _relief(depth)[is_cloud] - 0.3 * cloud_density(pixels)[is_cloud]
        colours = (shade[..., None] * np.array(_OBSTACLE, np.float32)).astype(np.uint8)
        layers = np.maximum(pixels["surfaces"], 1)
        _coat(
            image, Image.fromarray(colours), covered * np.where(is_cloud, 0.85, 0.75 - 0.3 / layers)
        )
        _coat(image, _EDGE, covered * edges(pixels) * np.minimum(3 / layers, 0.55))
        outlines = jumps(pixels["normal"], 0.7) | (_bends(depth) > _STEP) & ~is_cloud
        _coat(image, _EDGE, outlines & (depth <= table_depth))
        return _backdrop(camera, image, np.minimum(pixels["depth"], table_depth))

    def _map(self, camera: Camera, box: Array) -> Backdrop:
        """Walls and solids at the workspace's height are strong, and boards are faint."""
        lens = camera.lens.scaled(FINE)
        pixels, (image, _) = self._scenery.through(lens), self._ground(lens)
        _coat(image, _OBSTACLE, 0.3 * is_covered(pixels))
        _coat(image, _OBSTACLE, 0.8 * walls(pixels))
        heights = box + np.array([[0, 0, -_LEVEL], [0, 0, _LEVEL]])
        level = self._scenery.through(lens.between(heights))
        _coat(image, _OBSTACLE, (level["thickness"] / np.ptp(heights[:, 2])).clip(0, 1))
        _coat(image, _EDGE, 0.8 * walls(level))
        return _backdrop(camera, image, pixels["depth"])

    def _ground(self, lens: Lens) -> tuple[Image.Image, Array]:
        table = self._table.through(lens)
        image = Image.new("RGB", lens.size, "white")
        _coat(image, _TABLE, is_covered(table))
        return image, table["depth"]


def sceneries(config: Config, world: World) -> tuple[Scenery, Scenery]:
    """The table, and the other obstacles."""
    obstacles, poses = list(world.obstacles.values()), world.obstacle_bodies["pose"]
    tables = int(config.scene.table_height is not None)
    return Scenery(obstacles[:tables], poses[:tables]), Scenery(obstacles[tables:], poses[tables:])


def _coat(image: Image.Image, paint: Image.Image | tuple[int, ...], opacity: Array) -> None:
    image.paste(paint, mask=Image.fromarray((opacity * np.float32(255)).astype(np.uint8)))


def _bends(depth: Array) -> Array:
    """How far each pixel lies in front of its neighbours' mean. A slanted plane gives zero."""
    padded = np.pad(depth, 1, "edge")
    return padded[2:, 1:-1] + padded[:-2, 1:-1] + padded[1:-1, 2:] + padded[1:-1, :-2] - 4 * depth


def _relief(depth: Array) -> Array:
    """Shading for points, which have no normals: they darken behind nearer neighbours."""
    behind = np.zeros_like(depth)
    for shift, axis in ((4, 0), (-4, 0), (4, 1), (-4, 1)):
        behind += (depth - np.roll(depth, shift, axis)).clip(0, 3 * _STEP)
    return 1 - 0.45 * np.minimum(behind / (5 * _STEP), 1)


def _backdrop(camera: Camera, image: Image.Image, depth: Array) -> Backdrop:
    return Backdrop(camera, np.asarray(image.reduce(FINE)), depth[::FINE, ::FINE].copy())
