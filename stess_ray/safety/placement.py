"""Finds joint positions that put the tip somewhere, with the stack's tasks met and the arm free."""

import numpy as np
from numpy.typing import ArrayLike

from stess_ray import panda
from stess_ray.arrays import Array
from stess_ray.config import Config, tasks
from stess_ray.safety.filter import SafetyFilter
from stess_ray.safety.queries import newton_step

_LIMIT_MARGIN = 0.006  # rad; just inside where the joint limits start to push
_LOWEST, _HIGHEST = panda.LOWER + _LIMIT_MARGIN, panda.UPPER - _LIMIT_MARGIN
_ITERATIONS = 60
_SWIVELS = (0.0, 0.6, -0.6, 1.2, -1.2)  # rad of joint 3, which swings the elbow aside


class PlacementError(ValueError):
    """No pose was found. The message says what is in the way."""


class Placer:
    """Newton's method on the rows of the stack, toward the posture in their null space."""

    def __init__(self, safety: SafetyFilter) -> None:
        self._safety = safety
        self._stack: object = None

    def place(self, tip: ArrayLike, clearance: float, thorough: bool = True) -> Array:
        """Joints with the tip at `tip`. Unless `thorough`, only the posture's elbow is tried."""
        problems = []
        for swivel in _SWIVELS if thorough else _SWIVELS[:1]:
            try:
                q = self._solve(np.array(tip, dtype=float), swivel)
                self.require_free(q, clearance)
                return q
            except PlacementError as problem:
                problems.append(problem)
        raise problems[0]

    def require_free(self, q: Array, clearance: float) -> None:
        distance, part, body = self._safety.world.clearance(q, horizon=2 * clearance)
        if distance < clearance:
            how = "touch" if distance <= 0 else f"be only {distance * 1000:.1f} mm from"
            raise PlacementError(f"there the arm's {part} would {how} {body!r}")

    def _solve(self, tip: Array, swivel: float) -> Array:
        rows = self._geometric_filter()
        state, config = rows.world.state, rows.config
        q = np.array(config.robot.home)
        posture = state["posture"].copy() if state["posture_gains"][0] else q.copy()
        q[2] += swivel
        posture[2] += 2 * swivel
        at_rest, step = np.zeros((2, panda.JOINTS))
        for iteration in range(_ITERATIONS):
            rows.prepare(q, at_rest)
            drift = 0.5 * (posture - q) if iteration < _ITERATIONS - 15 else at_rest
            size, error = newton_step(rows.world.states, tip, drift, step)
            if size < 1e-3 and error < 1e-5:
                _require_bounds_met(rows)
                return q
            q = np.minimum(np.maximum(q + step * (0.5 / max(size, 0.5)), _LOWEST), _HIGHEST)
        raise PlacementError("the arm cannot reach it with its tasks met")

    def _geometric_filter(self) -> SafetyFilter:
        """A filter without bodies, in which tracking the tip replaces the action."""
        stack = self._safety.tasks
        if stack != self._stack:
            self._stack, self._rows = stack, SafetyFilter(_without_bodies(self._safety.config))
            actions = [task.priority for task in stack.values() if isinstance(task, tasks.Action)]
            last = min(actions, default=1)
            kept = {name: task for name, task in stack.items() if _constrains_the_pose(task, last)}
            self._rows.set_stack(kept | {"": tasks.Tracking(priority=last, target=(0, 0, 0))})
        return self._rows


def _require_bounds_met(rows: SafetyFilter) -> None:
    state, count = rows.world.state, rows.world.state["count"]
    lower, upper = (state[side][panda.JOINTS :][:count] for side in ("lower", "upper"))
    error = state["error"][:count]
    outside = np.where(np.isinf(upper), -error, error) * (lower != upper) > 1e-4
    if outside.any():
        name = list(rows.tasks)[state["task"][:count][outside][0]]
        raise PlacementError(f"it is beyond what the task {name!r} allows")


def _constrains_the_pose(task: tasks.AnyTask, action_priority: int) -> bool:
    """Only what outranks the action limits where it can take the tip. Bodies are checked apart."""
    collides = isinstance(task, tasks.Obstacles | tasks.SelfCollision)
    return not collides and getattr(task, "priority", 0) < action_priority


def _without_bodies(config: Config) -> Config:
    return config.model_copy(update={"scene": config.scene.model_copy(update={"obstacles": ()})})
