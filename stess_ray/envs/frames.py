"""Paints a moment of an episode: the arm, a map from above, the path and what the filter did."""

from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

import numpy as np
from PIL import Image, ImageFont, ImageOps
from PIL.ImageDraw import ImageDraw as Pen

from stess_ray.arms.renderer import Camera, Colour, Renderer
from stess_ray.arrays import Array
from stess_ray.config import Config
from stess_ray.envs.backdrops import FINE, Backdrops
from stess_ray.envs.cameras import SIDE
from stess_ray.robots import RobotModel
from stess_ray.safety.world import World

FREE, CHANGED, GOAL, INK = (0, 114, 178), (213, 40, 0), (0, 158, 115), (30, 30, 30)

_CAPTION_HEIGHT = 32  # pixels
_ARROW = 45  # pixels for an action of 1
_AXIS_LENGTH = 0.09  # m
_AXIS_COLOURS = (204, 60, 150), (120, 170, 0), (70, 60, 200)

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


class Painter:
    """The arm, the objects, the path and the goal show through every obstacle."""

    def __init__(self, config: Config, targets: list[Array]) -> None:
        self._arm, self._backdrops = Renderer(config), Backdrops(config, targets)
        self._config, self._tolerance = config, config.task.tolerance
        self._objects: Renderer | None = None
        self._font = ImageFont.load_default(15 * FINE)

    def paint(self, trail: Trail, world: World) -> Array:
        marks = [*trail.tips, *trail.objects[:, :3], *[trail.goal] * (trail.goal is not None)]
        self._front, self._above = self._backdrops.of(world, np.array(marks))
        frames = []
        if trail.goal is not None and trail.goal_rotation is not None:
            arm = world.arm_state(trail.q)
            frames = [(trail.goal, trail.goal_rotation), (arm.tip, arm.rotation)]
        front = self._front_panel(trail, world.model, frames)
        panels = np.hstack([front, self._map_panel(trail, frames)])
        panels[:, SIDE - 1 : SIDE + 1] = 255
        return np.vstack([panels, self._caption(trail)])

    def close(self) -> None:
        for renderer in filter(None, (self._arm, self._objects)):
            renderer.close()

    def _front_panel(self, trail: Trail, model: RobotModel, frames: Frames) -> Array:
        self._arm.show_arm(model, trail.q, trail.gap)
        self._arm.show_objects(trail.objects)
        image, pen = _canvas(self._front.around(*self._arm.photograph(self._front.camera)))
        _draw_axes(pen, self._front.camera, frames)
        self._draw_trail(pen, trail, self._front.camera)
        return _reduced(image)

    def _map_panel(self, trail: Trail, frames: Frames) -> Array:
        colours, camera = self._above.colours, self._above.camera
        if len(trail.objects):
            self._objects = self._objects or Renderer(self._config)
            self._objects.show_objects(trail.objects)
            colours = self._above.around(*self._objects.photograph(camera))
        image, pen = _canvas(colours)
        _draw_axes(pen, camera, frames)
        tip = self._draw_trail(pen, trail, camera)
        pen.circle(tuple(tip), 4 * FINE, fill=INK)
        if trail.action is not None and np.isfinite(trail.action).all():
            _arrow(pen, tip, np.clip(trail.action[:2], -1, 1) * (1, -1) * _ARROW * FINE)
        pen.text((10 * FINE, 6 * FINE), "from above", INK, self._font)
        return _reduced(image)

    def _draw_trail(self, pen: Pen, trail: Trail, camera: Camera) -> Array:
        """Returns the tip's place on the canvas."""
        pixels = camera.lens.pixels(
            np.array([trail.tips[0] if trail.goal is None else trail.goal, *trail.tips])
        )
        goal, *tips = pixels[:, :2] * FINE
        radius = max(self._tolerance / camera.radius * SIDE / 2, 4) * FINE
        if trail.goal is not None and len(trail.objects):  # which a disc would hide
            pen.circle(tuple(goal), radius, (*GOAL, 40), GOAL, 2 * FINE)
        elif trail.goal is not None:
            pen.circle(tuple(goal), radius, fill=GOAL)
        first = 0
        for changed, run in groupby(trail.changed):
            last = first + len(list(run))
            colour, width = (CHANGED, 5) if changed else (FREE, 3)
            line = np.ravel(tips[first : last + 1]).tolist()
            pen.line(line, colour, width * FINE, "curve")
            first = last
        pen.circle(tuple(tips[0]), 4 * FINE, fill="white", outline=INK, width=FINE)
        return tips[-1]

    def _caption(self, trail: Trail) -> Array:
        """The legend also puts every colour into the first frame, which a GIF's palette is from."""
        image, pen = _canvas(np.full((_CAPTION_HEIGHT, 2 * SIDE, 3), 255, np.uint8))
        y, (caption, colour) = image.height / 2, trail.caption()
        pen.text((10 * FINE, y), caption[:60], colour, self._font, "lm")
        for x, word in ((521, "free"), (591, "filtered"), (682, "action"), (757, "goal")):
            pen.text((x * FINE, y), word, INK, self._font, "lm")
        for x, colour in ((495, FREE), (565, CHANGED)):
            pen.line([x * FINE, y, (x + 20) * FINE, y], colour, 4 * FINE)
        _arrow(pen, np.array([655 * FINE, y]), np.array([22 * FINE, 0]))
        pen.circle((745 * FINE, y), 6 * FINE, fill=GOAL)
        return _reduced(image)


def _canvas(colours: Array) -> tuple[Image.Image, Pen]:
    image = ImageOps.scale(Image.fromarray(colours), FINE, Image.Resampling.NEAREST)
    return image, Pen(image, "RGBA")


def _reduced(image: Image.Image) -> Array:
    return np.asarray(image.reduce(FINE))


def _draw_axes(pen: Pen, camera: Camera, frames: Frames) -> None:
    for origin, rotation in frames:
        points = np.vstack([origin, origin + _AXIS_LENGTH * np.transpose(rotation)])
        start, *ends = camera.lens.pixels(points)[:, :2] * FINE
        for end, colour in zip(ends, _AXIS_COLOURS, strict=True):
            pen.line([*start, *end], colour, 2 * FINE)


def _arrow(pen: Pen, start: Array, offset: Array) -> None:
    end = start + offset
    back = offset / max(np.linalg.norm(offset) / (9 * FINE), 1)
    across = back[::-1] * (0.45, -0.45)
    pen.line([*start, *(end - back)], INK, 2 * FINE)
    pen.polygon([*end, *(end - back + across), *(end - back - across)], INK)
