"""A job on two or three machines, while its parts are killed."""

import json
import signal

import numpy as np
import pytest
from cluster_nodes import ROOT, wait_for
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from stess_ray import load_policy
from stess_ray.runs.folder import RunFolder

pytestmark = pytest.mark.cluster
SERVE, JOIN = ROOT / "learner/serve.py", ROOT / "actors/simulated.py"


class Job:
    def __init__(self, head, *arguments, out="run"):
        self.process = head.start("python", SERVE, *arguments, "--out", out, log=f"{out}.log")
        self.path = head.home / out

    def summary(self):
        file = self.path / "summary.json"
        return json.loads(file.read_text()) if file.exists() else {}

    def wait_for(self, condition):
        def holds():
            summary = self.summary()
            assert self.process.poll() is None, self.process.output()
            return summary and condition(summary)

        wait_for(holds)

    def wait_for_more(self, key="episodes", more=2):
        target = self.summary().get(key, 0) + more
        self.wait_for(lambda summary: summary[key] >= target)

    def end(self, status=0):
        assert self.process.wait(400) == status, self.process.output()
        return RunFolder(self.path)


def test_a_job_learns_while_each_kind_of_worker_and_a_node_are_killed(network):
    head, second, third = network.start_ray("head", "second", "third")
    settings = ["ray.actors=3", "train={episodes: 80, eval_every: 10, checkpoint_seconds: 5}"]
    job = Job(head, "cylinders", *settings)
    job.wait_for_more()
    second.processes("ray::ActorWorker")[0].kill()
    for title in ("ray::LearnerWorker", "ray::Hub", "ray::EvaluatorWorker"):
        job.wait_for_more()
        job.wait_for_more("updates", 200)
        wait_for(lambda title=title: head.processes(title))[0].kill()
    job.wait_for_more()
    on_third = len(third.processes("ray::ActorWorker"))
    third.pull_the_plug()
    run = job.end()

    summary, learner = run.summary, run.config.learner
    assert on_third and summary["restarts"].pop("actor") >= 1
    assert summary["restarts"] == {"learner": 1, "replay": 1, "evaluator": 1}
    assert (summary["episodes"], summary["contacts"]) == (80, 0)
    assert run.evaluations["episode"].tolist() == list(range(0, 81, 10))
    assert run.evaluations["steps_mean"][-1] < 70
    earned = learner.updates_per_step * (summary["env_steps"] - learner.batch_size)
    assert load_policy(run.path, "last").weights.version == summary["updates"] == earned

    replay = run.states.load()["replay"]
    rows, chunk_ends = replay["rows"], replay["rows"][replay["followers"] == 0]
    assert len(np.unique(chunk_ends, axis=0)) == len(chunk_ends) > 40  # none is there twice
    assert len(rows) == summary["replay_size"]
    assert len(rows) + summary["lost_steps"] == summary["env_steps"]
    assert f"Lost: {summary['lost_steps']} steps" in job.process.output()
    wait_for(lambda: not head.workers() and not second.workers(), 30)


def test_a_job_waits_for_a_new_node_when_all_its_actors_are_gone(network):
    (head,) = network.start_ray("head", cpus=1)
    (spot,) = network.start_ray("spot", cpus=1)
    settings = ["ray={actors: 1, cpus_per_actor: 1, wait_seconds: 40}", "train.episodes=9999"]
    job = Job(head, "pendulum", *settings)
    job.wait_for_more()
    spot.pull_the_plug()
    job.wait_for(lambda summary: summary["restarts"])
    (another,) = network.start_ray("another", cpus=1)
    job.wait_for_more(more=3)

    another.pull_the_plug()
    failed = job.end(status=1).summary
    assert (
        "could not start the actor" in job.process.output() and "1 x 1 CPUs" in job.process.output()
    )
    more = f"train.episodes={failed['episodes'] + 1}"
    head.run("stess", "resume", "run", "ray={actors: 0, job: null}", more)  # in one process
    assert job.summary()["env_steps"] == failed["env_steps"] + 200


def test_guests_join_and_leave_and_a_stalled_learner_holds_them_back(network):
    head, desk = network.start_ray("head", "desk")
    job = Job(head, "cylinders", "train={episodes: 9999, checkpoint_seconds: 999}", "--job", "lab")

    def join(label):
        return desk.start("python", JOIN, "cylinders", "--job", "lab", "--label", label, log=label)

    refusal = desk.run("python", JOIN, "cylinders", "task.max_speed=0.1", "--job", "lab", status=2)
    assert "task.max_speed is 0.05 there and 0.1 here" in refusal and "Traceback" not in refusal
    assert "is running" in head.run("python", SERVE, "pendulum", "--job", "lab", status=2)

    first, second = join("first"), join("second")
    job.wait_for(lambda summary: len(summary["guests"]) == 2)
    desk.processes("--label first")[0].send_signal(signal.SIGINT)
    assert first.wait(60) == 130 and "Left the job" in first.output()

    (learner,) = head.processes("ray::LearnerWorker")
    (guest,) = desk.processes("--label second")
    learner.suspend()
    wait_for(lambda: guest.cpu_percent(3) < 5, 30)
    learner.resume()
    head.processes("ray::Hub")[0].kill()
    job.wait_for(lambda summary: summary["restarts"])
    job.wait_for_more()

    head.processes(str(SERVE))[0].terminate()
    run = job.end(status=130)
    assert second.wait(60) == 0 and "The job has ended" in second.output()
    assert set(run.episodes["actor"]) == {1024, 1025}
    stored = len(run.states.load()["replay"]["rows"])
    assert run.summary["lost_steps"] == run.summary["env_steps"] - stored > 0
    tags = EventAccumulator(str(run.tensorboard)).Reload().Tags()["scalars"]
    assert {"guest-first/return", "guest-second/return", "faults/lost_steps"} <= set(tags)
    assert run.states.load()["summary"]["env_steps"] == run.summary["env_steps"]


def test_a_killed_driver_is_continued_by_the_same_command(network):
    (head,) = network.start_ray("head")
    settings = ["ray.actors=2", "train={episodes: 20, checkpoint_seconds: 1}"]
    job = Job(head, "pendulum", *settings)
    job.wait_for(lambda summary: summary["episodes"] > 5 and summary["checkpoints"])
    head.processes(str(SERVE))[0].kill()
    job.process.wait()
    wait_for(lambda: not head.workers(), 60)

    run = Job(head, "pendulum", *settings).end()
    assert run.summary["resumes"][0]["episode"] > 0
    assert run.episodes["episode"].tolist() == list(range(1, 21))
    assert run.evaluations["episode"].tolist() == list(range(21))
    assert run.evaluations["return_mean"][-1] > -300


def test_what_cannot_work_is_an_error(network):
    (head,) = network.start_ray("head")
    assert "has a GPU" in head.run("python", SERVE, "pendulum", "learner.device=cuda", status=2)
    too_many = "ray={actors: 3, cpus_per_actor: 1, wait_seconds: 15}"
    assert "3 x 1 CPUs" in head.run("python", SERVE, "pendulum", too_many, status=1)
    nobody = "pendulum", "ray.wait_seconds=1", "--job", "nobody"
    assert "no job named 'nobody'" in head.run("python", JOIN, *nobody, status=2)
    assert not (head.home / "runs").exists()

    job = Job(head, "pendulum", "ray.actors=1", "replay.reward_scale=1e38")
    run = job.end(status=1)
    assert "diverged" in job.process.output() and "Traceback" not in job.process.output()
    assert np.isfinite(load_policy(run.path).weights.parts["flat"]).all()
    assert np.isfinite(run.states.load()["learner"]["online"]).all()
