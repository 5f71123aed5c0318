"""The `stess` command. Each command imports what it needs, so that help is quick."""

import logging
import signal
import sys

from stess_ray.cli import experiments, inspection, policies, recording, robot, training, viewing
from stess_ray.cli.common import app, errors
from stess_ray.config import ConfigError
from stess_ray.exchange import TrainingError
from stess_ray.signals import repeat_swallowed_interrupt

for _module in (training, policies, recording, inspection, viewing, experiments, robot):
    app.add_typer(_module.commands)


class _SaidOnce(logging.Handler):
    """A command may read a damaged file more than once. Other warnings can truly repeat."""

    def __init__(self) -> None:
        super().__init__()
        self._said: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        message = record.getMessage()
        if message not in self._said:
            errors.print(message)
        if record.name.startswith("stess_ray.runs"):
            self._said.add(message)


def main() -> None:
    """Exits with 2 for bad input, 1 for a failure and 130 when interrupted."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # clean up as for Ctrl-C
    sys.unraisablehook = repeat_swallowed_interrupt
    logging.getLogger("stess_ray").addHandler(_SaidOnce())
    try:
        app(prog_name="stess")
    except (ConfigError, TrainingError, OSError) as error:
        errors.print(f"error: {error}")
        sys.exit(2 if isinstance(error, ConfigError) else 1)
    except MemoryError as error:
        errors.print(f"error: out of memory. {error}")
        sys.exit(1)
