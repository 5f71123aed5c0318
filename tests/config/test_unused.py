"""A setting does what it says, or is refused."""

import gymnasium
import numpy as np
import pytest
from commands import stess
from stable_baselines3.common.env_checker import check_env

from stess_ray import ConfigError, load_config
from stess_ray.config import dump_config

CRATE = "cuboid: {crate: {dims: [0.1, 0.1, 0.1], pose: [0.5, 0.3, %s, 1, 0, 0, 0]}}"


@pytest.mark.parametrize(
    ("preset", "overrides", "message"),
    [
        ("reach3d", ["scene.offset=[0, 0, 0.1]"], "scene.offset: it moves only"),
        ("reach3d", ["filter.tasks.obstacles=null"], "enabled: false"),
        ("reach3d", ["filter.tasks.wals=null"], "did you mean 'walls'"),
        ("reach3d", ["filter.tasks=null"], "cannot be null"),
        ("reach3d", ["scene=null"], "cannot be null"),
        ("reach3d", ["learner.squash_mu=true", "learner.mu_penalty=1"], "mu_penalty: has no"),
        ("cylinders", ["exploration.sigma=1"], "only with ou"),
        ("pocket", ["exploration.theta=0.3", "exploration.strategy=gaussian"], "only with ou"),
        ("free", ["filter.tasks.plane={onto: point, direction: [1, 0, 0]}"], "onto a point"),
        ("reach3d", ["task.control=joints", "task.max_speed=0.1"], "max_speed: has no effect"),
        ("reach3d", ["task.max_spin=1"], "without control: pose"),
        ("pendulum", ["task.max_steps=50"], "task: has no effect on Pendulum-v1"),
        ("pendulum", ["learner.inputs=[tip]"], "inputs: has no effect"),
        ("pendulum", ["exploration.strategy=constrained"], "without a filter"),
    ],
)
def test_a_setting_without_effect_is_refused(preset, overrides, message):
    with pytest.raises(ConfigError, match=f"override .*{message}"):
        load_config(preset, overrides)


def test_an_inherited_setting_may_lose_its_effect_and_the_result_loads_again(tmp_path):
    (tmp_path / "a.yaml").write_text("extends: pocket\nexploration: {theta: 0.3}")
    config = load_config(tmp_path / "a.yaml", ["exploration.strategy=gaussian"])
    (tmp_path / "b.yaml").write_text(dump_config(config))
    assert load_config(tmp_path / "b.yaml") == config


def test_null_removes_a_task_for_good_and_a_blank_does_not(tmp_path):
    (tmp_path / "a.yaml").write_text(
        "extends: reach3d\nfilter:\n  tasks:\n    walls: ~\n    elbow:\n"
    )
    config = load_config(tmp_path / "a.yaml", ["filter.tasks.vertical=null"])
    (tmp_path / "b.yaml").write_text(dump_config(config))
    removed = (
        load_config("reach3d").filter.tasks.keys()
        - load_config(tmp_path / "b.yaml").filter.tasks.keys()
    )
    assert removed == {"walls", "vertical"}


def test_naming_a_scene_file_for_a_stored_run_replaces_its_objects(tmp_path):
    file, stored = tmp_path / "scene.yaml", tmp_path / "config.yaml"
    file.write_text(CRATE % 0.1)
    own = "scene.obstacles=[{shape: sphere, name: crate, position: [1, 1, 1], radius: 0.1}]"
    config = load_config("reach3d", [own, f"scene.file={file}", "scene.offset=[0, 0, 0.2]"])
    stored.write_text(dump_config(config))

    def heights(source, *overrides):
        return [round(o.position[2], 9) for o in load_config(source, overrides).scene.obstacles]

    for source in (config, stored):
        file.write_text(CRATE % 0.1)
        assert load_config(source, [f"scene.file={file}"]) == config
        assert heights(source, f"scene.file={file}", "scene.offset=[0, 0, 0]") == [1, 0.1]
        assert heights(source, "scene.file=null") == [1]
        assert heights(source, own, f"scene.file={file}") == [1, 0.3]
        with pytest.raises(ConfigError, match="name the file again"):
            load_config(source, ["scene.offset=[0, 0, 0.3]"])
        file.write_text(CRATE % 0.4)
        assert heights(source, f"scene.file={file}") == [1, 0.6]


def test_a_scene_file_is_not_doubled_in_a_run_that_has_no_record_of_it(tmp_path):
    (tmp_path / "scene.yaml").write_text(CRATE % 0.1)
    named = [f"scene.file={tmp_path / 'scene.yaml'}"]
    config = load_config("reach3d", named)
    old = config.model_copy(update={"scene": config.scene.model_copy(update={"imported": None})})
    assert load_config(old, named).scene.obstacles == config.scene.obstacles


@pytest.mark.parametrize(
    "words",
    [
        ["eval", "RUN", "seed=3"],
        ["eval", "RUN", "learner.gamma=0.5"],
        ["resume", "RUN", "train.episodes=3", "train.start_from=RUN"],
        ["train", "free", "ray.address=auto"],
        ["train", "free", "franka.speed=0.5"],
    ],
)
def test_a_command_refuses_an_override_that_it_would_not_read(tmp_path, stored_run, words):
    result = stess(*(word.replace("RUN", str(stored_run)) for word in words), cwd=tmp_path)
    assert result.returncode == 2 and "has no effect" in result.stderr


@pytest.mark.parametrize(("asked", "steps"), [(None, 7), (3, 3), (12, 12)])
def test_gymnasiums_time_limit_is_the_environments(asked, steps):
    settings = {"config": "free", "overrides": ["task.max_steps=7"], "max_episode_steps": asked}
    env = gymnasium.make("stess_ray:StessReach-v0", **settings)
    timed = gymnasium.wrappers.TimeAwareObservation(gymnasium.make(env.spec))
    for one in (env, env.unwrapped, timed):
        one.reset(seed=0)
        assert one.spec.max_episode_steps == steps
        assert [one.step(np.zeros(2))[3] for _ in range(steps)].index(True) == steps - 1


@pytest.mark.parametrize("goal_dict", [False, True])
def test_stable_baselines_checker_takes_what_make_returns(goal_dict):
    check_env(gymnasium.make("stess_ray:StessReach-v0", config="pocket", goal_dict=goal_dict))
