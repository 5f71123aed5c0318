"""The guarantee among meshes and clouds, and how near the arm gets to them."""

import copy
import gc
import pickle
from pathlib import Path

import numpy as np
import pytest
from surfaces import among, as_cloud, as_mesh, bowl, boxes, shelf

from stess_ray import SafetyFilter
from stess_ray.experiments.verify import verify

FAR_GOAL = {"goal": [0, 0, 2]}
FREE = "filter.tasks.walls=null", "task.max_steps=1000"
BOWL_AT = [0.5, 0, 0.05]


@pytest.fixture
def judge(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
    from coal_judge import CoalJudge

    return CoalJudge


def drive(env, info, target, steps):
    infos = [info]
    for _ in range(steps):
        way = (target - infos[-1]["tip"]) / env.config.task.step_length
        infos.append(env.step(way / max(np.abs(way).max(), 1))[-1])
    return infos[1:]


@pytest.mark.parametrize(
    "surface",
    [
        as_mesh(shelf(), position=[0.65, 0.1, 0]),
        as_cloud(bowl(0.25, 0.2), 3000, 0.002, position=[0.5, 0.1, 0.05]),
    ],
    ids=["shelf", "scanned bowl"],
)
def test_hostile_actions_come_near_but_never_touch(surface, judge):
    config, ticks = among("reach3d", [surface], *FREE, "task.max_speed=1"), []
    result = verify(config, 250, after_step=lambda info: ticks.append(info["q"]))
    assert not result.faults and result.travelled > 0.25 * result.commanded
    assert 0.002 < judge(surface).least_gap(np.vstack(ticks)) < 0.012


def test_the_hand_reaches_the_bottom_of_a_bowl(make_env):
    env = make_env(among("reach3d", [as_mesh(bowl(), position=BOWL_AT)], *FREE))
    info = env.reset(seed=0, options=FAR_GOAL | {"start": [0.5, 0, 0.4]})[1]
    infos = drive(env, info, np.array([0.5, 0, 0]), 30)
    assert not any(info["contacts"] or info["status"].startswith("braking") for info in infos)
    assert np.linalg.norm(infos[-1]["tip"] - BOWL_AT) < 0.025 and infos[-1]["clearance"] < 0.01


@pytest.mark.parametrize("kind", ["coarse", "fine", "cloud"])
def test_the_hand_slides_along_one_face_and_stops_gently_at_the_next(make_env, kind):
    corner = boxes(((0.4, 0.8, 0.02), (0.5, 0, 0.2)), ((0.4, 0.02, 0.3), (0.5, 0.35, 0.35)))
    surface = as_mesh(corner.subdivide(iterations=5) if kind == "fine" else corner)
    env = make_env(
        among("reach3d", [as_cloud(corner, 100_000) if kind == "cloud" else surface], *FREE)
    )
    env.reset(seed=0, options=FAR_GOAL | {"start": [0.5, -0.3, 0.25]})
    infos = [env.step([0, 0.7, -0.3])[-1] for _ in range(30)]
    assert np.mean([info["executed_action"][1] for info in infos[4:10]]) > 0.6
    assert not any(info["status"].startswith("braking") for info in infos)
    assert infos[-1]["tip"][1] > 0.2 and np.abs(env.arm.dq).max() < 0.05


@pytest.mark.parametrize("make", [as_mesh, lambda mesh, **at: as_cloud(mesh, 5000, **at)])
def test_the_audit_agrees_with_coal_and_sees_a_contact(make_env, make, judge):
    surface = make(bowl(), position=BOWL_AT, name="bowl")
    env = make_env(
        among("reach3d", [surface], *FREE, "filter.tasks.obstacles.enabled=false"), trace=True
    )
    info = env.reset(seed=0, options=FAR_GOAL | {"start": [0.55, 0, 0.3]})[1]
    infos = drive(env, info, np.array([0.55, 0, 0.03]), 12)
    hit = next(step for step, info in enumerate(infos) if info["contacts"])
    gaps = [judge(surface).least_gap(info["q"], 0.05) for info in infos[: hit + 1]]
    assert gaps[-1] <= 0 < gaps[-2] < 0.05 and infos[hit]["nearest"][1] == "bowl"
    steps = zip(infos[:hit], gaps[:hit], strict=True)
    near = [(info["clearance"], gap) for info, gap in steps if "bowl" in info["nearest"]]
    assert near and all(abs(ours - theirs) < 0.002 for ours, theirs in near)


def test_a_mesh_can_be_added_moved_and_removed(make_env):
    env = make_env(among("reach3d", [], *FREE))
    tip = env.reset(seed=0, options=FAR_GOAL)[1]["tip"]
    sheet = {"vertices": [[-0.2, -0.2, 0], [0.2, -0.2, 0], [0, 0.2, 0]], "triangles": [[0, 1, 2]]}
    name = env.add_obstacle({"shape": "mesh", **sheet})
    env.move_obstacle(name, tip - (0, 0, 0.1), velocity=[0, 0, 0.1])
    infos = [env.step([0, 0, 0])[-1] for _ in range(15)]
    assert not any(info["contacts"] for info in infos) and infos[-1]["nearest"][1] == name
    assert infos[-1]["tip"][2] > tip[2] + 0.05
    env.remove_obstacle(name)
    assert [env.step([0, 0, -1])[-1] for _ in range(8)][-1]["tip"][2] < tip[2] - 0.1


def test_copies_outlive_the_original():
    safety = SafetyFilter(among("reach3d", [as_mesh(shelf(), position=[0.65, 0.1, 0])]))
    q = np.array(safety.config.robot.home)
    safety.set_cloud("scan", as_cloud(bowl(), 999).geometry.vertices + BOWL_AT, q)
    copies = [copy.deepcopy(safety), pickle.loads(pickle.dumps(safety))]
    expected = safety.world.pairs_within(q, 0.5)
    del safety
    gc.collect()
    for one in copies:
        assert one.world.pairs_within(q, 0.5) == expected
        one.set_cloud("scan", [], q)
        assert "scan" not in {pair.body for pair in one.world.pairs_within(q, 0.5)}
    assert "scan" in {pair.body for pair in expected}


def test_a_cube_is_not_crushed_against_the_wall_of_the_mesh_that_it_lies_on(make_env):
    tray = boxes(((0.4, 0.5, 0.01), (0.5, 0, 0.005)), ((0.01, 0.5, 0.03), (0.655, 0, 0.025)))
    env = make_env(among("push", [as_mesh(tray)], "task.max_steps=1000"))
    options = {"start": [0.45, 0, 0.03], "objects": {"cube": [0.52, 0, 0.031]}}
    env.reset(seed=0, options=options)
    infos = [env.step([1, 0, -0.2])[-1] for _ in range(30)]
    assert not any(info["contacts"] for info in infos) and max(i["force"] for i in infos) < 10
    assert 0.59 < infos[-1]["object_poses"][0, 0] < 0.631


@pytest.mark.parametrize(
    "shape", ["box, size: [.04, .04, .04]", "cylinder, radius: .02, length: .04"]
)
def test_an_object_slides_level_over_a_mesh(make_env, shape):
    floor = as_mesh(boxes(((0.6, 0.8, 0.003), (0.5, 0, 0.0085))))
    env = make_env(
        among("push", [floor], f"scene.objects=[{{name: cube, shape: {shape}}}]"), trace=True
    )
    env.reset(seed=0, options={"start": [0.4, 0, 0.03], "objects": {"cube": [0.46, 0, 0.031]}})
    poses = np.vstack([env.step([0.6, 0, -0.2])[-1]["objects"]["cube"] for _ in range(5)])
    assert poses[-1, 0] > 0.5 and poses[:, 2].min() > 0.028 and np.abs(poses[:, 3:5]).max() < 0.025
