"""Resets as motions: through the filter, with a joint target in the action's place."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from stess_ray.arms.franka.faults import RobotError
from stess_ray.arrays import Array
from stess_ray.clock import CONTROL_DT
from stess_ray.config import stack as tasks
from stess_ray.envs.franka.rules import with_limits
from stess_ray.safety import SafetyFilter
from stess_ray.safety.placement import Placer

_KP, _KD = 100.0, 20.0  # critically damped
_PATIENCE = 100  # ticks without progress, after which a leg is over
_PROGRESS = 0.002  # rad
_NEAR, _SLOW = 0.002, 0.02  # rad and rad/s, of an arm that has arrived
_NEAR_ENOUGH = 0.1  # rad; the margin or another task may keep it this far from its target
_DETOURS = 80


class End(NamedTuple):
    q: Array
    blocked_by: tuple[str, ...]


class Homing:
    """Every task that outranks the action holds on the way."""

    def __init__(self, safety: SafetyFilter) -> None:
        self._safety, self._placer = safety, Placer(safety)
        self._config = safety.config

    def route(
        self, q: Array, target: Array, speed: float, look_up: Callable[[], object]
    ) -> list[Array]:
        """The targets of the legs. They are tried in the filter's model, so nothing moves yet.

        `look_up` is called between tries, and may raise.
        """
        direct = self._try(q, target, speed)
        if self._is_at(direct.q, target):
            return [target]
        rng = np.random.default_rng(0)
        reached: list[tuple[Array, list[Array]]] = [(q, [])]
        for _, detour in zip(range(_DETOURS), self._free_poses(rng), strict=False):
            look_up()
            # Half of the tries keep to one detour.
            start, legs = reached[int(rng.integers(len(reached))) if rng.random() < 0.5 else 0]
            there = self._try(start, detour, speed).q
            if self._is_at(self._try(there, target, speed).q, target):
                return [*legs, detour, target]
            reached.append((there, [*legs, detour]))
        raise self._blocked(direct)

    def leg(
        self,
        target: Array,
        speed: float,
        next_state: Callable[[], tuple[Array, Array]],
        apply: Callable[[Array], None],
    ) -> End:
        """Drive at up to `speed` rad/s until the arm arrives or gets no nearer."""
        safety, stack = self._safety, self._config.filter.tasks
        last = tasks.action_rank(stack.values())
        kept = {name: task for name, task in stack.items() if getattr(task, "priority", 0) < last}
        pull = tasks.JointPose(
            priority=last, positions=tuple(target), kp=_KP, kd=_KD, max_error=speed * _KD / _KP
        )
        limited = with_limits(kept, max(speed / safety.model.chain.max_velocity.max(), 0.01))
        safety.set_stack(limited | {"the way home": pull})
        try:
            least, idle = np.inf, 0
            while True:
                q, dq = next_state()
                command = safety.step(q, dq)
                apply(command.ddq)
                error = np.abs(q - target).sum()
                least, idle = (error, 0) if error < least - _PROGRESS else (least, idle + 1)
                if idle > _PATIENCE or (error < _NEAR and np.abs(dq).max() < _SLOW):
                    return End(q, command.blocked_by)
        finally:
            safety.set_stack(stack)

    def require_arrival(self, end: End, target: Array) -> None:
        if not self._is_at(end.q, target):
            raise self._blocked(end)

    def _try(self, q: Array, target: Array, speed: float) -> End:
        dq = np.zeros_like(q)
        self._safety.world.forget_plan()

        def apply(ddq: Array) -> None:
            nonlocal q, dq
            dq = dq + CONTROL_DT * ddq
            q = q + CONTROL_DT * dq

        end = self.leg(target, speed, lambda: (q, dq), apply)
        self._safety.world.forget_plan()
        return end

    def _is_at(self, q: Array, target: Array) -> bool:
        tip, wanted = (self._safety.world.tip(pose)[0] for pose in (q, target))
        near = np.linalg.norm(tip - wanted) <= self._config.filter.kept_margin
        return bool(near and np.abs(q - target).max() <= _NEAR_ENOUGH)

    def _free_poses(self, rng: np.random.Generator) -> Iterator[Array]:
        task = self._config.task
        yield np.array(self._config.robot.home)
        for tip in rng.uniform(task.region_low, task.region_high, (10 * _DETOURS, 3)):
            if (q := self._placer.place(tip, self._config.filter.kept_margin)) is not None:
                yield q

    def _blocked(self, end: End) -> RobotError:
        margin = self._config.filter.kept_margin
        _, part, body = self._safety.world.clearance(end.q, 1.5 * margin)
        causes = [f"{body!r}, at the arm's {part}"] if body else []
        causes += [f"the task {name!r}" for name in end.blocked_by]
        return RobotError(
            f"the way home is blocked by {' and '.join(causes) or 'the tasks above the action'}; "
            "guide the arm nearer to task.start by hand"
        )
