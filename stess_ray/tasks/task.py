"""The class that every task extends, built in or a user's own. docs/own_task.md explains it."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from stess_ray.arrays import Array
from stess_ray.config import Config
from stess_ray.config.layout import Layout
from stess_ray.robots.state import ArmState

if TYPE_CHECKING:
    from stess_ray.tasks.inputs import Scaling
    from stess_ray.tasks.workspace import Workspace


class Task:
    """As it stands, it observes the tip and never succeeds.

    With goals, `success` and `reward` also get batches of rows, in which the goal was replaced.
    So they may depend only on their arguments and on what never changes.
    """

    achieved: slice | None = None
    """For hindsight: where an observation holds what the arm has achieved,"""
    goal: slice | None = None
    """and where it holds the goal, which has as many values and comes last."""
    layout: Layout | None = None
    """Where it holds the hand and other planar things, for symmetry and the approach."""
    target: Array | None = None
    """A point that pictures mark, and that `info["goal"]` holds."""
    target_rotation: Array | None = None
    """An orientation whose axes pictures draw at `target`, along with the tip's."""
    workspace: Workspace
    """Finds poses and free points. It is there for `start`, `reset` and `observe`."""

    def __init__(self, config: Config) -> None:
        self.settings = config.task
        vars(self).update(config.task.parameters)

    def start(self, rng: np.random.Generator) -> Array:
        """The joint positions that an episode starts at. The arm is then brought there."""
        return self.workspace.start(rng)

    def place_objects(self, rng: np.random.Generator) -> Mapping[str, ArrayLike]:
        """Positions by name, each with an xyzw quaternion or without. The others are drawn."""
        return {}

    def reset(self, arm: ArmState, rng: np.random.Generator) -> None:
        """Begin an episode. Further parameters take the `options` of the environment's reset."""

    def observe(self, arm: ArmState) -> ArrayLike:
        """Numbers, always as many."""
        return np.concatenate([arm.tip, arm.velocity])

    def success(self, observation: Array) -> Any:
        """It ends the episode."""
        return False

    def reward(self, observation: Array, action: Array) -> Any:
        """For the step that led to `observation`. A contact costs `contact_penalty` instead."""
        return np.where(self.success(observation), 0.0, -1.0)

    def distance(self, observation: Array) -> Any:
        """From the goal, in metres or the like, for `replay.reward: progress`."""
        return np.linalg.norm(
            observation[..., self.achieved] - observation[..., self.goal], axis=-1
        )

    def baseline(self, observation: Array) -> Array | None:
        """The action of a simple controller that runs are compared with, if there is one."""
        return None

    def scaling(self) -> Scaling | None:
        """How the network sees an observation. None estimates that from random poses."""
        return None

    def bounds(self) -> tuple[Array, Array] | None:
        """Of an observation, if they are known."""
        return None
