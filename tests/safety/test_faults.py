"""What the filter does when something is wrong, with no simulator."""

import subprocess
import sys

import numpy as np
import panda
import pytest
from oracles import random_joints

from stess_ray import SafetyFilter

HOME = np.array([0, -0.785, 0, -2.356, 0, 1.571, 0.785])
REST = np.zeros(7)
both_solvers = pytest.mark.parametrize("solver", ["daqp", "osqp"])


def run(safety, q, dq, action, ticks):
    commands, speeds = [], []
    for _ in range(ticks):
        commands.append(safety.step(q, dq, action))
        assert (np.abs(commands[-1].ddq) <= panda.MAX_ACCELERATION).all()
        dq = dq + safety.control_dt * commands[-1].ddq
        q = q + safety.control_dt * dq
        speeds.append(np.abs(dq).max())
    return q, dq, commands, max(speeds)


def make(solver="daqp"):
    return SafetyFilter.from_config("reach3d", ["scene.obstacles=[]", f"filter.solver={solver}"])


@both_solvers
@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_an_action_that_is_not_finite_stops_the_arm(solver, bad):
    safety = make(solver=solver)
    q, dq, _, speed = run(safety, HOME, REST, [0, -1, 0], 40)
    _, dq, commands, _ = run(safety, q, dq, [bad, 1, 1], 200)
    assert speed > 0.5 > 0.02 > np.abs(dq).max()
    assert {command.status for command in commands} == {"braking: the action is not finite"}


def test_a_state_that_is_not_finite_brakes_from_the_last_command():
    safety = make()
    _, dq, _, _ = run(safety, HOME, REST, [0, -1, 0], 40)
    for _ in range(60):
        command = safety.step(np.full(7, np.nan), np.full(7, np.nan), [0, -1, 0])
        dq = dq + safety.control_dt * command.ddq
    assert command.status.startswith("braking: the joint state")
    assert dq == pytest.approx(0, abs=1e-12)


@pytest.mark.parametrize("answer", [None, (np.full(7, np.nan), []), (np.full(7, 5.0), [])])
def test_a_failed_or_wrong_solve_brakes(monkeypatch, answer):
    safety = make()
    q, dq, _, _ = run(safety, HOME, REST, [0, -1, 0], 40)
    monkeypatch.setattr(safety._solver, "minimise", lambda *problem: answer)
    safety._multipliers[:] = 1  # binding rows that cannot be reused
    _, dq, commands, _ = run(safety, q, dq, [0, -1, 0], 60)
    assert commands[0].status.startswith("braking: the solver failed")
    assert dq == pytest.approx(0, abs=1e-12)


@both_solvers
def test_a_start_past_a_joint_limit_recovers_slowly(solver):
    safety, start = make(solver=solver), HOME.copy()
    start[6] = panda.UPPER[6] + 0.02
    q, _, commands, _ = run(safety, start, REST, None, 30)
    assert commands[0].status == "recovering: back within joint_limits"
    q, _, commands, speed = run(safety, q, REST, None, 300)
    assert q[6] < panda.UPPER[6] and commands[-1].status == "ok" and speed < 0.6


@both_solvers
@pytest.mark.parametrize("gap", [0.003, 0.0005, -0.001])
def test_a_start_inside_the_margin_recovers_slowly(solver, gap):
    safety = make(solver=solver)
    safety.add_obstacle(
        {"shape": "sphere", "name": "b", "position": [0.307, 0, 0.4], "radius": 0.05}
    )
    height = 0.4 + safety.world.clearance(HOME).distance - gap
    safety.move_obstacle("b", [0.307, 0, height])
    q, _, commands, speed = run(safety, HOME, REST, [0, 0, -1], 250)
    assert commands[0].status == "recovering: back within obstacles"
    assert safety.world.clearance(q).distance > 0.0045
    assert speed < 1


def test_an_arm_inside_an_obstacle_stays_still_and_says_where():
    safety = make()
    safety.add_obstacle(
        {"shape": "box", "name": "crate", "position": [0.3, 0, 0.5], "size": [0.1] * 3}
    )
    _, _, commands, speed = run(safety, HOME, REST, [1, 0, 0], 10)
    assert speed == 0
    assert "obstacles" in commands[-1].status and "crate" in commands[-1].status


@both_solvers
def test_an_infeasible_level_is_named_and_settles(solver):
    safety = make(solver=solver)
    for name, height in (("high", 0.5), ("low", 0.4)):
        plane = {"type": "projection", "priority": 2, "onto": "plane", "origin": [0, 0, height]}
        safety.set_task(name, plane | {"max_error": 0.1})
    q, dq, commands, _ = run(safety, HOME, REST, None, 400)
    assert commands[-1].status == "relaxed: cannot fully meet high, low"
    assert safety.world.tip(q)[0, 2] == pytest.approx(0.45, abs=1e-3)
    assert np.abs(dq).max() < 0.01


@both_solvers
def test_a_singular_pose_is_left_within_the_limits(solver):
    upright = np.array([0, 0, 0, -0.467, 0, 0, 0.0])
    q, _, commands, speed = run(make(solver=solver), upright, REST, [0, 0, 1], 400)
    assert commands[0].status != "ok"
    assert speed <= 2.61 and (q > panda.LOWER).all() and (q < panda.UPPER).all()


def test_any_state_gives_a_finite_command_within_the_acceleration_limits():
    safety, rng = make(), np.random.default_rng(0)
    for _ in range(3000):
        q, dq = 1.05 * random_joints(rng), 2 * rng.normal(size=7)
        ddq = safety.step(q, dq, 2 * rng.normal(size=3)).ddq
        assert (np.abs(ddq) <= panda.MAX_ACCELERATION).all()


def test_back_ends_give_the_same_commands():
    first, second, q, dq = make(), make(solver="osqp"), HOME, REST
    rng, differences = np.random.default_rng(0), []
    for tick in range(2000):
        if tick % 200 == 0:
            action = rng.uniform(-1, 1, 3)
        ddq = first.step(q, dq, action).ddq
        differences.append(np.abs(ddq - second.step(q, dq, action).ddq).max())
        dq = dq + 0.005 * ddq
        q = q + 0.005 * dq
    assert np.percentile(differences, 99) < 0.01


def test_wrong_shapes_raise():
    with pytest.raises(ValueError, match="7 joint values"):
        make().step(HOME[:6], REST, [0, 0, 0])
    with pytest.raises(ValueError, match="3 action values"):
        make().step(HOME, REST, [0, 0])


def test_the_filter_imports_no_simulator_torch_or_ray():
    program = (
        "import sys, stess_ray; "
        "stess_ray.SafetyFilter.from_config('reach3d').step([0, 0, 0, -2, 0, 2, 0], [0] * 7); "
        "assert not {'pybullet', 'torch', 'ray'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


def test_arrays_of_any_kind_give_the_same_command():
    q, dq, action = np.array([0.0, -1, 0, -2, 0, 2, 1]), np.eye(7)[0], np.array([1.0, 0, -1])
    kinds = (
        np.copy,
        list,
        np.float32,
        np.int64,
        lambda values: values.astype(">f8"),
        lambda values: values.repeat(2)[::2],
        lambda values: np.frombuffer(values.tobytes()),
    )
    first, *others = (
        SafetyFilter.from_config("reach3d").step(*map(kind, (q, dq, action))).ddq for kind in kinds
    )
    assert first.any() and all(np.array_equal(first, other) for other in others)


@pytest.mark.parametrize("preset", ["pocket", "reach3d"])
def test_reused_rows_give_the_solvers_own_answer(preset):
    reusing, solving, rng = (
        *(SafetyFilter.from_config(preset) for _ in range(2)),
        np.random.default_rng(0),
    )
    state, solves, solve = (np.array(reusing.config.robot.home), REST), [], reusing._solve
    reusing._solve = lambda count: solves.append(solve(count))
    for tick in range(3000):
        if tick % 150 == 0:
            action = rng.uniform(-1, 1, len(reusing.action_scale))
        # Left to themselves the two plans drift apart, and then gain a row in different ticks.
        solving.world.states[:], solving.world.pairs[:] = reusing.world.states, reusing.world.pairs
        solving._multipliers[:] = 1
        theirs = solving.step(*state, action).ddq
        assert reusing.step(*state, action).ddq == pytest.approx(theirs, abs=0.02)
        state = reusing.setpoint
    assert 10 < len(solves) < 1000
