"""Training time to reach 95 of 100 random goals on `pocket`, beside untuned SAC with HER."""

from contextlib import closing
from functools import partial

from peers.sac import Sac

from rows.figures import rounded, show
from rows.training import Naf, race, timed
from stess_ray import load_config
from stess_ray.envs import make_env
from stess_ray.seeds import Stream, generator

_SAC = {
    "hidden": (128, 128),
    "batch_size": 256,
    "learning_rate": 2e-3,
    "gamma": 0.95,
    "tau": 0.05,
    "learning_starts": 256,
    "train_freq": 20,
    "gradient_steps": 20,
}


def passes(seed, controller):
    misses = 0
    with closing(make_env(load_config("pocket"))) as env:
        for episode in generator(seed, Stream.TEST).integers(2**63, size=100).tolist():
            (observation, _), over = env.reset(seed=episode), False
            while not over:
                observation, _, terminated, truncated, info = env.step(controller(observation))
                over = terminated or truncated
            misses += not info["is_success"]
            if misses > 5:
                return False
    return True


def run(seed):
    learners = {"stess_ray": Naf, "SBX": partial(Sac, "SBX", **_SAC)}
    race("pocket", learners, range(seed, seed + 3), passes, stretch=1000, at_least=2)
    for library in ("SBX", "SB3"):  # the same algorithm, so only the faster one races
        sac = Sac(library, "pocket", seed, **_SAC)
        sac.train(400)
        show(f"1,000 steps of {library}", f"{rounded(timed(sac, 1000))} s")
