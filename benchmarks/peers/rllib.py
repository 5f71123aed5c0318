"""Prints the transitions per second that RLlib's SAC puts in its replay, with updates off.

RLlib pins an older Gymnasium, so this runs in an environment of its own. The arguments are
overrides for `cylinders`.
"""

import sys
import time

from stess_ray.runtime.distributed.cluster import connect

_SECONDS = 10


def make_env(settings):
    from stess_ray.envs.arm import ArmEnv

    return ArmEnv("cylinders", settings["overrides"])


def collection_rate(overrides, runners=2, envs_per_runner=16, fragment=100):
    from ray.rllib.algorithms.sac import SACConfig
    from ray.rllib.core.rl_module.default_model_config import DefaultModelConfig
    from ray.tune.registry import register_env

    register_env("cylinders", make_env)
    algorithm = (
        SACConfig()
        .environment("cylinders", env_config={"overrides": overrides}, disable_env_checking=True)
        .env_runners(
            num_env_runners=runners,
            num_envs_per_env_runner=envs_per_runner,
            rollout_fragment_length=fragment,
        )
        .rl_module(model_config=DefaultModelConfig(fcnet_hiddens=[128, 128]))
        .training(
            num_steps_sampled_before_learning_starts=10**12,
            replay_buffer_config={"type": "EpisodeReplayBuffer", "capacity": 10**6},
        )
        .reporting(min_time_s_per_iteration=0)
        .build_algo()
    )
    algorithm.train()
    stored = algorithm.local_replay_buffer.get_num_timesteps
    before, began = stored(), time.perf_counter()
    while time.perf_counter() - began < _SECONDS:
        algorithm.train()
    return (stored() - before) / (time.perf_counter() - began)


if __name__ == "__main__":
    with connect("local"):
        print(collection_rate(sys.argv[1:]))
