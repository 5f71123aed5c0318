"""A task for driving the arm without learning."""

import numpy as np

from stess_ray.arrays import Array
from stess_ray.robots.state import ArmState
from stess_ray.tasks.inputs import Scaling
from stess_ray.tasks.task import Task


class Aimless(Task):
    def observe(self, arm: ArmState) -> Array:
        return arm.tip

    def scaling(self) -> Scaling:
        return Scaling(np.zeros(3), np.eye(3))
