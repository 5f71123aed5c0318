"""Adds a step to its episode's figures."""

import math
from typing import Any, SupportsFloat

from stess_ray.exchange import Episode


def begin(info: dict[str, Any]) -> Episode:
    """From the info of a reset. On a real arm, that covers the way to the start."""
    return Episode(contacts=info.get("contacts", 0), clearance=info.get("clearance", math.inf))


def tally(episode: Episode, reward: SupportsFloat, info: dict[str, Any]) -> None:
    episode.steps += 1
    episode.total_reward += float(reward)
    episode.contacts += info.get("contacts", 0)
    episode.blocked_steps += bool(info.get("blocked_by"))
    episode.clearance = min(episode.clearance, info.get("clearance", episode.clearance))
    if "stuck" in info and "executed_action" in info:
        episode.motion.add(info)
    if "is_success" in info:
        episode.success = bool(info["is_success"])
