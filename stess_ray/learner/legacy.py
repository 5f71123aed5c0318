"""The weights in run folders of formats 1 to 3, which name no algorithm."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from stess_ray.exchange import Weights
from stess_ray.learner.naf.policy import NafWeights

OLD_FIELDS = ("version", "flat", "sizes", "activation", "squash_mu", "min_diagonal")


def old_weights(values: Sequence[Any]) -> Weights:
    """From the values of `OLD_FIELDS`."""
    version, flat, sizes, activation, squash_mu, min_diagonal = values
    network = NafWeights(
        flat, np.array(sizes), str(activation), bool(squash_mu), float(min_diagonal)
    )
    return network.packed(int(version))
