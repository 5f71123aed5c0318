"""SBX's SAC and TQC with Stable-Baselines3's hindsight replay, on a task with objects.

Plain, it gets scaled relative inputs. Helped, it gets our learner's view and our approach too.
"""

import gymnasium
import jax
import numpy as np
import platformdirs
import sbx
import torch
from stable_baselines3 import HerReplayBuffer

from stess_ray.actors.approach import Approach
from stess_ray.envs.spaces import describe, find_layout

torch.set_num_threads(1)
# A warm disk cache, as our kernels have. JAX still traces every new model.
jax.config.update("jax_compilation_cache_dir", platformdirs.user_cache_dir("stess_ray-peers"))
jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)

TUNED = {
    "hidden": [96, 96],
    "layer_norm": True,
    "learning_rate": 3e-3,
    "batch_size": 128,
    "gamma": 0.95,
    "tau": 0.02,
    "train_freq": 10,
    "gradient_steps": 40,
    "policy_delay": 2,
    "learning_starts": 150,
    "ent_coef": 0.02,
}


class Seen(gymnasium.Wrapper):
    """The networks get the view's inputs and act in its frame, and so does the model's own space.

    The replay needs the whole Dict, which therefore goes along in `last`.
    """

    def __init__(self, env, view):
        super().__init__(env)
        self.view, self.goals = view, env.observation_space
        size = view.see(np.zeros(len(view.matrix), np.float32))[0].size
        self.observation_space = gymnasium.spaces.Box(-np.inf, np.inf, (size,))

    def reset(self, **arguments):
        observation, info = self.env.reset(**arguments)
        return self._see(observation), info

    def step(self, seen):
        before, action = self.last, self.view.real_action(seen, self.frame)
        observation, *rest, info = self.env.step(action)
        whole = {"before": before, "action": action, "after": observation}
        return self._see(observation), *rest, {"contacts": info["contacts"], "whole": whole}

    def _see(self, observation):
        self.last = observation
        inputs, self.frame = self.view.see(as_row(observation))
        return inputs


def as_row(observation):
    return np.concatenate([observation["observation"], observation["desired_goal"]], axis=-1)


class SeenReplay(HerReplayBuffer):
    """Stores and relabels the Dict, and hands out what the view makes of it."""

    def __init__(self, size, _, actions, *, seen, **settings):
        super().__init__(size, seen.goals, actions, **settings)
        self.env, self._seen = self, seen

    def env_method(self, name, achieved, goal, infos, indices):
        return [self._seen.unwrapped.compute_reward(achieved, goal, None)]

    def add(self, _, __, ___, reward, done, infos):
        whole = infos[0].pop("whole")
        before, after = ({k: v[None] for k, v in whole[end].items()} for end in ("before", "after"))
        super().add(before, after, whole["action"][None], reward, done, infos)

    def sample(self, batch_size, env=None):
        batch, view = super().sample(batch_size), self._seen.view
        inputs, frames = view.see(as_row(batch.observations))
        next_inputs, _ = view.see(as_row(batch.next_observations))
        # As in our replay, a goal that is reached ends the episode, a relabelled one too.
        return batch._replace(
            observations=torch.from_numpy(inputs),
            next_observations=torch.from_numpy(next_inputs),
            actions=torch.from_numpy(view.seen_action(batch.actions.numpy(), frames)),
            dones=(batch.rewards != -1).float(),
        )


class Pusher:
    def __init__(self, algorithm, config, is_helped, **settings):
        env = gymnasium.make("stess_ray:Stess-v0", config=config, goal_dict=True)
        view, settings = describe(config, env).view, TUNED | settings
        self._view = view if is_helped else view._replace(symmetry="none")
        seen, rng = Seen(env, self._view), np.random.default_rng(config.seed)
        approach = Approach(config, find_layout(config, env), env.action_space.shape[0], rng)

        class Helped(getattr(sbx, algorithm)):
            def _sample_action(self, *arguments):
                row = as_row(seen.last)
                if not env.unwrapped._steps:
                    approach.begin_episode(row, self._episode_num)
                if not is_helped or (action := approach.act(row)) is None:
                    return super()._sample_action(*arguments)
                return (view.seen_action(action, seen.frame)[None],) * 2

        policy = {"net_arch": settings.pop("hidden"), "layer_norm": settings.pop("layer_norm")}
        self._model = Helped(
            "MlpPolicy",
            seen,
            buffer_size=200_000,
            replay_buffer_class=SeenReplay,
            replay_buffer_kwargs={"seen": seen},
            policy_kwargs=policy,
            seed=config.seed,
            device="cpu",
            **settings,
        )

    def train(self, steps):
        self._model.learn(steps, reset_num_timesteps=False)

    def act(self, row):
        inputs, frame = self._view.see(row)
        return self._view.real_action(self._model.predict(inputs, deterministic=True)[0], frame)
