"""With a whole checkpoint, no other damaged file stands in the way."""

import json
import shutil

import numpy as np
import pytest
from commands import stess

from stess_ray import ConfigError, load_config, load_policy
from stess_ray.experiments.training import resume, train
from stess_ray.report.build import groups_to_report
from stess_ray.runs.folder import RunFolder, find_runs

DAMAGE = {
    "empty": lambda file: file.write_bytes(b""),
    "cut": lambda file: file.write_bytes(file.read_bytes()[: file.stat().st_size * 2 // 3]),
    "noise": lambda file: file.write_bytes(np.random.default_rng(0).bytes(700)),
    "zeros": lambda file: file.write_bytes(bytes(file.stat().st_size)),
    "another kind": lambda file: file.write_text('{"format": 3}'),
    "gone": lambda file: file.unlink(),
}
FILES = ["summary.json", "config.yaml", "evaluations.csv", "episodes.csv"]
FILES += ["checkpoints/policy.npz", "checkpoints/best.npz"]


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    small = ["learner={hidden: [16], batch_size: 32, updates_per_step: 0.1}"]
    path = tmp_path_factory.mktemp("whole") / "run"
    train(load_config("pendulum", [*small, "train={episodes: 3, eval_episodes: 1}"]), path)
    return path


def weights(path):
    return [load_policy(path, which).weights.parts["flat"].tobytes() for which in ("best", "last")]


@pytest.mark.parametrize("kind", DAMAGE)
@pytest.mark.parametrize("name", FILES)
def test_it_is_named_and_the_run_reads_and_goes_on(tmp_path, caplog, whole, name, kind):
    path = shutil.copytree(whole, tmp_path / "run")
    DAMAGE[kind](path / name)
    (run,) = find_runs([tmp_path])
    assert weights(path) == weights(whole) and run.config == RunFolder(whole).config
    assert run.summary["state"] == "finished" and groups_to_report([run])
    for table in ("evaluations", "episodes"):
        found, written = (getattr(one, table)["env_steps"] for one in (run, RunFolder(whole)))
        assert set(found) <= set(written)
    assert str(path / name) in caplog.text

    resume(run.config, path)
    caplog.clear()
    assert resume(load_config(run.config, ["train.episodes=4"]), path).episodes == 4
    mended = RunFolder(path)
    assert mended.evaluations["episode"][-1] == mended.episodes["episode"][-1] == 4
    assert weights(path) and mended.config and str(path) not in caplog.text


def test_a_damaged_row_costs_only_itself_and_is_kept_aside(tmp_path, whole):
    run = RunFolder(shutil.copytree(whole, tmp_path / "run"))
    lines = run.evaluations_file.read_text().splitlines()
    text = "\r\n".join([*lines[:2], "1,200,0.3,oops", *lines[3:], ""])
    run.evaluations_file.write_text(text)
    resume(load_config(run.config, ["train.episodes=4"]), run.path)
    assert RunFolder(run.path).evaluations["episode"].tolist() == [0, 2, 3, 4]
    assert "oops" in (run.path / "evaluations.csv.damaged").read_text()


def test_the_last_policy_is_rebuilt_from_the_learner_alone(tmp_path, whole):
    run = RunFolder(shutil.copytree(whole, tmp_path / "run"))
    for file in (run.latest_policy, *run.snapshots()):
        DAMAGE["cut"](file)
    assert weights(run.path) == weights(whole)


def test_a_report_skips_a_snapshot_and_a_run_that_it_cannot_read(stored_run):
    DAMAGE["cut"](RunFolder(stored_run).snapshot(1))
    (stored_run.parent / "lost").mkdir()
    (stored_run.parent / "lost/summary.json").write_text("")
    result = stess("report", stored_run.parent)
    assert result.returncode == 0, result.stderr
    assert "episode-0000001.npz" in result.stderr and "skipping that run" in result.stderr


def test_a_later_format_is_not_taken_for_damage(stored_run):
    (stored_run / "summary.json").write_text(json.dumps({"format": 99}))
    with pytest.raises(ConfigError, match="later release"):
        load_policy(stored_run)


def test_an_old_run_with_an_offset_that_moved_nothing_opens(stored_run):
    file, obstacles = stored_run / "config.yaml", RunFolder(stored_run).config.scene.obstacles
    file.write_text(file.read_text().replace("offset: [0.0, 0.0, 0.0]", "offset: [0.5, 0, 0]", 1))
    run = RunFolder(stored_run)
    assert "offset: [0.5" in file.read_text()
    assert run.config.scene.obstacles == obstacles and not run.damaged
