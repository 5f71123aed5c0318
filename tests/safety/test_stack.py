"""Each task of the library ends where it says, and a scene can change."""

import runpy
from pathlib import Path

import numpy as np
import pytest
from oracles import HAND, StockPanda

from stess_ray import SafetyFilter

ROOT = Path(__file__).parents[2]
settle = runpy.run_path(str(ROOT / "examples/thesis_stacks.py"))["settle"]
BARE = [
    "scene.obstacles=[]",
    *(f"filter.tasks.{t}.enabled=false" for t in ("vertical", "walls", "action")),
]


def settled(**task):
    """The tip, the hand's rotation and the joints, once a lone task has done its work."""
    safety = SafetyFilter.from_config("reach3d", BARE)
    safety.set_task("probe", task | {"priority": 4})
    (q, dq), stock = settle(safety, 12), StockPanda(safety.config)
    assert np.abs(dq).max() < 0.01
    return stock.tips([q])[0], stock.frame(HAND)[1], q


@pytest.mark.parametrize(
    ("onto", "relation", "distance", "expected"),
    [
        ("point", "=", 0, 0),
        ("point", "<", 0.1, 0.1),
        ("point", ">", 0.3, 0.3),
        ("line", "=", 0, 0),
        ("line", "=", 0.05, 0.05),
        ("line", ">", 0.2, 0.2),
        ("plane", "<", -0.1, 0.1),
    ],
)
def test_projection(onto, relation, distance, expected):
    origin = [0.45, 0.1, 0.4]
    tip, _, _ = settled(
        type="projection", onto=onto, origin=origin, relation=relation, distance=distance
    )
    axes = {"point": slice(3), "line": slice(2), "plane": slice(2, 3)}[onto]
    assert np.linalg.norm((tip - origin)[axes]) == pytest.approx(expected, abs=1e-3)


def test_an_inequality_that_holds_leaves_the_arm_alone():
    tip, _, _ = settled(type="projection", onto="plane", origin=[0, 0, 0.2], relation=">")
    assert tip == pytest.approx([0.307, 0, 0.487], abs=1e-3)


@pytest.mark.parametrize(("relation", "angle"), [("=", 0), ("=", 0.5), ("<", 0.3), (">", 1.2)])
def test_alignment(relation, angle):
    _, hand, _ = settled(type="alignment", direction=[1, 0, -1], relation=relation, angle=angle)
    assert np.arccos(hand[:, 2] @ [0.5**0.5, 0, -(0.5**0.5)] - 1e-12) == pytest.approx(
        angle, abs=2e-3
    )


def test_orientation():
    _, hand, _ = settled(type="orientation", quat_xyzw=[0.7071, 0.7071, 0, 0])
    assert hand == pytest.approx(np.array([[0, 1, 0], [1, 0, 0], [0, 0, -1]]), abs=1e-3)


def test_joint_pose_yields_to_the_joint_limits():
    _, _, q = settled(type="joint_pose", positions={1: 0.5, 7: 4})
    assert q[[0, 6]] == pytest.approx([0.5, 2.8973 - 0.005], abs=1e-3)


def test_tracking_caps_its_speed_and_rests_short_of_a_target_out_of_reach():
    safety = SafetyFilter.from_config("reach3d", BARE)
    safety.set_task(
        "go", {"type": "tracking", "priority": 4, "target": [2, 0, 0.5], "max_error": 0.06}
    )
    assert np.linalg.norm(safety.world.tip(*settle(safety, 1))[1]) == pytest.approx(0.2, rel=0.03)
    q, dq = settle(safety, 15)
    assert safety.world.tip(q)[0, 0] > 0.85 and np.abs(dq).max() < 0.01


def test_the_thesis_examples_and_switching_a_task():
    safety = SafetyFilter.from_config(ROOT / "configs/example3_avoid_plane.yaml")
    assert safety.world.tip(settle(safety)[0])[0, 1:] == pytest.approx([0.1, 0.3], abs=1e-3)
    safety.switch_task("avoid", False)
    q, dq = settle(safety)
    assert safety.world.tip(q)[0, 1] > 0.3
    assert "avoid" not in safety.monitor(q, dq)
    assert safety.monitor(q, dq)["touch"].error == pytest.approx([0], abs=1e-4)
    safety.switch_task("touch", False)
    assert settle(safety)[0] == pytest.approx([0.6, -0.3, 0.2, -1.9, 0.1, 1.8, 0], abs=1e-3)
    with pytest.raises(ValueError, match="enabled"):
        safety.switch_task("joint_limits", False)


def test_adding_moving_and_removing_an_obstacle(make_env):
    env = make_env("free")
    env.reset(options={"start": [0, 0, 0.77]})

    def push():
        infos = [env.step([-1, 0])[-1] for _ in range(25)]
        assert not any(info["contacts"] for info in infos)
        return infos[-1]

    gate = env.add_obstacle({"shape": "box", "position": [-0.06, 0, 0.8], "size": [0.02, 0.3, 0.1]})
    info = push()
    assert info["tip"][0] == pytest.approx(-0.05 + 0.0135, abs=1e-3)
    assert info["nearest"] == ("rod", gate)
    env.move_obstacle(gate, [-0.11, 0, 0.8])
    assert push()["tip"][0] == pytest.approx(-0.1 + 0.0135, abs=1e-3)
    env.remove_obstacle(gate)
    assert push()["tip"][0] < -0.2


@pytest.mark.parametrize("speed", [0.1, 0.5])
@pytest.mark.parametrize("height", [0.5, 0.7])
def test_the_arm_yields_to_an_oncoming_obstacle(make_env, speed, height):
    env = make_env("reach3d", "scene.obstacles=[]")
    start = env.reset(seed=0)[1]["tip"]
    ball = {"shape": "sphere", "position": [0.3, 0.45, height], "radius": 0.08}
    env.add_obstacle(ball, velocity=[0, -speed, 0])
    infos = [env.step([0, 0, 0])[-1] for _ in range(round(0.45 / speed / 0.11))]
    assert not any(info["contacts"] for info in infos)
    assert np.linalg.norm(infos[-1]["tip"] - start) > 0.05
