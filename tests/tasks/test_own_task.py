"""A user's task gets all that a built-in one gets, and its faults are named."""

import json
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from commands import STESS, run_isolated

from stess_ray import ConfigError, load_config
from stess_ray.cli import app
from stess_ray.config import dump_config
from stess_ray.envs import make_env as open_env
from stess_ray.envs.spaces import describe
from stess_ray.exchange import Columns
from stess_ray.experiments.training import resume, train
from stess_ray.replay import Replay
from stess_ray.runs.folder import RunFolder

CONFIGS = Path(__file__).parents[2] / "configs"
BRIEF = "train={episodes: 3, eval_episodes: 2}", "task.max_steps=6", "learner.batch_size=4"
LIFT = """import numpy as np
import stess_ray

class Lift(stess_ray.Task):
    height, prize = 0.55, 1

    def observe(self, arm):
        return arm.tip[2:]

    def success(self, observation):
        return observation[0] > self.height

    def reward(self, observation, action):
        return self.prize * (observation[0] - self.height)
"""


@pytest.fixture
def lamp(tmp_path):
    for file in CONFIGS.glob("own_task.*"):
        shutil.copy(file, tmp_path)
    return tmp_path / "own_task.yaml"


@pytest.fixture
def lift(tmp_path):
    def load(*overrides, code=LIFT):
        (tmp_path / "lift.py").write_text(code)
        (tmp_path / "lift.yaml").write_text("task: {type: lift.py:Lift, max_steps: 10}")
        return load_config(tmp_path / "lift.yaml", overrides)

    return load


def stess(*words):
    assert not app(list(map(str, words)), standalone_mode=False)


def test_the_example_is_short():
    assert len((CONFIGS / "own_task.py").read_text().splitlines()) <= 60


def test_every_command_works_once_the_file_is_gone(lamp, tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run = Path("run")
    stess("train", lamp.name, *BRIEF, "--out", run)
    (tmp_path / "own_task.py").unlink()
    stess("resume", run, "train.episodes=4")
    stess("verify", run / "config.yaml", "--steps", 30)
    stess("show", run / "config.yaml", "--out", tmp_path / "scene.png")
    capsys.readouterr()
    stess("eval", run, "--episodes", 1, "--json", "--video", tmp_path / "a.mp4")
    assert json.loads(capsys.readouterr().out)["steps_mean"] == 6
    assert RunFolder(run).summary["episodes"] == 4 and (tmp_path / "a.mp4").stat().st_size > 5000


def test_reading_a_run_never_runs_its_file(lift, tmp_path):
    sign, run = tmp_path / "it ran", tmp_path / "run"
    train(lift(*BRIEF, code=f"open({str(sign)!r}, 'w').close()\n{LIFT}"), run)
    sign.unlink()
    (run / "checkpoints/policy.npz").unlink()  # so that it has to be rebuilt
    script = f"""
from stess_ray import load_config, load_policy
from stess_ray.cli import app
from stess_ray.config import dump_config
load_config({str(run / "config.yaml")!r}), load_policy({str(run)!r}, "last")([0.5])
app(["report", {str(run)!r}], standalone_mode=False)
app(["export", {str(run)!r}, "--out", {str(tmp_path / "a.onnx")!r}], standalone_mode=False)
"""
    subprocess.run([sys.executable, "-c", script], check=True, cwd=tmp_path)
    assert (tmp_path / "a.onnx").exists() and not sign.exists()


@pytest.mark.ray
def test_it_trains_on_ray_where_the_file_is_not(lamp, tmp_path):
    (tmp_path / "whole.yaml").write_text(dump_config(load_config(lamp, BRIEF)))
    (tmp_path / "own_task.py").unlink()
    done = run_isolated(
        *STESS, "train", tmp_path / "whole.yaml", "ray.actors=1", "--out", tmp_path / "run"
    )
    assert done.returncode == 0, done.stderr
    assert RunFolder(tmp_path / "run").summary["updates"] > 0


def test_hindsight_pays_the_tasks_own_reward(lamp):
    config = load_config(lamp, ["replay.hindsight=1", "learner.batch_size=8"])
    spaces = describe(config, open_env(config))
    columns, replay = Columns(spaces), Replay(config, spaces)
    chunk = np.random.default_rng(0).uniform(-1, 1, (12, columns.width)).astype(np.float32)
    chunk[:, columns.terminal :] = 0
    replay.add(chunk)
    rows = replay.sample(4).reshape(-1, columns.width)
    after, effort = rows[:, columns.next_observation], (rows[:, columns.action] ** 2).mean(axis=1)
    lit = (after[:, :2] == after[:, -2:]).all(axis=1)
    assert 0 < lit.sum() < len(lit) and (rows[:, columns.terminal] == lit).all()
    assert rows[:, columns.reward] * spaces.reward_unit == pytest.approx(lit - 1 - 0.1 * effort)


@pytest.mark.parametrize("prize", [0.001, 1000])
def test_a_reward_of_any_size_is_learned(lift, tmp_path, prize):
    budget = "train={steps: 900, eval_every: 1000, eval_episodes: 1}"
    summary = train(lift(f"task.parameters.prize={prize}", budget), tmp_path / "run")
    assert summary.best["success_rate"] == 1 and summary.best["steps_mean"] <= 3


def test_an_edited_file_starts_from_the_old_policy_but_is_another_run(lift, tmp_path):
    train(lift(*BRIEF), tmp_path / "old")
    edited, start = LIFT.replace("0.55, 1", "0.6, 2"), f"train.start_from={tmp_path / 'old'}"
    assert train(lift(*BRIEF, start, code=edited), tmp_path / "new").state == "finished"
    with pytest.raises(ConfigError, match=r"sources\.task"):
        resume(lift(*BRIEF, code=edited), tmp_path / "old")
    with pytest.raises(ConfigError, match="observes 1 values, and this task has 3"):
        train(lift(*BRIEF, start, code=LIFT.replace("[2:]", "")), tmp_path / "wider")


def test_an_environment_unpickles_where_the_file_never_was(lift, tmp_path):
    env = open_env(lift("task.parameters.height=0.5"))
    env.reset()
    (tmp_path / "lift.py").unlink()
    script = "import pickle, sys; print(pickle.load(sys.stdin.buffer).step([0, 0, 1])[2])"
    done = subprocess.run(
        [sys.executable, "-c", script], input=pickle.dumps(env), capture_output=True
    )
    assert done.stdout == b"True\n"


IN_THE_TABLE = "    def start(self, rng): return [0, 1.7, 0, -1, 0, 2, 0]"
GOALS = "    achieved, goal = slice(0, 1), slice(1, 2)\n    height,"


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"arm.tip[2:]": "arm.top"}, "lift.py, line 8: AttributeError"),
        ({"arm.tip[2:]": "(arm.tip"}, "lift.py, line 8: SyntaxError"),
        ({"import numpy": "import numpi"}, "lift.py, line 1: ModuleNotFoundError"),
        ({"class Lift": "class Lifts"}, "did you mean 'Lifts'"),
        ({"(stess_ray.Task)": ""}, r"write `class Lift\(stess_ray.Task\)`"),
        ({"arm.tip[2:]": "[arm.tip, arm.q]"}, "observe should return one row"),
        ({"arm.tip[2:]": "arm.tip * np.nan"}, "finite numbers"),
        ({"arm.tip[2:]": "arm.tip[arm.tip > 0.3]"}, r"one row of \d finite"),
        ({"return self.prize": "self.prize"}, "reward should return one finite value, not None"),
        ({"[0] > self.height": "[0] - self.height"}, "success should return True or False"),
        ({"def success": "def is_success"}, "did you mean 'success'"),
        ({"def success": "def done", "def reward": "def pay"}, "needs a method"),
        ({"    def observe": "    def __init__(self): pass\n    def observe"}, "super"),
        (
            {"    def observe": "    def start(self, rng): pass\n    def observe"},
            "7 joint positions",
        ),
        ({"    def observe": "    def baseline(self, o): return o\n    def observe"}, "3 numbers"),
        ({"    height,": "    target = (1, 2)\n    height,"}, "target should be three"),
        ({"    height,": GOALS}, "`goal` should be the last"),
        ({"    height,": GOALS, "arm.tip[2:]": "[arm.tip[2], 1]"}, "must also judge a batch"),
        (
            {"    def observe": f"{IN_THE_TABLE}\n    def observe"},
            "touch 'table'",
        ),
    ],
)
def test_faults_are_named_before_anything_moves(lift, changes, message):
    code = LIFT
    for old, new in changes.items():
        code = code.replace(old, new)
    with pytest.raises(ConfigError, match=f"task.type: .*{message}"):
        open_env(lift(code=code))


def test_a_goal_that_is_read_from_self_is_noticed(lamp):
    code = lamp.with_suffix(".py")
    code.write_text(code.read_text().replace("observation[..., self.goal]", "self.target[:2]"))
    with pytest.raises(ConfigError, match="not from self"):
        open_env(load_config(lamp))


def test_computing_in_place_harms_nothing(lift):
    code = LIFT.replace(
        "return arm.tip[2:]", "z = +arm.tip[2:]; [a.fill(9) for a in arm[:6]]; return z"
    )
    code = code.replace("return self.prize", "observation += 0.1; return self.prize")
    steps = []
    for env in (open_env(lift()), open_env(lift(code=code))):
        env.reset(seed=0)
        observation, *_, info = [env.step([1, 0, 0]) for _ in range(3)][-1]
        steps.append([*observation, *info["tip"], *info["executed_action"]])
    assert steps[0] == steps[1]


def test_settings_that_the_class_has_no_use_for_are_refused(lift):
    with pytest.raises(ConfigError, match="did you mean 'height'"):
        open_env(lift("task.parameters.hieght=1"))
    with pytest.raises(ConfigError, match=r"replay\.hindsight: needs"):
        open_env(lift("replay.hindsight=0.5"))
    with pytest.raises(ConfigError, match=r"task\.tolerance: has no effect"):
        lift("task.tolerance=0.1")
