import math
import random
import shutil
from pathlib import Path

import pytest
import yaml

from stess_ray import ConfigError, load_config
from stess_ray.config import dump_config, preset_names
from stess_ray.config.documents import parse_yaml
from stess_ray.config.schema import Config
from stess_ray.envs import make_env

ROOT = Path(__file__).parents[2]
CLEAN = """extends: cylinders
task: {max_speed: 0.001}
scene:
  obstacles:
    - {shape: sphere, name: "café", position: [0.0, -0.1, 1.0], radius: 0.02}
    - {shape: sphere, name: "no", position: [0.0, -0.1, 1.0], radius: 0.02}
"""


def load(tmp_path, text, *overrides):
    path = tmp_path / "my lab.yaml"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return load_config(path, overrides)


@pytest.mark.parametrize("source", [*preset_names(), *(ROOT / "configs").rglob("*.yaml")], ids=str)
def test_every_configuration_builds_and_survives_saving(tmp_path, source):
    config = load_config(source)
    make_env(config).close()
    assert load(tmp_path, dump_config(config)) == config


@pytest.mark.parametrize("name", ["1e3", "010", "no", "null", "true", "a: b", "~", "é\n$"])
def test_names_survive_saving(tmp_path, name):
    config = load_config("cylinders")
    obstacle = config.scene.obstacles[0].model_copy(update={"name": name})
    config = config.model_copy(
        update={"scene": config.scene.model_copy(update={"obstacles": (obstacle,)})}
    )
    assert load(tmp_path, dump_config(config)) == config


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("0.001", "1e-3").replace("1.0", "1").replace('"', ""),
        CLEAN + "learner:\nray:\nfilter:\n",
        CLEAN + "filter:\n  tasks:\n    obstacles:\n      # kp: 50\n",
        CLEAN.replace("radius: 0.02", "radius: 0.02, quat_xyzw: [0, 0, 0, 0.999]"),
        CLEAN[: CLEAN.rindex("- {")].replace("- {", "- &ball {") + "- {<<: *ball, name: no}",
        "x-small: &small {shape: sphere, radius: 0.02}\n"
        + CLEAN.replace("shape: sphere", "<<: *small").replace(", radius: 0.02", ""),
        "---\n" + CLEAN.replace("0.001", "!!float 1e-3") + "---\n",
    ],
)
def test_files_as_people_save_them(tmp_path, text):
    assert load(tmp_path, text) == load(tmp_path, CLEAN)


LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))
BALL = "extends: free\nscene:\n  obstacles:\n    - {shape: sphere, position: [0, 0, 1], %s}"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("extends: free\ntask:\n  max_sped: 1", r"line 3: task.max_sped: unknown key.*'max_speed'"),
        ("extends: free\nmax_speed: 1", r"line 2: max_speed: .*belongs under robot or task"),
        ("extends: free\ntask.max_speed: 1", r"line 2: .*write max_speed under task:"),
        ("extends: free\ntask:\n\xa0 max_speed: 1", r"line 3: .*invisible character"),
        ("extends:\xa0free\nseed: 1", r"line 2: .*before it 'extends:\\xa0free'"),
        ("extends: free\nscene:\n  table_height:", r"line 3: scene.table_height: .*nothing"),
        ("extends: pocket\ntrain:\n  steps:", r"line 3: train.steps: .*got nothing"),
        (BALL.replace("free", "spheres") % "name: a", r"line 4: .*radius: this key is required"),
        ("cuboid:\n  crate: {dims: [1, 1, 1]}", r"looks like a MoveIt or cuRobo scene"),
        ("extends: free\nscene:\n  file: ~nobody?/a", r"line 3: scene.file: there is no file"),
        ("extends: free\nfilter: {tasks: {wals: {kp: 1}}}", r"line 2: .*did you mean 'walls'"),
        ("extends: free\ntask:\n  goal: 0 0 1", r"line 3: task.goal: .*or a position"),
        ("extends: free\nseed: !!bool x", r"line 2: seed: should be a whole number"),
        ("extends: free\n\nseed: \x1b", r"line 3: control characters"),
        ("extends: free\n---\nseed: 1", r"line 3: a second document"),
        ("extends: " + "a" * 5000, r"line 1: extends: .*neither a file"),
        ("extends: free\nsead: 1", r"line 2: sead: unknown key.*'seed'"),
        ("extends: free\nseed: 1\nseed: 2", r"line 3: the key 'seed' is repeated"),
        ("extends: free\nseed: true", r"line 2: seed: should be a number"),
        ("extends: free\ntrain: {episodes: many}", r"train.episodes: should be a whole number"),
        ("extends: free\ntask: {max_speed: .nan}", r"task.max_speed: should be a finite"),
        ("extends: free\ntask:\n  max_speed: 0,5", r"task.max_speed: should be a number, like"),
        ("extends: free\ntask: {goal: [0,1, 0,2, 0,7]}", r"task.goal: .*not a comma"),
        ("extends: free\ntask:\n\tmax_speed: 1", r"line 3: .*spaces, not tabs"),
        (BALL % "radius: -1", r"line 4: scene.obstacles\[0\].radius: should be greater than 0"),
        (BALL % "radius: 0,05", r"line 4: scene.obstacles\[0\].*not a comma"),
        (BALL % "raduis: 1", r"obstacles\[0\].raduis: unknown key.*'radius'"),
        (BALL % "radius: 1, quat_xyzw: [1, 1, 0, 0]", r"quat_xyzw: .*length 1"),
        (BALL.replace("sphere", "spere") % "radius: 1", r"unknown shape 'spere'.*'sphere'"),
        ("extends: cylinder", r"line 1: extends: .*did you mean 'cylinders'"),
        ("extends: my lab.yaml", r"leads back to this file"),
        (
            "seed: !!python/object/apply:os.getpid []",
            r"line 1: the tag !!python.* not allowed",
        ),
        (LAUGHS, r"once aliases are expanded"),
        ("a: &a [*a]", r"contains itself"),
        ("[" * 100_000, r"nest"),
        ("[" * 50 + "]" * 50, r"nested more than"),
        ("", r"should hold keys"),
        ("name: é".encode("cp1252"), r"save it as UTF-8"),
        ("extends:", r"extends: '' is neither"),
        ("extends: free\nfilter: {tasks: {joint_limits: {enabled: false}}}", r"limits.enabled"),
        ("extends: free\nfilter: {tasks: {obstacles: {priority: 9}}}", r"must outrank the action"),
        ("extends: free\nfilter: {tasks: {plane: {kpp: 1}}}", r"tasks.plane.kpp: unknown.*'kp'"),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_bad_files_name_the_file_the_key_and_the_fix(tmp_path, text, message):
    with pytest.raises(ConfigError, match=rf"my lab\.yaml.*{message}"):
        load(tmp_path, text)


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("task.start=[-0.1, 0.1, 0.77]", "task.start: .*blocked by 'cylinder0'"),
        ("task.goal=[-0.25, 0, 0.77]", "task.goal: .*blocked by 'cylinder1'"),
        ("task.goal=[-0.39, -0.29, 0.77]", "task.goal: the tip cannot be"),
        ("task.start=[0.2, 0, 0.77]", "task.start: .*'walls'"),
        ("task.start=[0, 0, 0.9]", "task.start: .*ruled out by the task 'plane'"),
        ("seed", "KEY=VALUE"),
        ("scene.table_height=", "the value is missing"),
        ("seed.x=1", "override 'seed.x=1': seed"),
    ],
)
def test_bad_overrides_and_places(override, message):
    with pytest.raises(ConfigError, match=message):
        make_env(load_config("cylinders", [override]))


@pytest.mark.parametrize("preset", ["free", "reach3d"])
def test_a_blank_list_or_file_name_changes_nothing(tmp_path, preset):
    text = f"extends: {preset}\nscene:\n  file:\n  obstacles:\n    # - {{shape: box}}"
    assert load(tmp_path, text) == load_config(preset)


def test_names_stay_as_written(tmp_path):
    text = CLEAN.replace('"café"', "1.10").replace('"no"', "007")
    assert list(load(tmp_path, text).bodies()) == ["table", "1.10", "007"]


def test_a_cycle_of_two_files_is_refused_where_it_closes(tmp_path):
    (tmp_path / "other.yaml").write_text("seed: 1\nextends: ./my lab.yaml")
    with pytest.raises(ConfigError, match=r"other\.yaml, line 2: extends: .*leads back"):
        load(tmp_path, "extends: other.yaml")


def test_paths_with_spaces_accents_and_yamls_own_signs(tmp_path, monkeypatch):
    folder = tmp_path / "[é] lab: #2"
    shutil.copytree(ROOT / "configs", folder)
    clean = load_config(ROOT / "configs/own_scene.yaml")
    assert load_config(folder / "own_scene.yaml") == clean
    monkeypatch.setenv("HOME", str(tmp_path))
    override = f"scene.file=~/{folder.name}/shelf.scene"
    assert load_config(ROOT / "configs/own_scene.yaml", [override]) == clean


def test_the_reader_agrees_with_pyyaml_on_plain_documents():
    rng = random.Random(0)

    def value(depth):
        size, kind = rng.randrange(4), rng.randrange(3 if depth else 1)
        if kind == 0:
            return rng.choice([None, True, -3, 1e-7, 2.5, math.inf, "", "é: #", "a\nb", "1", "no"])
        shared = value(depth - 1)  # PyYAML writes it with an anchor and aliases
        items = [rng.choice([shared, value(depth - 1)]) for _ in range(size)]
        return items if kind == 1 else {f"key {n}": item for n, item in enumerate(items)}

    for _ in range(200):
        data = value(3)
        text = yaml.safe_dump(data, default_flow_style=rng.choice([True, False, None]))
        assert parse_yaml(text, "").data == data


def test_mappings_merge_and_lists_replace(tmp_path):
    config = load(tmp_path, CLEAN, "filter.tasks.plane.kp=5")
    assert (config.task.max_steps, config.filter.tasks["plane"].kd) == (300, 100)
    assert list(config.bodies()) == ["table", "café", "no"]


def test_the_budget_that_is_given_last_wins():
    assert load_config("pocket", ["train.episodes=3"]).train.steps is None
    assert load_config("free", ["train.steps=3"]).train.steps == 3


def test_changing_the_recipe_of_a_resolved_file(tmp_path):
    overrides = ["learner.batch_size=64", "recipe=thesis"]
    config = load(tmp_path, dump_config(load_config("free")), *overrides)
    assert config == load_config("free", overrides)
    assert (config.learner.batch_size, config.learner.tau) == (64, 0.001)


def test_the_sparse_reward_gets_no_distance_through_the_back_door():
    assert load_config("free", ["task.reward=sparse"]).replay.reward != "progress"


def test_every_key_is_documented():
    manual = "".join(page.read_text() for page in (ROOT / "docs").glob("*.md"))
    for section in Config.model_json_schema()["$defs"].values():
        for key in section.get("properties", ()):
            assert f"{key}`" in manual or f"`{key}:" in manual, key


def test_declaring_a_task_without_a_preset_keeps_the_safety_tasks(tmp_path):
    config = load(tmp_path, "filter: {tasks: {box: {type: walls, priority: 2, x: [0, 1]}}}")
    assert list(config.filter.tasks) == [
        "joint_limits",
        "obstacles",
        "self_collision",
        "action",
        "box",
    ]
