"""The guarantee among objects, judged on PyBullet's poses and forces."""

import numpy as np
import pytest
from handling import contacts, force, go, grasp, hide_objects, hold, poses
from scipy.spatial.transform import Rotation

from stess_ray import SafetyFilter, load_config
from stess_ray.arms.engine import bullet
from stess_ray.config.simulation import IMPERFECT
from stess_ray.experiments.verify import verify

CUBE = 0.5, 0, 0.02
WALL = "scene.obstacles=[{shape: box, position: [0.655, 0, 0.015], size: [0.01, 0.5, 0.03]}]"
CORNERS = 0.02 * (2 * np.indices((2, 2, 2)).reshape(3, -1).T - 1)


def begin(make_env, preset, *overrides, **objects):
    env = make_env(preset, *overrides, trace=True)
    env.reset(seed=0, options={"objects": {"cube": CUBE} | objects})
    return env


def corners(infos):
    rows = poses(infos)
    return CORNERS @ Rotation.from_quat(rows[:, 3:]).as_matrix().mT + rows[:, None, :3]


def shove(env):
    go(env, np.array([0.42, 0, 0.07]), steps=6)
    go(env, np.array([0.42, 0, 0.02]), steps=5)
    return hold(env, (1, 0, 0), 10)


def test_the_hand_stops_on_top_of_an_object_and_would_crush_it_without_the_filter(make_env):
    infos = hold(begin(make_env, "push"), (0, 0, -1), 10)
    assert not contacts(infos) and force(infos) < 1 and infos[-1]["tip"][2] < 0.056
    hide_objects(env := begin(make_env, "push"))
    infos = hold(env, (0, 0, -1), 10)
    assert contacts(infos) and force(infos) > 30
    assert ("fingers", "cube") in [info["nearest"] for info in infos if info["contacts"]]


def test_an_object_is_pushed_up_to_a_wall_and_not_into_it(make_env):
    infos = shove(begin(make_env, "push", WALL))
    assert not contacts(infos) and 0 < force(infos) < 10
    assert 0.62 < corners(infos)[..., 0].max() < 0.6505
    hide_objects(env := begin(make_env, "push", WALL))
    assert force(shove(env)) > 30


def test_a_row_of_objects_is_not_crushed_either(make_env):
    cube = "{{shape: box, name: {}, size: [0.04, 0.04, 0.04]}}".format
    objects = f"scene.objects=[{', '.join(map(cube, ('cube', 'second', 'third')))}]"
    infos = shove(
        begin(make_env, "push", WALL, objects, second=(0.545, 0, 0.02), third=(0.59, 0, 0.02))
    )
    assert not contacts(infos) and force(infos) < 10 and poses(infos, "third")[-1, 0] > 0.6


def test_an_object_that_is_pushed_high_does_not_tip_under_the_hand(make_env):
    env = begin(make_env, "push")
    go(env, np.array([0.42, 0, 0.043]))
    infos = hold(env, (1, 0, 0), 2) + hold(env, (1, 0, -0.3), 3)
    assert not contacts(infos) and force(infos) < 15


def test_a_held_object_keeps_off_a_wall_and_can_be_set_down(make_env):
    env = begin(make_env, "pick", WALL.replace("0.015]", "0.02]").replace("0.03]", "0.04]"))
    go(env, np.array([0.5, 0, 0.07]), 1, steps=2)
    grasp(env, CUBE)
    infos = hold(env, (1, 0, 0, -1), 8)
    assert not contacts(infos) and 0.63 < corners(infos)[..., 0].max() < 0.647
    infos = hold(env, (-1, 0, 1, -1), 3) + hold(env, (0, 0, -1, -1), 16)
    assert not contacts(infos) and force(infos) < 5
    assert poses(infos)[:, 2].max() > 0.1 and 0 < corners(infos)[-1, :, 2].min() < 0.0015


def test_fingers_do_not_close_over_an_object_that_the_hand_is_coming_down_on(make_env):
    for closing_after in range(1, 4):
        env = begin(make_env, "pick")
        go(env, np.array([0.5, 0.017, 0.2]), 1, steps=6)
        infos = hold(env, (0, 0, -1, 1), closing_after) + hold(env, (0, 0, -1, -1), 6)
        assert not contacts(infos) and force(infos) < 15


def test_a_part_that_may_not_touch_keeps_off_an_object(make_env):
    camera = "{shape: sphere, name: camera, link: tip, position: [0.06, 0, 0], radius: 0.01%s}"
    infos = shove(begin(make_env, "push", f"robot.attached=[{camera % ''}]", cube=(0.55, 0, 0.02)))
    assert not contacts(infos) and poses(infos)[-1, 0] == pytest.approx(0.55, abs=1e-3)
    env = begin(
        make_env, "push", f"robot.attached=[{camera % ', may_touch: true'}]", cube=(0.55, 0, 0.02)
    )
    assert not contacts(infos := shove(env)) and poses(infos)[-1, 0] > 0.65
    hide_objects(
        env := begin(make_env, "push", f"robot.attached=[{camera % ''}]", cube=(0.55, 0, 0.02))
    )
    assert ("camera", "cube") in [info["nearest"] for info in shove(env) if info["contacts"]]


@pytest.mark.parametrize(("preset", "overrides"), [("pick_bin", ()), ("stack", IMPERFECT)])
def test_verify_attacks_the_objects(preset, overrides):
    result = verify(load_config(preset, overrides), 240)
    assert not result.faults and result.touches > 20 and 0.5 < result.force < 30


def test_verify_finds_a_filter_that_does_not_know_the_objects(monkeypatch):
    monkeypatch.setattr(
        "stess_ray.envs.handling.Handling.before_tick",
        lambda self, q: self._safety.place_objects(q, [[0, 0, 9, 0, 0, 0, 1]]),
    )
    assert "an object was pressed" in "; ".join(verify(load_config("push"), 240).faults)


def test_a_filter_by_itself_must_be_told_where_the_objects_are():
    safety = SafetyFilter.from_config("pick")
    q = np.array(safety.config.robot.home)
    with pytest.raises(RuntimeError, match="place_objects"):
        safety.step(q, 0 * q)
    with pytest.raises(ValueError, match="finite"):
        safety.place_objects(q, [[np.nan, 0, 0, 0, 0, 0, 1]])
    safety.place_objects(q, [[*CUBE, 0, 0, 0, 1]], gap=0.08)
    assert np.isfinite(safety.step(q, 0 * q, [0, 0, -1, 1]).ddq).all()


def test_the_heaviest_objects_are_pushed_below_the_limit_while_the_hand_presses_down(make_env):
    cube = "{{shape: box, name: {}, size: [0.04, 0.04, 0.04], mass: 0.4, friction: 0.6}}".format
    env = begin(
        make_env, "push", f"scene.objects=[{cube('cube')}, {cube('next')}]", next=(0.55, 0, 0.02)
    )
    go(env, np.array([0.38, 0, 0.03]))
    infos = hold(env, (1, 0, -1), 8)
    assert not contacts(infos) and 5 < force(infos) < 25 and poses(infos, "next")[-1, 0] > 0.7


def test_a_hand_that_is_tilted_far_still_holds_its_object(make_env):
    env = begin(make_env, "pick", "task.control=pose", "filter.tasks.vertical=null")
    for point, fingers in (((0.5, 0, 0.02), 1), ((0.5, 0, 0.02), -1), ((0.5, 0, 0.22), -1)):
        go(env, np.array(point), 0, 0, 0, fingers, steps=8)
    infos = hold(env, (0, 0, 0, 1, 0, 0, -1), 6) + hold(env, (-0.5, 0, 0, 0, 0, 0, -1), 4)
    assert not contacts(infos) and poses(infos)[-1, 2] > 0.15 and poses(infos)[-1, 0] < 0.43


def test_the_hand_stops_before_it_lets_go(make_env):
    env = begin(make_env, "pick")
    grasp(env, CUBE)
    go(env, np.array([0.4, 0, 0.2]), -1)
    infos = hold(env, (1, 0, 0, -1), 2) + hold(env, (1, 0, 0, 1), 4)
    gaps, joints = (np.concatenate([info[key] for info in infos]) for key in ("gap", "q"))
    speeds, opening = np.abs(np.diff(joints, axis=0)).max(axis=1) / 0.005, np.argmax(gaps > 0.045)
    assert speeds[:opening].max() > 0.5 and speeds[opening] < 0.05


@pytest.mark.parametrize("steps", range(4, 12))
def test_a_hand_that_is_coming_down_stops_above_an_object_that_slips_out(make_env, steps):
    env = begin(make_env, "pick")
    grasp(env, CUBE)
    go(env, np.array([0.5, -0.2, 0.18]), -1)
    infos = hold(env, (0, 0.3, -1, -1), steps)
    (cube,) = env.arm._loose
    for friction, count in ((0.01, 1), (0.5, 3)):  # it slips for a moment
        bullet.changeDynamics(cube, -1, lateralFriction=friction, physicsClientId=env.arm.client)
        infos += hold(env, (0, 0.3, -1, -1), count)
    assert not contacts(infos) and poses(infos)[-1, 2] < 0.03


def test_an_attachment_is_refused_inside_an_object(make_env):
    env = begin(make_env, "push", cube=(0.58, 0, 0.02))
    go(env, np.array([0.5, 0, 0.02]))
    ball = {"shape": "sphere", "name": "ball", "link": "tip", "radius": 0.01}
    with pytest.raises(ValueError, match="'ball' would touch 'cube'"):
        env.attach(ball | {"position": [0.08, 0, -0.01]})
    env.attach(ball | {"position": [-0.08, 0, -0.01]})
    assert not contacts(infos := hold(env, (1, 0, 0), 5)) and poses(infos)[-1, 0] > 0.6


def test_a_held_object_that_may_not_sink_so_fast_blocks_the_action(make_env):
    env = begin(make_env, "pick")
    grasp(env, CUBE)
    go(env, np.array([0.5, 0, 0.15]), -1)
    assert "obstacles" not in hold(env, (0, 0, -0.1, -1), 1)[0]["blocked_by"]
    assert "obstacles" in hold(env, (0, 0, -1, -1), 1)[0]["blocked_by"]
