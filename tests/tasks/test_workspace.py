"""Where episodes begin and end, and what is said about the places that are left out."""

from contextlib import closing

import numpy as np
import panda
import pytest
from commands import stess
from oracles import FLANGE, StockPanda, random_joints
from PIL import Image

from stess_ray import ConfigError, SafetyFilter, load_config
from stess_ray.arms.simulated import SimulatedArm
from stess_ray.safety.placement import Placer
from stess_ray.tasks.region import survey_region

CUBBY = """
extends: reach3d
scene:
  obstacles:
    - {shape: box, name: floor, position: [0.68, -0.2, 0.2], size: [0.24, 0.4, 0.02]}
    - {shape: box, name: roof, position: [0.68, -0.2, 0.44], size: [0.24, 0.4, 0.02]}
    - {shape: box, name: near, position: [0.68, 0.01, 0.25], size: [0.24, 0.02, 0.4]}
    - {shape: box, name: far, position: [0.68, -0.41, 0.25], size: [0.24, 0.02, 0.4]}
"""
INSIDE = np.array([[0.6, -0.36, 0.25], [0.74, -0.04, 0.39]])
ONLY_INSIDE = [f"task.region_low={INSIDE[0].tolist()}", f"task.region_high={INSIDE[1].tolist()}"]
TILTING = "filter.tasks.vertical=null"


@pytest.fixture
def cubby(tmp_path):
    (tmp_path / "cubby.yaml").write_text(CUBBY)
    return tmp_path / "cubby.yaml"


@pytest.mark.parametrize("tool", ["hand", "rod"])
def test_wherever_a_free_pose_has_the_tip_a_goal_may_be(cubby, tool):
    """The poses are drawn blindly, and PyBullet says which are free."""
    config = load_config(cubby, [TILTING, "filter.tasks.walls=null", f"robot.tool={tool}"])
    stock, rng, tips = StockPanda(config), np.random.default_rng(0), []
    with closing(SimulatedArm(config)) as arm:
        while len(tips) < 300:
            q = random_joints(rng)
            (tip,) = stock.tips([q])
            if q[3] < -0.7 and (np.abs(tip - [0.6, -0.2, 0.3]) < 0.25).all():
                arm.reset(q)
                tips += [tip] * (arm.audit().clearance > 0.015)
    placer = Placer(SafetyFilter(config))
    assert sum(placer.find(tip, 0.005) is None for tip in tips) <= 1


def test_goals_and_starts_fall_in_a_cubby_as_often_as_its_volume_says(make_env, cubby):
    region = "task={start: random, region_low: [0.4, -0.45, 0.15], region_high: [0.75, 0, 0.5]}"
    env = make_env(cubby, TILTING, region)
    infos = [env.reset(seed=seed)[1] for seed in range(500)]
    of_the_region = np.prod(INSIDE[1] - INSIDE[0]) / (0.35 * 0.45 * 0.35)
    for key in ("goal", "tip"):
        points = np.array([info[key] for info in infos])
        share = ((points > INSIDE[0]) & (points < INSIDE[1])).all(axis=1).mean()
        assert of_the_region < share < 2 * of_the_region
    assert min(info["clearance"] for info in infos) > 0.005


def test_a_reset_does_not_depend_on_the_episodes_before_it(make_env, cubby):
    env = make_env(cubby, TILTING, "task.start=random", *ONLY_INSIDE, trace=True)
    first = env.reset(seed=1)[1]["q"]
    for action in np.random.default_rng(0).uniform(-1, 1, (20, 3)):
        env.step(action)
    assert (env.reset(seed=1)[1]["q"] == first).all()


@pytest.mark.parametrize(
    ("overrides", "cause", "share"),
    [
        (["task.region_high=[0.5, 0.45, 0.3]", "filter.tasks.walls.y=[0, 1]"], "task 'walls'", 0.5),
        (
            ["task.region_low=[0.6, -0.3, 0.18]", "task.region_high=[0.7, -0.1, 0.22]", TILTING],
            "blocked by 'floor'",
            1,
        ),
        (["task.region_low=[2, 0, 0]", "task.region_high=[3, 1, 1]"], "out of reach", 1),
        (ONLY_INSIDE, "task 'vertical'", 1),
    ],
)
def test_a_survey_names_what_rejects_points(cubby, overrides, cause, share):
    survey = survey_region(SafetyFilter.from_config(cubby, overrides), 150)
    blamed = sum(count for why, count in survey.causes.items() if cause in str(why))
    assert blamed / 150 == pytest.approx(share, abs=0.13)


def test_a_region_that_a_task_rules_out_is_refused_or_warned_of(make_env, cubby):
    with pytest.raises(ConfigError, match=r"task\.goal: \d+% .*the task 'vertical'"):
        make_env(cubby, *ONLY_INSIDE)
    with pytest.warns(UserWarning, match="ruled out by the task 'walls'"):
        make_env(cubby, "filter.tasks.walls.y=[-0.05, 1]")


@pytest.mark.parametrize("start", ["home", "random", "[0.45, 0.1, 0.5]"])
@pytest.mark.parametrize("direction", [[1, 0, 0], [0, 0.6, -0.8]])
def test_an_episode_starts_where_the_stack_holds(make_env, cubby, start, direction):
    turned, high = f"filter.tasks.vertical.direction={direction}", "task.region_low=[0.3, 0, 0.3]"
    env = make_env(cubby, turned, high, f"task.start={start}", "task.region_high=[0.6, 0.3, 0.6]")
    env.reset(seed=0)
    stock = StockPanda(env.config)
    stock.pose(env.arm.q)
    assert stock.frame(FLANGE)[1][:, 2] == pytest.approx(direction, abs=1e-4)
    assert ((env.arm.q > panda.LOWER) & (env.arm.q < panda.UPPER)).all()
    assert env.step([0, 0, 0])[-1]["status"] == "ok"


def test_a_home_that_meets_the_stack_is_kept_and_a_stack_that_cannot_hold_is_refused(make_env):
    env = make_env("reach3d")
    env.reset()
    assert tuple(env.arm.q) == env.config.robot.home
    env.safety.set_task("high", {"type": "walls", "priority": 2, "z": [2, 3]})
    with pytest.raises(ConfigError, match=r"robot\.home breaks 'high'"):
        env.reset()


@pytest.mark.parametrize("start", ["home", pytest.param("random", marks=pytest.mark.slow)])
def test_show_draws_a_scene_that_overlaps_the_arm_and_its_advice_works(tmp_path, start):
    (tmp_path / "stand.yaml").write_text(
        "cuboid: {stand: {dims: [0.3, 0.3, 0.45], pose: [0, 0, 0.225, 1, 0, 0, 0]}}"
    )
    settings = ["reach3d", "scene.obstacles=[]", "scene.file=stand.yaml", f"task.start={start}"]
    shown = stess("show", *settings, cwd=tmp_path)
    assert shown.returncode == 2
    assert "stands on 'stand', lower a scene.file with scene.offset by 0.45 m" in shown.stderr
    pixels = np.asarray(Image.open(tmp_path / "reach3d.stess.png").convert("RGB"))
    assert (pixels == (0xD0, 0, 0)).all(axis=2).sum() > 500
    mended = stess("show", *settings, "scene.offset=[0, 0, -0.45]", cwd=tmp_path)
    assert mended.returncode == 0 and "are rejected" in mended.stdout
