"""Tries a task in random poses, with no arm moving: to find its faults early, and its scales."""

from typing import NamedTuple

import numpy as np

from stess_ray.arrays import Array
from stess_ray.config import Config, ConfigError
from stess_ray.config.user_code import blaming
from stess_ray.robots.state import ArmState
from stess_ray.tasks.inputs import Scaling, from_samples, reward_unit
from stess_ray.tasks.task import Task

_EPISODES, _POSES_EACH = 40, 4
_STRAY = 0.3  # rad or m by which the joints leave a pose that was found for the tip


class Traits(NamedTuple):
    """What the learner and the pictures need to know of a task."""

    scaling: Scaling
    reward_unit: float
    targets: list[Array]
    """Examples, from a task that does not keep them to its region."""


def observe(task: Task, arm: ArmState, size: int | None = None) -> Array:
    """The task's observation, as float32 and checked."""
    values = task.observe(arm)
    try:
        observation = np.array(values, np.float32)
    except TypeError, ValueError:
        observation = np.empty((0, 0), np.float32)
    if observation.shape != (size or observation.size or 1,) or not np.isfinite(observation).all():
        raise ConfigError(
            f"task.type: observe should return one row of {size or 'some'} finite numbers, such as "
            f"np.concatenate([arm.tip, arm.velocity]), and it returned {values!r:.200}"
        )
    return observation


def try_out(task: Task, config: Config, action_size: int) -> Traits:
    rng = np.random.default_rng(0)
    with blaming(config.sources.task, "task.type"):
        if not config.task.is_own and (scaling := task.scaling()):
            start = _start(task, rng)
            task.workspace.check_fixed_goal()
            task.reset(start, rng)
            return Traits(scaling, 1.0, [])
        rows, actions, judged, targets = list[Array](), [], [], []
        for _ in range(_EPISODES):
            task.reset(start := _start(task, rng), rng)
            if task.target is not None:
                targets.append(task.workspace.as_point("target", task.target))
            for arm in [start, *(_random_state(task, start, rng) for _ in range(_POSES_EACH))]:
                rows.append(observe(task, arm, len(rows[0]) if rows else None))
                actions.append(rng.uniform(-1, 1, action_size))
                judged.append(_judge(task, rows[-1], actions[-1]))
        if task.goal or task.achieved:
            judged += _try_hindsight(task, np.array(rows), np.array(actions), np.array(judged))
        elif config.replay.hindsight or config.replay.reward == "progress":
            key = "hindsight" if config.replay.hindsight else "reward"
            raise ConfigError(f"replay.{key}: needs a task whose class sets `achieved` and `goal`")
        scaling = task.scaling() or from_samples(np.array(rows), task.achieved, task.goal)
    rewards, successes = np.array(judged).T
    return Traits(scaling, reward_unit(rewards, successes > 0, config.learner.gamma), targets)


def _start(task: Task, rng: np.random.Generator) -> ArmState:
    start = task.workspace.arm_state(task.start(rng))
    task.workspace.require_free(start.q)
    return start


def _random_state(task: Task, start: ArmState, rng: np.random.Generator) -> ArmState:
    workspace, chain = task.workspace, task.workspace.model.chain
    q = workspace.find_pose(rng.uniform(*task.settings.region))
    q = (start.q if q is None else q) + rng.uniform(-_STRAY, _STRAY, len(start.q))
    dq = rng.uniform(-0.5, 0.5, len(q)) * chain.max_velocity
    return workspace.arm_state(q.clip(chain.lower, chain.upper), dq)


def _judge(task: Task, observation: Array, action: Array) -> tuple[float, bool]:
    reward, success = task.reward(observation, action), task.success(observation)
    for name, value in (("reward", reward), ("success", success)):
        if not (
            np.ndim(value) == 0 and np.asarray(value).dtype.kind in "biuf" and np.isfinite(value)
        ):
            raise ConfigError(
                f"task.type: {name} should return one finite value, not {value!r:.80}"
            )
    return float(reward), bool(success)


def _try_hindsight(
    task: Task, rows: Array, actions: Array, judged: Array
) -> list[tuple[float, bool]]:
    """Returns the judgements of rows whose goal is what they achieved."""
    places = np.arange(rows.shape[1])
    if not (isinstance(task.achieved, slice) and isinstance(task.goal, slice)):
        raise ConfigError("task.type: set both `achieved` and `goal`, each to a slice(first, end)")
    count = len(places[task.achieved])
    if not (count and np.array_equal(places[task.goal], places[-count:])):
        raise ConfigError(
            f"task.type: an observation has {len(places)} values, and `goal` should be the last "
            f"of them, as many as `achieved` holds ({count})"
        )
    reached = rows.copy()
    reached[:, task.goal] = rows[:, task.achieved]
    at_goal = [_judge(task, row, action) for row, action in zip(reached, actions, strict=True)]
    for batch, expected in ((rows, judged), (reached, np.array(at_goal))):
        try:
            together = np.column_stack([task.reward(batch, actions), task.success(batch)])
        except IndexError, TypeError, ValueError:
            together = np.empty(0)
        if together.shape != expected.shape or not np.allclose(together, expected, 1e-4, 1e-6):
            raise ConfigError(
                "task.type: for hindsight, reward and success must also judge a batch of rows, "
                "from those alone. Write observation[..., 0:3] and axis=-1, and read the goal "
                "from the observation and not from self"
            )
    return at_goal
