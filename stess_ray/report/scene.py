"""The arm, its collision shapes, the obstacles, the start and the goal, from three sides."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.patches import Patch, Rectangle

from stess_ray.arrays import Array
from stess_ray.config import Config
from stess_ray.poses import transformed
from stess_ray.report.outlines import directions, object_outline, outlines
from stess_ray.report.style import BLUE, GREEN, ORANGE, PURPLE, as_text
from stess_ray.robots.solids import surface_points
from stess_ray.robots.state import ObjectState
from stess_ray.safety import SafetyFilter
from stess_ray.safety.world import Clearance
from stess_ray.tasks.region import RegionSurvey

_VIEWS = {"from above": [0, 1], "along y": [0, 2], "along x": [1, 2]}
_MOST_NAMES = 12
_OVERLAP = "#D00000"


class Setting(NamedTuple):
    """What there is to draw beside the bodies. A task that cannot begin has less of it."""

    q: Array
    start: Array | None
    goal: Array | None
    survey: RegionSurvey | None
    overlaps: Sequence[Clearance]
    objects: Mapping[str, ObjectState]


def scene_figure(safety: SafetyFilter, setting: Setting) -> Figure:
    safety.world.clearance(setting.q)  # places the parts
    figure = Figure((14, 5.8), layout="constrained")
    for axes, (title, view) in zip(figure.subplots(1, 3), _VIEWS.items(), strict=True):
        _draw_bodies(axes, safety, setting, view)
        _draw_task(axes, safety.config, setting, view)
        axes.set(title=title, xlabel=f"{'xyz'[view[0]]} (m)", ylabel=f"{'xyz'[view[1]]} (m)")
    handles = [
        Patch(facecolor="0.88", edgecolor="0.5", label="arm (PyBullet's meshes)"),
        Patch(facecolor="none", edgecolor=BLUE, label="collision shapes"),
        Patch(facecolor=ORANGE, alpha=0.6, label="obstacles"),
    ]
    handles += [Patch(facecolor=PURPLE, label="objects")] * bool(setting.objects)
    if setting.overlaps:
        names = list(dict.fromkeys(pair.body[:24] for pair in setting.overlaps))
        label = as_text(f"overlap at robot.home: {', '.join(names[:4])}")
        handles.append(Patch(facecolor="none", edgecolor=_OVERLAP, hatch="///", label=label))
    figure.legend(
        handles=handles + axes.get_legend_handles_labels()[0], loc="outside lower center", ncols=5
    )
    return figure


def _draw_bodies(axes: Axes, safety: SafetyFilter, setting: Setting, view: list[int]) -> None:
    config, world = safety.config, safety.world
    base, parts, model = np.array(config.robot.base_position), len(world.part_bodies), world.model
    first_obstacle = parts + (config.scene.table_height is not None)
    bodies = np.concatenate([world.part_bodies, world.obstacle_bodies], dtype=world.bodies.dtype)
    shadows = list(outlines(bodies, world.state["search"]["points"], view))
    names = [*world.names[:parts], *world.obstacle_names]

    meshes, poses = [], model.link_poses(setting.q)
    for part in model.parts:
        for solid in part.solids:
            vertices = transformed(poses[part.link], surface_points(solid))
            meshes.append(vertices[(directions(view) @ vertices.T).argmax(axis=1)][:, view])
    if view[1] == 2:
        axes.add_collection(PolyCollection(shadows[parts:first_obstacle], facecolors="0.7"))
    obstacles = shadows[first_obstacle:]
    axes.add_collection(PolyCollection(meshes, facecolors="0.88", edgecolors="0.5", linewidths=0.4))
    axes.add_collection(PolyCollection(obstacles, facecolors=ORANGE, edgecolors="0.3", alpha=0.5))
    axes.add_collection(
        PolyCollection(shadows[:parts], facecolors="none", edgecolors=BLUE, linewidths=0.7)
    )
    named = {name for pair in setting.overlaps for name in (pair.part, pair.body)}
    marked = [shadow for name, shadow in zip(names, shadows, strict=True) if name in named]
    axes.add_collection(PolyCollection(marked, facecolors="none", edgecolors=_OVERLAP, hatch="///"))
    if len(obstacles) <= _MOST_NAMES and view == [0, 1]:
        for name, shadow in zip(names[first_obstacle:], obstacles, strict=True):
            top = shadow[:, 0].mean(), shadow[:, 1].max()
            axes.annotate(as_text(name[:24]), top, ha="center", va="bottom", fontsize=8)

    for one in filter(lambda one: one.name in setting.objects, config.scene.objects):
        state = setting.objects[one.name]
        shadow = object_outline(one, state.position, state.rotation, view)
        axes.add_collection(PolyCollection([shadow], facecolors=PURPLE, edgecolors="0.2"))

    region = np.array([config.task.region_low, config.task.region_high])[:, view]
    shown = np.vstack([*shadows[:parts], *obstacles, region])
    shown = shown.clip(base[view] - model.reach, base[view] + model.reach)
    middle, half = (shown.min(axis=0) + shown.max(axis=0)) / 2, np.ptp(shown, axis=0).max() * 0.55
    axes.set(xlim=middle[0] + (-half, half), ylim=middle[1] + (-half, half), aspect="equal")


def _draw_task(axes: Axes, config: Config, setting: Setting, view: list[int]) -> None:
    task = config.task
    if task.type in ("push", "pick"):
        low, high = np.array(task.region)[:, view]
        style: dict[str, Any] = {"fill": False, "linestyle": "--", "color": GREEN}
        axes.add_patch(Rectangle(tuple(low), *(high - low), label="region of goals", **style))
    if survey := setting.survey:
        low, high = survey.corners[:, view]
        region = Rectangle(tuple(low), *(high - low), fill=False, linestyle="--", color=GREEN)
        region.set_label("region of random points")
        axes.add_patch(region)
        for points, marker, colour, word in (
            (survey.accepted, ".", GREEN, "accepted"),
            (survey.rejected, "x", PURPLE, "rejected"),
        ):
            share = len(points) / survey.total
            label = f"{word} points, {share:.0%}"
            axes.plot(*points[:, view].T, marker, color=colour, markersize=3.5, label=label)
    for point, name, marker, colour, size in (
        (setting.start, "start", "o", "white", 7),
        (setting.goal, "goal", "*", GREEN, 14),
    ):
        if point is None:
            continue
        label = f"a random {name}" if getattr(task, name) == "random" else name
        axes.plot(*point[view], marker, color=colour, mec="black", markersize=size, label=label)
