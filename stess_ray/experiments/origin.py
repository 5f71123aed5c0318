"""The weights that `train.start_from` names."""

from stess_ray.config import Config, ConfigError
from stess_ray.config.comparison import differences
from stess_ray.exchange import Weights
from stess_ray.experiments.policies import choose_policy
from stess_ray.runs.folder import RunFolder

_NETWORK_KEYS = (
    *("gymnasium", "task.axes", "learner.inputs", "learner.hidden", "learner.activation"),
    *("learner.squash_mu", "learner.min_diagonal", "learner.batch_norm"),
)


def original_weights(config: Config) -> Weights | None:
    if config.train.start_from is None:
        return None
    try:
        run = RunFolder.open(config.train.start_from)
        if found := differences(run.config, config, within=_NETWORK_KEYS):
            raise ConfigError(f"{run.path} has another network: {found}")
        if config.learner.batch_norm:
            raise ConfigError("a saved policy does not hold what learner.batch_norm needs")
        return choose_policy(run).weights
    except ConfigError as error:
        raise ConfigError(f"train.start_from: {error}") from None
