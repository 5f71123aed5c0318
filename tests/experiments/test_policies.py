import copy
import json
import os
import shutil
import subprocess
import sys

import av
import gymnasium
import numpy as np
import onnx
import onnxruntime
import pytest
from commands import STESS, mean_return, stess

from stess_ray import ConfigError, export, load_config, load_policy
from stess_ray.cli import app
from stess_ray.envs import make_env
from stess_ray.envs.frames import CHANGED, FREE, GOAL
from stess_ray.exchange import TrainingError
from stess_ray.experiments.filming import filmed_env
from stess_ray.experiments.trained import export_run
from stess_ray.experiments.training import train
from stess_ray.learner.naf.policy import NafWeights
from stess_ray.report.video import FORMATS, open_video
from stess_ray.runs.folder import RunFolder

SHORT = ["train.episodes=2", "learner.batch_size=8", "train.eval_episodes=1"]
MAP_SIDE = 400


@pytest.fixture(scope="module")
def panda_run(tmp_path_factory):
    out = tmp_path_factory.mktemp("a run") / "free"
    train(load_config("free", [*SHORT, "task.max_steps=4", "learner.batch_size=4"]), out)
    return out


def frames_of(path):
    with av.open(path) as file:
        return [frame.to_ndarray(format="rgb24") for frame in file.decode(video=0)]


def places(frame, colour):
    """x and y in the world of the map's pixels of that colour, for the thesis's rig."""
    rows, columns = np.nonzero((frame[:MAP_SIDE, MAP_SIDE:] == colour).all(axis=-1))
    metres = (0.43 + 2 * 0.08) / MAP_SIDE
    return np.column_stack([columns - 199.5, 199.5 - rows]) * metres + (-0.125, -0.01)


def test_frames_show_the_path_the_goal_and_where_the_filter_intervened(make_env):
    env = make_env("cylinders", "task.max_speed=0.1", render_mode="rgb_array")
    env.reset(options={"start": [-0.25, 0.15, 0.77], "goal": [0, -0.1, 0.77]})
    first = env.render()
    assert places(first, GOAL).mean(axis=0) == pytest.approx([0, -0.1], abs=0.003)
    assert not len(places(first, FREE)) and not len(places(first, CHANGED))

    infos = [env.step([0, -1])[-1] for _ in range(12)]
    last_free = [info["tip"][1] for info in infos if not info["blocked_by"]][-1]
    last = env.render()
    free, changed = places(last, FREE), places(last, CHANGED)
    assert (free[:, 1].min(), changed[:, 1].max()) == pytest.approx([last_free] * 2, abs=0.004)
    assert np.vstack([free, changed])[:, 0] == pytest.approx(-0.25, abs=0.005)
    moved = (first != last).any(axis=-1)[:MAP_SIDE, :MAP_SIDE]
    assert 0.02 < moved.mean() < 0.3  # the arm, and nothing else


def test_frames_follow_a_scene_that_changes(make_env):
    env = make_env("free", render_mode="rgb_array")
    env.reset()
    empty = env.render()

    def ball():
        return places(255 * (env.render() != empty).any(axis=-1, keepdims=True), 255)

    env.add_obstacle({"shape": "sphere", "name": "a", "position": [-0.2, 0, 0.75], "radius": 0.04})
    assert np.ptp(ball(), axis=0) == pytest.approx([0.08, 0.08], abs=0.004)
    env.move_obstacle("a", [0, -0.1, 0.75])
    assert ball().mean(axis=0) == pytest.approx([0, -0.1], abs=0.003)
    env.remove_obstacle("a")
    assert not len(ball())


def test_a_copy_of_the_environment_has_its_own_arm(make_env):
    env = make_env("free", "task.max_speed=0.5")
    start = env.reset()[1]["tip"]
    with copy.deepcopy(env) as other:
        other.reset()
        assert other.step([-1, 0])[-1]["tip"][0] < start[0] - 0.01
    assert env.step([0, 0])[-1]["tip"] == pytest.approx(start, abs=1e-4)


def test_a_video_needs_no_display_and_changes_no_result(panda_run, tmp_path, monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)
    done = stess("eval", panda_run, "--json", "--video", tmp_path / "new/a: b.MP4")
    figures = json.loads(done.stdout)
    assert figures["episodes"] == 1
    assert figures["return_mean"] == mean_return(panda_run)
    (video,) = (tmp_path / "new").iterdir()
    assert done.stderr == f"The video is {video}\n"
    assert len(frames_of(video)) == 1 + 2 * 4 + 11  # the start, two a step, and a pause

    done = stess("eval", panda_run, "--window")
    assert done.returncode == 2 and "DISPLAY" in done.stderr


def test_overrides_try_the_policy_elsewhere(panda_run, capsys):
    near = ["eval", str(panda_run), "--json", "task.goal=[0.005, 0.185, 0.77]"]
    app(near, standalone_mode=False)
    assert json.loads(capsys.readouterr().out)["steps_mean"] == 1
    with pytest.raises(ConfigError, match=r"task\.axes"):
        app([*near, "task.axes=xyz", "task.region_high=[1, 1, 1]"], standalone_mode=False)


@pytest.mark.parametrize("suffix", FORMATS)
def test_every_format_keeps_the_frames_and_the_pace(tmp_path, suffix):
    first = np.zeros((33, 48, 3), np.uint8)
    first[:, 16:32], first[:, 32:] = FREE, CHANGED
    frames = [np.roll(first, 16 * shift, axis=1) for shift in range(20)]
    with open_video(tmp_path / f"a{suffix}", 2 / 0.11) as video:
        for frame in frames:
            video.add(frame)
    read = np.array(frames_of(tmp_path / f"a{suffix}"))
    assert np.abs(read[:, 8, 8].astype(int) - np.array(frames)[:, 8, 8]).max() < 25
    with av.open(tmp_path / f"a{suffix}") as file:
        assert file.duration / 1e6 == pytest.approx(1.1, abs=0.06)


def test_an_interrupted_video_leaves_the_old_one(tmp_path):
    (tmp_path / "a.gif").write_text("old")
    with (
        pytest.raises(KeyboardInterrupt),
        filmed_env(load_config("pendulum"), tmp_path / "a.gif") as env,
    ):
        env.reset(seed=0)
        env.step(np.zeros(1, np.float32))
        raise KeyboardInterrupt
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("a.gif", "old")]


def test_a_task_that_cannot_draw_itself_says_so():
    class Blind(gymnasium.Env):
        observation_space = action_space = gymnasium.spaces.Box(-1, 1, (1,))

    gymnasium.register("Blind-v0", Blind, max_episode_steps=1)
    with pytest.raises(ConfigError, match="Blind-v0 cannot draw"):
        make_env(load_config("pendulum", ["gymnasium=Blind-v0"]), "rgb_array_list")


@pytest.mark.skipif(not shutil.which("xvfb-run"), reason="the window needs Debian's xvfb")
@pytest.mark.slow
def test_the_window_plays_an_episode_quietly(panda_run):
    buffered = {name: value for name, value in os.environ.items() if name != "PYTHONUNBUFFERED"}
    command = ["xvfb-run", "-a", *STESS, "eval", str(panda_run), "--window", "--json"]
    done = subprocess.run(command, capture_output=True, text=True, env=buffered, timeout=120)
    expected = mean_return(panda_run)
    assert (json.loads(done.stdout)["return_mean"], done.stderr) == (expected, "")


@pytest.mark.parametrize("recipe", ["default", "thesis"])
@pytest.mark.parametrize("preset", ["pendulum", "reach3d"])
def test_the_exported_model_acts_as_the_policy(tmp_path, preset, recipe):
    short = ["train.steps=40", "train.eval_episodes=1"]
    short += ["task.max_steps=10"] * (preset != "pendulum")
    learner = ["learner.batch_size=8", "learner.updates_per_step=1", "learner.learning_rate=0.02"]
    config = load_config(preset, [f"recipe={recipe}", *short, *learner])
    train(config, tmp_path / "run")
    export_run(RunFolder(tmp_path / "run"), None, tmp_path / "a.onnx")
    session, policy = (
        onnxruntime.InferenceSession(tmp_path / "a.onnx"),
        load_policy(tmp_path / "run"),
    )

    with make_env(config) as env:
        env.observation_space.seed(0)
        observations = [env.reset(seed=seed)[0] for seed in range(20)]
        observations += [env.observation_space.sample() for _ in range(200)]
        space = env.action_space
    for batch in (np.array(observations[:1]), np.array(observations)):
        (actions,) = session.run(["action"], {"observation": batch})
        assert actions == pytest.approx(policy(batch), abs=1e-4)
    assert all(action in space for action in actions) and actions.std() > 0.02 * space.high[0]


def test_export_needs_no_torch_and_warns_in_the_file_too(panda_run, tmp_path):
    script = "import sys; sys.modules['torch'] = None; from stess_ray.cli import main; main()"
    command = [sys.executable, "-c", script, "export", panda_run, "--out", tmp_path / "a/b.onnx"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "safe only behind the filter" in done.stdout and not done.stderr
    assert "safe only behind the filter" in onnx.load(tmp_path / "a/b.onnx").doc_string


def test_the_comparison_notices_a_wrong_model(panda_run):
    policy = load_policy(panda_run)
    model = export.to_onnx(policy, "")
    NafWeights(**policy.weights.parts).layers()[-1][1][1] += 0.01
    with pytest.raises(TrainingError, match=r"differ by up to 0\.01"):
        export.compare(model, policy)
