"""Rewrites sampled transitions: other goals, and the reward that the learner sees."""

import numpy as np

from stess_ray.arrays import Array
from stess_ray.config import Config
from stess_ray.envs.goals import GoalTask
from stess_ray.exchange import Columns


class Relabeller:
    def __init__(self, config: Config, columns: Columns) -> None:
        self._settings, self._columns, self._task = config.replay, columns, GoalTask(config.task)
        self._step_length = config.task.max_speed * config.task.step_seconds
        self._gamma = config.learner.gamma
        # In steps. Twice what never arriving costs, or a contact would be a way out.
        self._contact_cost = 2 / (1 - self._gamma)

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
        columns = self._columns
        reward = (
            rows[:, columns.reward] if self._settings.reward == "task" else self._in_steps(rows)
        )
        rows[:, columns.reward] = self._settings.reward_scale * reward

    def _in_steps(self, rows: Array) -> Array:
        """A cost per step, plus d - gamma d', which leaves the best policy as it is.

        `progress` pays the thesis's distance, times 1 - gamma; the other two pay 1.
        """
        columns, kind = self._columns, self._settings.reward
        going_on = 1 - rows[:, columns.terminal]
        before = self._task.distance(rows[:, columns.observation]) / self._step_length
        after = self._task.distance(rows[:, columns.next_observation]) / self._step_length
        reward = -going_on * ((1 - self._gamma) * after if kind == "progress" else 1)
        if kind != "steps":
            reward += before - self._gamma * going_on * after
        return np.where(rows[:, columns.contact], -self._contact_cost, reward)
