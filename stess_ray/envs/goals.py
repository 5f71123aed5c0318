"""What an observation holds, and what reaching a goal is worth (thesis 5.4)."""

from typing import Any

import numpy as np

from stess_ray.arrays import Array
from stess_ray.config.schema import ReachTask


class GoalTask:
    """An observation is the tip's position, its velocity and the goal, along the task's axes."""

    def __init__(self, task: ReachTask) -> None:
        self.settings = task
        size = task.dimensions
        self.tip, self.velocity, self.goal = (slice(i * size, (i + 1) * size) for i in range(3))

    def distance(self, observation: Array) -> Any:
        return distance(observation[..., self.tip], observation[..., self.goal])

    def reached(self, distance: Any) -> Any:
        return distance < self.settings.tolerance

    def reward(self, distance: Any, contact: Any) -> Any:
        """Minus the distance (shaped) or -1 (sparse); a prize at the goal; a fine for a contact."""
        task = self.settings
        on_the_way = -distance if task.reward == "shaped" else -1.0
        without_contact = np.where(self.reached(distance), task.goal_reward, on_the_way)
        return np.where(contact, -task.contact_penalty, without_contact)


def distance(tip: Array, goal: Array) -> Any:
    offset = tip - goal
    return np.sqrt(np.einsum("...i,...i", offset, offset))
