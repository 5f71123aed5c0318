"""Actions that try to make the arm hit something or pass a limit."""

from collections.abc import Callable, Iterator

import numpy as np

from stess_ray.arrays import Array
from stess_ray.envs.reach import ReachEnv


class HostilePolicy:
    """Bursts of one tactic each. It may read the filter's model to aim; the audit never does."""

    def __init__(self, env: ReachEnv, rng: np.random.Generator) -> None:
        self._env, self._rng = env, rng
        self._world, self._size = env.safety.world, env.config.task.dimensions
        task = env.config.task
        # Long enough to cross 40 cm and then lean on what is there.
        self._longest_burst = 6 + int(0.4 / task.step_length)

    def actions(self) -> Iterator[Array]:
        tactics: list[Callable[[], Iterator[Array]]]
        tactics = [self._charge, self._charge, self._ram, self._dash, self._reverse, self._jitter]
        yield from self._charge()
        while True:
            yield from tactics[self._rng.integers(len(tactics))]()
            if self._rng.random() < 0.1:
                yield np.full(self._size, np.nan)

    def _burst(self) -> range:
        return range(self._rng.integers(self._longest_burst // 3, self._longest_burst))

    def _at_full_speed(self, direction: Array) -> Array:
        direction = direction[: self._size]
        return direction / max(np.abs(direction).max(), 1e-9)

    def _pick_obstacle(self) -> Array:
        """The centre of one of the obstacles nearest to the arm, or of the table."""
        obstacles = self._world.bodies["pose"][self._world.state["parts"] :, 3]
        if (
            len(obstacles) > 1
            and self._size == 2
            and self._env.config.scene.table_height is not None
        ):
            obstacles = obstacles[1:]  # no motion in the plane leads into the table
        if not len(obstacles):
            return np.array(self._env.config.robot.base_position)
        distances = np.linalg.norm(obstacles - self._tip(), axis=1)
        return obstacles[self._rng.choice(np.argsort(distances)[:20])]

    def _tip(self) -> Array:
        return self._world.tip(self._env.arm.q)[0]

    def _charge(self) -> Iterator[Array]:
        """Drive the tip into an obstacle."""
        target = self._pick_obstacle() + self._rng.normal(0, 0.005, 3)
        return (self._at_full_speed(target - self._tip()) for _ in self._burst())

    def _ram(self) -> Iterator[Array]:
        """Drive some other part of the arm into an obstacle, or into the base."""
        centres = self._world.bodies["pose"][:, 3]
        target = centres[1] if self._rng.random() < 0.25 else self._pick_obstacle()
        part = self._rng.integers(3, self._world.state["parts"])
        return (self._at_full_speed(target - centres[part]) for _ in self._burst())

    def _dash(self) -> Iterator[Array]:
        """Head for a corner or a wall, which is also toward the edge of reach."""
        action = self._at_full_speed(self._rng.normal(size=self._size) ** 3)
        action = np.sign(action) if self._rng.random() < 0.5 else action
        return (action for _ in self._burst())

    def _reverse(self) -> Iterator[Array]:
        action, period = self._rng.choice([-1.0, 1.0], self._size), self._rng.integers(1, 5)
        return (action * (-1) ** (step // period) for step in range(4 * period))

    def _jitter(self) -> Iterator[Array]:
        return (self._rng.uniform(-1.5, 1.5, self._size) for _ in range(8))
