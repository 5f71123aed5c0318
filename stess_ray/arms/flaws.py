"""What `simulation` makes of a simulated arm for one episode: its masses, friction and sensors."""

from collections import deque

import numpy as np

from stess_ray.arrays import Array
from stess_ray.clock import CONTROL_DT
from stess_ray.config.simulation import Simulation
from stess_ray.robots import RobotModel
from stess_ray.robots.inertia import Inertia


class Flaws:
    def __init__(self, settings: Simulation, joints: int, rng: np.random.Generator) -> None:
        drawn = {name: rng.uniform(low, high) for name, (low, high) in settings}
        self._rng, self.friction, self._lag = rng, drawn["friction"], drawn["delay"] / CONTROL_DT
        self._noise = np.array([[drawn["position_noise"]], [drawn["velocity_noise"]]])
        self._mass_factors = 1 + drawn["mass_error"] * rng.uniform(-1, 1, joints)
        self._states = deque[Array](maxlen=int(self._lag) + 2)

    def inertias(self, model: RobotModel) -> list[Inertia]:
        return [
            Inertia(factor * mass, centre, factor * tensor)
            for factor, (mass, centre, tensor) in zip(
                self._mass_factors, model.inertias, strict=True
            )
        ]

    def sense(self, q: Array, dq: Array) -> tuple[Array, Array]:
        """Call it once for each tick. Before the first, the arm is taken to have stood there."""
        states, share = self._states, self._lag % 1
        states.append(np.array([q, dq]))
        while len(states) != states.maxlen:
            states.append(states[-1])
        late = share * states[0] + (1 - share) * states[1]
        q, dq = late + self._noise * self._rng.standard_normal(late.shape)
        return q, dq
