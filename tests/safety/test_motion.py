"""The filter lets the arm move as asked. Tips come from read-back joints and PyBullet's Panda."""

import numpy as np
import pytest
from oracles import StockPanda

FAR_GOAL = {"goal": [0.9, 0.9, 0.9]}


def drive(env, action, steps):
    infos = [env.step(action)[-1] for _ in range(steps)]
    assert not any(info["contacts"] for info in infos)
    return np.vstack([info["q"] for info in infos]), infos[-1]


def joint_speeds(q):
    return np.abs(np.diff(q, axis=0)).max(axis=1) / 0.005


@pytest.mark.parametrize(
    ("preset", "speed", "start", "action"),
    [
        ("free", 0.05, None, [-1, -0.5]),
        ("free", 0.5, [0.05, 0, 0.77], [-1, 0]),
        ("reach3d", 0.5, [0.4, 0.3, 0.3], [0, -1, 0.2]),
        ("reach3d", 1.0, [0.5, 0.44, 0.3], [0, -1, 0]),
    ],
)
def test_free_motion_reaches_the_commanded_speed(make_env, preset, speed, start, action):
    env = make_env(preset, f"task.max_speed={speed}", "scene.obstacles=[]", trace=True)
    env.reset(options=FAR_GOAL | {"start": start})
    q, info = drive(env, action, 4)
    tips = StockPanda(env.config).tips(q[[-23, -1]])
    velocity = (tips[1] - tips[0])[: len(action)] / 0.11
    assert velocity / speed == pytest.approx(action, abs=0.01)
    assert info["executed_action"] == pytest.approx(action, abs=0.01)
    assert info["blocked_by"] == ()


@pytest.mark.parametrize("preset", ["cylinders", "spheres"])
def test_rod_gets_close_slides_and_backs_away(make_env, preset):
    env = make_env(preset, trace=True)
    env.reset(options=FAR_GOAL | {"start": [-0.25, 0.07, 0.77]})
    _, info = drive(env, [0, -1], 12)
    assert 0.004 < info["clearance"] < 0.008
    assert info["blocked_by"] == ("obstacles",)
    assert drive(env, [0, 1], 2)[1]["executed_action"] == pytest.approx([0, 1], abs=0.01)
    assert drive(env, [-0.2, -1], 40)[1]["tip"][1] < -0.04


@pytest.mark.parametrize(("tool", "nearest"), [("hand", 0.012), ("rod", 0.008)])
def test_tool_presses_on_a_plate_and_slides_along_it(make_env, tool, nearest):
    plate = "{shape: box, position: [0.5, 0, 0.1], size: [0.5, 1.2, 0.001]}"
    env = make_env("reach3d", f"robot.tool={tool}", f"scene.obstacles=[{plate}]", trace=True)
    env.reset(options=FAR_GOAL | {"start": [0.45, -0.3, 0.25]})
    assert 0.004 < drive(env, [0, 0, -1], 20)[1]["clearance"] < nearest
    _, info = drive(env, [0, 0.6, -0.5], 10)
    assert info["clearance"] < nearest
    assert info["executed_action"] == pytest.approx([0, 0.6, 0], abs=0.03)
    assert drive(env, [0, 0, 1], 4)[1]["executed_action"][2] == pytest.approx(1, abs=0.02)


@pytest.mark.parametrize("solver", ["daqp", "osqp"])
def test_calm_at_the_edge_of_reach(make_env, solver):
    env = make_env("free", f"filter.solver={solver}", trace=True)
    env.reset(options=FAR_GOAL)
    q, info = drive(env, [-1, -1], 200)
    assert joint_speeds(q).max() < 1
    assert joint_speeds(q[-100:]).max() < 1e-3
    assert np.linalg.norm(info["tip"][:2] - [-0.4, -0.3]) < 0.12
    assert drive(env, [1, 1], 10)[1]["executed_action"] == pytest.approx([1, 1], abs=0.05)


@pytest.mark.parametrize("preset", ["cylinders", "spheres", "pocket"])
@pytest.mark.parametrize("speed", [0.05, 0.5])
def test_plane_and_walls_hold_braking_included(make_env, preset, speed):
    env = make_env(preset, f"task.max_speed={speed}", trace=True)
    env.reset(options=FAR_GOAL | {"start": [0.05, 0.15, 0.77]})
    rng, rows = np.random.default_rng(0), [drive(env, [1, 0.2], 20)[0]]
    for _ in range(60):
        action = np.clip(3 * rng.normal(size=2), -1, 1) if rng.random() < 0.8 else [np.nan, 0]
        rows.append(drive(env, action, rng.integers(1, 20))[0])
    tips = StockPanda(env.config).tips(np.vstack(rows)[::2])
    assert np.abs(tips[:, 2] - 0.77).max() < 0.002
    assert (tips[:, :2] > np.array([-0.4, -0.3]) - 0.001).all()
    assert (tips[:, :2] < np.array([0.1, 0.2]) + 0.001).all()
    assert tips[:, 0].max() > 0.09


def test_no_action_means_no_motion(make_env):
    env = make_env("cylinders", trace=True)
    start = env.reset()[1]["tip"]
    q, info = drive(env, [0, 0], 100)
    assert np.linalg.norm(info["tip"] - start) < 2e-4
    assert joint_speeds(q[-50:]).max() < 1e-3


@pytest.mark.parametrize("action", [[0, 0, -1], [0.4, 0, -1], [0.2, 0, -0.2], [0, 0.2, -1]])
def test_the_hand_settles_on_edges(make_env, action):
    env = make_env("reach3d", trace=True)
    env.reset(options=FAR_GOAL)
    q, info = drive(env, action, 80)
    assert np.abs(np.diff(q[-400:], 2, axis=0)).max() / 0.005**2 < 0.2 and info["clearance"] < 0.01


@pytest.mark.parametrize("start", [[0.5, 0.25, 0.25], [0.45, 0.22, 0.12], [0.52, 0.28, 0.33]])
def test_a_rod_that_may_tilt_slides_along_a_face(make_env, start):
    free = "robot.tool=rod", "task.start=random", "filter.tasks.vertical.enabled=false"
    env = make_env("reach3d", *free, trace=True)
    env.reset(seed=0, options=FAR_GOAL | {"start": start})
    before = drive(env, [0, -1, 0], 30)[1]["tip"]
    assert drive(env, [0.3, -0.3, 0], 10)[1]["tip"][0] - before[0] > 0.7 * 0.165


def test_the_arm_leaves_a_margin_promptly(make_env):
    env = make_env("reach3d", "scene.obstacles=[]", "filter.margin=0.02", trace=True)
    tip = env.reset(options=FAR_GOAL)[1]["tip"]
    env.add_obstacle({"shape": "sphere", "position": tip - [0, 0, 0.065], "radius": 0.05})
    assert env.arm.audit().clearance < 0.008
    drive(env, [0, 0, 0], 2)
    assert drive(env, [0, 0, 0], 1)[1]["clearance"] > 0.02


def test_stiff_gains_do_not_fling_the_arm_back_from_a_wall(make_env):
    wall = "scene.obstacles=[{shape: box, position: [0.5, 0.35, 0.6], size: [0.6, 0.02, 0.5]}]"
    stiff = "filter.tasks={obstacles: {kp: 2500, kd: 100}, joint_limits: {acceleration_share: 0.8}}"
    env = make_env("reach3d", wall, stiff, "task.max_speed=1", trace=True)
    env.reset(options=FAR_GOAL | {"start": [0.5, -0.35, 0.45]})
    reached = StockPanda(env.config).tips(drive(env, [0, 1, 0], 14)[0])[:, 1]
    assert reached[-1] > 0.22 and (np.maximum.accumulate(reached) - reached).max() < 0.015
