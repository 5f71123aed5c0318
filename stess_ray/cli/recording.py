"""`stess record`."""

from contextlib import ExitStack, closing, suppress
from itertools import islice
from pathlib import Path
from typing import Annotated, Any

import typer

from stess_ray.cli.common import ConfigArgument, Overrides, configuration, console
from stess_ray.config import ConfigError
from stess_ray.config.documents import read_text
from stess_ray.config.errors import suggest
from stess_ray.config.schema import Source
from stess_ray.config.task import names_a_file
from stess_ray.config.user_code import blaming, run_file

commands = typer.Typer()


@commands.command()
def record(
    source: ConfigArgument,
    out: Annotated[Path, typer.Option(metavar="DEMOS", help="A new folder, for a Minari dataset.")],
    overrides: Overrides = None,
    episodes: Annotated[int, typer.Option(min=1)] = 10,
    function: Annotated[
        str | None,
        typer.Option(
            metavar="FILE.py:NAME",
            help="From an observation to an action. Without one, a keyboard or gamepad steers.",
        ),
    ] = None,
) -> None:
    """Record demonstrations behind the filter, for replay.demonstrations=DEMOS."""
    from stess_ray.envs import make_env
    from stess_ray.experiments import demonstrating

    saved = 0
    with configuration(source, overrides) as config, ExitStack() as stack:
        operator = None
        if function:
            file, demonstrator = _load_function(function)
            stack.enter_context(blaming(file, "--function"))
        else:
            from stess_ray.experiments.teleoperation import KEYS, Operator

            demonstrator = operator = stack.enter_context(closing(Operator(config)))
            console.print(KEYS)
        env = stack.enter_context(closing(make_env(config, "rgb_array" if operator else None)))
        if operator:
            operator.watch(env)
        with suppress(KeyboardInterrupt):
            for episode in islice(demonstrating.record(config, env, demonstrator, out), episodes):
                saved += 1
                outcome = "a contact" if episode.contacts else "success" if episode.success else ""
                console.print(f"Episode {saved}: {episode.steps} steps{outcome and ', '}{outcome}.")
                if operator:
                    operator.watch(env)
    console.print(f"Saved {saved} episodes in {out}." if saved else "Nothing was saved.")


def _load_function(reference: str) -> tuple[Source, Any]:
    if not names_a_file(reference):
        raise ConfigError(f"--function: write FILE.py:NAME, not {reference!r}")
    file, _, name = reference.rpartition(":")
    source = Source(file=file, text=read_text(Path(file).expanduser()))
    functions = {n: f for n, f in vars(run_file(source, "--function")).items() if callable(f)}
    if name not in functions:
        raise ConfigError(
            f"--function: {file} has no function {name!r}; {suggest(name, functions)}"
        )
    return source, functions[name]
