"""A whole tick through Gymnasium (filter, physics, audit, resets), beside filterless loops."""

import time

import gymnasium
import numpy as np
from peers.simulators import PANDA_GYM_DT, bare_loop, panda_gym_loop

from rows.figures import show, show_ratio, spread, take_turns
from rows.spheres import ROOM, sphere_scene
from stess_ray.clock import CONTROL_DT

_STEPS = 200
_TARGETED = "cylinders", "reach3d", "reach3d among 25 spheres"


def our_loop(seed, config, *overrides):
    """Noisy actions toward the goal. Yields seconds per tick."""
    env = gymnasium.make("stess_ray:StessReach-v0", config=config, overrides=overrides)
    rng, size = np.random.default_rng(seed), env.action_space.shape[0]
    observation, _ = env.reset(seed=seed)
    while True:
        began = time.process_time()
        for noise in rng.normal(0, 0.5, (_STEPS, size)):
            action = np.sign(observation[-size:] - observation[:size]) + noise
            observation, _, terminated, truncated, _ = env.step(action.clip(-1, 1))
            if terminated or truncated:
                observation, _ = env.reset()
        yield (time.process_time() - began) / (_STEPS * env.unwrapped.config.task.ticks_per_step)


def run(seed):
    loops = {"bare PyBullet loop": bare_loop(), "panda-gym": panda_gym_loop(seed)}
    loops |= {preset: our_loop(seed, preset) for preset in ("cylinders", "pocket", "reach3d")}
    loops |= {
        "reach3d among 25 spheres": our_loop(seed, sphere_scene(25, seed)),
        "reach3d among 2,500 spheres in a room": our_loop(seed, sphere_scene(2500, seed, ROOM)),
        "cylinders with OSQP": our_loop(seed, "cylinders", "filter.solver=osqp"),
    }
    seconds = take_turns(loops, 15)
    bare = seconds["bare PyBullet loop"]
    for name, ticks in seconds.items():
        show(name, f"{spread(ticks * 1e6)} us", f"{spread(ticks / bare)} bare loops")
    for name in _TARGETED:
        show_ratio(f"{name} over the bare loop", seconds[name] / bare, at_most=1.25)

    # Tick for tick. Simulated time would flatter our ticks, which are longer.
    show("tick length", f"{CONTROL_DT * 1000:g} ms", f"panda-gym {PANDA_GYM_DT * 1000:g} ms")
    for name in ("cylinders", "reach3d"):
        faster = seconds["panda-gym"] / seconds[name]
        show_ratio(f"{name}, faster than panda-gym", faster, at_least=2)
