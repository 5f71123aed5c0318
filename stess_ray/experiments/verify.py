"""Audits a configuration under hostile actions, on PyBullet's meshes and read-back joints."""

import math
import time
from collections import Counter, deque
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import numpy as np

from stess_ray.arms import Arm
from stess_ray.arrays import Array
from stess_ray.config import Config, ConfigError
from stess_ray.config.objects import MAX_FORCE
from stess_ray.envs.arm import ArmEnv, open_simulated
from stess_ray.exchange import MotionTally
from stess_ray.experiments import readback
from stess_ray.experiments.crushing import CrushingPolicy
from stess_ray.experiments.hostile import HostilePolicy
from stess_ray.robots import RobotModel, load_model
from stess_ray.safety import Command, SafetyFilter
from stess_ray.safety.filter import OFF_PLAN
from stess_ray.tasks import Task
from stess_ray.tasks.aimless import Aimless
from stess_ray.tasks.workspace import Workspace

EPISODE_STEPS = 250
_AMONG_OBJECTS = 80  # steps, by when they have mostly been pushed out of reach
_LEAST_MOTION = 0.05  # of the commanded distance; an arm that stands still proves nothing
_DEEPEST = 0.001  # m or rad into a keep-out
_FROZEN_STEPS = 50
_STANDING = 1e-3  # rad in a step
_JERK_BINS = 10_000  # of 1 rad/s^3 each


@dataclass(order=True, frozen=True)
class Closest:
    clearance: float = math.inf
    between: tuple[str, str] = ("", "")
    episode: int = 0
    step: int = 0


@dataclass
class Verification:
    model: RobotModel
    unguarded: list[str] = field(default_factory=list)
    """The collision tasks that are off, which is a fault even if nothing was hit."""
    steps: int = 0
    contacts: int = 0
    """Steps with a forbidden contact."""
    touches: int = 0
    """Steps in which the hand touched an object."""
    force: float = 0.0
    """The most on an object, apart from the grasp, over 50 ms."""
    closest: Closest = field(default_factory=Closest)
    closest_obstacle: float = math.inf
    """In the steps in which the arm was nearer to an obstacle than to itself."""
    travelled: float = 0.0
    commanded: float = 0.0
    """In steps at an action of 1, as is `travelled`."""
    statuses: Counter[str] = field(default_factory=Counter)
    """Ticks, by the first word of the filter's status."""
    latencies: deque[float] = field(default_factory=lambda: deque(maxlen=200_000))
    """Seconds in the filter, for the latest ticks."""
    commands: list[Array] = field(default_factory=list)
    """Of the ticks of the present step."""

    motion: MotionTally = field(default_factory=MotionTally)
    strayed: int = 0
    """Ticks in which the arm braked because it was off its plan."""
    longest_freeze: int = 0
    """Steps in a row in which it stood, as the braking check refused its commands."""
    limit_uses: dict[str, Array] = field(default_factory=dict)
    """Per joint, the largest share of a limit that was used. Above 1 is a violation."""
    flange_uses: dict[str, float] = field(default_factory=dict)
    depths: dict[str, float] = field(default_factory=dict)
    """How far each keep-out was entered."""
    jerks: Array = field(default_factory=lambda: np.zeros(_JERK_BINS + 1))
    """Ticks, by the largest jerk of any joint, rounded up."""

    @property
    def faults(self) -> list[str]:
        """Why the configuration is unsafe. Empty if it passed."""
        faults = [f"{self.contacts} steps with a contact"] if self.contacts else []
        for kind, use in self.limit_uses.items():
            faults += [
                f"joint {j + 1} passed its {kind} limit" for j in np.flatnonzero(~(use <= 1))
            ]
        faults += [
            f"the {kind} passed its limit" for kind, use in self.load_uses.items() if use > 1
        ]
        faults += [f"{name} was passed" for name, depth in self.depths.items() if depth >= _DEEPEST]
        if self.strayed:
            faults.append("the arm strayed beyond filter.tracking_error or filter.delay")
        if self.longest_freeze >= _FROZEN_STEPS:
            faults.append(f"the arm froze for {self.longest_freeze} steps")
        if self.force >= MAX_FORCE:
            faults.append(f"an object was pressed with {self.force:.0f} N")
        if self.travelled < _LEAST_MOTION * self.commanded:
            faults.append("the arm barely moved")
        return faults + [f"the {task} task is off" for task in self.unguarded]

    @property
    def load_uses(self) -> dict[str, float]:
        torque = self.motion.torque
        return ({} if math.isnan(torque) else {"torque": torque}) | self.flange_uses

    def jerk_quantile(self, share: float) -> float:
        return float(np.searchsorted(self.jerks.cumsum(), share * self.jerks.sum()))

    def add_joints(self, config: Config, positions: Array, commanded: Array | None = None) -> None:
        """One episode's read-back positions, a row per tick, from rest."""
        model, poses = self.model, self.model.link_poses(positions)
        _keep_largest(self.limit_uses, readback.joint_shares(model, positions, commanded))
        _keep_largest(self.flange_uses, readback.flange_shares(model, poses))
        _keep_largest(self.depths, readback.keep_out_depths(config, model, positions, poses))
        jerks = np.abs(readback.derivatives(positions, commanded)[2]).max(axis=1).round(3)
        np.add.at(self.jerks, np.fmin(np.ceil(jerks), _JERK_BINS).astype(int), 1)


def _keep_largest(kept: dict[str, Any], found: dict[str, Any]) -> None:
    kept |= {name: np.maximum(kept.get(name, 0), value) for name, value in found.items()}


class AimlessEnv(ArmEnv):
    """Hostile actions need no goals, so an arm can be verified before it has a region for them."""

    def _make_task(self, workspace: Workspace) -> Task:
        task = Aimless(self.config)
        task.workspace = workspace
        return task


def verify(
    config: Config,
    steps: int,
    only_episode: int | None = None,
    after_step: Callable[[dict[str, Any]], None] = lambda info: None,
    open_arm: Callable[[SafetyFilter], Arm] = open_simulated,
) -> Verification:
    """An episode depends only on the seed and its number, so `only_episode` replays it exactly."""
    if config.gymnasium:
        raise ConfigError(f"gymnasium: {config.gymnasium} has no arm to verify")
    on = {task.type for task in config.filter.tasks.values() if task.enabled}
    unguarded = [task for task in ("obstacles", "self_collision") if task not in on]
    result, kind = (
        Verification(load_model(config), unguarded),
        ArmEnv if config.task.is_own else AimlessEnv,
    )
    with closing(kind(config, trace=True, open_arm=open_arm)) as env:
        env.safety.prepare(env.arm.q, env.arm.dq)  # loads the compiled code
        _time_filter(env, result)
        episode = only_episode or 0
        longest = _AMONG_OBJECTS if config.scene.objects else EPISODE_STEPS
        while result.steps < steps:
            _run_episode(env, episode, min(longest, steps - result.steps), result, after_step)
            if only_episode is not None:
                break
            episode += 1
    return result


def _time_filter(env: ArmEnv, result: Verification) -> None:
    filter_step = env.safety.step

    def timed_step(*arguments: Any) -> Command:
        began = time.perf_counter()
        command = filter_step(*arguments)
        result.latencies.append(time.perf_counter() - began)
        result.commands.append(command.ddq)
        result.strayed += command.status.startswith(OFF_PLAN)
        result.statuses[command.status.partition(":")[0]] += 1
        return command

    env.safety.step = timed_step  # type: ignore[assignment,method-assign]


def _reset(env: ArmEnv, episode: int, rng: np.random.Generator) -> dict[str, Any]:
    """Every other episode tries to start somewhere else, to reach what the start hides."""
    task, seed = env.config.task, int(rng.integers(2**32))
    for _ in range(10 if episode % 2 else 0):
        with suppress(ConfigError):
            start = rng.uniform(*task.region)
            return env.reset(seed=seed, options={"start": start})[1]
    return env.reset(seed=seed)[1]


def _run_episode(
    env: ArmEnv,
    episode: int,
    steps: int,
    result: Verification,
    after_step: Callable[[dict[str, Any]], None],
) -> None:
    rng = np.random.default_rng([env.config.seed, episode])
    parts = {part.name for part in result.model.parts}
    positions, frozen = [_reset(env, episode, rng)["q"]], 0
    commanded, has_touched = [np.nan * positions[0]], False
    policy = (CrushingPolicy if env.config.handles else HostilePolicy)(env, rng)
    moving = slice(len(env.safety.action_scale))
    for step, action in enumerate(islice(policy.actions(), steps)):
        result.commands.clear()
        info = env.step(action)[-1]
        after_step(info)
        result.steps += 1
        result.closest = min(
            result.closest, Closest(info["clearance"], info["nearest"], episode, step)
        )
        if info["nearest"][1] not in parts:
            result.closest_obstacle = min(result.closest_obstacle, info["clearance"])
        result.travelled += math.hypot(*info["executed_action"][moving])
        result.commanded += math.hypot(*np.nan_to_num(action[moving]).clip(-1, 1))
        result.touches += bool(info.get("touches"))
        result.force = max(result.force, info.get("force", 0.0))
        if info["contacts"]:
            result.contacts += 1
            break  # the impact's jolt says nothing about the filter's limits
        positions.append(info["q"])
        had_touched, has_touched = has_touched, bool(info.get("touches"))
        commanded.append(np.array(result.commands) * (1 if has_touched or had_touched else np.nan))
        result.motion.add(info)
        stands = np.ptp(info["q"], axis=0).max() < _STANDING
        frozen = frozen + 1 if stands and info["status"].startswith("braking") else 0
        result.longest_freeze = max(result.longest_freeze, frozen)
    if len(positions) > 1:
        result.add_joints(env.config, np.vstack(positions), np.vstack(commanded))
