"""SAC from Stable-Baselines3 (torch) and from SBX (JAX), with HER on `pocket`."""

import runpy
from functools import cache
from pathlib import Path

import gymnasium
import jax
import numpy as np
import platformdirs
import sbx
import stable_baselines3
import torch
from sbx.common.policies import SquashedGaussianActor, VectorCritic

from stess_ray.tasks.goal_envs import as_dict

_EXAMPLE = runpy.run_path(str(Path(__file__).parents[2] / "examples/sac_her.py"))

torch.set_num_threads(1)
# A warm disk cache, as our kernels have. JAX still traces every new model.
jax.config.update("jax_compilation_cache_dir", platformdirs.user_cache_dir("stess_ray-peers"))
jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)


@cache
def _pocket_scaling():
    """The example's inputs, as an affine map of the flattened Dict that SBX's networks see."""
    scale = _EXAMPLE["ScaledInputs"](_EXAMPLE["make_env"]().observation_space)
    probes = torch.cat([torch.zeros(1, 8), torch.eye(8)])
    inputs = scale({"achieved_goal": probes[:, :2], "desired_goal": probes[:, 2:4]}).numpy()
    return inputs[1:] - inputs[0], inputs[0]


def _scaled(observation):
    matrix, offset = _pocket_scaling()
    return observation @ matrix + offset


class _ScaledActor(SquashedGaussianActor):
    def __call__(self, observation):
        return super().__call__(_scaled(observation))


class _ScaledCritic(VectorCritic):
    def __call__(self, observation, action):
        return super().__call__(_scaled(observation), action)


class Sac:
    """`hidden` gives the layers, and the other settings go to the library as they are."""

    def __init__(self, library, preset, seed, hidden, **settings):
        policy = {"net_arch": list(hidden)}
        if preset == "pocket":
            env, kind = _EXAMPLE["make_env"](), "MultiInputPolicy"
            task = env.unwrapped.task
            self._shaped = lambda row: as_dict(row, task.achieved, task.goal)
            settings["replay_buffer_class"] = stable_baselines3.HerReplayBuffer
            policy |= {
                "SBX": {"actor_class": _ScaledActor, "vector_critic_class": _ScaledCritic},
                "SB3": {"features_extractor_class": _EXAMPLE["ScaledInputs"]},
            }[library]
        else:
            env, kind, self._shaped = gymnasium.make("Pendulum-v1"), "MlpPolicy", np.asarray
        if library == "SB3":
            policy["optimizer_kwargs"] = {"fused": True}
        self._model = {"SBX": sbx, "SB3": stable_baselines3}[library].SAC(
            kind,
            env,
            buffer_size=100_000,
            policy_kwargs=policy,
            seed=seed,
            device="cpu",
            **settings,
        )

    def train(self, steps):
        self._model.learn(steps, reset_num_timesteps=False)

    def controller(self):
        return lambda flat: self._model.predict(self._shaped(flat), deterministic=True)[0]
