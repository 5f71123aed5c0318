"""Running a trained policy on the real arm, and clearing its reflex."""

from collections.abc import Iterator
from contextlib import suppress
from os import PathLike

from stess_ray.actors.evaluator import Evaluator
from stess_ray.config import Config, ConfigError
from stess_ray.config.comparison import MEANING, differences
from stess_ray.envs.franka import FrankaEnv
from stess_ray.exchange import Episode, EpisodeAbandoned, Weights
from stess_ray.experiments.policies import choose_policy
from stess_ray.runs.folder import RunFolder
from stess_ray.seeds import Stream

# They give a policy's observations and actions their meaning.
_MUST_MATCH = (*MEANING, "robot.base_position", "robot.base_yaw", "task.max_speed", "task.max_spin")


def weights_for(config: Config, run: str | PathLike[str]) -> Weights:
    folder = RunFolder.open(run)
    if found := differences(folder.config, config, within=_MUST_MATCH):
        raise ConfigError(f"--policy: {run} learned another task: {found}")
    return choose_policy(folder).weights


def perform(env: FrankaEnv, weights: Weights, episodes: int) -> Iterator[Episode]:
    """Without noise. An episode that a recovery cut short is done again."""
    done = 0
    while done < episodes:
        evaluator = Evaluator(env.config, 1, env.config.seed + done, Stream.TEST, env)
        with suppress(EpisodeAbandoned):
            yield from evaluator.evaluate(weights).episodes
            done += 1


def recover() -> bool:
    """Stop the controller and clear a reflex. False if there was none."""
    from stess_ray.arms.franka.link import Link

    with Link() as link:
        link.claim()
        return link.recover()
