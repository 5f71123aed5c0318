"""The weights that `train.start_from` names."""

from stess_ray.config import Config, ConfigError
from stess_ray.config.comparison import MEANING, differences
from stess_ray.exchange import Weights
from stess_ray.experiments.policies import choose_policy
from stess_ray.learner import ALGORITHMS
from stess_ray.runs.folder import RunFolder

_SHARED_KEYS = (*MEANING, "learner.algorithm", "learner.inputs", "learner.symmetry", "layout")


def original_weights(config: Config) -> Weights | None:
    if config.train.start_from is None:
        return None
    try:
        run = RunFolder.open(config.train.start_from)
        keys = *_SHARED_KEYS, *ALGORITHMS[config.learner.algorithm].network_keys
        if found := differences(run.config, config, within=keys):
            raise ConfigError(f"{run.path} has another network: {found}")
        return choose_policy(run).weights
    except ConfigError as error:
        raise ConfigError(f"train.start_from: {error}") from None
