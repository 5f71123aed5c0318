"""Bring an object to a goal, by pushing or by picking it up, or stack it on another."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from stess_ray.arrays import Array
from stess_ray.config import Config, ConfigError
from stess_ray.config.chain import find_chain
from stess_ray.config.layout import Layout
from stess_ray.robots.state import ArmState, ObjectState
from stess_ray.tasks.inputs import Scaling
from stess_ray.tasks.task import Task

_DRAWS = 500
_CLEAR, _RESTING, _STILL = 0.01, 0.01, 0.2  # m from the hand, m/s and rad/s
_TIP_ABOVE_CENTRE = 0.012  # m
_FLYING = 0.2  # m/s, against both the hand and the table
_LENGTH_UNIT, _GAP_UNIT = 0.1, 0.03  # m


def heading(one: ObjectState) -> float:
    """Of the object's most level axis. For a cube, that is its yaw up to a quarter turn."""
    x, y, _ = one.rotation[:, np.argmin(np.abs(one.rotation[2]))]
    return math.atan2(y, x)


class Carry(Task):
    """It moves the first of `scene.objects`. `in_words` says what an observation holds."""

    achieved: slice
    goal: slice
    target: Array
    layout: Layout
    _marks = 0
    """Values of a goal that follow its position."""

    def __init__(self, config: Config) -> None:
        super().__init__(config)
        self._moved, *self._others = (one.name for one in config.scene.objects)
        self._grips = config.robot.has_gripper
        joints = len(find_chain(config.robot, config.sources.robot).joints)
        self._turns, self._bends = self.settings.control != "tip", self.settings.observe_joints
        start = 6 + 2 * self._grips + 9 * self._turns + 2 * joints * self._bends
        others = range(start, end := start + 4 * len(self._others), 4)
        self.achieved = slice(end + 4, end + 7 + self._marks)
        self.goal = slice(self.achieved.stop, None)
        self._size = self.achieved.stop + 3 + self._marks
        self.layout = Layout(
            symmetry="mirror" if self._grips else "turn",
            hand=0,
            points=tuple(others),
            vectors=(3, end),
            yaws=(*(index + 3 for index in others), end + 3),
        )

    def reset(self, arm: ArmState, rng: np.random.Generator, goal: ArrayLike | None = None) -> None:
        """A `goal` that the caller asks for is taken as it is. One that is drawn is not yet met."""
        settings, position = self.settings, arm.objects[self._moved].position
        if settings.dimensions == 2 and arm.tip[2] > position[2] + _TIP_ABOVE_CENTRE:
            raise ConfigError(
                f"task.start: with axes: xy the tip stays at its height, and passes over "
                f"{self._moved!r}; start it at about z = {position[2]:.2f}"
            )
        if goal is not None or settings.goal != "random":
            self.target = self.workspace.as_point("goal", settings.goal if goal is None else goal)
            return
        is_raised = settings.type == "pick" and rng.random() < settings.raised_goals
        height = (settings.region_high[2] - settings.region_low[2]) * is_raised
        for _ in range(_DRAWS):
            point = self.workspace.scatterer.free_point(
                self._moved, arm.q, rng, settings.region, rng.uniform(0, height)
            )
            if point is not None and math.dist(point, position) > settings.tolerance:
                self.target = point
                return
        raise ConfigError(
            f"task.region_low: none of {_DRAWS} random points between it and task.region_high will "
            f"do as a goal for {self._moved!r}, which needs a level surface below and room around"
        )

    def observe(self, arm: ArmState) -> Array:
        moved, hand = arm.objects[self._moved], [arm.gap, arm.is_closing] * self._grips
        if self._turns:
            hand += [*arm.rotation.T[:2].ravel(), *arm.spin]
        if self._bends:
            hand += [*arm.q, *arm.dq]
        others = [[*(one := arm.objects[name]).position, heading(one)] for name in self._others]
        own = moved.velocity, [heading(moved)], *self._achieved_and_goal(arm)
        return np.concatenate([arm.tip, arm.velocity, hand, *others, *own])

    def success(self, observation: Array) -> Any:
        miss = observation[..., self.goal] - observation[..., self.achieved]
        is_near = np.linalg.norm(miss[..., :3], axis=-1) < self.settings.tolerance
        if self._grips:  # one that is thrown through the goal has not arrived
            hand, own = (observation[..., start : start + 3] for start in self.layout.vectors)
            is_near &= np.linalg.norm([own, own - hand], axis=-1).min(axis=0) < _FLYING
        return is_near & (miss[..., 3:] <= 0).all(axis=-1)

    def scaling(self) -> Scaling:
        """`layout` makes the positions relative, and scales them itself."""
        centre, units, layout = np.zeros(self._size), np.ones(self._size), self.layout
        for start in (layout.hand, *layout.points, self.achieved.start, self.goal.start):
            centre[start : start + 3] = np.mean(self.settings.region, axis=0)
            units[start : start + 3] = _LENGTH_UNIT
        for start in layout.vectors:
            units[start : start + 3] = self.settings.max_speed
        if self._grips:
            centre[6:8], units[6] = (0.04, 0.5), _GAP_UNIT
        return Scaling(centre, np.diag(1 / units))

    def in_words(self) -> str:
        parts = ["the tip's position and velocity"]
        parts += ["the fingers' gap and whether they are closing"] * self._grips
        parts += ["the tip's x and y axes and its angular velocity"] * self._turns
        parts += ["the joints' positions and velocities"] * self._bends
        parts += [f"the position and yaw of {name!r}" for name in self._others]
        parts += [f"the velocity, yaw and position of {self._moved!r}"]
        return ", ".join(parts + ["whether it is let go"] * self._marks) + ", and the goal"

    def _achieved_and_goal(self, arm: ArmState) -> tuple[ArrayLike, ArrayLike]:
        return arm.objects[self._moved].position, self.target


class Stack(Carry):
    """The first object must rest on the second, with the hand clear of both."""

    _marks = 1

    def __init__(self, config: Config) -> None:
        super().__init__(config)
        self._rise = np.array([0, 0, sum(one.half_sizes[2] for one in config.scene.objects[:2])])

    def reset(self, arm: ArmState, rng: np.random.Generator) -> None:  # type: ignore[override]
        self._achieved_and_goal(arm)

    def _achieved_and_goal(self, arm: ArmState) -> tuple[ArrayLike, ArrayLike]:
        both = moved, base = arm.objects[self._moved], arm.objects[self._others[0]]
        self.target = base.position + self._rise
        is_let_go = all(
            one.clearance >= _CLEAR
            and math.hypot(*one.velocity) < _RESTING
            and math.hypot(*one.spin) < _STILL
            for one in both
        )
        return np.append(moved.position, is_let_go), np.append(self.target, 1)
