import runpy
from pathlib import Path

import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from oracles import StockPanda
from stable_baselines3.common.env_checker import check_env as check_for_sb3

from stess_ray.exchange import Episode, Evaluation


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("goal_dict", [False, True])
@pytest.mark.parametrize("preset", ["cylinders", "pocket", "reach3d"])
def test_other_peoples_checkers(make_env, preset, goal_dict):
    check_env(make_env(preset, goal_dict=goal_dict))
    check_for_sb3(make_env(preset, goal_dict=goal_dict))


@pytest.mark.slow
def test_the_sac_example_trains():
    example = runpy.run_path(str(Path(__file__).parents[2] / "examples/sac_her.py"))
    model = example["make_sac"](example["make_env"]()).learn(300)
    assert set(model.replay_buffer.sample(256).rewards.flatten().tolist()) == {0, -1}


def test_a_step_reports_the_joints_and_the_tip_that_they_give(make_env):
    env = make_env("cylinders", trace=True)
    _, info = env.reset(seed=0)
    assert info["tip"] == pytest.approx([0.01, 0.19, 0.77], abs=1e-5)
    assert info["q"].shape == (1, 7)
    observation, reward, _, _, info = env.step([-1, 0])
    assert len(info["q"]) * env.control_dt == pytest.approx(0.11)
    assert StockPanda(env.config).tips(info["q"])[-1] == pytest.approx(info["tip"], abs=1e-6)
    assert observation == pytest.approx([0.0055, 0.19, -0.05, 0, -0.3, -0.13], abs=5e-4)
    assert reward == pytest.approx(-np.hypot(0.3055, 0.32), abs=5e-4)


@pytest.mark.parametrize(("kind", "first_reward"), [("shaped", -0.0255), ("sparse", -1)])
def test_rewards_and_the_goal(make_env, kind, first_reward):
    env = make_env("free", f"task.reward={kind}", goal_dict=True)
    env.reset(options={"start": [0, 0, 0.77], "goal": [-0.03, 0, 0.77]})
    steps = [env.step([-1, 0]) for _ in range(2)]
    assert [step[1] for step in steps] == pytest.approx([first_reward, 500], abs=5e-4)
    assert [(step[2], step[4]["is_success"]) for step in steps] == [(False, False), (True, True)]
    goals = (
        np.array([step[0][key] for step in steps]) for key in ("achieved_goal", "desired_goal")
    )
    assert env.compute_reward(*goals, [s[4] for s in steps]).tolist() == [s[1] for s in steps]


def test_a_time_out_is_not_terminal(make_env):
    env = make_env("free", "task.max_steps=2")
    env.reset()
    assert [env.step([0, 0])[2:4] for _ in range(2)] == [(False, False), (False, True)]


def test_a_contact_ends_the_baseline_and_counts_as_a_full_episode(make_env):
    env = make_env("baseline")
    env.reset(options={"start": [-0.25, 0.05, 0.77]})
    steps = [env.step([0, -1]) for _ in range(3)]
    assert [step[2] for step in steps] == [False, False, True]
    assert steps[-1][1] == -500 and not steps[-1][4]["is_success"]
    crashed = Episode(steps=3, contacts=1, success=False)
    assert Evaluation([crashed], [], 300).figures()["steps_mean"] == 300


@pytest.mark.parametrize("preset", ["pocket", "reach3d"])
def test_random_goals_are_reachable_and_free(make_env, preset):
    env, goals = make_env(preset), set()
    for seed in range(40):
        goal = env.reset(seed=seed)[1]["goal"]
        goals.add(tuple(goal))
        _, info = env.reset(options={"start": goal})
        assert info["tip"] == pytest.approx(goal, abs=1e-4)
        assert info["clearance"] > 0.005
    assert len(goals) == 40


def test_feasible_actions_predict_what_the_filter_blocks(make_env):
    env, rng, agreed, blocked = make_env("cylinders"), np.random.default_rng(0), 0, 0
    for _ in range(60):
        env.reset(options={"start": [-0.25, 0.044, 0.77]})
        (normals, room), action = env.feasible_actions(), rng.uniform(-1, 1, 2)
        was_blocked = np.abs(env.step(action)[0][2:4] / 0.05 - action).max() > 0.1
        agreed += was_blocked == (normals @ action > room).any()
        blocked += was_blocked
    assert agreed >= 54 and 15 < blocked < 45


def test_a_misspelt_reset_option_is_refused(make_env):
    with pytest.raises(ValueError, match="gaol"):
        make_env("free").reset(options={"gaol": [0, 0, 0.77]})
