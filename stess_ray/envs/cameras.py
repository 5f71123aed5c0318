"""Chooses from where frames show a task, and how much of it."""

import itertools
import math

import numpy as np

from stess_ray.arms.renderer import Camera
from stess_ray.arrays import Array
from stess_ray.config import Config
from stess_ray.drawing.scenery import Scenery
from stess_ray.robots import load_model

SIDE = 400  # pixels

_AROUND = 0.08  # m beyond the workspace that the map shows
_HEADROOM = 0.1  # m above the arm at home that the picture shows
_WIDENING = 0.15  # m at a time, for what leaves the workspace
# Degrees from straight opposite the arm, and upwards. The usual ones come first.
_AZIMUTHS, _ELEVATIONS = (50, 20, 85, 120, 145), (33, 15, 55)
_USUAL_BONUS = 0.15  # the share of the workspace that another view must show more of
_BY_THE_ARM = 0.005  # the share that it hides, for each degree behind its side or above the usual
_TRIAL_SIDE = 64  # pixels


class Framing:
    """The front view is from where the obstacles hide the least of the workspace."""

    def __init__(self, config: Config, targets: list[Array], obstacles: Scenery) -> None:
        task, model = config.task, load_model(config)
        ends = [end for end in (task.start, task.goal) if not isinstance(end, str)]
        ends += [*task.object_region, *(o.position for o in config.scene.objects if o.position)]
        workspace = np.array([*task.region, *task.start_region, *ends, *targets])
        self._box = np.array([workspace.min(axis=0), workspace.max(axis=0)])
        base = np.array(config.robot.base_position)
        links = model.link_poses(config.robot.home)[:, :3, 3]
        self._arm = np.vstack([base, links + np.array([0, 0, _HEADROOM])])
        self._reach = base - model.reach, base + model.reach
        self._has_objects = bool(config.scene.objects)
        self._facing = math.degrees(math.atan2(*(self._box.mean(axis=0) - base)[1::-1])) + 90
        self._angles = self._clearest(obstacles)

    def box(self, marks: Array) -> Array:
        """The workspace's corners, widened in steps until the pictures hold all the marks."""
        marks = marks[np.isfinite(marks).all(axis=1)].clip(*self._reach)
        beyond = np.array([self._box[0] - marks.min(axis=0), marks.max(axis=0) - self._box[1]])
        steps = np.ceil((beyond - _AROUND / 2).clip(0) / _WIDENING)
        return self._box + steps * [[-_WIDENING], [_WIDENING]]

    def cameras(self, marks: Array) -> tuple[Camera, Camera]:
        """One that faces the arm across its workspace, and one above the workspace."""
        box = self.box(marks)
        radius = np.ptp(box[:, :2], axis=0).max() / 2 + _AROUND
        above = Camera((SIDE, SIDE), box.mean(axis=0), radius, 0, -90)
        return self._front(box, *self._angles), above

    def _front(self, box: Array, azimuth: float, elevation: float) -> Camera:
        shown = np.vstack([box, self._arm])
        if self._has_objects:  # they are small, so the work matters more than the whole arm
            shown = np.vstack([box - _AROUND, box + _AROUND])
        centre = (shown.min(axis=0) + shown.max(axis=0)) / 2
        farthest = np.linalg.norm(np.abs(box - centre).max(axis=0))
        radius = max(np.ptp(shown, axis=0).max() * 0.66, farthest)
        return Camera((SIDE, SIDE), centre, radius, self._facing + azimuth, -elevation)

    def _clearest(self, obstacles: Scenery) -> tuple[float, float]:
        grid = np.array(list(itertools.product(*np.linspace(self._box[0], self._box[1], 5).T)))
        usual = _AZIMUTHS[self._has_objects], _ELEVATIONS[0]

        def hidden(angles: tuple[float, float]) -> float:
            lens = self._front(self._box, *angles).lens.scaled(_TRIAL_SIDE / SIDE)
            seen = lens.pixels(grid)
            column, row = seen[:, :2].clip(0, _TRIAL_SIDE - 1).astype(int).T
            share = np.mean(seen[:, 2] > obstacles.through(lens)["depth"][row, column])
            awkward = max(abs(angles[0]) - 90, 0) + max(angles[1] - usual[1], 0)
            return share + _BY_THE_ARM * awkward

        if (to_beat := hidden(usual) - _USUAL_BONUS) <= 0:
            return usual
        others = itertools.product(_ELEVATIONS, _AZIMUTHS, (1, -1))
        shares = {(side * turn, up): hidden((side * turn, up)) for up, turn, side in others}
        best = min(shares, key=shares.__getitem__)
        return best if shares[best] < to_beat else usual
