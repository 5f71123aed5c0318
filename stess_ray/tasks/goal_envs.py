"""Gymnasium's goal environments, whose `Dict` observations we keep as one row."""

from collections.abc import Mapping
from typing import Any

import gymnasium
import numpy as np

from stess_ray.arrays import Array
from stess_ray.config import Config
from stess_ray.config.user_code import open_gymnasium

KEYS = "observation", "achieved_goal", "desired_goal"


def has_goals(space: gymnasium.Space[Any]) -> bool:
    return isinstance(space, gymnasium.spaces.Dict) and space.keys() == set(KEYS)


def as_row(observation: Mapping[str, Any], size: int | None = None) -> Array:
    """Also for batches. Our own tasks hold what is achieved in the first part, as `size` shows."""
    parts = [
        observation[key]
        for key in (KEYS if observation.keys() == set(KEYS) else sorted(observation))
    ]
    if size and len(parts) == len(KEYS) and sum(np.shape(part)[-1] for part in parts) > size:
        del parts[1]
    return np.concatenate(parts, axis=-1, dtype=np.float32)


def as_dict(row: Array, achieved: slice, goal: slice) -> dict[str, Array]:
    """Of one of our own tasks."""
    wanted = row[goal].copy()
    parts = row[: len(row) - len(wanted)].copy(), row[achieved].copy(), wanted
    return dict(zip(KEYS, parts, strict=True))


def goal_slices(space: Any) -> tuple[slice, slice]:
    """Where a row holds what is achieved, and the goal."""
    size = space[KEYS[2]].shape[0]
    return slice(-2 * size, -size), slice(-size, None)


class GoalEnvJudge:
    """Judges rows by the environment's own `compute_reward`."""

    def __init__(self, config: Config) -> None:
        self._env: Any = open_gymnasium(str(config.gymnasium), config.sources.gymnasium)
        self.achieved, self.goal = goal_slices(self._env.observation_space)

    def reward(self, observation: Array, action: Array) -> Any:
        return self._ask("compute_reward", observation[:, self.achieved], observation[:, self.goal])

    def success(self, observation: Array) -> Any:
        """Without `compute_terminated`, a row ends its episode if it earns what the goal does."""
        achieved, goal = observation[:, self.achieved], observation[:, self.goal]
        if self._env.has_wrapper_attr("compute_terminated"):
            return self._ask("compute_terminated", achieved, goal)
        return self._ask("compute_reward", achieved, goal) >= self._ask(
            "compute_reward", goal, goal
        )

    def distance(self, observation: Array) -> Any:
        return np.linalg.norm(observation[:, self.achieved] - observation[:, self.goal], axis=1)

    def _ask(self, method: str, achieved: Array, goal: Array) -> Any:
        return self._env.get_wrapper_attr(method)(achieved, goal, [{}] * len(goal))
