"""Pushing, picking and stacking: what they draw, and what counts as success."""

from pathlib import Path

import numpy as np
import pytest
from handling import contacts, go, grasp, hold, poses, scripted_pick

from stess_ray import ConfigError, load_config, load_policy
from stess_ray.actors.approach import Approach
from stess_ray.envs.spaces import describe, find_layout
from stess_ray.exchange import Columns
from stess_ray.experiments.trained import evaluate_policy
from stess_ray.experiments.training import resume, train
from stess_ray.replay import Replay
from stess_ray.runs.folder import RunFolder

CUBE = "{shape: box, name: cube, size: [0.04, 0.04, 0.04]%s}"


def starts(env, count):
    infos = [env.reset(seed=seed)[1] for seed in range(count)]
    return poses(infos)[:, :3], np.array([info["goal"] for info in infos])


@pytest.mark.parametrize(("preset", "raised"), [("push", 0), ("pick", 0.7)])
def test_cubes_and_goals_fill_their_square_and_no_episode_starts_solved(make_env, preset, raised):
    cubes, goals = starts(make_env(preset, trace=True), 150)
    for points in (cubes, goals):
        assert np.abs(points[:, :2] - (0.5, 0)).max(axis=0) == pytest.approx([0.146] * 2, abs=0.004)
    assert cubes[:, 2] == pytest.approx(0.02, abs=1e-5) and goals[:, 2].max() <= 0.22
    assert np.mean(goals[:, 2] > 0.0201) == pytest.approx(raised, abs=0.1)
    assert np.linalg.norm(cubes - goals, axis=1).min() > 0.05


def test_nothing_is_drawn_in_or_on_an_obstacle(make_env):
    block = "{shape: box, position: [0.5, 0, 0.02], size: [0.1, 0.1, 0.04]}"
    for points in starts(make_env("push", f"scene.obstacles=[{block}]", trace=True), 40):
        assert np.abs(points[:, :2] - (0.5, 0)).max(axis=1).min() > 0.07


def test_the_cube_leaves_the_bin(make_env):
    env = make_env("pick_bin", trace=True)
    (observation, info), over = env.reset(seed=0), False
    assert poses([info])[0, 1] < 0 < info["goal"][1] and poses([info])[0, 2] == pytest.approx(
        0.023, abs=1e-5
    )
    while not over:
        observation, _, terminated, truncated, info = env.step(scripted_pick(observation))
        over = terminated or truncated
    assert info["is_success"] and np.linalg.norm(poses([info])[-1, :3] - info["goal"]) < 0.05


def test_a_stack_counts_only_once_it_is_let_go(make_env):
    env, cube = make_env("stack", trace=True), (0.5, 0, 0.02)
    env.reset(seed=0, options={"objects": {"cube": cube, "base": (0.6, 0, 0.02)}})
    infos = grasp(env, cube)
    for point in ((0.5, 0, 0.08), (0.6, 0, 0.08), (0.6, 0, 0.05)):
        infos += go(env, np.array(point), -1, steps=9)
    assert poses(infos)[-1, :3] == pytest.approx([0.6, 0, 0.061], abs=0.004)
    assert not any(info["is_success"] for info in infos)
    infos += hold(env, (0, 0, 0, 1), 5)
    assert infos[-1]["is_success"] and not contacts(infos)


def test_the_approach_brings_the_open_hand_to_the_cube_and_then_ends(make_env):
    env = make_env("pick", "exploration.approach=1")
    approach = Approach(env.config, find_layout(env.config, env), 4, np.random.default_rng(0))
    approach.begin_episode(observation := env.reset(seed=1)[0], 0)
    for _ in range(20):
        if (action := approach.act(observation)) is not None:
            observation = env.step(action)[0]
    assert action is None and observation[6] > 0.079
    assert np.linalg.norm(observation[:3] - observation[env.task.achieved]) < 0.015


@pytest.mark.parametrize(("preset", "size", "longest"), [("pick", 4, 19), ("push", 3, 0)])
def test_only_a_gripper_waits_for_help_and_not_at_first(make_env, preset, size, longest):
    env = make_env(preset, "exploration.approach=1")
    approach = Approach(env.config, find_layout(env.config, env), size, np.random.default_rng(0))
    observation, _ = env.reset(seed=1)

    def wait(episode):
        approach.begin_episode(observation, episode)
        return next(step for step in range(50) if approach.act(observation) is not None)

    assert {wait(0) for _ in range(20)} == {0}
    assert {wait(5000) for _ in range(300)} == set(range(longest + 1))


def test_the_replay_prefers_motion_and_gives_no_goal_that_was_already_met(make_env):
    env = make_env("push")
    spaces, task = describe(env.config, env), env.task
    columns, replay = Columns(spaces), Replay(env.config, spaces)
    for speed in [0] * 9 + [0.03]:
        observations = np.zeros((21, len(spaces.centre)))
        observations[:, task.achieved.start], observations[:, -1] = speed * np.arange(21), 1
        replay.add(np.hstack([observations[:-1], observations[1:], np.zeros((20, 6))]))
    rows = np.vstack(replay.sample(30))
    before = rows[:, columns.observation]
    assert np.mean(rows[:, columns.next_observation][:, task.achieved.start] > 0) == pytest.approx(
        0.53, abs=0.04
    )
    assert not task.success(before).any() and (before[:, -1] == 0).mean() > 0.3


@pytest.mark.parametrize(
    ("preset", "override", "message"),
    [
        ("push", "scene.objects=[]", "push needs an object"),
        ("pick", "robot.tool=hand", "needs robot.tool: gripper"),
        ("pick", "task.type=stack", "two objects"),
        ("pick", f"scene.objects=[{CUBE % ', friction: 0.2, mass: 0.3'}]", "at most 0.2 kg"),
        ("push", f"scene.objects=[{CUBE.replace('0.04]', '0.01]') % ''}]", "must be 17 mm high"),
        ("push", "task.axes=xy", "passes over 'cube'"),
        ("pick", "task.axes=xy", "needs axes: xyz"),
        ("pick", f"scene.objects=[{CUBE.replace('0.04', '0.1') % ''}]", "too little to grasp"),
        ("push", f"scene.objects=[{CUBE.replace('0.04', '40') % ''}]", "should measure"),
        ("push", f"scene.objects=[{CUBE % ''}, {CUBE % ''}]", "'cube' is taken"),
        ("push", f"scene.objects=[{CUBE % ', position: [0.5, 0, 0]'}]", "20 mm inside"),
        ("push", "scene.table_height=null", "needs a level surface"),
        ("push", "task.raised_goals=0.5", "has no effect"),
        ("push", "task.arrival_speed=0.1", "has no effect"),
    ],
)
def test_what_cannot_work_is_refused(make_env, preset, override, message):
    with pytest.raises(ConfigError, match=message):
        make_env(preset, override)


def test_pushing_is_learned(tmp_path):
    config = load_config("push", ["train={steps: 1200, min_evaluations: 0, eval_episodes: 1}"])
    assert train(config, tmp_path / "run").contacts == 0
    test = evaluate_policy(load_policy(tmp_path / "run", "last").weights, config, 10, 0)
    assert test.figures()["success_rate"] >= 0.6


def test_a_resumed_run_goes_on_exactly(tmp_path):
    brief = "task.max_steps=12", "learner={batch_size: 8, final_learning_rate: 1}"
    config = load_config("pick", [*brief, "train={episodes: 3, eval_every: 9, eval_episodes: 1}"])
    train(config, whole := tmp_path / "whole")
    train(load_config(config, ["train.episodes=2"]), parted := tmp_path / "parted")
    resume(config, parted)
    RunFolder(parted).latest_policy.unlink()
    np.testing.assert_equal(load_policy(parted, "last").weights, load_policy(whole, "last").weights)


def test_reaching_with_a_gripper_has_a_straight_line_to_compare_with(make_env):
    env = make_env("reach3d", "robot.tool=gripper")
    observation = env.reset(seed=0)[0]
    assert env.step(env.task.baseline(observation))[-1]["executed_action"].shape == (4,)


def test_objects_that_overlap_are_refused(make_env):
    with pytest.raises(ConfigError, match="'cube' and 'base' would overlap"):
        make_env("stack").reset(
            options={"objects": dict.fromkeys(("cube", "base"), (0.6, 0, 0.02))}
        )


def test_the_manuals_task_with_a_layout_gets_the_recipe_for_objects(tmp_path):
    page = (Path(__file__).parents[2] / "docs" / "objects.md").read_text()
    (tmp_path / "sweep.py").write_text(page.split("```python")[1].partition("```")[0])
    (tmp_path / "sweep.yaml").write_text("extends: push\ntask: {type: sweep.py:Sweep}")
    brief = "task.max_steps=4", "learner.batch_size=2", "train={episodes: 2, eval_episodes: 1}"
    assert train(load_config(tmp_path / "sweep.yaml", brief), tmp_path / "run").updates
    policy = load_policy(tmp_path / "run")
    assert (policy.weights.algorithm, policy.view.symmetry) == ("ddpg", "turn")
