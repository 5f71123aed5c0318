"""Training time to pass -250 on Pendulum, beside tuned SAC from SBX and Stable-Baselines3."""

from contextlib import closing
from functools import partial

from peers.sac import Sac

from rows.training import Naf, race
from stess_ray import load_config
from stess_ray.actors.evaluator import Evaluator
from stess_ray.seeds import Stream

_SAC = {
    "hidden": (64, 64),
    "batch_size": 128,
    "learning_rate": 1e-2,
    "gamma": 0.96,
    "tau": 0.15,
    "learning_starts": 100,
    "train_freq": 50,
    "gradient_steps": 50,
}
_SBX = _SAC | {"batch_size": 64, "gradient_steps": 100, "policy_delay": 2}


def passes(seed, controller):
    with closing(Evaluator(load_config("pendulum"), 10, seed, Stream.TEST)) as evaluator:
        return evaluator.run(controller).figures()["return_mean"] > -250


def run(seed):
    learners = {
        "stess_ray": Naf,
        "SBX": partial(Sac, "SBX", **_SBX),
        "Stable-Baselines3": partial(Sac, "SB3", **_SAC),
    }
    race("pendulum", learners, range(seed, seed + 10), passes, stretch=200, at_least=3)
