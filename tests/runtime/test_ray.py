import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from commands import STESS, run_isolated, stess

from stess_ray import load_policy
from stess_ray.runs.folder import RunFolder

pytestmark = pytest.mark.ray
WATCHER = [sys.executable, Path(__file__).parents[1] / "support/ray_watcher.py"]


def watch(*command, interrupt_at="-"):
    done = run_isolated(*WATCHER, interrupt_at, *command)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout), done.stderr


@pytest.mark.slow
def test_three_actors_learn_cylinders_on_loopback_alone(tmp_path):
    settings = ["ray.actors=3", "train={episodes: 15, eval_every: 5}"]
    seen, output = watch(*STESS, "train", "cylinders", *settings, "--out", tmp_path)
    assert (seen["status"], seen["left"], seen["outbound"]) == (0, [], 0), output
    assert seen["listening"] and set(seen["listening"]) <= {"127.0.0.1", "::ffff:127.0.0.1", "::1"}

    run = RunFolder(tmp_path)
    summary, learner = run.summary, run.config.learner
    assert (summary["episodes"], summary["contacts"]) == (15, 0)
    assert summary["updates"] == learner.updates_per_step * (
        summary["env_steps"] - learner.batch_size
    )
    assert load_policy(tmp_path, "last").weights.version == summary["updates"]
    assert set(run.episodes["actor"]) == {0, 1, 2}
    assert run.evaluations["episode"].tolist() == [0, 5, 10, 15]
    assert run.evaluations["steps_mean"][-1] < 100


def test_the_watcher_sees_an_attempt_to_leave_the_namespace():
    """With loopback's own route taken away, a packet to loopback has nowhere to go."""
    send = "import socket; socket.socket().connect_ex(('127.0.0.2', 9))"
    script = f'ip route flush table local && "$0" -c "{send}"'
    assert watch("sh", "-c", script, sys.executable)[0]["outbound"] > 0


@pytest.mark.cluster
def test_one_process_trains_on_ray_twice_with_hindsight_and_a_budget_of_steps(tmp_path):
    program = """if True:
        import sys, stess_ray
        from stess_ray.experiments.training import resume, train

        settings = ["ray.actors=2", "scene.obstacles=[]", "train={steps: 1500, eval_episodes: 10}"]
        config = stess_ray.load_config("pocket", settings)
        train(config, sys.argv[1])
        resume(stess_ray.load_config(config, ["train.steps=3001"]), sys.argv[1])"""
    seen, output = watch(sys.executable, "-c", program, tmp_path)
    assert (seen["status"], seen["left"], seen["outbound"]) == (0, [], 0), output
    run = RunFolder(tmp_path)
    assert run.summary["env_steps"] == len(run.states.load()["replay"]["rows"]) == 3001
    assert run.summary["final"]["success_rate"] >= 0.8


@pytest.mark.cluster
def test_workers_need_no_file_of_a_mesh_or_a_cloud(tmp_path):
    program = """if True:
        import os, sys, stess_ray, trimesh
        from stess_ray.experiments.training import train

        os.chdir(sys.argv[1])
        trimesh.creation.icosphere(2, 0.1).export("ball.stl")
        mesh = "{shape: mesh, file: ball.stl, position: [0.5, 0.2, 0.1]}"
        cloud = "{shape: points, points: [[0.5, -0.2, 0.3], [0.5, -0.2, 0.2]]}"
        settings = [f"scene.obstacles=[{mesh}, {cloud}]", "ray.actors=2"]
        settings.append("train={steps: 300, min_evaluations: 1, eval_episodes: 2}")
        config = stess_ray.load_config("reach3d", settings)
        os.remove("ball.stl")
        train(config, "run")"""
    seen, output = watch(sys.executable, "-c", program, tmp_path)
    assert (seen["status"], seen["left"], seen["outbound"]) == (0, [], 0), output
    run = RunFolder(tmp_path / "run")
    assert (run.summary["env_steps"], run.summary["contacts"]) == (300, 0)
    assert [one.geometry.elements for one in run.config.scene.obstacles] == [320, 2]


def test_ctrl_c_keeps_the_policy_and_leaves_no_process(tmp_path):
    run, settings = RunFolder(tmp_path), ["ray.actors=2", "train.episodes=999"]
    command = *STESS, "train", "pendulum", *settings, "--out", tmp_path
    seen, output = watch(*command, interrupt_at=run.snapshot(3))
    assert (seen["status"], seen["left"]) == (130, []), output
    assert seen["with_torch"] == ["ray::LearnerWorker"]
    assert (
        run.summary["state"] == "interrupted" and load_policy(tmp_path, "last").weights.version > 0
    )


@pytest.mark.slow
def test_ctrl_c_while_ray_starts_leaves_nothing():
    with TemporaryDirectory(dir="/tmp") as folder:
        command = "env", f"TMPDIR={folder}", *STESS, "train", "pendulum", "ray.actors=1"
        starting = f"{folder}/stess*/session_*/logs/raylet.out"
        seen, output = watch(*command, "--out", f"{folder}/run", interrupt_at=starting)
        assert (seen["status"], seen["left"], list(Path(folder).iterdir())) == (130, [], []), output


def test_kill_9_leaves_no_process_and_no_folder(tmp_path):
    """Its TMPDIR is too long for Ray's sockets, as a scheduler's often is."""
    program = """if True:
        import os
        from stess_ray.runtime.distributed.cluster import connect

        with connect("local"):
            import ray

            print(ray._private.worker.global_worker.node.get_temp_dir_path(), flush=True)
            os.kill(os.getpid(), 9)"""
    seen, folder = watch("env", f"TMPDIR={tmp_path}", sys.executable, "-c", program)
    assert (seen["status"], seen["left"]) == (-9, [])
    assert Path(folder.strip()).name.startswith("stess") and not Path(folder.strip()).exists()


@pytest.mark.cluster
def test_the_actor_critic_pushes_on_ray_from_demonstrations_and_resumes(tmp_path):
    (tmp_path / "still.py").write_text("act = lambda observation: [0, 0, 0]")
    recording = "--episodes", 1, "--function", tmp_path / "still.py:act"
    assert not stess("record", "push", "--out", tmp_path / "demos", *recording).returncode
    settings = ["ray.actors=2", "learner.algorithm=ddpg", f"replay.demonstrations={tmp_path}/demos"]
    settings += ["train={steps: 1500, min_evaluations: 1, eval_episodes: 10}"]
    for words in (
        ["train", "push", *settings, "--out", tmp_path / "run"],
        ["resume", tmp_path / "run", "train.steps=2500"],
    ):
        seen, output = watch(*STESS, *words)
        assert (seen["status"], seen["left"], seen["outbound"]) == (0, [], 0), output
    run = RunFolder(tmp_path / "run")
    assert len(run.states.load()["replay"]["rows"]) == 50 + 2500 and not run.summary["contacts"]
    assert run.summary["final"]["success_rate"] >= 0.7
