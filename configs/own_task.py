"""Aim a lamp in the hand at a spot on the table. The hand may be anywhere, as only the beam counts.

stess train configs/own_task.yaml
"""

import numpy as np

import stess_ray


class AimLamp(stess_ray.Task):
    # task.parameters in the YAML file may set these.
    tolerance = 0.03  # m between the beam and the spot
    spots = ((0.15, -0.5), (0.85, 0.5))  # two corners of the part of the table that they lie in

    # With these two, the learner also learns from where the beam went by chance.
    achieved = slice(0, 2)
    goal = slice(8, 10)

    def reset(self, arm, rng):
        """Draw a spot that is not lit yet. Pictures mark `target`."""
        spot = lit_point(arm)
        while np.linalg.norm(spot - lit_point(arm)) < 0.15:
            spot = rng.uniform(*self.spots)
        self.target = np.append(spot, 0)

    def observe(self, arm):
        beam = arm.rotation[:, 2]
        return np.concatenate([lit_point(arm), arm.tip, beam, self.target[:2]])

    # These two also judge batches of observations, hence `...` and `axis=-1`.
    def success(self, observation):
        miss = observation[..., self.achieved] - observation[..., self.goal]
        return np.linalg.norm(miss, axis=-1) < self.tolerance

    def reward(self, observation, action):
        effort = np.mean(action**2, axis=-1)
        return np.where(self.success(observation), 0, -1) - 0.1 * effort


def lit_point(arm):
    """Where the tip's z axis meets the table. A beam that is nearly level ends far away."""
    beam = arm.rotation[:, 2]
    return (arm.tip + beam * arm.tip[2] / max(-beam[2], 0.2))[:2]
