"""Short, seeded versions of benchmarks/safety.py."""

from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from stess_ray import load_config
from stess_ray.config.simulation import IMPERFECT
from stess_ray.envs.arm import ArmEnv
from stess_ray.experiments.clutter import cluttered_config
from stess_ray.experiments.verify import verify
from stess_ray.safety import SafetyFilter

# Gains that brake far too late, so that only the braking check stands in the way.
RECKLESS = [f"filter.tasks.{task}.kp=20000" for task in ("obstacles", "self_collision")]


@pytest.mark.parametrize("solver", ["daqp", "osqp"])
@pytest.mark.parametrize("preset", ["free", "spheres", "cylinders", "pocket", "reach3d"])
def test_presets_pass(preset, solver):
    assert verify(load_config(preset, [f"filter.solver={solver}"]), 350).faults == []


@pytest.mark.parametrize("solver", ["daqp", "osqp"])
@pytest.mark.parametrize("preset", ["spheres", "cylinders", "pocket", "reach3d"])
def test_presets_fail_without_their_obstacle_task(preset, solver):
    off = ["filter.tasks.obstacles.enabled=false", f"filter.solver={solver}"]
    assert verify(load_config(preset, off), 150).contacts > 0


def test_a_collision_task_that_is_off_fails_even_with_nothing_to_hit():
    result = verify(load_config("free", ["filter.tasks.obstacles.enabled=false"]), 5)
    assert result.faults == ["the obstacles task is off"]


@pytest.mark.parametrize("seed", range(8))
def test_clutter_at_full_speed(seed):
    result = verify(cluttered_config(seed, 1.0, "rod" if seed > 4 else "hand"), 500)
    assert result.faults == []
    assert 0.0005 < result.closest.clearance < 0.012


@pytest.mark.parametrize("seed", range(4))
def test_the_braking_check_alone_prevents_contact(seed):
    result = verify(load_config(cluttered_config(seed, 1.0, "rod"), RECKLESS), 500)
    assert result.faults == []
    assert result.statuses["braking"] > 500


def test_a_planted_fault_in_the_braking_check_is_caught(monkeypatch):
    reset = SafetyFilter.reset

    def reset_without_the_check(safety):
        reset(safety)
        safety.world.state["stack"]["obstacles_task"] = -1

    monkeypatch.setattr(SafetyFilter, "reset", reset_without_the_check)
    assert verify(load_config(cluttered_config(0, 1.0, "rod"), RECKLESS), 500).contacts > 0


@pytest.mark.parametrize(
    ("field", "fault"),
    [
        ("max_velocity", "velocity limit"),
        ("max_acceleration", "acceleration limit"),
        ("max_change", "jerk limit"),
        ("max_load", "the torque passed"),
        ("max_load", "the flange spin passed"),
    ],
)
def test_a_planted_fault_in_the_limits_is_caught(monkeypatch, field, fault):
    reset = SafetyFilter.reset

    def reset_with_wider_limits(safety):
        reset(safety)
        safety.world.state["stack"][field] = 1000

    monkeypatch.setattr(SafetyFilter, "reset", reset_with_wider_limits)
    weak = [
        "task.control=joints",
        "filter.tasks.vertical=null",
        "robot.max_torque=[87,55,87,87,12,12,12]",
    ]
    assert any(fault in text for text in verify(load_config("reach3d", weak), 250).faults)


def test_a_wall_that_is_left_out_of_the_braking_check_is_caught(monkeypatch):
    monkeypatch.setattr("stess_ray.safety.filter.mark_keep_outs", lambda *_: None)
    late = ["scene.obstacles=[]", "filter.tasks.walls.kp=20000"]
    assert "walls was passed" in verify(load_config("reach3d", late), 100).faults


@pytest.mark.parametrize("seed", range(3))
def test_clutter_on_the_imperfect_arm(seed):
    result = verify(load_config(cluttered_config(seed, 1.0), IMPERFECT), 500)
    assert result.faults == [] and 0.003 < result.closest_obstacle < 0.015
    assert result.jerk_quantile(0.999) <= 400 and result.motion.figures()["shaking"] < 0.01


@pytest.mark.parametrize(
    "planted",
    [
        "simulation.delay=0.06",
        "simulation.velocity_noise=0.2",
        "simulation.position_noise=0.005",
    ],
)
def test_flaws_beyond_the_stated_tolerance_are_caught(planted):
    faults = verify(load_config("reach3d", [*IMPERFECT, planted]), 300).faults
    assert "the arm strayed beyond filter.tracking_error or filter.delay" in faults


@pytest.mark.parametrize("is_blind", [False, True])
def test_mujoco_as_the_plant_and_the_judge(monkeypatch, is_blind):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
    from mujoco_arm import MujocoArm

    def open_arm(safety):
        if is_blind:
            safety.world.bodies["radius"][:10] = -0.01
        return MujocoArm(safety)

    result = verify(load_config(cluttered_config(0, 1.0), IMPERFECT), 250, open_arm=open_arm)
    assert (result.contacts > 0) == bool(result.faults) == is_blind
    assert result.closest_obstacle < 0.015


def test_planted_thin_collision_shapes_are_caught(monkeypatch):
    reset = SafetyFilter.reset

    def reset_with_thin_parts(safety):
        reset(safety)
        safety.world.bodies["radius"][:10] = -0.01

    monkeypatch.setattr(SafetyFilter, "reset", reset_with_thin_parts)
    assert verify(cluttered_config(0, 1.0), 500).contacts > 0


@pytest.mark.parametrize("guarded", [True, False])
def test_folding_onto_itself(make_env, guarded):
    unbound = ["filter.tasks.walls.enabled=false", f"filter.tasks.self_collision.enabled={guarded}"]
    env = make_env("reach3d", "robot.tool=rod", "scene.obstacles=[]", *unbound)
    env.reset(seed=0)
    infos = [env.step(np.array([-1, 0, -0.4]))[-1] for _ in range(30)]
    assert any(info["contacts"] for info in infos) != guarded
    assert ("self_collision" in infos[-1]["blocked_by"]) == guarded


def test_the_worst_episode_replays_exactly():
    config = cluttered_config(1, 1.0)
    closest = verify(config, 750).closest
    assert verify(config, 250, only_episode=closest.episode).closest == closest


@pytest.mark.parametrize("seed", range(8))
def test_the_arm_can_back_away_from_wherever_it_was_driven(seed):
    with closing(ArmEnv(cluttered_config(seed, 0.5, "rod" if seed > 3 else "hand"))) as env:
        env.reset(seed=seed)
        retreated = 0
        for action in np.random.default_rng(seed).uniform(-1, 1, (12, 3)):
            start = env.step(np.zeros(3))[-1]["tip"]
            end = [env.step(action)[-1] for _ in range(12)][-1]["tip"]
            if np.linalg.norm(end - start) > 0.05:
                away = (start - end) / np.linalg.norm(start - end)
                retreats = [env.step(back)[-1]["tip"] for back in [-action] * 4 + [away] * 4]
                assert np.linalg.norm(retreats - end, axis=1).max() > 0.02
                retreated += 1
        assert retreated >= 3


def test_an_arm_that_freezes_is_caught(monkeypatch):
    reset = SafetyFilter.reset

    def reset_too_slow(safety):
        reset(safety)
        safety.world.state["stack"]["max_load"][-2:] = 1e-9  # of the flange

    monkeypatch.setattr(SafetyFilter, "reset", reset_too_slow)
    assert any("froze" in fault for fault in verify(load_config("reach3d"), 100).faults)
