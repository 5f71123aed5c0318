"""Describes an environment to the learner and to exploration."""

from typing import Any, NamedTuple

import gymnasium

from stess_ray.config import Config, ConfigError
from stess_ray.config.layout import Layout
from stess_ray.envs.outside import outside_scaling
from stess_ray.exchange import Spaces
from stess_ray.tasks.goal_envs import goal_slices, has_goals
from stess_ray.tasks.viewing import make_view


class Laid(NamedTuple):
    """A layout, with where its observations hold what is achieved and the goal."""

    layout: Layout
    achieved: slice
    goal: slice


def find_layout(config: Config, env: gymnasium.Env[Any, Any]) -> Laid | None:
    if not config.gymnasium:
        task = env.get_wrapper_attr("task")
        return task.layout and Laid(task.layout, task.achieved, task.goal)
    if not config.layout:
        return None
    if not has_goals(env.unwrapped.observation_space):
        raise ConfigError(f"layout: needs an environment with goals, unlike {config.gymnasium}")
    return Laid(config.layout, *goal_slices(env.unwrapped.observation_space))


def describe(config: Config, env: gymnasium.Env[Any, Any]) -> Spaces:
    actions: Any = env.action_space
    if config.gymnasium:
        assert env.spec and env.spec.max_episode_steps
        scaling, max_steps, reward_unit = outside_scaling(env), env.spec.max_episode_steps, 1.0
    else:
        (scaling, reward_unit, _), max_steps = env.get_wrapper_attr("traits"), config.task.max_steps
    view = None
    if laid := find_layout(config, env):
        layout, achieved, goal = laid
        if not config.learner.symmetry:
            layout = layout.model_copy(update={"symmetry": "none"})
        view = make_view(layout, scaling, achieved, goal, bool(config.scene.obstacles))
    return Spaces(actions.low, actions.high, *scaling, max_steps, reward_unit, view)
