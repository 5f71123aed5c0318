"""`stess sweep`, `stess report` and `stess reproduce`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from stess_ray.cli.common import (
    ConfigArgument,
    check_output,
    command_line,
    console,
    errors,
    print_table,
    print_what_is_left_out,
    progress_bar,
)
from stess_ray.exchange import TrainingError

if TYPE_CHECKING:
    from stess_ray.experiments.sweep import Job

Folder = Annotated[Path, typer.Option(help="Finished runs in this folder are not repeated.")]
Workers = Annotated[int | None, typer.Option(min=1, help="Runs at once. By default, one per core.")]
commands = typer.Typer()


@commands.command()
def sweep(
    source: ConfigArgument,
    out: Folder,
    settings: Annotated[
        list[str] | None,
        typer.Argument(metavar="[KEY=A,B]...", help="Every combination of the values is run."),
    ] = None,
    seeds: Annotated[str, typer.Option(help="Such as 0-9 or 1,5,7.")] = "0-4",
    workers: Workers = None,
) -> None:
    """Train over seeds and settings in parallel. Run it again to finish what is left."""
    from stess_ray.experiments.sweep import parse_seeds, plan_sweep

    check_output("--out", out, None)
    jobs = plan_sweep(source, parse_seeds(seeds), settings or (), out)
    print_what_is_left_out(jobs[0].config)
    _run(jobs, out, workers)
    console.print(f"Next: {command_line('stess', 'report', out)}")


@commands.command()
def report(
    paths: Annotated[
        list[Path], typer.Argument(metavar="RUN_OR_DIR...", help="Runs, or folders of them.")
    ],
    out: Annotated[
        Path | None, typer.Option(help="By default, `report` in the first path.")
    ] = None,
) -> None:
    """Write one HTML page about runs, with each picture as PNG and PDF and each table as CSV."""
    from stess_ray.report.build import add_groups, groups_to_report
    from stess_ray.report.page import Page
    from stess_ray.runs.folder import find_runs

    groups = groups_to_report(find_runs(paths))
    out = out or paths[0] / "report"
    check_output("--out", out, None)
    page = Page(out, ", ".join(path.resolve().name for path in paths[:5]))
    with errors.status("drawing"):
        add_groups(page, groups)
    console.print(f"The report is {page.save()}")


@commands.command()
def reproduce(
    out: Folder,
    quick: Annotated[bool, typer.Option("--quick", help="Under an hour on 2 cores.")] = False,
    workers: Workers = None,
) -> None:
    """Run every experiment of the thesis's section 6, and put its figures beside ours."""
    from stess_ray.experiments import reproduce as thesis
    from stess_ray.report.page import shown

    check_output("--out", out, None)
    protocol = thesis.QUICK if quick else thesis.FULL
    console.print(protocol.description)
    _run(thesis.plan(protocol, out), out, workers)
    page, tables = thesis.write_report(protocol, out)
    for rows in tables:
        columns = [column.replace("_", " ") for column in rows[0]]
        print_table(columns, [[shown(value) for value in row.values()] for row in rows])
    console.print(f"The report is {page}")


def _run(jobs: Sequence[Job], out: Path, workers: int | None) -> None:
    from stess_ray.experiments.sweep import run_jobs

    with progress_bar() as bar:
        line = bar.add_task(f"{len(jobs)} runs", total=len(jobs))

        def done(job: Job, state: str) -> None:
            bar.console.print(f"{job.out}: {state}")
            bar.advance(line)

        try:
            failures = run_jobs(jobs, out, workers, done)
        except KeyboardInterrupt:
            errors.print("Interrupted. The same command goes on from here.")
            raise
    if failures:
        raise TrainingError("\n".join(["some runs failed:", *failures]))
