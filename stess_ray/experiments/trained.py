"""Using the policy of a run."""

from collections.abc import Sequence
from contextlib import closing
from os import PathLike
from pathlib import Path
from typing import Any

import gymnasium

from stess_ray.actors.evaluator import Evaluator
from stess_ray.config import Config, ConfigError, load_config
from stess_ray.exchange import Evaluation
from stess_ray.policy import Policy
from stess_ray.runs.files import write_atomically
from stess_ray.runs.folder import RunFolder
from stess_ray.seeds import Stream


def load_policy(run: str | PathLike[str]) -> Policy:
    """The run's latest policy, in NumPy. It is safe only behind the filter."""
    return RunFolder.open(run).checkpoint().policy()


def evaluate_run(
    run: str | PathLike[str],
    episodes: int,
    seed: int,
    config: Config | None = None,
    env: gymnasium.Env[Any, Any] | None = None,
) -> Evaluation:
    """On episodes that neither training nor its evaluations have seen.

    `config` replaces the run's own, to try the policy in another scene. `env` is made from it, and
    is closed afterwards.
    """
    folder = RunFolder.open(run)
    weights, config = folder.checkpoint().weights, config or folder.config
    with closing(Evaluator(config, episodes, seed, Stream.TEST, env)) as evaluator:
        return evaluator.evaluate(weights)


def changed_config(run: str | PathLike[str], overrides: Sequence[str]) -> Config:
    """The run's configuration with changes that its policy can still act in."""
    trained = RunFolder.open(run).config
    config = load_config(trained, overrides)
    if (config.gymnasium, config.task.axes) != (trained.gymnasium, trained.task.axes):
        raise ConfigError(f"{run}: its policy cannot act with another gymnasium or task.axes")
    return config


def export_run(run: str | PathLike[str], out: Path) -> float:
    """Write the policy as ONNX. Returns by how much its actions differed in onnxruntime."""
    from stess_ray import export

    folder = RunFolder.open(run)
    policy = folder.checkpoint().policy()
    model = export.to_onnx(policy, describe_policy(folder.config))
    difference = export.compare(model, policy)
    out.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(out, model)
    return difference


def describe_policy(config: Config) -> str:
    """What someone who has only the exported file needs to know."""
    if config.gymnasium:
        return (
            f"Observations and actions are those of {config.gymnasium}, which has no safety "
            "filter. A policy for the Panda is safe only behind the filter."
        )
    task = config.task
    return (
        f"An observation is the tip's position, its velocity and the goal, each along {task.axes} "
        f"of the world, in m and m/s. An action is the tip's velocity along {task.axes} in units "
        f"of {task.max_speed:g} m/s, held for {task.step_seconds:g} s.\n"
        "This policy is safe only behind the filter (stess_ray.SafetyFilter), which is not in the "
        "model. By itself it drives into obstacles."
    )
