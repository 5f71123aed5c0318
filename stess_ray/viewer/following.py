"""The target that the user drags, and the arm that follows it."""

from collections.abc import Callable
from typing import Any

import numpy as np

from stess_ray.arrays import Array
from stess_ray.config import ConfigError
from stess_ray.poses import rotation_matrix
from stess_ray.viewer.cell import Cell
from stess_ray.viewer.panel import Input, Panel
from stess_ray.viewer.steering import Steering

_HANDLE = 0.13  # of the arm's reach
_FARTHEST = 1000.0  # m that a typed target may lie from the origin


class Following:
    def __init__(
        self, panel: Panel, cell: Cell, steering: Steering, take_over: Callable[[], None]
    ) -> None:
        """`take_over` ends a replay."""
        self._panel, self._cell, self._steering = panel, cell, steering
        self._take_over, self._has_failed = take_over, False
        config, gui = steering.env.config, panel.server.gui
        self._axes = config.task.dimensions if config.task.control == "tip" else 3
        self.target = panel.server.scene.add_transform_controls(
            "/target",
            _HANDLE * steering.env.safety.model.reach,
            line_width=4,
            active_axes=(True, True, self._axes == 3),
            disable_rotations=config.task.control == "tip",
            depth_test=False,
        )
        with gui.add_folder("Drag the target"):
            self.typed: Input = gui.add_vector3("Target (m)", (0.0, 0.0, 0.0), step=0.001)
            self.typed.on_update(self._on_typing)
            if config.robot.has_gripper:
                self.closes: Input = panel.switch("Close the fingers", False, self._grip)
            panel.button("New start", self.restart)
            self._back = panel.button("Back to the target", take_over)
        self._written: tuple[float, ...] = ()
        self._begin()

    def set_active(self, is_active: bool) -> None:
        self.target.visible, self._back.visible = is_active, not is_active
        self.typed.disabled = not is_active

    def restart(self) -> None:
        self._begin()
        self._take_over()

    def advance(self) -> None:
        """By one step. A fault in the user's task stops the arm until its next start."""
        if self._has_failed:
            return
        position, turn = np.array(self.target.position), np.roll(self.target.wxyz, -1)
        rotation = rotation_matrix(turn / np.linalg.norm(turn)) @ self._start_rotation
        try:
            moment = self._steering.step(position, rotation)
        except ConfigError as error:
            self._has_failed = True
            self._panel.say([f"error: {error}"])
            return
        self._cell.show(moment)
        away = np.linalg.norm((moment.info["tip"] - position)[: self._axes])
        self._panel.say([f"The tip is {away * 1000:.0f} mm from the target.", *moment.in_words()])
        self._write_position()

    def _write_position(self) -> None:
        """Only when it has moved, so that nobody's typing is overwritten."""
        if (rounded := tuple(np.round(self.target.position, 3).tolist())) != self._written:
            self.typed.value = self._written = rounded

    def _begin(self) -> None:
        self._cell.show(self._steering.restart())
        arm, self._has_failed = self._steering.arm, False
        # The handle starts along the world's axes, however the tip is turned.
        self.target.position, self.target.wxyz = arm.tip, (1, 0, 0, 0)
        self._start_rotation: Array = arm.rotation
        self._write_position()
        if self._steering.env.config.robot.has_gripper:
            self.closes.value = False

    def _grip(self, closes: bool) -> None:
        self._steering.closes = closes

    def _on_typing(self, event: Any) -> None:
        if event.client and np.abs(typed := self.typed.value).max() < _FARTHEST:
            self._written = typed
            self.target.position = np.append(
                typed[: self._axes], self.target.position[self._axes :]
            )
