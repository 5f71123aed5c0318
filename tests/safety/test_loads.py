"""Jerk, torque and the flange's speeds hold, in the motion and in every braking that was proved."""

import numpy as np
import panda
import pinocchio
import pytest
from any_arm import makers_arm

from stess_ray import ConfigError, SafetyFilter, load_config
from stess_ray.experiments.verify import verify

DT = panda.CONTROL_DT
FREE = ["scene.obstacles=[]", "filter.tasks={vertical: null, walls: null}"]


def payload(kilograms):
    return {
        "shape": "sphere",
        "link": "tip",
        "position": [0, 0, 0],
        "radius": 0.02,
        "mass": kilograms,
    }


def thrash(safety, seed, ticks):
    """Full actions, and at times a broken sensor, which plays the last braking to its end."""
    rng, q = np.random.default_rng(seed), np.array(safety.config.robot.home)
    dq, rows = np.zeros_like(q), []
    for tick in range(ticks):
        if tick % 70 == 0:
            action = rng.choice([-1, 0, 1], len(safety.action_scale), p=[0.45, 0.1, 0.45])
            is_broken = rng.random() < 0.25
        ddq = safety.step(q + np.nan if is_broken and tick else q, dq, action).ddq
        rows.append([q, dq, ddq])
        dq = dq + DT * ddq
        q = q + DT * dq
    return np.array(rows).swapaxes(0, 1)


@pytest.mark.parametrize("control", ["tip", "pose", "joints"])
@pytest.mark.parametrize(
    ("setting", "most"),
    [("seed=0", 400), ("filter.tasks.joint_limits.max_jerk=60", 60), ("robot.max_jerk=500", 100)],
)
def test_jerk_is_limited_in_every_tick(control, setting, most):
    safety = SafetyFilter.from_config("reach3d", [f"task.control={control}", setting])
    _, dq, ddq = thrash(safety, 1, 3000)
    assert 0.9 * most < np.abs(np.diff(ddq, axis=0, prepend=0)).max() / DT <= most
    assert (np.abs(ddq) <= panda.MAX_ACCELERATION).all() and (
        np.abs(dq) <= panda.MAX_VELOCITY
    ).all()


@pytest.mark.parametrize("seed", range(3))
def test_a_weak_arm_keeps_to_its_torques_and_speeds(seed, tmp_path):
    torques = np.array([12, 45, 15, 22, 2, 1.5, 1])
    limits = (
        f"robot={{max_torque: {torques.tolist()}, max_speed: 0.6, max_spin: 1.5, max_velocity: 2}}"
    )
    config = load_config(makers_arm("iiwa", tmp_path), [limits, "task.control=joints"])
    model = pinocchio.buildModelFromUrdf(config.robot.urdf)
    data, flange, shares = model.createData(), model.getFrameId(config.robot.tip.link), []
    for q, dq, ddq in zip(*thrash(SafetyFilter(config), seed, 6000), strict=True):
        torque = np.abs(pinocchio.rnea(model, data, q, dq, ddq) / torques).max()
        twist = pinocchio.computeFrameJacobian(model, data, q, flange, pinocchio.LOCAL) @ dq
        shares.append([torque, np.linalg.norm(twist[:3]) / 0.6, np.linalg.norm(twist[3:]) / 1.5])
    assert (np.max(shares, axis=0) <= [0.9001, 0.9901, 0.9901]).all()
    assert (np.max(shares, axis=0) > [0.85, 0.9, 0.9]).all()


def test_the_pandas_flange_and_a_payload_are_within_its_limits():
    fast = "task={control: pose, max_speed: 2, max_spin: 6}"
    result = verify(load_config("reach3d", [*FREE, fast, f"robot.attached=[{payload(5)}]"]), 500)
    assert result.faults == [] and min(result.load_uses.values()) > 0.6
    assert result.load_uses["torque"] > 0.85 and result.load_uses["flange spin"] > 0.9


def test_a_load_is_carried_only_as_far_out_as_it_can_be_held(make_env):
    reached = []
    for kilograms in (0, 5):
        env = make_env("reach3d", "scene.obstacles=[]", "robot.max_torque=[87,70,87,87,12,12,12]")
        env.reset(seed=0)
        env.attach(payload(kilograms))
        infos = [env.step([1, 0, -0.2])[-1] for _ in range(50)]
        assert max(info["torque"] for info in infos) < 0.9
        assert infos[-1]["status"] == "ok" and not any(info["shaking"] for info in infos[-20:])
        reached.append(infos[-1]["tip"][0])
    assert 0.4 < reached[1] < reached[0] - 0.1 and "joint_limits" in infos[-1]["blocked_by"]
    assert env.step([-1, 0, 0])[-1]["executed_action"][0] < -0.1


def test_a_load_that_cannot_be_held_is_refused(make_env):
    with pytest.raises(ConfigError, match=r"gravity takes .* of joint 4.*in kg"):
        make_env("reach3d", f"robot.attached=[{payload(14)}]", "task.goal=random").reset()
    with pytest.raises(ConfigError, match="too heavy for joint"):
        make_env("cylinders", f"robot.attached=[{payload(200)}]").reset()
    alone = SafetyFilter.from_config("reach3d", [f"robot.attached=[{payload(14)}]"])
    assert "(the torque of joint" in alone.step(alone.config.robot.home, np.zeros(7)).status
    env = make_env("reach3d")
    env.reset(seed=0)
    with pytest.raises(ValueError, match="would overload joint"):
        env.attach(payload(500))
    assert env.step([0, 0, 1])[-1]["torque"] < 0.7


def test_the_arm_never_comes_to_rest_without_torque_to_spare():
    """With this kp, the rows let it run at the limit, and only the braking check stops it."""
    heavy = [*FREE, "task.control=joints", f"robot.attached=[{payload(6)}]"]
    safety = SafetyFilter.from_config("reach3d", [*heavy, "filter.tasks.joint_limits.kp=1e5"])
    q, dq, _ = thrash(safety, 0, 12_000)
    limits = 0.9 * safety.model.max_torque
    shares = [
        np.abs(safety.model.holding_torques(at) / limits).max()
        for at in q[~dq.round(9).any(axis=1)]
    ]
    assert 0.85 < max(shares) <= 0.9201
