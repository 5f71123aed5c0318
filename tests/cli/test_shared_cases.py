"""Failing inputs that are kept beside the checkout. Other files test each kind without them."""

import os
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from stess_ray import ConfigError, load_config
from stess_ray.cli import app

ROOT = Path(__file__).parents[2]


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    ("name", "printed"),
    [
        *((name, "") for name in ("env_copy_forgets", "filter_deepcopy", "filter_pickle")),
        *((name, "") for name in ("hiqp_column_scale", "hiqp_near_parallel", "sb3_check_env")),
        ("limits_lowered", ""),
        pytest.param("pressed_through", "", marks=pytest.mark.slow),
        ("hiqp_messages", "ValueError('level 0: a level should be three items"),
        ("time_limit", "200"),
    ],
)
def test_scripts_that_check_themselves(shared_cases, capsys, name, printed):
    runpy.run_path(shared_cases / f"faults/{name}.py")
    assert printed in capsys.readouterr().out


@pytest.mark.parametrize(
    ("name", "printed"),
    [
        ("damaged_run", ["eval: 0", "resume: 0", "report: 0", "skipping it", "\n3,60,"]),
        ("memory", ["replay.capacity: this needs", "learner.hidden: this needs"]),
    ],
)
@pytest.mark.slow
def test_shell_scripts(shared_cases, tmp_path, name, printed):
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    output = subprocess.run(
        ["bash", shared_cases / f"faults/{name}.sh"],
        cwd=ROOT,
        env=os.environ | {"PATH": path, "TMPDIR": str(tmp_path)},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ).stdout
    assert all(text in output for text in printed) and "Traceback" not in output, output


@pytest.mark.parametrize(
    ("name", "said", "refusal"),
    [
        ("faults/pedestal", "Picture", "'pedestal'.*scene.offset.*robot.base_position"),
        ("cell/offset_ignored", "", "scene.offset"),
        ("cell/shelf_default", "Picture", "the task 'vertical'"),
        ("cell/goal_outside_walls", "warning: ", None),
        ("cell/shelf_start_misaligned", "robot.home breaks 'vertical'", None),
        ("cell/shelf_never_sampled", "are rejected", None),
        ("cell/bin", "blocked by 'bin_", None),
        ("cell/cell", "ruled out by the task 'vertical'", None),
    ],
)
@pytest.mark.slow
def test_show(shared_cases, tmp_path, capsys, name, said, refusal):
    words = ["show", str(shared_cases / f"{name}.yaml"), "--out", str(tmp_path / "scene.png")]
    if refusal:
        with pytest.raises(ConfigError, match=refusal):
            app(words, standalone_mode=False)
    else:
        app(words, standalone_mode=False)
    assert said in capsys.readouterr().out


def test_a_null_task_is_removed(shared_cases):
    assert "walls" not in load_config(shared_cases / "faults/task_null.yaml").filter.tasks


def test_the_shelf_gets_its_share_of_goals_and_a_level_hand(shared_cases, make_env):
    env = make_env(shared_cases / "cell/whole.yaml")
    goals = np.array([env.reset(seed=seed)[1]["goal"] for seed in range(400)])
    inside = ((goals > [0.625, 0.05, 0.259]) & (goals < [0.875, 0.55, 0.541])).all(axis=1)
    assert 0.04 < inside.mean() < 0.11
    env = make_env(shared_cases / "cell/shelf.yaml")
    env.reset(seed=0)
    assert np.abs(env.safety.monitor(env.arm.q, env.arm.dq)["vertical"].error).max() < 1e-4
