"""`stess view`."""

from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from stess_ray.cli.common import Overrides, configuration, console, errors
from stess_ray.config import ConfigError, preset_names
from stess_ray.config.loading import locate
from stess_ray.config.simulation import IMPERFECT

if TYPE_CHECKING:
    from stess_ray.runs.folder import RunFolder

commands = typer.Typer()


@commands.command()
def view(
    source: Annotated[
        str, typer.Argument(metavar="CONFIG_OR_RUN", help="A YAML file, a preset or a run folder.")
    ],
    overrides: Overrides = None,
    port: Annotated[
        int | None,
        typer.Option(min=0, max=65535, help="By default 8080, or a free one if that is taken."),
    ] = None,
    episode: Annotated[
        int | None, typer.Option(min=0, help="Open this episode of `stess verify`.")
    ] = None,
    steps: Annotated[
        int | None, typer.Option(min=1, help="Open the closest call in so many hostile steps.")
    ] = None,
    imperfect: Annotated[
        bool, typer.Option("--imperfect", help="Add delay, noise, friction and mass errors.")
    ] = False,
) -> None:
    """Show the cell in 3D in a browser: drag a target, and replay episodes. Ctrl-C ends it."""
    from stess_ray.viewer.server import HOST, listen, open_server

    overrides = [*IMPERFECT * imperfect, *(overrides or ())]
    with ExitStack() as stack:
        if run := _as_run(source, is_from_verify=episode is not None):
            from stess_ray.experiments.trained import changed_config

            config = changed_config(run, None, overrides)
        else:
            config = stack.enter_context(configuration(source, overrides))
        if config.gymnasium:
            raise ConfigError(
                f"gymnasium: {config.gymnasium} has no cell to view; for a run, try stess eval "
                "with --video"
            )
        listener = stack.enter_context(listen(port))
        with errors.status("loading"):
            from stess_ray.experiments.verify import EPISODE_STEPS
            from stess_ray.viewer.page import Page

            server = stack.enter_context(open_server(listener, Path(source).absolute().name))
            page = stack.enter_context(closing(Page(server, config, run)))
            if steps or episode is not None:
                page.play_closest_call(steps or EPISODE_STEPS, episode)
        if page.refusal:
            refusal = page.refusal if run else locate(page.refusal, source, overrides)
            errors.print(f"warning: no episode can begin: {refusal}")
        with suppress(KeyboardInterrupt):
            console.print(f"Open http://{HOST}:{server.get_port()} in a browser. Ctrl-C ends it.")
            page.serve()


def _as_run(source: str, is_from_verify: bool) -> RunFolder | None:
    """A run may be named after its preset, and `verify` always means the preset."""
    if not Path(source).is_dir():
        return None
    from stess_ray.runs.folder import RunFolder

    if source in preset_names() and (is_from_verify or not RunFolder(source).exists()):
        return None
    return RunFolder.open(source)
