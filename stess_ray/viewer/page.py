"""Puts the page together, and keeps it moving."""

import time
from contextlib import ExitStack, closing
from copy import deepcopy
from threading import Thread
from typing import NoReturn

import numpy as np
import viser

from stess_ray.config import Config, ConfigError
from stess_ray.runs.folder import RunFolder
from stess_ray.safety import SafetyFilter
from stess_ray.tasks.overlaps import overlaps_at_home
from stess_ray.tasks.region import survey_region
from stess_ray.viewer.cell import Cell
from stess_ray.viewer.choices import HostileChoice, RunChoice
from stess_ray.viewer.episodes import Episode, closest_call
from stess_ray.viewer.following import Following
from stess_ray.viewer.moments import Moment
from stess_ray.viewer.panel import Panel
from stess_ray.viewer.player import Player
from stess_ray.viewer.steering import STEP_SECONDS, Steering

_SURVEYED = 400


class Page:
    def __init__(
        self, server: viser.ViserServer, config: Config, run: RunFolder | None = None
    ) -> None:
        # A filter of its own, so that no query can change what the driven arm does.
        self._config, self._safety, self._opened = config, SafetyFilter(config), ExitStack()
        self.panel, world = Panel(server), self._safety.world
        self.refusal: ConfigError | None
        """Why no episode can begin. Then there is still the cell to look at."""
        self.following: Following | None = None
        try:
            steering = self._opened.enter_context(closing(Steering(config)))
        except ConfigError as error:
            steering, self.refusal = None, error
        overlaps = [] if steering else overlaps_at_home(self._safety)
        self.cell = Cell(self.panel, config, world, overlaps)
        self.player = Player(self.panel, self.cell, world.model)
        if steering:
            self.refusal = steering.refusal
            self.following = Following(self.panel, self.cell, steering, self.follow)
            if run:
                self.run_choice = RunChoice(self.panel, run, config, self.play)
            self.hostile_choice = HostileChoice(self.panel, config, world, self.play)
        else:
            self.cell.show(Moment(np.array(config.robot.home)))
        self.cell.add_switches()
        self.follow()

    def follow(self) -> None:
        self.player.close()
        self._hand_over(to_target=True)

    def play(self, episode: Episode) -> None:
        self.player.open(episode)
        self._hand_over(to_target=False)

    def play_closest_call(self, steps: int, episode: int | None) -> None:
        self.play(closest_call(self._config, self._safety.world, steps, episode))

    def survey_goals(self) -> Thread:
        """In the background, as it can take half a minute among thousands of obstacles."""
        safety = deepcopy(self._safety)

        def survey() -> None:
            found = survey_region(safety, _SURVEYED)
            self.panel.ask(lambda: self.cell.add_survey(found))

        (thread := Thread(target=survey, daemon=True)).start()
        return thread

    def advance(self, seconds: float = STEP_SECONDS) -> None:
        self.panel.work()
        if self.player.episode:
            self.player.advance(seconds)
        elif self.following:
            self.following.advance()
        self.cell.update_names()

    def serve(self) -> NoReturn:
        """In real time, or as fast as the machine can. Time stands still while nobody looks."""
        if self._config.task.draws_points:
            self.survey_goals()
        due = time.monotonic()
        while True:
            if self.panel.server.get_clients():
                self.advance()
            due = max(due + STEP_SECONDS, time.monotonic() - STEP_SECONDS)
            time.sleep(max(due - time.monotonic(), 0))

    def close(self) -> None:
        self._opened.close()

    def _hand_over(self, to_target: bool) -> None:
        self.panel.warn(f"No episode can begin. {self.refusal}" if self.refusal else "")
        if self.following:
            self.following.set_active(to_target)
