"""Plays an episode, and draws the tip's path."""

from typing import Any

import numpy as np

from stess_ray.clock import CONTROL_DT
from stess_ray.robots import RobotModel
from stess_ray.viewer.cell import Cell
from stess_ray.viewer.episodes import Episode
from stess_ray.viewer.panel import Input, Panel
from stess_ray.viewer.style import BLUE, RED, as_html, linear

_SPEEDS = {"1/10": 0.1, "1/3": 1 / 3, "real time": 1.0, "3 times": 3.0}
_TICKS_PER_LINE = 4


class Player:
    def __init__(self, panel: Panel, cell: Cell, model: RobotModel) -> None:
        self._panel, self._cell, self._model, gui = panel, cell, model, panel.server.gui
        self.episode: Episode | None = None
        self._seconds, self._is_playing = 0.0, False
        self._folder = gui.add_folder("Episode", visible=False)
        with self._folder:
            self.caption = gui.add_html("")
            self.slider: Input = gui.add_slider("Time (s)", 0.0, 1.0, CONTROL_DT, 0.0)
            self.slider.on_update(self._on_sliding)
            self._speed = gui.add_dropdown("Speed", list(_SPEEDS), initial_value="real time")
            self._button = panel.button("Play", self.toggle)
        self.path = panel.server.scene.add_line_segments(
            "/path", np.zeros((1, 2, 3)), BLUE, thickness=3, thickness_units="screen", visible=False
        )

    def open(self, episode: Episode) -> None:
        self.episode, moments = episode, episode.moments
        self._folder.visible = self.path.visible = True
        legend = "The path is red where the filter changed the action."
        self.caption.content = as_html([episode.caption, legend])
        self.slider.max = round(max(len(moments) - 1, 1) * CONTROL_DT, 3)
        drawn, (link, tip) = [*moments[::_TICKS_PER_LINE], moments[-1]], self._model.frames["tip"]
        tips = (self._model.link_poses([moment.q for moment in drawn])[link] @ tip)[:, :3, 3]
        is_filtered = np.array([[moment.is_filtered] * 2 for moment in drawn[1:]])
        with self._panel.server.atomic():
            self.path.points = np.stack([tips[:-1], tips[1:]], axis=1)
            self.path.colors = np.where(is_filtered[..., None], linear(RED), linear(BLUE))
        self.seek((episode.highlight or 0) * CONTROL_DT, episode.highlight is None)

    def close(self) -> None:
        self.episode, self._folder.visible, self.path.visible = None, False, False

    def toggle(self) -> None:
        has_ended = self._seconds >= self.slider.max
        self.seek(0 if has_ended else self._seconds, not self._is_playing)

    def seek(self, seconds: float, plays: bool = False) -> None:
        if not self.episode:
            return
        self._seconds, moments = min(max(seconds, 0), self.slider.max), self.episode.moments
        self._is_playing = plays and self._seconds < self.slider.max
        self._button.label = "Pause" if self._is_playing else "Play"
        tick = min(round(self._seconds / CONTROL_DT), len(moments) - 1)
        if abs(self.slider.value - tick * CONTROL_DT) > CONTROL_DT / 2:
            self.slider.value = round(tick * CONTROL_DT, 3)
        self._cell.show(moments[tick])
        self._panel.say(moments[tick].in_words())

    def advance(self, seconds: float) -> None:
        if self._is_playing:
            self.seek(self._seconds + seconds * _SPEEDS[self._speed.value], True)

    def _on_sliding(self, event: Any) -> None:
        """Playing moves the slider too, but no client is behind that."""
        if event.client:
            seconds = self.slider.value
            self._panel.ask(lambda: self.seek(seconds))
