"""Clouds and depth images that are replaced between steps."""

import importlib
from pathlib import Path

import numpy as np
import pytest
from oracles import StockPanda
from scipy.spatial.transform import Rotation
from surfaces import among

from stess_ray import SafetyFilter
from stess_ray.config.surfaces import Points

WALL = np.mgrid[0.2:0.7:0.005, 0.35:0.351:1, 0.1:0.9:0.005].reshape(3, -1).T
LENS = [100, 110, 31.5, 23.5]
FROM_AFAR = [3, 0, 1, 0, 0, 0, 1]


@pytest.fixture
def safety():
    return SafetyFilter(among("reach3d", []))


def arm_points(config, q):
    arm = StockPanda(config)
    arm.pose(q)
    return np.vstack([arm.vertices(link) for link in (-1, *range(7), 8, 9, 10)])


def rows(points):
    return sorted(map(tuple, np.round(points, 9)))


def test_the_arms_own_points_and_those_that_are_not_finite_are_dropped(safety):
    q = np.add(safety.config.robot.home, -0.3)
    own = arm_points(safety.config, q)
    own += np.random.default_rng(0).uniform(-0.002, 0.002, own.shape)
    seen = np.vstack([own, [[np.nan, 0, 0], [0, np.inf, 0], [1e30, 0, 0]], WALL])
    assert rows(safety.set_cloud("scan", seen, q).geometry.vertices) == rows(WALL)
    declared = Points(
        name="scan",
        points=seen[np.abs(seen).max(axis=1) < 9] - 1,
        position=[1, 1, 1],
        joints=q.tolist(),
    )
    world = SafetyFilter(among("reach3d", [declared])).world
    assert rows(world.obstacles["scan"].geometry.vertices + 1) == rows(WALL)


def test_pressing_on_a_cloud_never_makes_its_points_count_as_the_arms(make_env):
    env = make_env(among("reach3d", [], "filter.tasks.walls=null", "task.max_speed=1"))
    env.reset(seed=0, options={"goal": [0, 0, 2]})
    for _ in range(16):
        env.set_cloud("wall", WALL.astype(np.float32))
        assert len(env.safety.world.obstacles["wall"].geometry.vertices) == len(WALL)
        info = env.step([0, 1, 0])[-1]
    assert info["nearest"][1] == "wall" and 0.002 < info["clearance"] < 0.01
    env.set_cloud("wall", WALL + np.array([0, 0.2, 0]))
    assert [env.step([0, 1, 0])[-1] for _ in range(8)][-1]["tip"][1] > info["tip"][1] + 0.15


def test_a_cloud_that_comes_nearer_counts_at_once(make_env):
    env = make_env(among("reach3d", [], "filter.tasks.walls=null"))
    env.reset(seed=0, options={"goal": [0, 0, 2]})
    env.set_cloud("wall", WALL + np.array([0, 0.15, 0]))
    for _ in range(3):
        env.step([0, 1, 0])
    env.set_cloud("wall", WALL)
    assert 0.002 < min(env.step([0, 1, 0])[-1]["clearance"] for _ in range(15)) < 0.01


def test_the_points_of_objects_and_of_their_table_are_dropped(make_env):
    env = make_env("pick")
    env.reset(seed=0, options={"objects": {"cube": [0.5, 0.1, 0.02]}})
    cube = np.random.default_rng(0).uniform(-0.021, 0.021, (500, 3)) + np.array([0.5, 0.1, 0.02])
    beside = [[0.5, 0.13, 0.02], [0.4, 0.2, 0.005]]
    env.set_cloud("scan", np.vstack([cube, [[0.4, 0.2, 0.002]], beside]))
    assert rows(env.safety.world.obstacles["scan"].geometry.vertices) == rows(beside)


def test_a_depth_image_gives_the_pinhole_models_points(safety):
    rng, q = np.random.default_rng(0), safety.config.robot.home
    depth, turn = rng.integers(500, 900, (48, 64)).astype(np.uint16), Rotation.random(rng=rng)
    depth[0, :9] = 0
    matrix, (v, u) = np.array([[100, 0, 31.5], [0, 110, 23.5], [0, 0, 1]]), np.nonzero(depth)
    rays = np.linalg.solve(matrix, [u, v, np.ones_like(u)]).T
    expected = turn.apply(rays * depth[v, u, None] / 1000) + FROM_AFAR[:3]
    pose = np.eye(4)
    pose[:3] = np.column_stack([turn.as_matrix(), FROM_AFAR[:3]])
    metres = np.where(depth, depth / 1000, np.nan)
    for name, given in {
        "a": (depth, LENS, pose),
        "b": (metres, matrix, [*pose[:3, 3], *turn.as_quat()]),
    }.items():
        assert rows(safety.set_depth(name, *given, q).geometry.vertices) == rows(expected)


def test_what_a_depth_image_cannot_see_is_remembered_until_it_can(safety):
    def heights_after(depth, pose=FROM_AFAR):
        cloud = safety.set_depth(
            "camera", np.full((48, 64), depth), LENS, pose, safety.config.robot.home
        )
        return dict(
            zip(*np.unique(cloud.geometry.vertices[:, 2].round(6), return_counts=True), strict=True)
        )

    pixels = 48 * 64
    assert heights_after(1.0) == heights_after(1.0) == heights_after(np.nan) == {2: pixels}
    assert heights_after(0.5) == {1.5: pixels, 2: pixels}
    assert heights_after(1.5) == {2.5: pixels}
    assert heights_after(np.inf, [9, 0, 1, 0, 0, 0, 1]) == {2.5: pixels}
    assert heights_after(np.inf) == {}


@pytest.mark.parametrize(
    ("method", "arguments", "message"),
    [
        ("set_cloud", ("scan", WALL.T), "rows of three"),
        ("set_cloud", ("scan", WALL * 1000), "millimetres"),
        ("set_cloud", ("scan", np.broadcast_to(1.0, (5 * 10**6, 3))), "limit of 4,000,000"),
        ("set_depth", ("scan", np.ones((48, 64), int), LENS, FROM_AFAR), "integers millimetres"),
        ("set_cloud", ("table", WALL), "only a cloud"),
        ("set_depth", ("scan", np.full((48, 64), 800.0), LENS, FROM_AFAR), "millimetres"),
        ("set_depth", ("scan", -np.ones((48, 64)), LENS, FROM_AFAR), "negative"),
        ("set_depth", ("scan", np.ones((48, 64, 3)), LENS, FROM_AFAR), "one number for each"),
        ("set_depth", ("scan", np.ones((96, 128)), LENS, FROM_AFAR), "another size"),
        (
            "set_depth",
            ("scan", np.ones((48, 64)), [[100, 0, 0], [0, 99, 0], [31, 23, 1]], FROM_AFAR),
            "intrinsics",
        ),
        ("set_depth", ("scan", np.ones((48, 64)), LENS, np.diag([1, 1, -1, 1])), "pose"),
    ],
)
def test_bad_input_is_refused_and_the_last_cloud_stays(safety, method, arguments, message):
    q = safety.config.robot.home
    before = safety.set_cloud("scan", WALL, q)
    with pytest.raises(ValueError, match=message):
        getattr(safety, method)(*arguments, q)
    assert safety.world.obstacles["scan"] == before


def test_slips_of_units_do_not_erase_the_cloud(safety):
    q = safety.config.robot.home
    with pytest.raises(ValueError, match="radius"):
        safety.set_cloud("scan", WALL, q, radius=4)
    with pytest.raises(ValueError, match="radians"):
        safety.set_cloud("scan", WALL, np.degrees(q))


def test_a_base_that_looks_larger_than_its_shapes_does_not_hold_the_arm(make_env):
    env = make_env(str(Path(__file__).parents[2] / "configs/ur5e.yaml"), "scene.obstacles=[]")
    before = env.reset(seed=0)[1]["tip"]
    angle, z = np.mgrid[0:6.3:0.03, 0:0.09:0.003].reshape(2, -1)
    env.set_cloud("scan", np.column_stack([0.075 * np.cos(angle), 0.075 * np.sin(angle), z]))
    assert [env.step([0, 1, 0])[-1] for _ in range(5)][-1]["tip"][1] > before[1] + 0.15


def test_padding_drops_new_points_near_the_arm_but_cannot_wear_a_wall_away(make_env):
    env = make_env(among("reach3d", [], "filter.tasks.walls=null"))
    env.reset(seed=0, options={"goal": [0, 0, 2]})
    lens, behind_the_wall = [200, 200, 79.5, 79.5], ([0.3, 1.25, 0.5], [0.5**0.5, 0, 0, 0.5**0.5])

    def look(name, depth):
        cloud = env.set_depth(name, np.full((160, 160), depth), lens, behind_the_wall, padding=0.03)
        return len(cloud.geometry.vertices)

    for _ in range(12):
        assert look("wall", 1.0) == 160**2
        info = env.step([0, 1, 0])[-1]
    assert info["nearest"][1] == "wall" and 0.002 < info["clearance"] < 0.02
    assert look("new", 1.0) < 160**2 - 50 and look("wall", np.inf) == 0


def test_a_carried_cube_keeps_clear_of_a_cloud(make_env, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "examples")
    act, env = importlib.import_module("scripted_pick").act, make_env("pick", trace=True)
    seen = env.reset(seed=1, options={"goal": [0.5, 0, 0.2]})[0]
    while seen[-4] < 0.08:
        seen = env.step(act(seen))[0]
    seen = [env.step([0, 0, 0, -1])[0] for _ in range(3)][-1]
    wall = np.mgrid[-0.1:-0.09:1, -0.2:0.2:0.004, 0.01 : seen[-4] - 0.01 : 0.004].reshape(3, -1).T
    wall, gaps = wall + np.array([seen[0], seen[1], 0]), []
    for _ in range(12):
        env.set_cloud("wall", wall)
        for pose in env.step([-1, 0, 0, -1])[-1]["objects"]["cube"]:
            inside = np.abs(Rotation.from_quat(pose[3:]).inv().apply(wall - pose[:3]))
            gaps.append(np.linalg.norm(np.maximum(inside - 0.02, 0), axis=1).min() - 0.004)
    assert 0.003 < min(gaps) < 0.015


def test_the_example_avoids_what_only_its_camera_knows(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "examples")
    example = importlib.import_module("depth_camera")
    assert example.charge(steps=12, looks=False) < 0 < 0.002 < example.charge(steps=20) < 0.02
