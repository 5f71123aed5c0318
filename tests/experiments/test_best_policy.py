"""Which policy a run hands out, when it is evaluated, and what its progress shows."""

import json

import numpy as np
import pytest
from commands import stess

from stess_ray import ConfigError, load_config, load_policy
from stess_ray.cli.training import _status
from stess_ray.experiments.training import resume, train
from stess_ray.runs.folder import RunFolder


@pytest.fixture(scope="module")
def relapsed(tmp_path_factory):
    """It learns, and then its networks are wiped."""
    path = tmp_path_factory.mktemp("relapsed") / "run"
    config = load_config("free", ["task={max_speed: 0.3, max_steps: 40}", "train.episodes=25"])
    train(config, path)
    states = RunFolder(path).states
    saved = states.load()
    for network in ("online", "target", "acting"):
        saved["learner"][network] *= 0
    states.save(saved)
    resume(load_config(config, ["train.episodes=27", "learner.learning_rate=1e-9"]), path)
    return RunFolder(path)


def evaluated(*words):
    result = stess("eval", *words, "--episodes", 1, "--json")
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def test_the_best_policy_outlasts_a_relapse(relapsed):
    returns, episodes = (relapsed.evaluations[name] for name in ("return_mean", "episode"))
    best, last = evaluated(relapsed.path), evaluated(relapsed.path, "--policy", "last")
    assert (best["success_rate"], last["success_rate"]) == (1, 0)
    assert best["return_mean"] == pytest.approx(returns.max())
    assert returns[episodes == best["policy_episode"]] == returns.max()
    first = evaluated(relapsed.path, "--policy", "1")
    assert first["return_mean"] == pytest.approx(returns[1])
    by_name, by_number = (load_policy(relapsed.path, n) for n in (None, best["policy_episode"]))
    assert (by_name.weights.parts["flat"] == by_number.weights.parts["flat"]).all()


@pytest.mark.parametrize(("choice", "message"), [(999, "it has 0, 1, 2"), ("bets", "best, last")])
def test_a_policy_that_the_run_lacks_is_refused(relapsed, choice, message):
    with pytest.raises(ConfigError, match=message):
        load_policy(relapsed.path, choice)


def test_eval_takes_another_configuration(relapsed, tmp_path):
    wall = "{shape: box, position: [-0.15, 0, 0.75], size: [0.01, 0.7, 0.1]}"
    (tmp_path / "walled.yaml").write_text(
        f"extends: {relapsed.config_file}\nscene: {{obstacles: [{wall}]}}"
    )
    figures = evaluated(relapsed.path, "--config", tmp_path / "walled.yaml")
    assert (figures["success_rate"], figures["contacts"]) == (0, 0)
    refused = stess("eval", relapsed.path, "--config", "reach3d")
    assert refused.returncode == 2 and "task.axes" in refused.stderr


def test_an_old_run_hands_out_its_last_policy_and_finds_its_best(stored_run):
    run = RunFolder(stored_run)
    assert load_policy(stored_run).weights.version == run.summary["updates"]
    best = int(run.evaluations["episode"][1 + run.evaluations["return_mean"][1:].argmax()])
    assert (
        load_policy(stored_run, "best").weights.parts["flat"]
        == load_policy(stored_run, best).weights.parts["flat"]
    ).all()


@pytest.mark.parametrize(
    ("overrides", "episodes"),
    [
        ([], [0, 6]),
        (["train.steps=500"], [0, 1, 2, 2]),
        (["train.episodes=4"], [0, 1, 2, 3, 4]),
        (["train.episodes=4", "train.eval_every=3"], [0, 3, 4]),
        (["train.eval_every=3", "train.episodes=4"], [0, 3, 4]),
        (["train.min_evaluations=2"], [0, 3, 6]),
    ],
)
def test_an_inherited_eval_every_does_not_starve_a_new_budget(tmp_path, overrides, episodes):
    (tmp_path / "base.yaml").write_text(
        "extends: pendulum\nlearner: {updates_per_step: 0}\n"
        "train: {episodes: 6, eval_every: 500, eval_episodes: 1}"
    )
    train(load_config(tmp_path / "base.yaml", overrides), tmp_path / "run")
    found = RunFolder(tmp_path / "run").evaluations["episode"].tolist()
    assert found == episodes


def test_progress_shows_recent_training_and_not_only_an_old_evaluation(tmp_path):
    easy = ["task={max_speed: 0.3, max_steps: 40}", "train={episodes: 40, eval_every: 500}"]
    lines = []
    summary = train(load_config("free", easy), tmp_path, lambda now: lines.append(_status(now)))
    successes = RunFolder(tmp_path).episodes["success"]
    assert summary.recent["success_rate"] == np.mean(successes[-20:]) > 0.8
    assert f"episode 39, success {np.mean(successes[-21:-1]):.0%} (eval 0%), contacts 0" in lines
