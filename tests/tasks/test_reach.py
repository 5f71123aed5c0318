"""Reaching with an orientation, with a region for starts, and to rest."""

import numpy as np
import pytest
from oracles import HAND, StockPanda
from scipy.spatial.transform import Rotation

from stess_ray import ConfigError, load_config

FREE = "scene.obstacles=[]", "filter.tasks.vertical=null"
NEAR = "task={region_low: [0.35, -0.2, 0.3], region_high: [0.55, 0.2, 0.5], max_speed: 0.25}"


def follow_the_baseline(env, **reset):
    observation, over = env.reset(**reset)[0], False
    while not over:
        observation, _, terminated, truncated, info = env.step(env.task.baseline(observation))
        over = terminated or truncated
    return observation, info


def test_success_needs_the_orientation(make_env):
    env = make_env("reach3d", *FREE, NEAR, "task={control: pose, orientation: random}")
    stock, down = StockPanda(env.config), Rotation.from_euler("x", np.pi)
    for turn in Rotation.from_rotvec([[0, 0, 1.2], [0.6, 0, 0], [0, -0.5, 0.5]]):
        options = {"goal": [0.31, 0, 0.49], "orientation": (turn * down).as_quat()}
        _, info = follow_the_baseline(env, options=options)
        stock.pose(env.arm.q)
        missed = (turn * down * Rotation.from_matrix(stock.frame(HAND)[1]).inv()).magnitude()
        assert info["is_success"] and 0.03 < missed < 0.15


def test_random_orientations_spread_around_homes_and_can_be_reached(make_env):
    env = make_env("reach3d", *FREE, NEAR, "task={control: pose, orientation: random}")
    ends = [follow_the_baseline(env, seed=seed) for seed in range(15)]
    tilts = [np.arccos(-np.cross(row[-6:-3], row[-3:])[2]) for row, _ in ends]
    assert 0.6 < max(tilts) < 1.001 and sum(info["is_success"] for _, info in ends) >= 14


def test_an_orientation_that_a_task_rules_out_is_refused(make_env):
    with pytest.raises(ConfigError, match=r"task\.orientation: .*'vertical'"):
        make_env("reach3d", "task={control: pose, goal: [0.3, 0, 0.6], orientation: [0, 0, 0, 1]}")
    with pytest.raises(ConfigError, match="needs control: pose or joints"):
        load_config("reach3d", ["task.orientation=random"])


def test_starts_and_goals_have_their_own_regions(make_env):
    starts = "task={start: random, start_low: [0.3, 0.3, 0.5], start_high: [0.4, 0.4, 0.6]}"
    env = make_env("reach3d", *FREE, NEAR, starts)
    for seed in range(20):
        info = env.reset(seed=seed)[1]
        assert 0.299 < info["tip"][1] < 0.401 and abs(info["goal"][1]) < 0.2


@pytest.mark.parametrize("at_rest", [False, True])
def test_flying_through_the_goal_is_no_arrival_at_rest(make_env, at_rest):
    env = make_env("reach3d", *FREE, NEAR, *["task.arrival_speed=0.02"] * at_rest)
    goal = env.reset()[1]["tip"] + (0, 0.2, 0)
    env.reset(options={"goal": goal})
    assert any(env.step([0, 1, 0])[-1]["is_success"] for _ in range(10)) != at_rest
    observation, info = follow_the_baseline(env, options={"goal": goal})
    assert info["is_success"] and (np.linalg.norm(observation[3:6]) < 0.02) == at_rest
    assert ("velocity" in env.config.learner.inputs) == at_rest


def test_the_joints_among_the_inputs(make_env):
    env = make_env("reach3d", "learner.inputs=[joints, offset]")
    observation, (centre, matrix) = env.reset(seed=0)[0], env.traits.scaling
    assert observation[6:13] == pytest.approx(env.config.robot.home)
    assert matrix.shape == (23, 10) and np.abs((observation - centre) @ matrix).max() < 4
