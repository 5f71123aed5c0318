"""The arm, its collision shapes, the obstacles, the start and the goal, from three sides."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.patches import Patch, Rectangle

from stess_ray.arrays import Array
from stess_ray.config import Config
from stess_ray.config.obstacles import Obstacle
from stess_ray.poses import transformed
from stess_ray.report.labels import Key, anchors, draw_numbers
from stess_ray.report.outlines import along, directions, object_outline, outlines
from stess_ray.report.shadows import Shadows
from stess_ray.report.style import BLUE, GREEN, ORANGE, PURPLE, as_text
from stess_ray.robots.solids import surface_points
from stess_ray.robots.state import ObjectState
from stess_ray.safety import SafetyFilter
from stess_ray.safety.world import Clearance, World
from stess_ray.tasks.region import RegionSurvey

_VIEWS = {"from above": [0, 1], "along y": [0, 2], "along x": [1, 2]}
_MOST_NUMBERS, _NUMBERS_IN_A_CROWD = 99, 20
_OVERLAP, _OBSTACLE_EDGE = "#D00000", "#7A5000"
# In inches. The layout is fixed, so that numbers can be placed before anything is drawn.
_WIDTH, _PANEL, _LEFT, _TITLES, _LEGEND, _BOTTOM = 14.2, 3.85, 0.83, 0.4, 1.35, 0.15


class Setting(NamedTuple):
    """What there is to draw beside the bodies. A task that cannot begin has less of it."""

    q: Array
    start: Array | None
    goal: Array | None
    survey: RegionSurvey | None
    overlaps: Sequence[Clearance]
    objects: Mapping[str, ObjectState]


def scene_figure(safety: SafetyFilter, setting: Setting) -> Figure:
    world = safety.world
    world.clearance(setting.q)  # places the parts
    tables = int(safety.config.scene.table_height is not None)
    obstacles = dict(list(world.obstacles.items())[tables:])
    figure = Figure()
    panels = [figure.add_axes((0, 0, 1, 1)) for _ in _VIEWS]
    names, samples = _to_number(world, list(obstacles), setting), []
    for axes, (title, view) in zip(panels, _VIEWS.items(), strict=True):
        _draw_bodies(axes, safety, obstacles, setting, view)
        _draw_task(axes, safety.config, setting, view)
        axes.set(title=title, xlabel=f"{'xyz'[view[0]]} (m)", ylabel=f"{'xyz'[view[1]]} (m)")
        samples.append(Shadows([obstacles[name] for name in names], view).samples())

    _lay_out(figure, panels, 0)
    ends = np.reshape([end for end in (setting.start, setting.goal) if end is not None], (-1, 3))
    marks = [
        np.vstack([ends[:, view], *(along(part, 20) for part in _part_outlines(world, view))])
        for view in _VIEWS.values()
    ]
    points = anchors(panels, samples, marks)
    seen = set().union(*points)
    entries = [name + " (out of view)" * (index not in seen) for index, name in enumerate(names)]
    others = len(obstacles) - len(names)
    note = f"The {others:,} obstacles that are farther from the tip have no number." * (others > 0)
    key = Key(entries, _WIDTH - 0.4, note)
    _lay_out(figure, panels, key.height)
    key.draw(figure, _BOTTOM + key.height)
    for axes, chosen, outline, marked in zip(panels, points, samples, marks, strict=True):
        draw_numbers(axes, chosen, np.vstack([*outline, marked.repeat(4, axis=0)]))
    _draw_legend(figure, setting, _BOTTOM + key.height)
    return figure


def _to_number(world: World, names: list[str], setting: Setting) -> list[str]:
    """In the scene's order. Of too many, those that overlap the arm or are nearest to its tip."""
    if len(names) <= _MOST_NUMBERS:
        return names
    bodies = world.obstacle_bodies[len(world.obstacle_bodies) - len(names) :]
    offsets = np.abs(bodies["pose"][:, 3] - world.tip(setting.q)[0]) - bodies["extent"]
    distances = np.linalg.norm(offsets.clip(0), axis=1)
    distances[np.isin(names, [pair.body for pair in setting.overlaps])] = -1
    return [names[index] for index in np.sort(distances.argsort()[:_NUMBERS_IN_A_CROWD])]


def _lay_out(figure: Figure, panels: Sequence[Axes], key_height: float) -> None:
    bottom = _BOTTOM + key_height + _LEGEND
    size = np.array([_WIDTH, bottom + _PANEL + _TITLES])
    figure.set_size_inches(*size)
    for index, axes in enumerate(panels):
        corner = _LEFT + index * (_LEFT + _PANEL), bottom
        axes.set_position((*corner / size, *_PANEL / size))


def _draw_legend(figure: Figure, setting: Setting, bottom: float) -> None:
    handles = [
        Patch(facecolor="0.88", edgecolor="0.5", label="arm (PyBullet's meshes)"),
        Patch(facecolor="none", edgecolor=BLUE, label="collision shapes"),
        Patch(facecolor=ORANGE, alpha=0.6, label="obstacles"),
    ]
    handles += [Patch(facecolor=PURPLE, label="objects")] * bool(setting.objects)
    if setting.overlaps:
        names = list(dict.fromkeys(pair.body[:24] for pair in setting.overlaps))
        label = as_text(textwrap.fill(f"overlap at robot.home: {', '.join(names[:4])}", 64))
        handles.append(Patch(facecolor="none", edgecolor=_OVERLAP, hatch="///", label=label))
    figure.legend(
        handles=handles + figure.axes[0].get_legend_handles_labels()[0],
        loc="lower center",
        bbox_to_anchor=(0.5, bottom / figure.get_figheight()),
        ncols=5,
    )


def _part_outlines(world: World, view: list[int]) -> list[Array]:
    return list(outlines(world.part_bodies, world.state["search"]["points"], view))


def _draw_bodies(
    axes: Axes,
    safety: SafetyFilter,
    obstacles: Mapping[str, Obstacle],
    setting: Setting,
    view: list[int],
) -> None:
    config, world, model = safety.config, safety.world, safety.world.model
    parts = _part_outlines(world, view)
    shadows, base = Shadows(list(obstacles.values()), view), np.array(config.robot.base_position)
    region = np.array([config.task.region_low, config.task.region_high])[:, view]
    reach = base[view] - model.reach, base[view] + model.reach
    shown = np.vstack([*parts, shadows.corners_within(*reach), region.clip(*reach)])
    middle, half = (shown.min(axis=0) + shown.max(axis=0)) / 2, np.ptp(shown, axis=0).max() * 0.55
    axes.set(xlim=middle[0] + (-half, half), ylim=middle[1] + (-half, half), aspect="equal")
    axes.locator_params(nbins=7)

    if view[1] == 2 and config.scene.table_height is not None:
        table = outlines(world.obstacle_bodies[:1].copy(), np.empty((0, 3)), view)
        axes.add_collection(PolyCollection(list(table), facecolors="0.7", zorder=0.1))
    shadows.draw(axes, ORANGE, _OBSTACLE_EDGE)
    meshes, poses = [], model.link_poses(setting.q)
    for part in model.parts:
        for solid in part.solids:
            vertices = transformed(poses[part.link], surface_points(solid))
            meshes.append(vertices[(directions(view) @ vertices.T).argmax(axis=1)][:, view])
    arm: dict[str, Any] = {"facecolors": "0.88", "edgecolors": "0.5", "linewidths": 0.4}
    axes.add_collection(PolyCollection(meshes, zorder=0.5, **arm))
    axes.add_collection(PolyCollection(parts, facecolors="none", edgecolors=BLUE, linewidths=0.7))

    named = {name for pair in setting.overlaps for name in (pair.part, pair.body)}
    marked = [shadow for name, shadow in zip(world.names, parts, strict=False) if name in named]
    axes.add_collection(PolyCollection(marked, facecolors="none", edgecolors=_OVERLAP, hatch="///"))
    touched = [one for name, one in world.obstacles.items() if name in named]
    Shadows(touched, view).mark(axes, _OVERLAP)

    for one in filter(lambda one: one.name in setting.objects, config.scene.objects):
        state = setting.objects[one.name]
        shadow = object_outline(one, state.position, state.rotation, view)
        axes.add_collection(PolyCollection([shadow], facecolors=PURPLE, edgecolors="0.2", zorder=2))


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
            axes.plot(*points[:, view].T, marker, color=colour, markersize=3, label=label)
    for point, name, marker, colour, size in (
        (setting.start, "start", "o", "white", 7),
        (setting.goal, "goal", "*", GREEN, 14),
    ):
        if point is None:
            continue
        label = f"a random {name}" if getattr(task, name) == "random" else name
        axes.plot(*point[view], marker, color=colour, mec="black", markersize=size, label=label)
