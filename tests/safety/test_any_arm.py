"""The guarantee on arms other than the Panda, and with things attached."""

import copy
import os
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from any_arm import AsWritten, makers_arm, pairs_by_name, random_joints

from stess_ray import ConfigError, SafetyFilter, load_config
from stess_ray.experiments.clutter import cluttered_config, with_clutter
from stess_ray.experiments.random_arms import random_arm
from stess_ray.experiments.verify import verify
from stess_ray.robots import load_model

RECKLESS = [f"filter.tasks.{task}.kp=20000" for task in ("obstacles", "self_collision")]
CAMERA = {"shape": "box", "name": "camera", "link": "link7", "position": [0.12, 0, 0.12]}
CAMERA |= {"size": [0.1, 0.09, 0.025]}
POLE = {"shape": "capsule", "link": "tip", "position": [0, 0, 0.1], "radius": 0.01, "length": 0.15}


@pytest.mark.parametrize("arm", [*range(7), "iiwa", "xarm"])
def test_the_braking_check_alone_keeps_any_urdf_clear(tmp_path, arm):
    """Judged a second time, on the URDF as PyBullet reads it."""
    config = (makers_arm if isinstance(arm, str) else random_arm)(arm, tmp_path)
    control = "joints" if isinstance(arm, str) else ("joints", "pose", "tip")[arm % 3]
    config = with_clutter(load_config(config, [*RECKLESS, f"task.control={control}"]), 1)
    model, gaps = load_model(config), []
    pairs = pairs_by_name(model)
    with closing(AsWritten(config)) as written:

        def judge(info):
            written.pose(info["q"][-1])
            gaps.append(written.gap_to_obstacles(part.name for part in model.parts if part.link))
            assert all(written.gap_between(*pair) > 0.001 for pair in pairs)

        result = verify(config, 300, after_step=judge)
    assert result.faults == [] and result.statuses["braking"] > 100
    assert 0.001 < min(gaps) < 0.015


@pytest.mark.parametrize("seed", [1, 2, 4])
def test_any_arm_fails_without_its_obstacle_task(tmp_path, seed):
    config = with_clutter(random_arm(seed, tmp_path), 1)
    assert verify(load_config(config, ["filter.tasks.obstacles.enabled=false"]), 100).contacts


@pytest.mark.parametrize("seed", range(7))
def test_drifts_match_finite_differences(tmp_path, seed):
    safety, rng, h = SafetyFilter(random_arm(seed, tmp_path)), np.random.default_rng(0), 1e-6
    safety.set_task("probe", {"type": "orientation", "priority": 2, "quat_xyzw": [0, 0, 0, 1]})
    for _ in range(10):
        q, dq = random_joints(safety.model, rng), rng.normal(size=safety.model.joints)
        here, ahead, behind = (safety.monitor(q + s * dq, dq)["probe"] for s in (0, h, -h))
        np.testing.assert_allclose(here.jacobian @ dq, here.rate, 1e-4, 1e-6)
        np.testing.assert_allclose((ahead.rate - behind.rate) / (2 * h), here.drift, 1e-4, 1e-5)


def fr3_speed_limits(q):
    """Toward the upper and the lower stops, as libfranka computes them."""
    most = np.array([2.62, 2.62, 2.62, 2.62, 5.26, 4.18, 5.26])
    slope, less = np.array([[12, 5.17, 7, 8, 34, 11, 34], [0.3, 0.2, 0.2, 0.3, 0.35, 0.35, 0.35]])
    upper = np.array([2.7501, 1.7918, 2.9065, -0.1458, 2.8101, 4.5205, 3.0196])
    lower = np.array([-2.7501, -1.7918, -2.9065, -3.0481, -2.8101, 0.54092, -3.0196])
    return [np.clip(np.sqrt(slope * room) - less, 0, most) for room in (upper - q, q - lower)]


@pytest.mark.parametrize("kp", [100, 20_000])
def test_the_fr3_slows_down_toward_its_stops(kp):
    """Even when it brakes at any moment, which slows each joint only as fast as the slowest."""
    off = (
        "filter.tasks={walls: null, vertical: null, elbow: null, self_collision: {enabled: false}}"
    )
    free = ["robot.model=fr3", "task.control=joints", "scene={obstacles: [], table_height: null}"]
    safety = SafetyFilter.from_config("reach3d", [*free, off, f"filter.tasks.joint_limits.kp={kp}"])
    rng, q, dq = np.random.default_rng(0), np.array(safety.config.robot.home), np.zeros(7)
    most, nearest = np.zeros(7), np.inf
    for tick in range(12_000):
        if tick % 400 == 0:
            action, pause = rng.choice([-1.0, 1.0], 7), rng.integers(400)
        state = q * np.nan if 0 <= tick % 400 - pause < 60 else q
        dq = dq + 0.005 * safety.step(state, dq, action).ddq
        q = q + 0.005 * dq
        allowed = np.where(dq > 0, *fr3_speed_limits(q))
        assert (np.abs(dq) <= allowed + 1e-9).all()
        most = np.maximum(most, np.abs(dq) / allowed.clip(1e-9))
        nearest = min(nearest, (safety.model.chain.upper - q).min())
    assert most.min() > 0.8 and 0 < nearest < 0.02


def test_verify_knows_the_fr3s_slowdown(monkeypatch):
    reset = SafetyFilter.reset

    def reset_without_the_slowdown(safety):
        reset(safety)
        safety.world.state["model"]["slope"] = 1e9

    config = load_config("reach3d", ["robot.model=fr3", "task.control=joints"])
    config = load_config(config, ["filter.tasks={walls: null, vertical: null, elbow: null}"])
    assert verify(config, 250).faults == []
    monkeypatch.setattr(SafetyFilter, "reset", reset_without_the_slowdown)
    assert any("velocity limit" in fault for fault in verify(config, 250).faults)


def test_a_new_arm_compiles_nothing(tmp_path):
    script = """
import sys, numba.core.event, stess_ray.experiments.verify as v
from stess_ray import load_config
from stess_ray.robots import load_model, pairs
panda = load_config("reach3d", ["task.start=random"])
v.verify(panda, 5), pairs._reason_to_skip(load_model(panda), 0, 1)
with numba.core.event.install_recorder("numba:compiler_lock") as record:
    v.verify(load_config(sys.argv[1], ["task.control=pose"]), 260)
print(len(record.buffer))
"""
    random_arm(int.from_bytes(os.urandom(2)), tmp_path)  # which no cache has seen
    command = [sys.executable, "-c", script, Path(tmp_path, "arm.yaml")]
    assert subprocess.run(command, capture_output=True, text=True).stdout == "0\n"


@pytest.mark.parametrize("seed", range(2))
def test_attachments_are_guarded_and_audited(monkeypatch, seed):
    config = load_config(cluttered_config(seed, 1.0, count=0), [f"robot.attached={[CAMERA, POLE]}"])
    config, nearest = with_clutter(config, seed), set()
    result = verify(config, 400, after_step=lambda info: nearest.update(info["nearest"]))
    assert result.faults == [] and {"camera", "attached1"} <= nearest
    bare = load_model(load_config(config, ["robot.attached=[]"]))
    monkeypatch.setattr("stess_ray.safety.world.load_model", lambda _: bare)
    assert verify(config, 400).contacts


def lowest_tip(env):
    return [env.step([0, 0, -1])[-1] for _ in range(25)][-1]["tip"][2]


def test_attaching_and_detaching_between_steps(make_env):
    env = make_env(
        "reach3d", "scene.obstacles=[]", "filter.tasks.walls=null", render_mode="rgb_array"
    )
    env.reset(seed=0)
    env.step([0, 1, 0])
    bare, twin = env.render(), copy.deepcopy(env)
    assert (env.attach(POLE), env.attach(POLE)) == ("capsule", "capsule'")
    assert (env.render() != bare).any(axis=2).sum() > 50
    assert env.step([0, 1, 0])[-1]["tip"] == pytest.approx(twin.step([0, 1, 0])[-1]["tip"])
    twin.close()
    with closing(copy.deepcopy(env)) as carrying:
        assert lowest_tip(carrying) == pytest.approx(0.185 + 0.005, abs=1e-3)
    env.detach("capsule")
    assert lowest_tip(env) > 0.185
    env.detach("capsule'")
    assert lowest_tip(env) < 0.02


def test_what_cannot_be_attached_changes_nothing(make_env):
    env = make_env("reach3d", "scene.obstacles=[]", "filter.tasks.walls=null", "task.max_speed=1")
    height = env.reset(seed=0)[1]["tip"][2]
    while height > 0.24:
        height = env.step([0, 0, -1])[-1]["tip"][2]
    reaching = POLE | {"position": [0, 0, height - 0.1]}  # clear now, but not once it has stopped
    with pytest.raises(ValueError, match="would touch 'table'"):
        env.attach(reaching)
    with pytest.raises(ConfigError, match="did you mean 'link7'"):
        env.attach(POLE | {"link": "link77"})
    with pytest.raises(ConfigError, match="'hand' is taken"):
        env.attach(POLE | {"name": "hand"})
    with pytest.raises(KeyError, match="no attachment"):
        env.detach("capsule")
    assert lowest_tip(env) < 0.02
