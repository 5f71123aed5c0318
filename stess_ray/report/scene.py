"""The arm, its collision shapes, the obstacles, the start and the goal, from three sides."""

from contextlib import closing

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.patches import Patch, Rectangle

from stess_ray.arms.urdf import mesh_vertices
from stess_ray.arrays import Array
from stess_ray.config import Config
from stess_ray.envs.reach import ReachEnv
from stess_ray.report.outlines import directions, outlines
from stess_ray.report.style import BLUE, GREEN, ORANGE, as_text

_VIEWS = {"from above": [0, 1], "along y": [0, 2], "along x": [1, 2]}
_REACH = 1.3  # m around the base that is drawn
_MOST_NAMES = 12


def scene_figure(config: Config) -> Figure:
    with closing(ReachEnv(config)) as env:
        _, info = env.reset(seed=config.seed)
        env.safety.world.clearance(env.arm.q)  # places the parts
        figure = Figure((14, 5.6), layout="constrained")
        for axes, (title, view) in zip(figure.subplots(1, 3), _VIEWS.items(), strict=True):
            _draw_bodies(axes, env, view)
            _draw_task(axes, config, info["tip"], info["goal"], view)
            axes.set(title=title, xlabel=f"{'xyz'[view[0]]} (m)", ylabel=f"{'xyz'[view[1]]} (m)")
    handles = [
        Patch(facecolor="0.88", edgecolor="0.5", label="arm (PyBullet's meshes)"),
        Patch(facecolor="none", edgecolor=BLUE, label="collision shapes"),
        Patch(facecolor=ORANGE, alpha=0.6, label="obstacles"),
    ]
    figure.legend(
        handles=handles + axes.get_legend_handles_labels()[0], loc="outside lower center", ncols=6
    )
    return figure


def _draw_bodies(axes: Axes, env: ReachEnv, view: list[int]) -> None:
    config, world = env.config, env.safety.world
    state, bodies = world.state, world.bodies.view(np.recarray)
    base, parts = np.array(config.robot.base_position), int(state["parts"])
    first_obstacle = parts + (config.scene.table_height is not None)
    shadows = list(outlines(world.bodies, state["search"]["points"], view))

    meshes = []
    for body, name, shadow in zip(bodies[:parts], world.names, shadows, strict=False):
        if name == "rod":
            meshes.append(shadow)
            continue
        pose = state["poses"][body.link]
        vertices = pose[3] + mesh_vertices(name) @ pose[:3]
        meshes.append(vertices[(directions(view) @ vertices.T).argmax(axis=1)][:, view])
    if view[1] == 2:
        axes.add_collection(PolyCollection(shadows[parts:first_obstacle], facecolors="0.7"))
    obstacles = shadows[first_obstacle:]
    axes.add_collection(PolyCollection(meshes, facecolors="0.88", edgecolors="0.5", linewidths=0.4))
    axes.add_collection(PolyCollection(obstacles, facecolors=ORANGE, edgecolors="0.3", alpha=0.5))
    axes.add_collection(
        PolyCollection(shadows[:parts], facecolors="none", edgecolors=BLUE, linewidths=0.7)
    )
    if len(obstacles) <= _MOST_NAMES and view == [0, 1]:
        for name, shadow in zip(world.names[first_obstacle:], obstacles, strict=True):
            top = shadow[:, 0].mean(), shadow[:, 1].max()
            axes.annotate(as_text(name[:24]), top, ha="center", va="bottom", fontsize=8)

    region = np.array([config.task.region_low, config.task.region_high])[:, view]
    shown = np.vstack([*shadows[:parts], *obstacles, region])
    shown = shown.clip(base[view] - _REACH, base[view] + _REACH)
    middle, half = (shown.min(axis=0) + shown.max(axis=0)) / 2, np.ptp(shown, axis=0).max() * 0.55
    axes.set(xlim=middle[0] + (-half, half), ylim=middle[1] + (-half, half), aspect="equal")


def _draw_task(axes: Axes, config: Config, start: Array, goal: Array, view: list[int]) -> None:
    task = config.task
    if "random" in (task.start, task.goal):
        low, high = np.array(task.region_low)[view], np.array(task.region_high)[view]
        region = Rectangle(tuple(low), *(high - low), fill=False, linestyle="--", color=GREEN)
        region.set_label("region of random points")
        axes.add_patch(region)
    for point, name, marker, colour, size in (
        (start, "start", "o", "white", 7),
        (goal, "goal", "*", GREEN, 14),
    ):
        label = f"a random {name}" if getattr(task, name) == "random" else name
        axes.plot(*point[view], marker, color=colour, mec="black", markersize=size, label=label)
