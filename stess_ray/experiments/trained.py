"""Using the policy of a run."""

from contextlib import closing
from os import PathLike

from stess_ray.actors.evaluator import Evaluator
from stess_ray.exchange import Evaluation
from stess_ray.policy import Policy
from stess_ray.runs.folder import RunFolder
from stess_ray.seeds import Stream


def load_policy(run: str | PathLike[str]) -> Policy:
    """The run's latest policy, in NumPy. It is safe only behind the filter."""
    return RunFolder.open(run).checkpoint().policy()


def evaluate_run(run: str | PathLike[str], episodes: int, seed: int) -> Evaluation:
    """On episodes that neither training nor its evaluations have seen."""
    folder = RunFolder.open(run)
    weights = folder.checkpoint().weights
    with closing(Evaluator(folder.config, episodes, seed, Stream.TEST)) as evaluator:
        return evaluator.evaluate(weights)
