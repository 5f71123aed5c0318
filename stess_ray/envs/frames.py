"""Paints a moment of an episode: the arm, a map from above, the path and what the filter did."""

import math
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

import numpy as np
from PIL import Image, ImageFont, ImageOps
from PIL.ImageDraw import ImageDraw as Pen

from stess_ray.arms.renderer import Camera, Colour, Renderer
from stess_ray.arrays import Array
from stess_ray.config import Config
from stess_ray.robots import RobotModel, load_model
from stess_ray.safety.world import World

FREE, CHANGED, GOAL, INK = (0, 114, 178), (213, 40, 0), (0, 158, 115), (30, 30, 30)

_SIDE, _CAPTION_HEIGHT = 400, 32  # pixels
_FINE = 2  # lines are drawn this much larger and then reduced, as Pillow does not smooth them
_ARROW = 45  # pixels for an action of 1
_AXIS_LENGTH = 0.09  # m
_AXIS_COLOURS = (204, 60, 150), (120, 170, 0), (70, 60, 200)
_AROUND = 0.08  # m beyond the workspace that the map shows
_HEADROOM = 0.1  # m above the arm at home that the picture shows

Frames = list[tuple[Array, Array]]
"""Origins and rotations."""


@dataclass
class Trail:
    """An episode so far."""

    goal: Array | None
    q: Array
    tips: list[Array]
    changed: list[bool] = field(default_factory=list)
    """Between each tip and the next: whether the filter changed that step's action."""
    goal_rotation: Array | None = None
    gap: float = 0.0
    objects: Array = field(default_factory=lambda: np.empty((0, 7)))
    steps: int = 0
    action: Array | None = None
    info: dict[str, Any] = field(default_factory=dict)

    def caption(self) -> tuple[str, Colour]:
        if self.info.get("contacts"):
            return f"step {self.steps}: contact", CHANGED
        if self.info.get("is_success"):
            return f"step {self.steps}: success", GOAL
        if tasks := self.info.get("blocked_by"):
            return f"step {self.steps}: filtered by {', '.join(tasks)}", CHANGED
        return f"step {self.steps}", INK


def cameras(config: Config, targets: list[Array]) -> tuple[Camera, Camera]:
    """One that faces the arm across its workspace, and one above the workspace."""
    task, base = config.task, np.array(config.robot.base_position)
    ends = [end for end in (task.start, task.goal) if not isinstance(end, str)]
    ends += [*task.object_region, *(one.position for one in config.scene.objects if one.position)]
    workspace = np.array([*task.region, *task.start_region, *ends, *targets])
    middle, size = (workspace.min(axis=0) + workspace.max(axis=0)) / 2, np.ptp(workspace, axis=0)
    above = Camera((_SIDE, _SIDE), middle, size[:2].max() / 2 + _AROUND, 0, -90)

    links = load_model(config).link_poses(config.robot.home)[:, :3, 3]
    shown = np.vstack([workspace, base, links + np.array([0, 0, _HEADROOM])])
    turn = 140
    if config.scene.objects:  # they are small, so the work matters more than the whole arm
        shown = np.vstack([workspace - _AROUND, workspace + _AROUND])
        turn = 110
    centre, radius = (shown.min(axis=0) + shown.max(axis=0)) / 2, np.ptp(shown, axis=0).max() * 0.66
    outward = math.degrees(math.atan2(*(middle - base)[1::-1]))
    return Camera((_SIDE, _SIDE), centre, radius, outward + turn, -33), above


class Painter:
    """Obstacles are photographed only when they change, and the arm shows through them."""

    def __init__(self, config: Config, targets: list[Array]) -> None:
        self._front, self._above = cameras(config, targets)
        self._arm, self._scenery = Renderer(config), Renderer(config)
        self._config, self._tolerance = config, config.task.tolerance
        self._objects: Renderer | None = None
        self._font = ImageFont.load_default(15 * _FINE)

    def paint(self, trail: Trail, world: World) -> Array:
        if self._scenery.show_obstacles(world.obstacle_bodies):
            self._backdrop, self._depth = self._photograph_scenery(self._front)
            self._map, self._map_depth = self._photograph_scenery(self._above)
        frames = []
        if trail.goal is not None and trail.goal_rotation is not None:
            arm = world.arm_state(trail.q)
            frames = [(trail.goal, trail.goal_rotation), (arm.tip, arm.rotation)]
        front = self._front_panel(trail, world.model, frames)
        panels = np.hstack([front, self._map_panel(trail, frames)])
        panels[:, _SIDE - 1 : _SIDE + 1] = 255
        return np.vstack([panels, self._caption(trail)])

    def close(self) -> None:
        for renderer in filter(None, (self._arm, self._scenery, self._objects)):
            renderer.close()

    def _photograph_scenery(self, camera: Camera) -> tuple[Array, Array]:
        colours, depth = self._scenery.photograph(camera, _FINE)
        return _reduced(Image.fromarray(colours)), depth[::_FINE, ::_FINE]

    def _front_panel(self, trail: Trail, model: RobotModel, frames: Frames) -> Array:
        self._arm.show_arm(model, trail.q, trail.gap)
        self._arm.show_objects(trail.objects)
        image, pen = _canvas(
            _overlaid(self._backdrop, self._depth, *self._arm.photograph(self._front))
        )
        _draw_axes(pen, self._front, frames)
        self._draw_trail(pen, trail, self._front, self._depth)
        return _reduced(image)

    def _map_panel(self, trail: Trail, frames: Frames) -> Array:
        colours = self._map
        if len(trail.objects):
            self._objects = self._objects or Renderer(self._config)
            self._objects.show_objects(trail.objects)
            colours = _overlaid(colours, self._map_depth, *self._objects.photograph(self._above))
        image, pen = _canvas(colours)
        _draw_axes(pen, self._above, frames)
        tip = self._draw_trail(pen, trail, self._above, np.full_like(self._depth, np.inf))
        pen.circle(tuple(tip), 4 * _FINE, fill=INK)
        if trail.action is not None and np.isfinite(trail.action).all():
            _arrow(pen, tip, np.clip(trail.action[:2], -1, 1) * (1, -1) * _ARROW * _FINE)
        pen.text((10 * _FINE, 6 * _FINE), "from above", INK, self._font)
        return _reduced(image)

    def _draw_trail(self, pen: Pen, trail: Trail, camera: Camera, depths: Array) -> Array:
        """What lies behind `depths` is drawn faint. Returns the tip's place on the canvas."""
        pixels = camera.pixels(
            np.array([trail.tips[0] if trail.goal is None else trail.goal, *trail.tips])
        )
        column, row = pixels[:, :2].clip(0, _SIDE - 1).astype(int).T
        opacities = np.where(pixels[:, 2] > depths[row, column], 90, 255).tolist()
        goal, *tips = pixels[:, :2] * _FINE
        radius = max(self._tolerance / camera.radius * _SIDE / 2, 4) * _FINE
        if trail.goal is not None and len(trail.objects):  # which a disc would hide
            pen.circle(tuple(goal), radius, (*GOAL, 40), (*GOAL, opacities[0]), 2 * _FINE)
        elif trail.goal is not None:
            pen.circle(tuple(goal), radius, fill=(*GOAL, opacities[0]))
        first = 0
        for (changed, opacity), run in groupby(zip(trail.changed, opacities[2:], strict=True)):
            last = first + len(list(run))
            colour, width = (CHANGED, 5) if changed else (FREE, 3)
            line = np.ravel(tips[first : last + 1]).tolist()
            pen.line(line, (*colour, opacity), width * _FINE, "curve")
            first = last
        pen.circle(tuple(tips[0]), 4 * _FINE, fill="white", outline=INK, width=_FINE)
        return tips[-1]

    def _caption(self, trail: Trail) -> Array:
        """The legend also puts every colour into the first frame, which a GIF's palette is from."""
        image, pen = _canvas(np.full((_CAPTION_HEIGHT, 2 * _SIDE, 3), 255, np.uint8))
        y, (caption, colour) = image.height / 2, trail.caption()
        pen.text((10 * _FINE, y), caption[:60], colour, self._font, "lm")
        for x, word in ((521, "free"), (591, "filtered"), (682, "action"), (757, "goal")):
            pen.text((x * _FINE, y), word, INK, self._font, "lm")
        for x, colour in ((495, FREE), (565, CHANGED)):
            pen.line([x * _FINE, y, (x + 20) * _FINE, y], colour, 4 * _FINE)
        _arrow(pen, np.array([655 * _FINE, y]), np.array([22 * _FINE, 0]))
        pen.circle((745 * _FINE, y), 6 * _FINE, fill=GOAL)
        return _reduced(image)


def _overlaid(backdrop: Array, its_depth: Array, photograph: Array, depth: Array) -> Array:
    colours, seen = backdrop.copy(), np.isfinite(depth)
    share = np.where(depth[seen] < its_depth[seen], 1, 0.4)[:, None]
    colours[seen] = share * photograph[seen] + (1 - share) * colours[seen]
    return colours


def _canvas(colours: Array) -> tuple[Image.Image, Pen]:
    image = ImageOps.scale(Image.fromarray(colours), _FINE, Image.Resampling.NEAREST)
    return image, Pen(image, "RGBA")


def _reduced(image: Image.Image) -> Array:
    return np.asarray(image.reduce(_FINE))


def _draw_axes(pen: Pen, camera: Camera, frames: Frames) -> None:
    for origin, rotation in frames:
        points = np.vstack([origin, origin + _AXIS_LENGTH * np.transpose(rotation)])
        start, *ends = camera.pixels(points)[:, :2] * _FINE
        for end, colour in zip(ends, _AXIS_COLOURS, strict=True):
            pen.line([*start, *end], colour, 2 * _FINE)


def _arrow(pen: Pen, start: Array, offset: Array) -> None:
    end = start + offset
    back = offset / max(np.linalg.norm(offset) / (9 * _FINE), 1)
    across = back[::-1] * (0.45, -0.45)
    pen.line([*start, *(end - back)], INK, 2 * _FINE)
    pen.polygon([*end, *(end - back + across), *(end - back - across)], INK)
