"""Normalised advantage functions (thesis 2.3.4 to 2.3.7)."""

from stess_ray.config.learning import Learner as Settings
from stess_ray.exchange import Spaces
from stess_ray.learner.naf.policy import NafPolicy
from stess_ray.learner.protocol import Algorithm, Learner

_NETWORK_KEYS = ("hidden", "activation", "squash_mu", "min_diagonal", "batch_norm")


def _make_learner(settings: Settings, spaces: Spaces, seed: int) -> Learner:
    from stess_ray.learner.naf.learner import NafLearner  # only a process that learns needs torch

    return NafLearner(settings, spaces, seed)


ALGORITHM = Algorithm(_make_learner, NafPolicy, tuple(f"learner.{key}" for key in _NETWORK_KEYS))
