"""Train Stable-Baselines3's SAC with hindsight replay on `pocket`, behind the safety filter.

pip install ".[peers]" && python examples/sac_her.py [STEPS]
"""

import sys

import gymnasium
import torch
from stable_baselines3 import SAC, HerReplayBuffer
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor


class ScaledInputs(BaseFeaturesExtractor):
    """The tip and its offset from the goal, in about [-1, 1]: what the NAF learner is given."""

    def __init__(self, observation_space):
        super().__init__(observation_space, features_dim=4)

    def forward(self, observation):
        tip, goal = observation["achieved_goal"], observation["desired_goal"]
        return torch.cat([tip - torch.tensor([-0.125, -0.02]), 2 * (goal - tip)], dim=1) / 0.215


def make_env():
    # -1 for each step and 0 at the goal, as hindsight replay expects.
    overrides = ["task.reward=sparse", "task.goal_reward=0"]
    return gymnasium.make(
        "stess_ray:StessReach-v0", config="pocket", overrides=overrides, goal_dict=True
    )


def make_sac(env, seed=0, hidden=(128, 128), **settings):
    tuned = {"learning_rate": 2e-3, "batch_size": 256, "gamma": 0.95, "tau": 0.05}
    return SAC(
        "MultiInputPolicy",
        env,
        replay_buffer_class=HerReplayBuffer,
        buffer_size=100_000,
        learning_starts=256,
        policy_kwargs={"net_arch": list(hidden), "features_extractor_class": ScaledInputs},
        seed=seed,
        device="cpu",
        **tuned | settings,
    )


if __name__ == "__main__":
    torch.set_num_threads(1)
    contacts = []

    def count_contacts(variables, _):
        contacts.append(variables["infos"][0]["contacts"])
        return True

    model = make_sac(make_env())
    model.learn(int(sys.argv[1]) if sys.argv[1:] else 30_000, count_contacts)
    successes = model.ep_success_buffer
    print(f"{sum(successes)} of the last {len(successes)} goals reached, {sum(contacts)} contacts")
