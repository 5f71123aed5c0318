"""Rewrites sampled transitions: other goals, and the reward that the learner sees."""

import numpy as np

from stess_ray.arrays import Array
from stess_ray.config import Config
from stess_ray.envs.goals import GoalTask
from stess_ray.exchange import Columns


class Relabeller:
    def __init__(self, config: Config, columns: Columns) -> None:
        self._settings, self._columns, self._task = config.replay, columns, GoalTask(config.task)
        self._step_length = config.task.step_length
        # In steps. Twice what never arriving costs, or a contact would be a way out.
        self._contact_cost = 2 / (1 - config.learner.gamma)

    def set_goals(self, rows: Array, futures: Array) -> None:
        """Hindsight: pretend that the goal was where the tip got to in `futures`."""
        columns, task = self._columns, self._task
        goals = futures[:, columns.next_observation][:, task.tip]
        rows[:, columns.observation][:, task.goal] = goals
        rows[:, columns.next_observation][:, task.goal] = goals
        remaining, contact = (
            task.distance(rows[:, columns.next_observation]),
            rows[:, columns.contact],
        )
        rows[:, columns.reward] = task.reward(remaining, contact)
        rows[:, columns.terminal] = np.logical_or(task.reached(remaining), contact)

    def set_rewards(self, rows: Array) -> None:
        columns, kind = self._columns, self._settings.reward
        reward = rows[:, columns.reward]
        if kind != "task":
            going_on = 1 - rows[:, columns.terminal]
            if kind == "steps":
                reward = -going_on
            else:
                # The thesis's -d', times 1 - gamma, plus the potential-based d - gamma d'.
                before = self._task.distance(rows[:, columns.observation])
                after = self._task.distance(rows[:, columns.next_observation])
                reward = (before - going_on * after) / self._step_length
            reward = np.where(rows[:, columns.contact], -self._contact_cost, reward)
        rows[:, columns.reward] = self._settings.reward_scale * reward
