"""A run's own copies of its meshes and clouds."""

import shutil
from dataclasses import asdict

import numpy as np
import pytest
import trimesh

from stess_ray import ConfigError, load_config
from stess_ray.experiments.repair import repair
from stess_ray.runs.folder import RunFolder
from stess_ray.runs.summary import Summary

CELL = """extends: reach3d
scene:
  obstacles:
    - {shape: mesh, file: ball.stl, position: [0.5, 0, 0.1], scale: 0.001}
    - {shape: mesh, file: ball.stl, position: [0.5, 0.3, 0.1], scale: 0.001}
    - {shape: points, points: %s}
"""


@pytest.fixture
def config(tmp_path):
    trimesh.creation.icosphere(3, 50).export(tmp_path / "ball.stl")
    (tmp_path / "cell.yaml").write_text(CELL % np.random.default_rng(0).random((300, 3)).tolist())
    return load_config(tmp_path / "cell.yaml")


@pytest.fixture
def run(config, tmp_path):
    """With a checkpoint, and moved since it was made."""
    made, summary = RunFolder(tmp_path / "made"), Summary()
    with made.create(config, summary):
        made.checkpoints.mkdir()
        made.states.save({"config": config.model_dump(mode="json"), "summary": asdict(summary)})
    return RunFolder(shutil.move(made.path, tmp_path / "moved"))


def copy_of(run, obstacle):
    return run.path / f"geometry/{obstacle.geometry.digest}.npz"


def test_a_run_keeps_one_copy_of_each(config, run, tmp_path, caplog):
    (tmp_path / "ball.stl").unlink()
    assert run.config == load_config(run.config_file) == config and not caplog.text
    assert len(list((run.path / "geometry").iterdir())) == 2
    assert run.config_file.stat().st_size < 5000


def test_a_lost_configuration_is_rebuilt_with_its_geometry(config, run, tmp_path):
    (tmp_path / "ball.stl").unlink()
    run.config_file.unlink()
    repair(run, with_tables=False)
    assert load_config(run.config_file) == config


def test_an_unchanged_original_mends_a_damaged_copy(config, run, tmp_path, caplog):
    copy_of(run, config.scene.obstacles[0]).write_bytes(b"PK")
    repair(run, with_tables=False)
    assert "is damaged" in caplog.text
    (tmp_path / "ball.stl").unlink()
    assert RunFolder(run.path).config == config


def test_nothing_else_stands_in_for_a_copy(config, run, tmp_path):
    trimesh.creation.icosphere(3, 60).export(tmp_path / "ball.stl")
    mesh, _, cloud = config.scene.obstacles
    shutil.copyfile(copy_of(run, cloud), copy_of(run, mesh))
    with pytest.raises(ConfigError, match=r"checksum is wrong.*ball.stl has changed or gone"):
        repair(run, with_tables=False)


def test_edits_to_a_stored_configuration_take_effect(config, run, tmp_path):
    trimesh.creation.box([40, 40, 40]).export(tmp_path / "cube.stl")
    text = run.config_file.read_text().replace("ball.stl", "cube.stl")
    run.config_file.write_text(text.replace("scale: [1.0, 1.0, 1.0]", "scale: 2"))
    cube, _, cloud = load_config(run.config_file).scene.obstacles
    assert cube.geometry.elements == 12
    assert (cloud.geometry.vertices == 2 * config.scene.obstacles[2].geometry.vertices).all()
