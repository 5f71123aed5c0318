"""The environment's part in gripping and in objects: between the arm, the filter and the task."""

from typing import Any

import numpy as np

from stess_ray.arms.protocol import Arm, Handler
from stess_ray.arrays import Array
from stess_ray.config import ConfigError
from stess_ray.robots.state import ArmState
from stess_ray.safety import SafetyFilter


class Handling:
    def __init__(self, safety: SafetyFilter, arm: Arm) -> None:
        if not isinstance(arm, Handler):
            arm.close()
            raise ConfigError("scene.objects: this arm has neither a gripper nor objects' poses")
        self._safety, self._arm, self._grips = safety, arm, safety.config.robot.has_gripper
        self._names = [one.name for one in safety.config.scene.objects]
        self._ticks: list[tuple[float, Array]] = []

    def begin_episode(self, poses: Array) -> None:
        self._arm.place_objects(poses)
        self._ticks = []
        self.record_tick()

    def begin_step(self, action: Array) -> None:
        """The last number closes the fingers below 0, and opens them above."""
        self._ticks = []
        if self._grips and action[-1] and np.isfinite(action).all():
            self._arm.grip(bool(action[-1] < 0))

    def tell_filter(self, q: Array) -> None:
        if self._names:
            arm = self._arm
            self._safety.place_objects(q, arm.object_poses, arm.gap, arm.is_closing)

    def record_tick(self) -> None:
        self._ticks.append((self._arm.gap, self._arm.object_poses))

    def completed(self, state: ArmState) -> ArmState:
        arm = self._arm
        return state._replace(gap=arm.gap, is_closing=arm.is_closing, objects=arm.objects())

    def trace(self) -> dict[str, Any]:
        gaps, poses = map(np.array, zip(*self._ticks, strict=True))
        return {"gap": gaps, "objects": dict(zip(self._names, poses.swapaxes(0, 1), strict=True))}
