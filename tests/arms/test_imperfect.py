"""The simulated arm's gravity, limits and flaws are real, and its figures of motion are right."""

import copy
from contextlib import closing

import numpy as np
import pytest

from stess_ray import ConfigError, load_config
from stess_ray.arms.engine import bullet
from stess_ray.arms.simulated import SimulatedArm
from stess_ray.config.simulation import IMPERFECT

DT = 0.005
HOME = np.array(load_config("reach3d").robot.home)


def started(*overrides, seed=0):
    arm = SimulatedArm(load_config("reach3d", ["scene.obstacles=[]", *overrides]))
    arm.move_to(HOME, np.random.default_rng(seed))
    return closing(arm)


def swing(arm, hertz, amplitude=2.0, ticks=200):
    """Returns the commanded, the true and the sensed positions of the second joint."""
    q, dq, rows = HOME[1], 0, []
    for tick in range(ticks):
        ddq = amplitude * np.cos(2 * np.pi * hertz * DT * (tick + 0.5))
        arm.apply(ddq * np.eye(7)[1])
        dq += DT * ddq
        q += DT * dq
        rows.append([q, arm.q[1], arm.sensed[0][1]])
    return np.transpose(rows)


def test_an_arm_without_the_torque_to_hold_itself_falls():
    with started("robot.max_torque=[87, 87, 87, 10, 12, 12, 12]") as arm:
        swing(arm, 1, 0, 40)
        assert arm.q[3] < HOME[3] - 0.05 and arm.audit().motion.torque > 1.8


@pytest.mark.parametrize("flaw", ["seed=0", "simulation.friction=1", "simulation.mass_error=0.2"])
def test_the_controller_follows_exactly_only_without_flaws(flaw):
    with started(flaw) as arm:
        commanded, true, _ = swing(arm, 1, 5)
    low, high = (0, 1e-9) if flaw == "seed=0" else (2e-5, 3e-3)
    assert low <= np.abs(true - commanded).max() < high


@pytest.mark.parametrize("delay", [0.01, 0.0125])
def test_the_sensors_are_late(delay):
    with started(f"simulation.delay={delay}") as arm:
        _, true, sensed = swing(arm, 1)
    times = DT * np.arange(len(true))
    assert sensed[5:] == pytest.approx(np.interp(times - delay, times, true)[5:], abs=1e-12)


def test_the_sensors_are_noisy_and_so_is_the_observation(make_env):
    with started("simulation={position_noise: 1e-3, velocity_noise: 0.02}") as arm:
        errors = [
            (arm.apply(np.zeros(7)), np.subtract(arm.sensed, (arm.q, arm.dq)))[1]
            for _ in range(300)
        ]
    assert np.std(errors, axis=(0, 2)) == pytest.approx([1e-3, 0.02], rel=0.1)
    env = make_env("reach3d", *IMPERFECT)
    assert 1e-4 < np.abs(env.reset(seed=0)[0][3:6]).max() < 0.05 and not env.arm.dq.any()


def test_each_episode_draws_other_masses_and_a_seed_repeats_them(make_env):
    env, ideal = make_env("reach3d", "simulation.mass_error=[0.05, 0.1]"), make_env("reach3d")

    def masses(env, seed):
        goal, arm = env.reset(seed=seed)[1]["goal"], env.arm
        return np.array(
            [bullet.getDynamicsInfo(arm.robot, j, arm.client)[0] for j in arm.joints]
        ), goal

    true, goal = masses(ideal, 3)
    shares = np.array([masses(env, seed)[0] / true - 1 for seed in (3, None, None, None, 3)])
    assert 0.04 < np.abs(shares).max() <= 0.1 and (shares[0] == shares[-1]).all()
    assert len(np.unique(shares)) == 4 * 7 and (masses(env, 3)[1] == goal).all()


def test_a_copy_has_the_same_flaws_and_noise(make_env):
    env = make_env("reach3d", *IMPERFECT)
    env.reset(seed=0)
    env.step([1, 1, 0])
    with closing(copy.deepcopy(env)) as twin:
        for _ in range(3):
            assert twin.step([0, -1, 1])[0] == pytest.approx(env.step([0, -1, 1])[0], abs=1e-6)


@pytest.mark.parametrize(("hertz", "amplitude", "shaking"), [(20, 2, 1), (2, 2, 0), (20, 0.2, 0)])
def test_only_quick_and_wide_swings_are_shaking(hertz, amplitude, shaking):
    with started() as arm:
        swing(arm, hertz, amplitude)
        arm.audit()
        _, true, _ = swing(arm, hertz, amplitude)
        motion = arm.audit().motion
    assert motion.shaking == shaking
    assert motion.jerk == pytest.approx(np.abs(np.diff(true, 3)).max() / DT**3, rel=1e-3)


def test_an_arm_is_stuck_only_while_it_is_asked_to_move_and_cannot(make_env):
    env = make_env("reach3d", "scene.obstacles=[]")
    env.reset(seed=0)
    stuck = [env.step(action)[-1]["stuck"] for action in [[0, 0, 0]] + [[-1, 0, 0]] * 15]
    assert not any(stuck[:4]) and stuck[-1]


@pytest.mark.parametrize(
    "bad", ["delay=10", "delay=[0.02, 0.01]", "friction=[0, 1, 2]", "mass_error=-1"]
)
def test_flaws_out_of_range_are_refused_by_name(bad):
    with pytest.raises(ConfigError, match=f"simulation.{bad.split('=')[0]}"):
        load_config("reach3d", [f"simulation.{bad}"])
