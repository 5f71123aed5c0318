"""Says what the arm overlaps at `robot.home`, and what would mend that."""

import numpy as np

from stess_ray.config.surfaces import Surface
from stess_ray.safety import SafetyFilter
from stess_ray.safety.world import Clearance

_MOST_NAMED = 4
_TALLEST_STAND = 5.0  # m


def overlaps_at_home(safety: SafetyFilter) -> list[Clearance]:
    """The pairs that are nearer than an episode may start with, the deepest first."""
    config = safety.config
    return sorted(safety.world.pairs_within(config.robot.home, config.filter.kept_margin / 2))


def describe_overlaps(safety: SafetyFilter, overlaps: list[Clearance]) -> str:
    deepest = sorted({pair.body: pair for pair in reversed(overlaps)}.values())
    found = [
        f"{part} would {'touch' if gap <= 0 else f'be only {gap * 1000:.1f} mm from'} {body!r}"
        for gap, part, body in deepest[:_MOST_NAMED]
    ]
    found += [f"{len(deepest) - _MOST_NAMED} more bodies are as near"] * (
        len(deepest) > _MOST_NAMED
    )
    return f"the arm's {', and '.join(found)}. {_remedy(safety, overlaps)}"


def _remedy(safety: SafetyFilter, overlaps: list[Clearance]) -> str:
    base = np.array(safety.config.robot.base_position)
    parts = {part.name: part.link for part in safety.model.parts}
    if all(pair.body in parts for pair in overlaps):
        return (
            "Choose another robot.home; if those parts cannot really touch, list them in robot.srdf"
        )
    # Link 1 only turns on the spot, so no other pose would clear what it overlaps.
    stands = []
    for body in {pair.body for pair in overlaps if parts[pair.part] == 1} - parts.keys():
        if isinstance(safety.world.obstacles.get(body), Surface):
            continue  # its top may be anywhere
        low, high = safety.world.bounds(body)
        if ((low < base) & (base < high))[:2].all():
            stands.append((high[2] - base[2], body))
    if not stands:
        return (
            "Move the scene (scene.offset moves a scene.file) or the arm (robot.base_position), "
            "or choose another robot.home or task.start"
        )
    height, body = max(stands)
    if height > _TALLEST_STAND:
        return f"{body!r} rises {height:.4g} m above the base; lengths are in metres"
    scene = "scene.table_height" if body == "table" else "a scene.file with scene.offset"
    return (
        f"If the arm stands on {body!r}, lower {scene} by {height:.4g} m, or raise "
        "robot.base_position by as much, along with the task's region, walls and start"
    )
