"""`stess eval`."""

import json
import math
from pathlib import Path
from typing import Annotated

import typer

from stess_ray.cli.common import console, in_words

commands = typer.Typer()


@commands.command("eval")
def evaluate(
    run: Annotated[Path, typer.Argument(metavar="RUN", help="A run folder.")],
    episodes: Annotated[int, typer.Option(min=1, max=1_000_000)] = 10,
    seed: Annotated[int, typer.Option(min=0, help="Chooses the episodes.")] = 0,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Run a trained policy without noise, on episodes that training has not seen."""
    from stess_ray.experiments.trained import evaluate_run

    evaluation = evaluate_run(run, episodes, seed)
    figures = evaluation.figures() | {"episodes": episodes, "contacts": evaluation.contacts}
    figures["least_clearance"] = min(episode.clearance for episode in evaluation.episodes)
    known = {name: value if math.isfinite(value) else None for name, value in figures.items()}
    if as_json:
        print(json.dumps(known))
    else:
        console.print(f"{episodes} episodes: {in_words(known)}, {evaluation.contacts} contacts")
