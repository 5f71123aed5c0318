"""The `stess` command. Each command imports what it needs, so that help is quick."""

import signal
import sys

from stess_ray.cli import experiments, inspection, policies, robot, training
from stess_ray.cli.common import app, errors
from stess_ray.config import ConfigError
from stess_ray.exchange import TrainingError
from stess_ray.signals import repeat_swallowed_interrupt

for _module in (training, policies, inspection, experiments, robot):
    app.add_typer(_module.commands)


def main() -> None:
    """Exits with 2 for bad input, 1 for a failure and 130 when interrupted."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # clean up as for Ctrl-C
    sys.unraisablehook = repeat_swallowed_interrupt
    try:
        app(prog_name="stess")
    except (ConfigError, TrainingError, OSError) as error:
        errors.print(f"error: {error}")
        sys.exit(2 if isinstance(error, ConfigError) else 1)
