"""Every experiment of the thesis's section 6, with its published figures beside ours."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from stess_ray.config import load_config
from stess_ray.experiments.sweep import Job, seeded_jobs
from stess_ray.report.build import add_groups
from stess_ray.report.curves import TableRow
from stess_ray.report.groups import Group
from stess_ray.report.page import Page
from stess_ray.report.statistics import first_episode, settled_episode
from stess_ray.runs.folder import RunFolder

# The default recipe was tuned on seeds below these.
FIRST_SEED, FIRST_PENDULUM_SEED = 100, 200
GOOD_STEPS, GOOD_RETURN = 100, -250

# Table 1, by batch size: episodes to pass -250, mean of the best 100, spikes, minutes.
_TABLE_1 = {
    32: (90, -242, "yes", 3.0),
    64: (60, -253, "yes", 5.1),
    128: (50, -245, "yes", 6.7),
    256: (50, -210, "yes", 7.8),
    512: (50, -154, "no", 11.1),
    1024: (60, -171, "no", 17.0),
}
# Sections 6.2.1 to 6.2.5: when the policy reached the goal well.
_SCENES = {"free": "30", "cylinders": "20", "spheres": "never", "baseline": "later, unsteadily"}


class Protocol(NamedTuple):
    description: str
    seeds: int
    pendulum_episodes: int
    scene_episodes: dict[str, int]


_OURS = (
    "The default recipe runs 10 seeds of each preset. With a fixed start and goal, one evaluation "
    "episode stands for the thesis's ten, and it runs every second episode, not every tenth."
)
FULL = Protocol(
    "The full protocol: the thesis's 5 seeds and its numbers of episodes. " + _OURS,
    seeds=5,
    pendulum_episodes=300,
    scene_episodes={"free": 130, "cylinders": 300, "spheres": 600, "baseline": 50},
)
QUICK = Protocol(
    "The quick protocol cuts the thesis recipe from 5 seeds to 2, Pendulum from 300 episodes to "
    "100, and the scenes from 130 (free), 300 (cylinders), 600 (spheres) and 50 (baseline) "
    "episodes to 30. Pendulum's best 100 are then all 100, so they are not comparable. " + _OURS,
    seeds=2,
    pendulum_episodes=100,
    scene_episodes=dict.fromkeys(_SCENES, 30),
)


def _experiments(protocol: Protocol, out: Path) -> dict[str, list[Job]]:
    experiments = {}

    def add(name: str, preset: str, seeds: int, *overrides: str) -> None:
        config = load_config(preset, overrides)
        first = FIRST_PENDULUM_SEED if config.gymnasium else FIRST_SEED
        experiments[name] = seeded_jobs(config, range(first, first + seeds), out / name)

    for scene, episodes in protocol.scene_episodes.items():
        budget = f"train={{episodes: {episodes}, eval_every: 2}}"
        add(f"thesis/{scene}", scene, protocol.seeds, "recipe=thesis", budget)
    budget = f"train={{episodes: {protocol.pendulum_episodes}, eval_every: 10}}"
    for size in _TABLE_1:
        settings = "recipe=thesis", budget, f"learner.batch_size={size}"
        add(f"thesis/pendulum-{size}", "pendulum", protocol.seeds, *settings)
    for preset in (*_SCENES, "pendulum"):
        add(f"default/{preset}", preset, 10)
    return experiments


def plan(protocol: Protocol, out: Path) -> list[Job]:
    return [job for jobs in _experiments(protocol, out).values() for job in jobs]


def write_report(protocol: Protocol, out: Path) -> tuple[Path, list[list[TableRow]]]:
    """Returns the page, and the tables that compare with the thesis."""
    groups = {
        name: Group(name, [RunFolder.open(job.out) for job in jobs])
        for name, jobs in _experiments(protocol, out).items()
    }
    pendulum = [_pendulum_row(groups[f"thesis/pendulum-{s}"], _TABLE_1[s]) for s in _TABLE_1]
    pendulum.append(_pendulum_row(groups["default/pendulum"], (None,) * 4))
    scenes = [
        _scene_row(groups[f"{recipe}/{scene}"], published if recipe == "thesis" else None)
        for scene, published in _SCENES.items()
        for recipe in ("thesis", "default")
    ]

    page = Page(out / "report", "The thesis's experiments")
    page.paragraph(protocol.description)
    page.heading("Pendulum (Table 1)")
    page.paragraph(
        "Lists give every seed. 'Best 100' is the best mean of 10 evaluations in a row. A spike is "
        "a fall of 500 in the least return from one evaluation to the next, after passing -250. "
        "The thesis ran Pendulum-v0 for 300 episodes on another machine."
    )
    page.table("thesis-pendulum", pendulum)
    page.heading("The arm's scenes (sections 6.2.1 to 6.2.5)")
    page.paragraph(
        "Episodes until an evaluation first took under 100 steps, and from which all of them did. "
        "An episode that ends in a contact counts as 300 steps. Contacts are in training."
    )
    page.table("thesis-scenes", scenes)
    add_groups(page, list(groups.values()))
    return page.save(), [pendulum, scenes]


def _per_seed(group: Group, measure: Callable[[RunFolder], float]) -> str:
    return " ".join(f"{measure(run):.0f}".replace("inf", "never") for run in group.runs)


def _passed(run: RunFolder) -> float:
    return first_episode(run, run.evaluations["return_mean"] > GOOD_RETURN)


def _best_100(run: RunFolder) -> float:
    returns = run.evaluations["return_mean"]
    return sliding_window_view(returns, min(10, len(returns))).mean(axis=1).max()


def _has_spike(run: RunFolder) -> bool:
    least = run.evaluations["return_min"][run.evaluations["episode"] >= _passed(run)]
    return bool((np.diff(least) <= -500).any())


def _pendulum_row(group: Group, published: tuple[object, ...]) -> TableRow:
    runs = group.runs
    return {
        "experiment": group.name,
        "episodes_to_pass": _per_seed(group, _passed),
        "published_episodes": published[0],
        "best_100": float(np.mean([_best_100(run) for run in runs])),
        "published_best": published[1],
        "seeds_with_spikes": f"{sum(map(_has_spike, runs))} of {len(runs)}",
        "published_spikes": published[2],
        "minutes": round(float(np.mean([run.summary["wall_s"] for run in runs])) / 60, 1),
        "published_minutes": published[3],
    }


def _scene_row(group: Group, published: str | None) -> TableRow:
    def good(run: RunFolder) -> np.ndarray:
        return run.evaluations["steps_mean"] < GOOD_STEPS

    return {
        "experiment": group.name,
        "published": published,
        "first": _per_seed(group, lambda run: first_episode(run, good(run))),
        "from_then_on": _per_seed(group, lambda run: settled_episode(run, good(run))),
        "final_steps": _per_seed(group, lambda run: run.evaluations["steps_mean"][-1]),
        "contacts": _per_seed(group, lambda run: run.summary["training_contacts"]),
    }
