import csv
import json
import shlex
import shutil
import signal
import subprocess
import sys
import time

import numpy as np
import psutil
import pytest
from commands import STESS, stess
from matplotlib.image import imread

from stess_ray import ConfigError
from stess_ray.cli import app
from stess_ray.cli.common import configuration
from stess_ray.experiments import reproduce
from stess_ray.experiments.sweep import parse_seeds, plan_sweep
from stess_ray.experiments.training import train
from stess_ray.report.statistics import interquartile_mean, settled_episode
from stess_ray.runs.folder import RunFolder


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["train", "cylinders", "task.max_sped=1"], "task.max_sped"),
        (["train", "cylinders", "task.start=[-0.1,0.1,0.77]", "ray.actors=2"], "task.start"),
        (["train", "cylnders"], "'cylinders'"),
        (["train", "pendulum", "gymnasium=CartPole-v1"], "gymnasium"),
        (["show", "reach3d", "scene.file=absent.yaml"], "absent.yaml"),
        (["verify", "pendulum"], "no arm"),
        (["eval", "absent"], "absent"),
        (["report", "absent"], "absent"),
        (["export", "absent", "--out", "new/a.onnx"], "absent"),
        (["sweep", "free", "filter.margin=0.005,-1", "--out", "s"], "filter.margin"),
    ],
)
def test_bad_input_gives_status_2_and_writes_nothing(tmp_path, arguments, named):
    done = stess(*arguments, cwd=tmp_path)
    assert done.returncode == 2 and named in done.stderr and "Traceback" not in done.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("show free --out file/a.png", "--out: file is a file"),
        ("show free --out folder.png", "--out: folder.png is a folder"),
        ("show free --out a.jpeg", r"should end in \.png"),
        ("verify free --trace file/a.csv", "--trace: file is a file"),
        ("sweep free --out file", "--out: file is a file"),
        ("export run --out a.pt", r"should end in \.onnx"),
    ],
)
def test_a_place_that_cannot_be_written_is_refused_first(tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "file").touch()
    (tmp_path / "folder.png").mkdir()
    with pytest.raises(ConfigError, match=message):
        app(arguments.split(), standalone_mode=False)


def test_a_goal_out_of_reach_is_refused_with_its_file_and_line(tmp_path):
    (tmp_path / "far.yaml").write_text("extends: reach3d\ntask:\n  goal: [2, 0, 0.3]")
    with pytest.raises(ConfigError, match=r"far\.yaml, line 3: task\.goal: the tip cannot"):
        app(["verify", str(tmp_path / "far.yaml")], standalone_mode=False)


@pytest.mark.parametrize(("scale", "warned"), [(1, False), (1000, True)])
def test_a_scene_in_millimetres_gets_a_warning(capsys, scale, warned):
    ball = {"shape": "sphere", "position": [0.6 * scale, 0, 0], "radius": 0.05 * scale}
    with configuration("reach3d", [f"scene.obstacles=[{json.dumps(ball)}]"]):
        assert ("can reach no obstacle" in capsys.readouterr().err) == warned


def test_a_ctrl_c_in_a_callback_is_not_lost():
    program = """if True:
        import ctypes, signal, time
        from stess_ray import cli

        def work(prog_name):
            ctypes.CFUNCTYPE(None)(lambda: signal.raise_signal(signal.SIGINT))()
            for _ in range(500):
                time.sleep(0.01)

        cli.app = work
        cli.main()"""
    assert subprocess.run([sys.executable, "-c", program]).returncode == -signal.SIGINT


def test_train_never_overwrites(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    assert stess("train", "pendulum", "--out", tmp_path).returncode == 2
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]


def test_show_prints_the_stack_and_draws(tmp_path):
    ball = "{shape: sphere, name: '$\\bad{$[/x]', position: [0.5, 0, 0.2], radius: 0.1}"
    done = stess("show", "reach3d", f"scene.obstacles=[{ball}]", "--out", tmp_path / "a.png")
    assert done.stdout.index("self_collision") < done.stdout.index("action")
    assert imread(tmp_path / "a.png").std() > 0.05


def test_verify_fails_on_the_baseline_and_its_worst_case_replays(tmp_path):
    assert stess("verify", "cylinders", "--steps", 100).returncode == 0
    done = stess("verify", "baseline", "--steps", 100)
    assert done.returncode == 1 and "UNSAFE" in done.stdout
    replayed = stess(
        *shlex.split(done.stdout.split("call: stess ")[1].splitlines()[0]), cwd=tmp_path
    )
    assert replayed.stdout.splitlines()[1] == done.stdout.splitlines()[1]
    assert np.loadtxt(tmp_path / "worst.csv", delimiter=",", skiprows=1).shape[1] == 7


@pytest.mark.slow
def test_sweep_resumes_and_report_keeps_names_as_text(tmp_path):
    out = tmp_path / "sweep"
    short = [
        "train.episodes=2",
        "task.max_steps=20",
        "learner.batch_size=8",
        "learner.hidden=[8],[4,4]",
    ]
    assert stess("sweep", "free", "--seeds", "0-1", *short, "--out", out).returncode == 0
    broken = RunFolder(out / "learner.hidden=[8]/seed-1")
    broken.summary_file.write_text(json.dumps(broken.summary | {"state": "running"}))
    again = stess("sweep", "free", "--seeds", "0-1", *short, "--out", out, "--workers", 1)
    assert again.stderr.count("already finished") == 3
    assert RunFolder(broken.path).summary["state"] == "finished"
    other = stess("sweep", "free", "--seeds", "0", *short, "task.tolerance=0.01", "--out", out)
    assert other.returncode == 2 and "other settings" in other.stderr

    shutil.move(broken.path.parent, out / "=<b>$x^$")
    assert stess("report", out).returncode == 0
    page = (out / "report/index.html").read_text()
    assert "<b>" not in page and "=&lt;b&gt;" in page
    assert page.count('src="data:') == page.count("src=") == 6
    with (out / "report/groups.csv").open() as file:
        rows = [(row["group"], row["seeds"]) for row in csv.DictReader(file)]
    assert rows == [("'=<b>$x^$", "2"), ("learner.hidden=[4,4]", "2")]
    values = np.loadtxt(out / "report/task1-group1-values.csv", delimiter=",", skiprows=1)
    assert values[[0, 1, -1], :2].ravel() == pytest.approx([-0.36, -0.24, -0.35, -0.24, 0.08, 0.2])
    assert (out / "report/task1-curves.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_sweep_takes_its_workers_with_it(tmp_path, number):
    arguments = ["sweep", "pendulum", "train.episodes=999", "--workers", "1", "--out", tmp_path]
    sweep, deadline = psutil.Popen([*STESS, *map(str, arguments)]), time.monotonic() + 120
    while not (tmp_path / "seed-0/summary.json").exists() and time.monotonic() < deadline:
        time.sleep(0.1)
    workers = sweep.children()
    sweep.send_signal(number)
    sweep.wait(30)
    _, left = psutil.wait_procs(workers, timeout=10)
    running = [worker for worker in left if worker.status() != psutil.STATUS_ZOMBIE]
    for worker in running:
        worker.kill()
    assert workers and not running and not (tmp_path / "seed-1").exists()


def test_seeds_and_combinations(tmp_path):
    assert parse_seeds("0-2, 7,1") == [0, 1, 2, 7]
    for bad in ("", "3-1", "a", "0-99999999999"):
        with pytest.raises(ConfigError, match="--seeds"):
            parse_seeds(bad)
    jobs = plan_sweep("pendulum", [5], ["recipe=default,thesis", "learner.tau=1e-2,0.1"], tmp_path)
    assert {(job.config.recipe, job.config.learner.tau, job.config.seed) for job in jobs} == {
        (recipe, tau, 5) for recipe in ("default", "thesis") for tau in (0.01, 0.1)
    }


@pytest.mark.filterwarnings("error")
def test_statistics():
    assert np.isnan(interquartile_mean(np.full(3, np.nan))).all()
    band = interquartile_mean(np.array([-100, 1, 2, 3, 4, 5, 6, 900.0]))
    assert band.low < band.middle == 3.5 < band.high
    run = RunFolder("unused")
    run.evaluations = {"episode": np.array([0, 10, 20, 30.0])}
    assert settled_episode(run, np.array([False, True, False, True])) == 30
    assert settled_episode(run, np.array([True, True, True, False])) == np.inf


def test_reproduce_covers_section_6_and_compares_with_it(tmp_path, monkeypatch):
    full = [job.config for job in reproduce.plan(reproduce.FULL, tmp_path)]
    thesis = [config for config in full if config.recipe == "thesis"]
    assert len(thesis) == 5 * (6 + 4)
    assert {c.learner.batch_size for c in thesis if c.gymnasium} == {32, 64, 128, 256, 512, 1024}

    monkeypatch.setattr(reproduce, "add_groups", lambda page, groups: None)
    sample = tmp_path / "sample"
    train(
        thesis[-1].model_copy(update={"train": full[0].train.model_copy(update={"steps": 1})}),
        sample,
    )
    rows = [
        f"{e},0,0,{r},{r},{r},{s},0"
        for e, r, s in ((0, -900, 300), (10, -200, 70), (20, -800, 300))
    ]
    header = RunFolder(sample).evaluations_file.read_text().splitlines()[0]
    RunFolder(sample).evaluations_file.write_text("\n".join([header, *rows]))
    for job in reproduce.plan(reproduce.QUICK, tmp_path):
        shutil.copytree(sample, job.out)
    _, (pendulum, scenes) = reproduce.write_report(reproduce.QUICK, tmp_path)
    assert (pendulum[0]["episodes_to_pass"], pendulum[0]["published_episodes"]) == ("10 10", 90)
    assert pendulum[0]["seeds_with_spikes"] == "2 of 2"
    assert (scenes[0]["first"], scenes[0]["from_then_on"]) == ("10 10", "never never")
