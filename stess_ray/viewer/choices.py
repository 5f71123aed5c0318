"""The controls that choose an episode: one of a run's, or the closest call of `verify`."""

import itertools
from collections.abc import Callable

from stess_ray.config import Config
from stess_ray.experiments.policies import default_choice
from stess_ray.runs.folder import RunFolder
from stess_ray.safety.world import World
from stess_ray.viewer.episodes import Episode, closest_call, policy_episode
from stess_ray.viewer.panel import Input, Panel

_NEW, _EVALUATION = "a new seed", "its evaluation"
_MOST_STEPS = 10_000


class RunChoice:
    def __init__(
        self, panel: Panel, run: RunFolder, config: Config, play: Callable[[Episode], None]
    ) -> None:
        self._panel, self._run, self._config, self._play = panel, run, config, play
        kept = [f"episode {int(file.stem.partition('-')[2])}" for file in run.snapshots()]
        gui, count = panel.server.gui, config.train.eval_episodes
        with gui.add_folder("Replay the run"):
            self.policy = gui.add_dropdown(
                "Policy", ["best", "last", *kept], initial_value=default_choice(run)
            )
            self.source = gui.add_dropdown("On", [_NEW, _EVALUATION])
            self.source.on_update(panel.later(self._show_number))
            self.seed = gui.add_number("Seed", 0, min=0, step=1)
            self.number = gui.add_number("Episode", 1, min=1, max=count, step=1, visible=False)
            panel.button("Replay", self.replay)

    def replay(self) -> None:
        self._panel.say(["Simulating the episode."])
        is_evaluation = self.source.value == _EVALUATION
        number = _bounded(self.number if is_evaluation else self.seed)
        policy = self.policy.value.removeprefix("episode ")
        self._play(policy_episode(self._run, self._config, policy, number, is_evaluation))

    def _show_number(self) -> None:
        self.number.visible = self.source.value == _EVALUATION
        self.seed.visible = not self.number.visible


class HostileChoice:
    def __init__(
        self, panel: Panel, config: Config, world: World, play: Callable[[Episode], None]
    ) -> None:
        self._panel, self._config, self._world, self._play = panel, config, world, play
        with panel.server.gui.add_folder("Verify"):
            self.steps = panel.server.gui.add_number("Steps", 500, min=1, max=_MOST_STEPS, step=1)
            panel.button("Find the closest call", self.find)

    def find(self) -> None:
        steps, done = _bounded(self.steps), itertools.count(1)

        def count(_: object) -> None:
            self._panel.say([f"Hostile step {next(done)} of {steps}."])

        self._play(closest_call(self._config, self._world, steps, after_step=count))


def _bounded(field: Input) -> int:
    """A field sends what is typed, and applies its bounds only later."""
    number = max(int(field.value), field.min or 0)
    field.value = int(min(number, field.max or number))
    return field.value
