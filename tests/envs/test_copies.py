"""A copy made in mid-motion goes on as the original does, and leaves it alone."""

import copy
import pickle

import gymnasium
import numpy as np
import pytest

from stess_ray import SafetyFilter


def as_ray_does(thing):
    """Arrays arrive as read-only views of the message."""
    buffers = []
    message = pickle.dumps(thing, 5, buffer_callback=buffers.append)
    return pickle.loads(message, buffers=[bytes(buffer) for buffer in buffers])


def pickled(thing):
    return pickle.loads(pickle.dumps(thing))


every_way = pytest.mark.parametrize("clone", [copy.copy, copy.deepcopy, pickled, as_ray_does])
BALL = {"shape": "sphere", "name": "ball", "position": [0.3, 0.35, 0.5], "radius": 0.04}
CEILING = {"type": "walls", "priority": 3, "z": [0, 0.53]}


def drive(safety, q, dq, action, ticks):
    commands = []
    for _ in range(ticks):
        commands.append(safety.step(q, dq, action))
        dq = dq + safety.control_dt * commands[-1].ddq
        q = q + safety.control_dt * dq
    return q, dq, commands


@every_way
@pytest.mark.parametrize(("solver", "tolerance"), [("daqp", 0), ("osqp", 1e-3)])
def test_a_filter(clone, solver, tolerance):
    safety = SafetyFilter.from_config("reach3d", [f"filter.solver={solver}"])
    safety.add_obstacle(BALL, velocity=[0, -0.05, 0])
    safety.set_task("ceiling", CEILING)
    q, dq, _ = drive(safety, np.array(safety.config.robot.home), np.zeros(7), [0, 1, 1], 40)
    twin = clone(safety)
    ahead, _, foreseen = drive(twin, q, dq, [0, 1, 1], 200)
    twin.remove_obstacle("ball")
    twin.set_task("ceiling", None)
    end, _, commands = drive(safety, q, dq, [0, 1, 1], 200)
    assert ahead == pytest.approx(end, abs=tolerance)
    assert {"obstacles", "ceiling"} <= {name for one in foreseen for name in one.blocked_by}
    assert tolerance or [one.status for one in foreseen] == [one.status for one in commands]


@every_way
def test_a_copy_brakes_from_the_originals_last_command(clone):
    safety = SafetyFilter.from_config("reach3d")
    _, dq, _ = drive(safety, np.array(safety.config.robot.home), np.zeros(7), [0, 1, 0], 40)
    twin, lost = clone(safety), np.full(7, np.nan)
    for _ in range(60):
        dq += twin.control_dt * twin.step(lost, lost).ddq
    assert dq == pytest.approx(0, abs=1e-12)


@pytest.mark.parametrize(
    ("clone", "wrapped"),
    [(copy.copy, False), (copy.deepcopy, True), (pickled, True), (as_ray_does, False)],
)
def test_an_environment(clone, wrapped):
    made = gymnasium.make("stess_ray:StessReach-v0", config="reach3d", max_episode_steps=12)
    env = made if wrapped else made.unwrapped
    env.reset(seed=0, options={"goal": [-0.5, 0, 0.3]})
    env.unwrapped.add_obstacle(BALL, velocity=[0, -0.05, 0])
    env.unwrapped.remove_obstacle("across")
    env.unwrapped.move_obstacle("left", [0.5, 0.2, 0.1])
    env.unwrapped.safety.set_task("ceiling", CEILING)
    for _ in range(2):
        env.step([0, 1, 1])

    def go_on(env):
        steps = [env.step([0, 1, 1]) for _ in range(10)]
        assert [step[3] for step in steps] == [False] * 9 + [True]
        assert steps[-1][-1]["nearest"][1] == "ball"
        figures = [[*step[0], step[-1]["clearance"]] for step in steps]
        env.unwrapped.remove_obstacle("ball")
        next_goal = env.reset()[1]["goal"]
        env.close()
        return np.append(figures, next_goal)

    assert go_on(clone(env)) == pytest.approx(go_on(env), abs=1e-6)


def test_a_copy_paints_the_same_frame(make_env):
    env = make_env("reach3d", render_mode="rgb_array")
    env.reset(seed=0)
    env.add_obstacle(BALL)
    env.step([1, 0, 0])
    frame, twin = env.render(), pickled(env)
    assert (twin.render() == frame).all()
    twin.close()
