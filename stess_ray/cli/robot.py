"""`stess robot`: the real arm, and its stand-in."""

import os
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from stess_ray.cli.common import ConfigArgument, Overrides, configuration, console, errors
from stess_ray.cli.training import (
    AddressOption,
    JobOption,
    print_guest_summary,
    run_training,
    unused_folder,
)
from stess_ray.config import Config, ConfigError, load_config
from stess_ray.config.unused import refuse_overrides

if TYPE_CHECKING:
    from stess_ray.envs.franka import FrankaEnv

ConfirmOption = Annotated[
    str | None,
    typer.Option(help="The tool and the base pose, like 'hand at 0 0 0 yaw 0'. Else it asks."),
]
robot = typer.Typer(help="The real arm, through franka_ros.", no_args_is_help=True)
commands = typer.Typer()
commands.add_typer(robot, name="robot")


@robot.command()
def check(source: ConfigArgument, overrides: Overrides = None) -> None:
    """Check the robot against a configuration. Moves nothing; the status is 1 on a failure."""
    from stess_ray.envs.franka.rules import confirmation, require_safe

    with configuration(source, overrides) as config:
        require_safe(config)
        from stess_ray.envs.franka import checks

        findings = list(checks.check(config))
    for finding in findings:
        console.print(f"{'ok' if finding.passed else 'FAIL':5}{finding.subject}: {finding.found}")
        if not finding.passed:
            console.print(f"     Fix: {finding.fix}")
    if not all(finding.passed for finding in findings):
        raise typer.Exit(1)
    console.print(f"Ready. Only you can check the scene, and that it is a {confirmation(config)}.")


@robot.command()
def run(
    source: ConfigArgument,
    overrides: Overrides = None,
    out: Annotated[
        Path | None, typer.Option(help="The run folder. If it holds this run, that is continued.")
    ] = None,
    policy: Annotated[
        Path | None, typer.Option(metavar="RUN", help="Run this policy, and do not train.")
    ] = None,
    episodes: Annotated[int | None, typer.Option(min=1, help="For --policy; 1 by default.")] = None,
    confirm: ConfirmOption = None,
) -> None:
    """Train on the arm, or run a trained policy. It moves. Ctrl-C brakes."""
    if policy and out:
        raise ConfigError("--out: --policy trains nothing and writes nothing; leave one out")
    if episodes and not policy:
        raise ConfigError(f"--episodes is for --policy; to train, write train.episodes={episodes}")
    with configuration(source, overrides) as config:
        if policy:
            refuse_overrides(overrides or (), ["train.episodes"], "with --policy; use --episodes")
            _perform(config, policy, episodes or 1, confirm)
        else:
            _train(config, out or unused_folder(Path("runs"), source), confirm)


@robot.command()
def join(
    source: ConfigArgument,
    job: JobOption,
    overrides: Overrides = None,
    address: AddressOption = "auto",
    label: Annotated[str, typer.Option(help="Names the arm's curves.")] = "franka",
    confirm: ConfirmOption = None,
) -> None:
    """Add the arm to a running job, until the job ends. It moves. Ctrl-C brakes."""
    with configuration(source, overrides) as config, _open_arm(config, confirm) as env:
        from stess_ray.experiments.joining import join_job

        print_guest_summary(join_job(config, address, job, label, env, env.stop))


@robot.command()
def recover() -> None:
    """Stop the controller and clear a reflex, once you know its cause. Moves nothing."""
    from stess_ray.experiments import robot

    console.print("Recovered." if robot.recover() else "The robot has no reflex to clear.")


@robot.command()
def rehearse(
    source: ConfigArgument,
    overrides: Overrides = None,
    port: Annotated[
        int, typer.Option(min=0, max=65535, help="Of its own rosmaster; 0 is any free one.")
    ] = 11311,
) -> None:
    """Stand in for the robot, with a PyBullet arm in the scene. Type faults for it to have."""
    config = load_config(source, overrides or ())
    from stess_ray.envs.franka.rules import require_franka

    require_franka(config)
    from stess_ray.arms.franka.rehearsal import session

    # Unbuffered, as Python cannot end while another thread holds a buffered stdin's lock.
    with open(sys.stdin.fileno(), "rb", buffering=0, closefd=False) as typed:
        events = (line.decode(errors="replace") for line in typed)
        session.rehearse(config, port, events, partial(print, flush=True))


def _train(config: Config, out: Path, confirm: str | None) -> None:
    if config.ray.actors:
        raise ConfigError("ray.actors: set it to 0, or add the arm to a job by `stess robot join`")

    from stess_ray.envs.franka.rules import tightened
    from stess_ray.experiments import training

    with _open_arm(config, confirm) as env:
        train = partial(training.train_or_resume, env=env, on_stop=env.stop)
        # The simulated evaluations, and the stored configuration, get the arm's own filter.
        run_training(train, tightened(config), out)


def _perform(config: Config, run: Path, episodes: int, confirm: str | None) -> None:
    from stess_ray.experiments import robot

    weights = robot.weights_for(config, run)
    with _open_arm(config, confirm) as env:
        for number, episode in enumerate(robot.perform(env, weights, episodes), start=1):
            console.print(
                f"Episode {number}: {'reached' if episode.success else 'missed'} the goal in "
                f"{episode.steps} steps, return {episode.total_reward:.1f}, "
                f"{episode.contacts} contacts, least clearance {episode.clearance * 1000:.1f} mm"
            )


@contextmanager
def _open_arm(config: Config, confirm: str | None) -> Iterator[FrankaEnv]:
    from stess_ray.envs.franka import FrankaEnv
    from stess_ray.envs.franka.rules import confirmation, require_safe

    require_safe(config)
    if confirm is None and sys.stdin.isatty():
        fingers = ", and the fingers must be closed" if config.robot.tool == "hand" else ""
        master = os.environ.get("ROS_MASTER_URI", "http://localhost:11311")
        errors.print(
            f"The arm at {master} will move.\n"
            f"The scene must hold every obstacle{fingers}. Hold the user stop.\n"
            f"Confirm the tool and the base pose: {confirmation(config)}"
        )
        confirm = typer.prompt("Type it", err=True)
    with closing(FrankaEnv(config, confirm=confirm or "")) as env:
        try:
            yield env
        except KeyboardInterrupt, typer.Exit:
            env.close()
            errors.print("Interrupted. The arm is at rest.")
            raise
