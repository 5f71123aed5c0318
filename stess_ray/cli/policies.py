"""`stess eval` and `stess export`."""

import json
import math
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from stess_ray.cli.common import Overrides, RunArgument, check_output, console, errors, in_words
from stess_ray.config import Config, ConfigError

commands = typer.Typer()


@commands.command("eval")
def evaluate(
    run: RunArgument,
    overrides: Overrides = None,
    episodes: Annotated[
        int | None,
        typer.Option(min=1, max=1_000_000, help="By default 10, or up to 3 if they are shown."),
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="Chooses the episodes.")] = 0,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    video: Annotated[
        Path | None, typer.Option(help="Record an .mp4, .webm or .gif. It needs no display.")
    ] = None,
    window: Annotated[bool, typer.Option("--window", help="Watch live, in real time.")] = False,
) -> None:
    """Run a trained policy without noise, on episodes that training has not seen."""
    from stess_ray.envs import make_env
    from stess_ray.experiments.trained import changed_config, evaluate_run

    config = changed_config(run, overrides or ())
    episodes = episodes or (_episodes_to_show(config) if video or window else 10)
    if video and window:
        raise ConfigError("give either --video or --window")
    with ExitStack() as stack:
        env = make_env(config, "human") if window else None
        if video:
            from stess_ray.experiments.filming import filmed_env
            from stess_ray.report.video import FORMATS

            check_output("--video", video, FORMATS)
            env = stack.enter_context(filmed_env(config, video))
        with errors.status("recording" if video else "evaluating"):
            evaluation = evaluate_run(run, episodes, seed, config, env)

    figures = evaluation.figures() | {"episodes": episodes, "contacts": evaluation.contacts}
    figures["least_clearance"] = min(episode.clearance for episode in evaluation.episodes)
    known = {name: value if math.isfinite(value) else None for name, value in figures.items()}
    if as_json:
        print(json.dumps(known))
    else:
        count = f"{episodes} episode{'s' * (episodes > 1)}"
        console.print(f"{count}: {in_words(known)}, {evaluation.contacts} contacts")
    if video:
        (errors if as_json else console).print(f"The video is {video}")


@commands.command()
def export(
    run: RunArgument, out: Annotated[Path, typer.Option(metavar="FILE.onnx", help="The model.")]
) -> None:
    """Write the policy as an ONNX model, with the scaling of observations and actions inside."""
    from stess_ray.experiments.trained import describe_policy, export_run
    from stess_ray.runs.folder import RunFolder

    check_output("--out", out, (".onnx",))
    difference = export_run(run, out)
    console.print(f"Wrote {out}. In onnxruntime its actions are within {difference:.1e} of ours.")
    console.print(describe_policy(RunFolder.open(run).config))


def _episodes_to_show(config: Config) -> int:
    """With one start and one goal, every episode is the same."""
    return 3 if config.gymnasium or "random" in (config.task.start, config.task.goal) else 1
