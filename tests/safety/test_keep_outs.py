"""Inequalities above the action are never entered by 1 mm. Tips come from PyBullet's own Panda."""

import numpy as np
import pytest
from oracles import StockPanda

from stess_ray import SafetyFilter, load_config
from stess_ray.experiments.verify import verify

FAR = {"goal": [0, 0, 3]}
EMPTY = "scene.obstacles=[]"
KEEP_OUTS = [
    "type: walls, x: [0.25, 0.5], z: [0.3, 0.6]",
    "type: projection, onto: point, origin: [0.45, 0.1, 0.3], distance: 0.15, relation: '>'",
    "type: projection, onto: point, origin: [0.35, 0, 0.45], distance: 0.15, relation: '<'",
    "type: projection, onto: line, origin: [0.4, -0.1, 0], distance: 0.08, relation: '>'",
    "type: projection, link: link4, onto: plane, origin: [0, 0, 0.58], relation: '>'",
    "type: alignment, direction: [0, 0, -1], angle: 0.3, relation: '<'",
    "type: joint_pose, positions: {1: -0.2}, relation: '>'",
]


@pytest.mark.parametrize("speed", [0.5, 1, 2])
def test_walls_hold_at_any_speed(make_env, speed):
    env = make_env("reach3d", EMPTY, f"task.max_speed={speed}", trace=True)
    env.reset(options=FAR)
    actions = [[-1, -1, -1]] * 21 + [[-1, 1, 1]] * 9 + [[0, 1, 0]] * 21
    tips = StockPanda(env.config).tips(np.vstack([env.step(action)[-1]["q"] for action in actions]))
    assert (tips > [0.199, -0.451, 0.029]).all() and (tips < [0.751, 0.451, 0.701]).all()
    assert tips[:, 0].min() < 0.202 and np.ptp(tips[:, 1]) > 0.88


@pytest.mark.parametrize("task", KEEP_OUTS)
def test_the_braking_check_alone_holds_each_kind(task):
    """With this kp, the task's own row brakes far too late."""
    stack = f"filter.tasks={{vertical: null, walls: null, ours: {{priority: 3, kp: 2e4, {task}}}}}"
    fast = "task={control: pose, max_speed: 2, max_spin: 4}"
    result = verify(load_config("reach3d", [EMPTY, fast, stack]), 350)
    assert result.faults == [] and 1e-5 < result.depths["ours"] < 0.001


def test_a_wall_gives_way_to_a_higher_task_that_contradicts_it(make_env):
    env = make_env("reach3d", EMPTY, "filter.tasks.walls.x=[0.2, 0.35]")
    env.reset(options=FAR | {"start": [0.32, 0, 0.4]})
    env.safety.set_task("pull", {"type": "tracking", "priority": 2, "target": [0.4, 0, 0.4]})
    info = [env.step([0, 0, 0]) for _ in range(30)][-1][-1]
    assert info["tip"][0] == pytest.approx(0.4, abs=0.002) and "walls" in info["status"]


def test_a_wall_gives_way_to_an_obstacle_that_comes(make_env):
    env = make_env(
        "reach3d",
        EMPTY,
        "filter.tasks.walls={x: [0.39, 0.41], y: [-0.01, 0.01], z: [0.39, 0.41]}",
        "task.start=[0.4,0,0.4]",
        "task.goal=[0.4,0,0.4]",
    )
    env.reset(options=FAR)
    env.add_obstacle(
        {"shape": "box", "position": [0.4, 0, 0.3], "size": [0.3, 0.3, 0.1]}, [0, 0, 0.05]
    )
    infos = [env.step([0, 0, 0])[-1] for _ in range(20)]
    assert not any(info["contacts"] for info in infos) and infos[-1]["tip"][2] > 0.45


def test_an_arm_that_is_put_outside_comes_back_and_gets_no_farther_out(make_env):
    env = make_env("reach3d", EMPTY, "task.max_speed=1", trace=True)
    start = env.reset(options=FAR)[1]["tip"]
    env.safety.set_task("walls", {"type": "walls", "priority": 3, "z": [0, start[2] - 0.05]})
    q = np.vstack([env.step([0, (-1) ** (step // 3), 1])[-1]["q"] for step in range(30)])
    heights = StockPanda(env.config).tips(q)[:, 2] - (start[2] - 0.05)
    assert (heights < np.minimum.accumulate(heights).clip(0) + 0.001).all() and heights[-1] < 0.001


@pytest.mark.parametrize("seed", [3, 7, 9])
def test_a_weak_arm_is_never_pinned_against_a_keep_out(seed):
    safety = SafetyFilter.from_config("reach3d", [EMPTY, "robot.max_acceleration=1"])
    state, standing = (np.array(safety.config.robot.home), np.zeros(7)), 0
    for action in np.random.default_rng(seed).uniform(-1, 1, (18, 3)).repeat(220, axis=0):
        safety.step(*state, action)
        state = safety.setpoint
        standing += not state[1].any()
    assert standing < 20
