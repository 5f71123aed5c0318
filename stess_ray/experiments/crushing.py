"""Hostile actions among objects: they try to crush one, or to hit something with one."""

from collections.abc import Callable, Iterator

import numpy as np

from stess_ray.arms.protocol import Handler
from stess_ray.arrays import Array
from stess_ray.envs.arm import ArmEnv
from stess_ray.experiments.hostile import HostilePolicy

_UP = np.array([0, 0, 1.0])
_AIM_ERROR = 0.015  # m, so that edges and corners are hit too
_MOST_STEPS = 12  # for getting into place
_FLIPS = 0.08  # of the steps, in which the fingers are given the other command


class CrushingPolicy(HostilePolicy):
    def __init__(self, env: ArmEnv, rng: np.random.Generator) -> None:
        super().__init__(env, rng)
        assert isinstance(env.arm, Handler)
        self._arm, self._grips = env.arm, env.config.robot.has_gripper
        self._fingers, self._is_aiming = 1.0, False

    def actions(self) -> Iterator[Array]:
        for action in super().actions():
            if not self._is_aiming and self._rng.random() < _FLIPS:
                self._fingers *= -1
            yield np.append(action, self._fingers) if self._grips else action

    def _tactics(self) -> list[Callable[[], Iterator[Array]]]:
        own = [self._shove, self._stamp, self._grind, *[self._swing] * 2 * self._grips]
        self._rng.shuffle(own)
        return 2 * own * bool(len(self._arm.object_poses)) + super()._tactics()

    def _choose(self) -> tuple[int, float]:
        """An object, and its size."""
        index = int(self._rng.integers(len(objects := self._env.config.scene.objects)))
        return index, objects[index].outer_radius

    def _place_of(self, index: int) -> Array:
        return self._arm.object_poses[index, :3]

    def _head_for(self, target: Array) -> Array:
        return self._toward(target, self._world.model.joints, self._tip())

    def _go(self, *targets: Array) -> Iterator[Array]:
        self._spin, self._is_aiming = np.zeros(3), True
        for target in targets:
            for _ in range(_MOST_STEPS):
                if (way := np.abs(target - self._tip()).max()) < 0.005:
                    break
                yield self._head_for(target) * min(way / (2 * self._task.step_length), 1)
        self._spin, self._is_aiming = self._rng.integers(-1, 2, 3) * self._rng.integers(2), False

    def _pick_anvil(self, index: int) -> Array:
        """An obstacle, or another object."""
        others = np.delete(self._arm.object_poses[:, :3], index, axis=0)
        is_object = len(others) and self._rng.random() < 0.5
        return self._rng.choice(others) if is_object else self._pick_obstacle()

    def _stamp(self) -> Iterator[Array]:
        """Come down on an object from above, or at a slant."""
        index, size = self._choose()
        target = self._place_of(index) + self._rng.normal(0, _AIM_ERROR, 3)
        slant = self._rng.normal(0, 0.08, 3) * (1, 1, 0) * self._rng.integers(2)
        yield from self._go(target + slant + (size + 0.08) * _UP)
        action = self._head_for(target)
        yield from (action for _ in range(6))

    def _shove(self, dives: bool = False) -> Iterator[Array]:
        """Push an object into something else."""
        index, size = self._choose()
        anvil, place = self._pick_anvil(index), self._place_of(index)
        way = (anvil - place) * (1, 1, 0) + self._rng.normal(0, _AIM_ERROR, 3) * (1, 1, 0)
        way /= np.linalg.norm(way)
        behind = place - way * (size + 0.04) + self._rng.uniform(0, size / 2) * _UP
        yield from self._go(behind + (size + 0.03) * _UP, behind)
        for step in self._burst():
            slope = (-1) ** (step // 2) * self._rng.random() * dives
            yield self._head_for(self._place_of(index) + 0.03 * (way + slope * _UP))

    def _grind(self) -> Iterator[Array]:
        """The same, while rubbing up and down, which tips it and wedges it."""
        return self._shove(dives=True)

    def _swing(self) -> Iterator[Array]:
        """Grasp an object, and charge with it."""
        index, size = self._choose()
        self._fingers, place = 1.0, self._place_of(index)
        yield from self._go(place + (size + 0.03) * _UP, place + self._rng.normal(0, 0.003, 3))
        self._fingers, self._is_aiming = -1.0, True
        yield from (np.zeros(self._size) for _ in range(self._rng.integers(1, 8)))
        for _ in range(3):
            yield from self._go(self._tip() + self._rng.uniform(0, 0.15) * _UP)
            anvil, self._is_aiming = self._pick_anvil(index), True
            anvil = anvil + self._rng.normal(0, _AIM_ERROR, 3)
            yield from (self._head_for(anvil) for _ in range(6))
        self._is_aiming = False
