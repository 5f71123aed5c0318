import numpy as np
import pytest
from cells import BOARDS, boxes, shelf

from stess_ray import load_config
from stess_ray.config.shapes import Box
from stess_ray.drawing.scenery import Scenery
from stess_ray.envs.cameras import SIDE, Framing
from stess_ray.envs.frames import FREE, GOAL

IN_THE_SHELF = [
    "scene.obstacles=[]",
    "task.region_low=[0.66, 0.17, 0.32]",
    "task.region_high=[0.8, 0.43, 0.48]",
    "task.start=[0.7, 0.3, 0.4]",
    "task.goal=[0.78, 0.2, 0.45]",
    "filter.tasks.vertical.direction=[1, 0, 0]",
    "filter.tasks.walls=null",
]


def count(frame, colour):
    return (frame == colour).all(axis=-1).sum()


def test_the_hand_and_the_goal_show_inside_a_shelf(make_env):
    env = make_env("reach3d", *IN_THE_SHELF, render_mode="rgb_array")
    env.reset(seed=0)
    bare = env.render()[:SIDE].astype(int)  # which fixes the camera behind where the shelf will be
    dark = bare.max(axis=-1) < 110
    for kind in ("boxes", "cloud"):
        for one in shelf(kind):
            env.add_obstacle(one)
        frame = env.render()[:SIDE].astype(int)
        veiled = (frame != bare).any(axis=-1) & dark
        assert veiled[:, :SIDE].sum() > 30 and np.abs(frame - bare)[veiled].mean() < 35
        assert count(frame, GOAL) == count(bare, GOAL) > 100
        for name in env.safety.world.obstacle_names[1:]:
            env.remove_obstacle(name)


def test_the_camera_looks_in_through_the_open_side():
    config = load_config("reach3d", IN_THE_SHELF)
    obstacles = Scenery([Box(**one) for one in boxes(BOARDS)])
    middle = np.array([[0.73, 0.3, 0.4]])

    def is_hidden(framed_among):
        lens = Framing(config, [], framed_among).cameras(middle)[0].lens
        ((x, y, depth),) = lens.pixels(middle)
        return depth > obstacles.through(lens)["depth"][int(y), int(x)]

    assert is_hidden(Scenery([])) and not is_hidden(obstacles)


def test_the_pictures_widen_for_a_path_that_leaves_the_workspace(make_env):
    region = "task.region_low=[0.5, 0.3, 0.1]", "task.region_high=[0.6, 0.4, 0.2]"
    env = make_env("reach3d", "scene.obstacles=[]", *region, render_mode="rgb_array")
    env.reset(seed=0)
    for _ in range(6):
        env.step([0, -1, 0])
    for panel in np.hsplit(env.render()[:SIDE], 2):
        rows, columns = np.nonzero((panel == FREE).all(axis=-1))
        assert len(rows) > 40 and 5 < min(*rows, *columns) < max(*rows, *columns) < SIDE - 5
        assert count(panel, GOAL) > 20


def test_a_cloud_shows_as_it_is_now(make_env):
    env = make_env("reach3d", "scene.obstacles=[]", render_mode="rgb_array")
    env.reset(seed=0)
    empty, lump = env.render(), np.random.default_rng(0).uniform(-0.03, 0.03, (2000, 3))

    def middle():
        """The map is 1.06 m wide, around (0.475, 0)."""
        row, column = np.argwhere((env.render() != empty)[:, SIDE:].any(axis=-1)).mean(axis=0)
        return np.array([column - 199.5, 199.5 - row]) * 1.06 / SIDE + (0.475, 0)

    for place in ([0.7, 0.3, 0.2], [0.6, -0.3, 0.2]):
        env.set_cloud("camera", lump + place)
        assert middle() == pytest.approx(place[:2], abs=0.01)
    env.set_cloud("camera", [])
    assert (env.render() == empty).all()
