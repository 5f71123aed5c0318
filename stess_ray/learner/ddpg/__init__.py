"""A deterministic actor with a critic (DDPG), whose values need not have a single peak."""

from stess_ray.config.learning import Learner as Settings
from stess_ray.exchange import Spaces
from stess_ray.learner.ddpg.policy import DdpgPolicy
from stess_ray.learner.protocol import Algorithm, Learner


def _make_learner(settings: Settings, spaces: Spaces, seed: int) -> Learner:
    from stess_ray.learner.ddpg.learner import DdpgLearner  # only a process that learns needs torch

    return DdpgLearner(settings, spaces, seed)


ALGORITHM = Algorithm(_make_learner, DdpgPolicy, ("learner.hidden",))
