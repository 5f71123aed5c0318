"""The `goal_dict` form of a task, as other libraries' hindsight relabelling expects it."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces

from stess_ray.arrays import Array
from stess_ray.tasks import Task
from stess_ray.tasks.goal_envs import as_dict


class GoalInterface:
    """Those libraries pass only the two goals, so a task is judged with all else at zero."""

    def __init__(self, task: Task, rows: spaces.Box, actions: spaces.Space[Any]) -> None:
        if not (task.achieved and task.goal):
            raise ValueError("goal_dict needs a task whose class sets `achieved` and `goal`")
        if task.settings.arrival_speed:
            raise ValueError("goal_dict has no place for the speed that task.arrival_speed judges")
        self._task, self._slices = task, (task.achieved, task.goal)
        self._sizes = len(rows.low), spaces.flatdim(actions)
        lows, highs = self.as_dict(rows.low), self.as_dict(rows.high)
        self.space = spaces.Dict({key: spaces.Box(lows[key], highs[key]) for key in lows})

    def as_dict(self, row: Array) -> dict[str, Array]:
        return as_dict(row, *self._slices)

    def compute_reward(self, achieved_goal: Array, desired_goal: Array, info: Any) -> Any:
        """For one transition or a batch."""
        rows = self._rows(achieved_goal, desired_goal)
        reward = self._task.reward(rows, np.zeros((*rows.shape[:-1], self._sizes[1])))
        return np.where(_had_contact(info), -self._task.settings.contact_penalty, reward)

    def compute_terminated(self, achieved_goal: Array, desired_goal: Array, info: Any) -> Any:
        return self._task.success(self._rows(achieved_goal, desired_goal)) | _had_contact(info)

    def _rows(self, achieved: Array, goal: Array) -> Array:
        batch = np.broadcast_shapes(np.shape(achieved), np.shape(goal))[:-1]
        rows = np.zeros((*batch, self._sizes[0]), np.float32)
        rows[..., self._slices[0]], rows[..., self._slices[1]] = achieved, goal
        return rows


def _had_contact(info: Any) -> Any:
    """Libraries pass one info, one per transition, or none."""
    if isinstance(info, list | tuple | np.ndarray) and len(info):
        return np.array([bool(one) and _had_contact(one) for one in info])
    return isinstance(info, Mapping) and info.get("contacts", 0) > 0
