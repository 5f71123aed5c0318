"""The local runtime and the run folder."""

import json
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
from commands import STESS, stess
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from stess_ray import ConfigError, load_config, load_policy
from stess_ray.experiments.training import train
from stess_ray.runs.checkpoints import Checkpoint
from stess_ray.runs.folder import RunFolder


def test_cylinders_is_learned_without_contact_and_recorded(tmp_path, make_env):
    run = RunFolder(tmp_path / "a run")
    done = stess("train", "cylinders", "train.episodes=8", "seed=3", "--out", run.path)
    assert done.returncode == 0 and "pybullet" not in done.stderr
    assert f"eval '{run.path}'" in done.stdout

    summary = run.summary
    assert (summary["episodes"], summary["contacts"], summary["state"]) == (8, 0, "finished")
    assert summary["env_steps"] == summary["replay_size"] == run.episodes["steps"].sum()
    learner = run.config.learner
    assert summary["updates"] == learner.updates_per_step * (
        summary["env_steps"] - learner.batch_size
    )
    assert run.evaluations["episode"].tolist() == list(range(9))
    assert run.evaluations["steps_mean"][0] == 300 and run.evaluations["steps_mean"][-1] < 100

    assert 100 < run.episodes["jerk"].min() <= run.episodes["jerk"].max() <= 400
    assert 0.2 < summary["motion"]["torque"] < 0.9 and summary["motion"]["shaking"] == 0

    tags = EventAccumulator(str(run.tensorboard)).Reload().Tags()
    assert set(tags["scalars"]) >= {
        *("eval/return_mean", "eval/steps_mean", "eval/success_rate", "learner/loss", "learner/q"),
        *("train/intervened", "train/clearance", "speed/policy_lag"),
        *(
            f"{group}/{name}"
            for group in ("train", "eval")
            for name in ("jerk", "torque", "shaking", "stuck")
        ),
        *("speed/steps_per_second", "speed/updates_per_second"),
    }
    assert set(tags["images"]) == {"maps/value", "maps/path"}

    env, policy, rewards, over = make_env(run.config_file), load_policy(run.path, "last"), [], False
    observation, _ = env.reset(seed=0)
    while not over:
        observation, reward, over, _, _ = env.step(policy(observation))
        rewards.append(reward)
    figures = json.loads(
        stess("eval", run.path, "--episodes", 1, "--policy", "last", "--json").stdout
    )
    assert sum(rewards) == pytest.approx(figures["return_mean"])
    assert sum(rewards) == pytest.approx(run.evaluations["return_mean"][-1])


def test_pendulum_is_learned(tmp_path):
    summary = train(load_config("pendulum", ["train={episodes: 12, eval_every: 12}"]), tmp_path)
    assert summary.final["return_mean"] > -300
    actions = load_policy(tmp_path)(np.random.default_rng(0).uniform(-1, 1, (200, 3)))
    assert (actions.min(), actions.max()) == (-2, 2)


@pytest.mark.slow
def test_mountain_car_is_solved_with_default_settings(tmp_path):
    (tmp_path / "car.yaml").write_text("gymnasium: MountainCarContinuous-v0")
    summary = train(load_config(tmp_path / "car.yaml"), tmp_path / "run")
    assert summary.final["return_mean"] >= 90


@pytest.mark.slow
def test_hindsight_learns_random_goals(tmp_path):
    easy = ["scene.obstacles=[]", "train={steps: 2500, eval_every: 999, eval_episodes: 10}"]
    summary = train(load_config("pocket", easy), tmp_path)
    assert summary.env_steps == 2500 and summary.final["success_rate"] >= 0.8


@pytest.mark.parametrize("recipe", ["default", "thesis"])
def test_a_seed_repeats_exactly(tmp_path, recipe):
    def weights(name, seed):
        short = [
            "train={steps: 150, eval_episodes: 1}",
            "task.max_steps=50",
            "learner.batch_size=99",
        ]
        train(load_config("pocket", [*short, f"recipe={recipe}", f"seed={seed}"]), tmp_path / name)
        return load_policy(tmp_path / name).weights.parts["flat"].tobytes()

    assert weights("a", 1) == weights("b", 1) != weights("c", 2)


def test_one_process_never_imports_ray_and_a_policy_needs_only_numpy(tmp_path):
    training = (
        "from stess_ray.experiments.training import train; "
        "train(stess_ray.load_config('free', ['train.steps=5', 'task.max_steps=5']), sys.argv[1])"
    )
    using = "stess_ray.load_policy(sys.argv[1])([0] * 6)"
    heavy = {"ray", "torch", "numba", "pybullet"}
    for work, unwanted in ((training, {"ray"}), (using, heavy), ("import stess_ray.cli", heavy)):
        program = f"import sys, stess_ray; {work}; assert not {unwanted} & set(sys.modules)"
        subprocess.run([sys.executable, "-c", program, tmp_path], check=True)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_keeps_the_policy(tmp_path, number):
    run, deadline = RunFolder(tmp_path), time.monotonic() + 120
    process = subprocess.Popen(
        [*STESS, "train", "pendulum", "train.episodes=999", "--out", tmp_path]
    )
    try:
        while not run.snapshot(2).exists() and time.monotonic() < deadline:
            time.sleep(0.05)
        process.send_signal(number)
        assert process.wait(30) == 130
    finally:
        process.kill()
    assert run.summary["state"] == "interrupted"
    assert load_policy(tmp_path, "last").weights.version == run.summary["updates"] > 0


def test_checkpoints_that_are_damaged_or_hold_code_are_refused(tmp_path):
    train(load_config("pendulum", ["train={steps: 5, eval_episodes: 1}"]), tmp_path)
    file = RunFolder(tmp_path).latest_policy
    arrays, content = dict(np.load(file)), file.read_bytes()
    code = {"weights_flat": np.array([print])}
    for changes, message in ((code, "readable"), ({"format": 99}, "later")):
        np.savez(file, **arrays | changes)
        with pytest.raises(ConfigError, match=message):
            Checkpoint.load(file)
    renamed = b"xeights_flat".join(content.rsplit(b"weights_flat", 1))  # in the zip's directory
    for damaged in (content[:1000], renamed):
        file.write_bytes(damaged)
        with pytest.raises(ConfigError, match="readable"):
            Checkpoint.load(file)
