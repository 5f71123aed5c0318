"""Time the NAF update beside the textbook one in torch.

    python benchmarks/update.py [cpu|cuda] [--sizes]

With --sizes it compares both of our learners on the CPU and on CUDA, over network sizes.
It imports none of Ray, PyBullet, Numba and trimesh.
"""

import copy
import sys
import time
from itertools import pairwise, product

import numpy as np
import torch
from torch import nn

from stess_ray import load_config
from stess_ray.exchange import Columns, Spaces
from stess_ray.learner.ddpg.learner import DdpgLearner
from stess_ray.learner.naf.learner import NafLearner

ROUNDS, BATCHES, ACTIONS, OBSERVED = 21, 32, 2, 6
SPACES = Spaces(-np.ones(ACTIONS), np.ones(ACTIONS), np.zeros(OBSERVED), np.eye(OBSERVED), 100)
LEARNERS = {"naf": NafLearner, "ddpg": DdpgLearner}


class TextbookNetwork(nn.Module):
    def __init__(self, settings):
        super().__init__()
        layers = [nn.BatchNorm1d(OBSERVED)] if settings.batch_norm else []
        for inputs, outputs in pairwise((OBSERVED, *settings.hidden)):
            layers += [nn.Linear(inputs, outputs)]
            layers += [nn.Tanh() if settings.activation == "tanh" else nn.ReLU()]
        self.body, width = nn.Sequential(*layers), settings.hidden[-1]
        self.value, self.mu = nn.Linear(width, 1), nn.Linear(width, ACTIONS)
        self.lower = nn.Linear(width, ACTIONS**2)

    def forward(self, observations, actions=None):
        features = self.body(observations)
        if actions is None:
            return self.value(features)
        entries = self.lower(features).view(-1, ACTIONS, ACTIONS)
        lower = entries.tril(-1) + torch.diag_embed(entries.diagonal(dim1=1, dim2=2).exp())
        offset = (actions - self.mu(features).tanh()).unsqueeze(2)
        advantage = -0.5 * offset.mT @ (lower @ lower.mT) @ offset
        return self.value(features) + advantage[:, 0]


class Textbook:
    """Three heads, P = L L', torch's Adam, clipping, and a loop for the target."""

    def __init__(self, settings):
        self.settings, self.columns = settings, Columns(SPACES)
        self.device = torch.device(settings.device)
        self.online = TextbookNetwork(settings).to(settings.device)
        self.target = copy.deepcopy(self.online).eval()
        self.optimiser = torch.optim.Adam(self.online.parameters(), settings.learning_rate)

    def step(self, batches):
        settings, columns = self.settings, self.columns
        for rows in torch.tensor(batches, device=settings.device):
            with torch.no_grad():
                ahead = self.target(rows[:, columns.next_observation])
                discount = settings.gamma * (1 - rows[:, columns.terminal, None])
                targets = rows[:, columns.reward, None] + discount * ahead
            q = self.online(rows[:, columns.observation], rows[:, columns.action])
            loss = nn.functional.mse_loss(q, targets)
            self.optimiser.zero_grad()
            loss.backward()
            if settings.max_gradient_norm:
                nn.utils.clip_grad_norm_(self.online.parameters(), settings.max_gradient_norm)
            self.optimiser.step()
            with torch.no_grad():
                for old, new in zip(
                    self.target.parameters(), self.online.parameters(), strict=True
                ):
                    old.copy_(settings.tau * new + (1 - settings.tau) * old)
        return loss.item()


def settings_for(recipe, device, batch, *more):
    overrides = [f"recipe={recipe}", f"learner.device={device}", f"learner.batch_size={batch}"]
    if recipe == "default":  # the same work as for an arm with one goal
        overrides.append("learner={hidden: [128, 128], learning_rate: 2e-3, policy_tau: 0.03}")
    return load_config("pendulum", [*overrides, *more]).learner


def time_in_turns(learners, batch, rounds=ROUNDS):
    """Seconds per update, by round and learner. The first round warms up."""
    rng, seconds = np.random.default_rng(1000), []
    for _ in range(rounds + 1):
        batches = rng.uniform(0, 1, (BATCHES, batch, Columns(SPACES).width)).astype(np.float32)
        for learner in learners:
            # CPU time is not disturbed by other programs, but leaves out waiting for a GPU.
            clock = time.perf_counter if learner.device.type == "cuda" else time.process_time
            began = clock()
            learner.step(batches)
            seconds.append((clock() - began) / BATCHES)
    return np.reshape(seconds, (-1, len(learners)))[1:]


def beside_textbook(device, batch, ours="default", textbook="thesis"):
    """Seconds per update for each round, ours and the textbook's, each with a recipe's network."""
    learners = [
        NafLearner(settings_for(ours, device, batch), SPACES, 0),
        Textbook(settings_for(textbook, device, batch)),
    ]
    return time_in_turns(learners, batch).T


def print_sizes():
    sizes = (16, 32), (64, 64), (96, 128), (128, 128), (128, 512), (256, 256), (1024, 1024)
    for (name, kind), (width, batch) in product(LEARNERS.items(), sizes):
        more = f"learner.algorithm={name}", f"learner.hidden=[{width}, {width}]"
        both = [settings_for("default", device, batch, *more) for device in ("cpu", "cuda")]
        seconds = time_in_turns([kind(one, SPACES, 0) for one in both], batch, rounds=5)
        cpu, cuda = np.median(seconds, axis=0) * 1e6
        print(f"{name}, 2 x {width}, batch {batch}: CPU {cpu:.0f} us, CUDA {cuda:.0f} us")


def print_beside_textbook(device):
    for recipes in (("default", "thesis"), ("default", "default"), ("thesis", "thesis")):
        for batch in (128, 512):
            ours, textbook = beside_textbook(device, batch, *recipes)
            low, middle, high = np.percentile(textbook / ours, [25, 50, 75])
            print(
                f"{device}, batch {batch}: ours ({recipes[0]}) {np.median(ours) * 1e6:.0f} us, "
                f"textbook ({recipes[1]}) {np.median(textbook) * 1e6:.0f} us, "
                f"{middle:.2f} times (quartiles {low:.2f} to {high:.2f})"
            )


if __name__ == "__main__":
    if "--sizes" in sys.argv:
        print_sizes()
    else:
        print_beside_textbook("cuda" if "cuda" in sys.argv else "cpu")
