"""Scales observations to about [-1, 1] for the network, and rewards to about 1 for a step."""

from typing import NamedTuple

import numpy as np

from stess_ray.arrays import Array

OFFSET_GAIN = 2.0  # the last centimetres to the goal matter most
_SPREADS = 1.7  # standard deviations from the middle of a uniform range to its ends


class Scaling(NamedTuple):
    """The network's input is (observation - centre) @ matrix."""

    centre: Array
    matrix: Array


def from_bounds(low: Array, high: Array) -> Scaling:
    bounded = (np.abs(low) < 1e3) & (np.abs(high) < 1e3) & (low < high)
    low, high = np.where(bounded, low, -1.0), np.where(bounded, high, 1.0)
    return Scaling((low + high) / 2, np.diag(2 / (high - low)))


def from_samples(observations: Array, achieved: slice | None, goal: slice | None) -> Scaling:
    """With goals, the network sees what is achieved and the way from there to the goal."""
    centre, spread = observations.mean(axis=0), _SPREADS * observations.std(axis=0)
    if achieved and goal:
        # One unit for all of a goal's values, as some may hardly vary before the task is learned.
        spread[achieved] = spread[goal].max() or np.median(spread[achieved])
        centre[achieved] = centre[goal]
    matrix = np.diag(1 / np.where(spread > 1e-3, spread, 1))
    if achieved and goal:
        offset = OFFSET_GAIN * matrix[achieved, achieved]
        matrix[goal, goal], matrix[achieved, goal] = offset, -offset
    return Scaling(centre.astype(float), matrix)


def reward_unit(rewards: Array, successes: Array, gamma: float) -> float:
    """The reward for each step that would give returns as large as these do."""
    on_the_way, prizes = np.abs(rewards[~successes]), np.abs(rewards[successes])
    typical = float(on_the_way.mean()) if len(on_the_way) else 0.0
    return max(typical, (1 - gamma) * float(prizes.max(initial=0))) or 1.0
