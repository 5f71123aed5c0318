"""A first look at a task, which also works for one that cannot begin."""

from contextlib import suppress

import numpy as np

from stess_ray.config import ConfigError
from stess_ray.envs.episodes import EpisodePlanner
from stess_ray.envs.overlaps import overlaps_at_home
from stess_ray.envs.region import survey_region
from stess_ray.report.scene import Setting
from stess_ray.safety import SafetyFilter

_DRAWN = 400


def preview(safety: SafetyFilter) -> Setting:
    """The first episode's start and goal. Without a start, the arm stands at `robot.home`."""
    config, planner = safety.config, EpisodePlanner(safety)
    rng, q, overlaps = np.random.default_rng(config.seed), np.array(config.robot.home), []
    start, goal = (
        None if isinstance(point, str) else np.array(point)
        for point in (config.task.start, config.task.goal)
    )
    try:
        q = planner.start(rng, None)
    except ConfigError:
        overlaps = overlaps_at_home(safety)
    else:
        start = safety.world.tip(q)[0]
        with suppress(ConfigError):
            goal = planner.goal(rng, None, start)
    survey = survey_region(safety, _DRAWN) if config.task.is_random else None
    return Setting(q, start, goal, survey, overlaps)
