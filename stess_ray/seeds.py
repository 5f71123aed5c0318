"""Independent random streams from one seed."""

from enum import IntEnum

import numpy as np


class Stream(IntEnum):
    ACTOR = 1
    REPLAY = 2
    NETWORK = 3
    EVALUATION = 4
    """During training."""
    TEST = 5
    """After training: episodes that neither the learner nor the curves have seen."""
    DEMONSTRATION = 6


def generator(seed: int, stream: Stream, index: int = 0) -> np.random.Generator:
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(stream, index)))
