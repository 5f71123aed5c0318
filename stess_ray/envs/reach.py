"""`StessReach-v0`: bring the Panda's tip to a goal, behind the safety filter."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from typing import Any, Self

import gymnasium
import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike

from stess_ray.arms import Arm, Audit
from stess_ray.arms.simulated import SimulatedArm
from stess_ray.arrays import Array
from stess_ray.config import ConfigSource, load_config
from stess_ray.config.shapes import Obstacle
from stess_ray.envs.episodes import EpisodePlanner
from stess_ray.envs.goals import GoalTask, distance
from stess_ray.panda import MAX_REACH
from stess_ray.safety import SafetyFilter
from stess_ray.safety.openings import open_actions

Info = dict[str, Any]

_MAX_TIP_SPEED = 15.0  # m/s with every joint at its limit


class ReachEnv(gymnasium.Env[Any, Array]):
    """An action is the tip's velocity along the world's axes, in units of `task.max_speed`.

    An episode terminates at the goal or on a contact, and is truncated after `task.max_steps`.
    """

    def __init__(
        self,
        config: ConfigSource = "cylinders",
        overrides: Sequence[str] = (),
        trace: bool = False,
        goal_dict: bool = False,
    ) -> None:
        self.config = load_config(config, overrides)
        self.task = GoalTask(self.config.task)
        self.safety = SafetyFilter(self.config)
        self.control_dt = self.safety.control_dt
        self._planner = EpisodePlanner(self.safety)
        self._planner.check()
        self.arm = self._open_arm()
        self._trace, self._goal_dict = trace, goal_dict
        self._size = self.config.task.dimensions
        self.action_space = spaces.Box(-1, 1, (self._size,), np.float32)
        self.observation_space = self._observation_space()
        self.max_steps = self.config.task.max_steps
        self._steps: int | None = None
        if goal_dict:  # Stable-Baselines3 expects the Dict form of whatever has these
            self.compute_reward = self._compute_reward
            self.compute_terminated = self._compute_terminated

    def __copy__(self) -> Self:
        """Two environments cannot share one arm."""
        return deepcopy(self)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, Info]:
        """`options` may give the tip's `start` and `goal`, three numbers each."""
        super().reset(seed=seed)
        options = options or {}
        if unknown := options.keys() - {"start", "goal"}:
            raise ValueError(f"unknown option {unknown.pop()!r}; the options are start and goal")
        positions = self._move_to(self._planner.start(self.np_random, options.get("start")))
        self._tip, velocity = self.safety.world.tip(self.arm.q, self.arm.dq)
        self._goal = self._planner.goal(self.np_random, options.get("goal"), self._tip)
        self._steps = 0
        observation = self._shaped(self._flat_observation(velocity))
        return observation, self._info(self.arm.audit(), positions)

    def step(self, action: ArrayLike) -> tuple[Any, float, bool, bool, Info]:
        if self._steps is None:
            raise gymnasium.error.ResetNeeded("call reset before step")
        settings, arm, size = self.config.task, self.arm, self._size
        positions, blocked_by, status = self._drive(np.array(action, dtype=np.float64))
        self._steps += 1

        before, audit = self._tip, arm.audit()
        self._tip, velocity = self.safety.world.tip(arm.q, arm.dq)
        flat = self._flat_observation(velocity)
        remaining = self.task.distance(flat)  # rounded, so that `compute_reward` gives the same
        contact = audit.contacts > 0
        success = bool(self.task.reached(remaining)) and not contact
        executed = (self._tip - before)[:size] / settings.step_length
        info = self._info(audit, positions) | {
            "is_success": success,
            "executed_action": executed,
            "blocked_by": blocked_by,
            "status": status,
        }
        terminated = success or contact
        truncated = self._steps >= self.max_steps and not terminated
        reward = float(self.task.reward(remaining, contact))
        return self._shaped(flat), reward, terminated, truncated, info

    def _open_arm(self) -> Arm:
        return SimulatedArm(self.config)

    def _move_to(self, q: Array) -> list[Array]:
        """Bring the arm to rest at `q`. Returns the joints after each tick."""
        self.safety.reset()
        self.arm.reset(q)
        return [self.arm.q]

    def _drive(self, action: Array) -> tuple[list[Array], tuple[str, ...], str]:
        """One step's ticks: the joints after each, the tasks that blocked, and the status."""
        settings, arm = self.config.task, self.arm
        blocked_by: dict[str, None] = {}
        positions, status = [], "ok"
        for _ in range(settings.ticks_per_step):
            command = self.safety.step(arm.q, arm.dq, action)
            arm.apply(command.ddq)
            positions.append(arm.q)
            for name in command.blocked_by:
                blocked_by[name] = None
            if command.status != "ok":
                status = command.status
        return positions, tuple(blocked_by), status

    def _compute_reward(self, achieved_goal: Array, desired_goal: Array, info: Any) -> Any:
        """The reward for other goals, one or a batch, as hindsight relabelling needs it."""
        return self.task.reward(distance(achieved_goal, desired_goal), _had_contact(info))

    def _compute_terminated(self, achieved_goal: Array, desired_goal: Array, info: Any) -> Any:
        return self.task.reached(distance(achieved_goal, desired_goal)) | _had_contact(info)

    def open_actions(self) -> tuple[Array, Array]:
        """(A, b): the higher tasks now leave the actions u with A u <= b unchanged."""
        return open_actions(self.safety, self.arm.q, self.arm.dq)

    def add_obstacle(
        self, obstacle: Obstacle | Mapping[str, Any], velocity: ArrayLike = (0, 0, 0)
    ) -> str:
        """Add an obstacle to the filter and the arm's world. Returns its name."""
        added = self.safety.add_obstacle(obstacle, velocity)
        self.arm.place_obstacle(str(added.name), added, velocity)
        return str(added.name)

    def move_obstacle(
        self,
        name: str,
        position: ArrayLike | None = None,
        quat_xyzw: ArrayLike | None = None,
        velocity: ArrayLike = (0, 0, 0),
    ) -> None:
        """Place an obstacle. From there it moves at `velocity` until it is placed again."""
        moved = self.safety.move_obstacle(name, position, quat_xyzw, velocity)
        self.arm.place_obstacle(name, moved, velocity)

    def remove_obstacle(self, name: str) -> None:
        self.safety.remove_obstacle(name)
        self.arm.remove_obstacle(name)

    def close(self) -> None:
        self.arm.close()

    def _flat_observation(self, velocity: Array) -> Array:
        return np.array([self._tip, velocity, self._goal], np.float32)[:, : self._size].ravel()

    def _shaped(self, flat: Array) -> Any:
        return self.as_dict(flat) if self._goal_dict else flat

    def as_dict(self, flat: Array) -> dict[str, Array]:
        """The `goal_dict` form of a flat observation."""
        return {
            "observation": flat[: self.task.goal.start].copy(),
            "achieved_goal": flat[self.task.tip].copy(),
            "desired_goal": flat[self.task.goal].copy(),
        }

    def _observation_space(self) -> spaces.Space[Any]:
        base = np.array(self.config.robot.base_position[: self._size])
        centre = np.concatenate([base, np.zeros(self._size), base])
        half = np.repeat([MAX_REACH, _MAX_TIP_SPEED, MAX_REACH], self._size)
        low, high = (centre - half).astype(np.float32), (centre + half).astype(np.float32)
        if not self._goal_dict:
            return spaces.Box(low, high)
        lows, highs = self.as_dict(low), self.as_dict(high)
        return spaces.Dict({key: spaces.Box(lows[key], highs[key]) for key in lows})

    def _info(self, audit: Audit, positions: list[Array]) -> Info:
        info = {
            "tip": self._tip.copy(),
            "goal": self._goal.copy(),
            "contacts": audit.contacts,
            "clearance": audit.clearance,
            "nearest": audit.between,
        }
        if self._trace:
            info["q"] = np.array(positions)
        return info


def _had_contact(info: Any) -> Any:
    """Libraries pass one info, one per transition, or none."""
    if isinstance(info, list | tuple | np.ndarray) and len(info):
        return np.array([bool(one) and _had_contact(one) for one in info])
    return isinstance(info, Mapping) and info.get("contacts", 0) > 0
