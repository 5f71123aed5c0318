"""The page's controls. viser calls back on its own threads, and the work is done on ours."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any

import viser

from stess_ray.config import ConfigError
from stess_ray.viewer.style import as_html

_STATUS_LINES = 5

type Input = Any
"""A control whose `value` we set, which mypy takes to be read-only in viser's own types."""


class Panel:
    def __init__(self, server: viser.ViserServer) -> None:
        self.server, self._jobs = server, SimpleQueue[Callable[[], object]]()
        server.gui.main_panel.dock_right()
        self.notice, self.status = server.gui.add_html(""), server.gui.add_html("")

    def say(self, lines: Iterable[str]) -> None:
        self.status.content = as_html(lines, _STATUS_LINES)

    def warn(self, text: str) -> None:
        """It stays until the next."""
        self.notice.content = as_html([text])

    def ask(self, job: Callable[[], object]) -> None:
        """From any thread, for `work` to do."""
        self._jobs.put(job)

    def later(self, job: Callable[[], object]) -> Callable[[Any], None]:
        """The same as a callback for viser."""
        return lambda _: self.ask(job)

    def button(self, label: str, job: Callable[[], object]) -> viser.GuiButtonHandle:
        button = self.server.gui.add_button(label)
        button.on_click(self.later(job))
        return button

    def switch(
        self, label: str, is_on: bool, apply: Callable[[bool], None], at_once: bool = True
    ) -> viser.GuiCheckboxHandle:
        box = self.server.gui.add_checkbox(label, is_on)
        box.on_update(self.later(lambda: apply(box.value)))
        if at_once:
            apply(is_on)
        return box

    def work(self) -> None:
        """Do what the user has asked for. What is refused is said on the page."""
        with suppress(Empty):
            while True:
                job = self._jobs.get_nowait()
                try:
                    job()
                except ConfigError as error:
                    self.warn(f"error: {error}")
