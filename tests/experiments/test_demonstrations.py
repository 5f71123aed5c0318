"""`stess record`, and a replay that begins with what it recorded."""

from pathlib import Path

import minari
import numpy as np
import pytest
from handling import SCRIPT, scripted_pick

from stess_ray import ConfigError, load_config
from stess_ray.cli import app
from stess_ray.experiments.training import train
from stess_ray.runs.folder import RunFolder

BRIEF = "task.max_steps=3", "train={episodes: 1, eval_episodes: 1}"


def record(out, *words):
    app(["record", "pick", "--out", str(out), "--episodes", "2", *words], standalone_mode=False)
    return list(minari.MinariDataset(out / "data"))


@pytest.fixture(scope="module")
def demos(tmp_path_factory):
    record(folder := tmp_path_factory.mktemp("root") / "picks-v0", "--function", f"{SCRIPT}:act")
    return folder


def test_minari_reads_them(demos, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(demos.parent))
    dataset = minari.load_dataset(demos.name)
    assert dataset.total_episodes == 2
    for episode in dataset:
        asked = [scripted_pick(observation) for observation in episode.observations[:-1]]
        assert episode.actions == pytest.approx(np.clip(asked, -1, 1), abs=1e-6)
        assert (
            episode.terminations[-1] and episode.rewards[-1] == 0 and not episode.truncations.any()
        )


def test_they_seed_the_replay_and_count_as_no_steps(demos, tmp_path):
    summary = train(load_config("pick", [*BRIEF, f"replay.demonstrations={demos}"]), tmp_path / "r")
    rows, dataset = (
        RunFolder(tmp_path / "r").states.load()["replay"]["rows"],
        minari.MinariDataset(demos / "data"),
    )
    assert (summary.env_steps, len(rows)) == (3, dataset.total_steps + 3)
    seen = dataset[0].observations
    assert (rows[: len(seen) - 1, : 2 * seen.shape[1]] == np.hstack([seen[:-1], seen[1:]])).all()


def test_those_of_another_task_or_damaged_ones_are_refused(demos, tmp_path):
    for preset, folder, message in (
        ("push", demos, "another task"),
        ("pick", tmp_path, "readable"),
    ):
        with pytest.raises(ConfigError, match=message):
            train(load_config(preset, [f"replay.demonstrations={folder}"]), tmp_path / "run")
    with pytest.raises(ConfigError, match="not empty"):
        record(demos, "--function", f"{SCRIPT}:act")
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(("body", "message"), [("[1, 2]", "4 finite"), ("1 / 0", "line 1: Zero")])
def test_a_fault_in_the_function_is_named(tmp_path, body, message):
    (tmp_path / "mine.py").write_text(f"act = lambda observation: {body}")
    with pytest.raises(ConfigError, match=message):
        record(tmp_path / "out", "--function", f"{tmp_path}/mine.py:act")


def test_a_keyboard_steers_and_escape_keeps_the_finished_episodes(tmp_path, monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    from stess_ray.experiments.teleoperation import pygame

    def down(key):
        return [pygame.event.Event(pygame.KEYDOWN, key=key)]

    released = [pygame.event.Event(pygame.KEYUP, key=pygame.K_RIGHT)]
    events = [[], down(pygame.K_RIGHT), [], released + down(pygame.K_SPACE), down(pygame.K_ESCAPE)]
    monkeypatch.setattr(pygame.event, "get", iter(events).__next__)
    monkeypatch.chdir(tmp_path)
    (episode,) = record(Path("relative"), BRIEF[0])
    assert episode.actions == pytest.approx(np.array([[0.4, 0, 0, 1]] * 2 + [[0, 0, 0, -1]]))
    assert episode.observations[-1, 0] > 0.53 and episode.observations[-1, 6] < 0.075
