"""`stess train`."""

import math
import sys
import time
from itertools import count
from pathlib import Path
from shutil import which
from typing import TYPE_CHECKING, Annotated

import typer

from stess_ray.cli.common import (
    ConfigArgument,
    Overrides,
    command_line,
    console,
    in_words,
    progress_bar,
)
from stess_ray.config import load_config

if TYPE_CHECKING:
    from stess_ray.runs.recorder import Summary

_LOG_SECONDS = 30
commands = typer.Typer()


@commands.command()
def train(
    source: ConfigArgument,
    overrides: Overrides = None,
    out: Annotated[
        Path | None, typer.Option(help="A new run folder. By default, runs/NAME-NUMBER.")
    ] = None,
) -> None:
    """Train a policy. Ctrl-C stops early and keeps it."""
    config = load_config(source, overrides or ())
    folders = (Path("runs", f"{Path(source).stem}-{number}") for number in count(1))
    out = out or next(folder for folder in folders if not folder.exists())

    from stess_ray.experiments import training
    from stess_ray.runtime.shared import progress

    bar = progress_bar()
    line = bar.add_task("starting (the first run also compiles)", total=1)
    if bar.console.is_terminal:
        bar.start()
    logged = time.monotonic()

    def watch(summary: "Summary") -> None:
        nonlocal logged
        bar.start()
        bar.update(line, completed=progress(config.train, summary), description=_status(summary))
        if not bar.console.is_terminal and time.monotonic() - logged > _LOG_SECONDS:
            bar.console.print(bar.get_renderable())
            logged = time.monotonic()

    try:
        summary = training.train(config, out, watch)
    finally:
        if bar.live.is_started:
            bar.stop()
    _print_result(summary, out)
    if summary.state == "interrupted":
        raise typer.Exit(130)


def _status(summary: "Summary") -> str:
    figures = summary.final or {}
    if (success := figures.get("success_rate")) is not None:
        result = f"success {success:.0%}"
    else:
        result = f"return {figures.get('return_mean', math.nan):.0f}"
    return f"episode {summary.episodes}, {result}, contacts {summary.contacts}"


def _program(name: str) -> str:
    """The name alone if the shell would find ours by it, as it may not under `make train`."""
    ours = Path(sys.executable).with_name(name)
    if which(name) == str(ours) or not ours.exists():
        return name
    return str(ours.relative_to(Path.cwd()) if ours.is_relative_to(Path.cwd()) else ours)


def _print_result(summary: "Summary", out: Path) -> None:
    console.print(
        f"{summary.state.capitalize()} after {summary.episodes} episodes, "
        f"{summary.env_steps} steps and {summary.wall_s:.0f} s, with {summary.contacts} contacts."
    )
    if summary.final:
        console.print(f"Last evaluation: {in_words(summary.final)}")
    if summary.straight_line:
        console.print(f"Straight line:   {in_words(summary.straight_line)}")
    console.print(f"The results are in {out}. Next:")
    console.print("  " + command_line(_program("stess"), "eval", out))
    console.print("  " + command_line(_program("stess"), "report", out))
    console.print("  " + command_line(_program("tensorboard"), "--logdir", out / "tensorboard"))
