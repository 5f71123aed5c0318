"""The real arm's code against the rehearsal robot, over a real rosmaster on loopback."""

import os
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import cycle
from xmlrpc.client import ServerProxy

import numpy as np
import psutil
import pytest
from commands import STESS, stess
from dashes import CONFIRM, DASHES, TRACK, dry_run, trial
from rehearsed_robot import Rehearsal, stands

from stess_ray import load_config
from stess_ray.arms.franka.faults import RobotError
from stess_ray.arms.simulated import SimulatedArm
from stess_ray.envs.arm import ArmEnv
from stess_ray.envs.franka import FrankaEnv
from stess_ray.exchange import EpisodeAbandoned
from stess_ray.runs.folder import RunFolder

pytestmark = pytest.mark.ros

# So that a busy machine is not taken for a fault.
PATIENT = ("franka.timeout=0.6", "franka.lead=0.08", "franka.tracking_tolerance=0.008")
SCENE = ("reach3d", *TRACK, *PATIENT)


@pytest.fixture(scope="module")
def shared_robot(tmp_path_factory):
    with closing(Rehearsal(tmp_path_factory.mktemp("ros"), *SCENE)) as robot:
        yield robot


@pytest.fixture
def robot(shared_robot, monkeypatch):
    for name, value in shared_robot.environment.items():
        monkeypatch.setenv(name, value)
    shared_robot.tell("network", 0, 0, 0)
    shared_robot.restore(dry_run("wall")[0])
    yield shared_robot
    report = shared_robot.report()
    assert report["not_finite"] == report["not_ending_at_rest"] == 0
    assert report["velocity_use"] <= 1 and report["acceleration_use"] <= 1


def open_env(*overrides, **options):
    return closing(FrankaEnv(SCENE[0], [*SCENE[1:], *overrides], confirm=CONFIRM, **options))


def upset(env, robot, cause):
    """Call `cause` while the arm moves, and go on stepping until the environment raises."""
    env.reset(seed=0)
    actions = cycle([(0, 0.3, 0)] * 2 + [(0, -0.3, 0)] * 2)
    env.step(next(actions))
    with ThreadPoolExecutor(1) as pool:
        pool.submit(lambda: (robot.wait_for(lambda now: not stands(now), 10), cause()))
        for _ in range(90):
            env.step(next(actions))


@pytest.mark.parametrize(
    ("event", "named"),
    [("stop", "user stop"), ("guide", "guiding mode"), ("push", "tracking error")],
)
def test_a_fault_ends_at_rest_and_is_never_recovered_from(robot, event, named):
    with open_env("franka.recoveries=9") as env:
        with pytest.raises(RobotError, match=f"{named}.*The arm is at rest$"):
            upset(env, robot, lambda: robot.tell(event))
        with pytest.raises(RobotError, match=named):
            env.reset()
    robot.tell("release")
    report = robot.wait_for(stands)
    assert report["events"][-1] == "stop" and "recover" not in report["events"]
    assert report["mode"] == "idle"


def test_communication_errors_are_recovered_from_as_often_as_asked(robot):
    def freeze():
        env.process.send_signal(signal.SIGSTOP)
        robot.wait_for(stands)
        time.sleep(0.7)
        env.process.send_signal(signal.SIGCONT)

    def silence():
        robot.tell("silence")
        time.sleep(1.2)
        robot.tell("release")

    with open_env("franka.recoveries=2") as env:
        with pytest.raises(EpisodeAbandoned, match="communication_constraints_violation"):
            upset(env, robot, lambda: robot.tell("packets"))
        assert robot.report()["events"][-2:] == ["stop", "recover"]
        with pytest.raises(EpisodeAbandoned, match="control loop was held up"):
            upset(env, robot, freeze)
        with pytest.raises(RobotError, match=r"state is stale.*The arm is at rest$"):
            upset(env, robot, silence)
    report = robot.report()
    assert stands(report) and report["mode"] == "idle" and report["events"].count("recover") == 1


@pytest.mark.parametrize(("number", "target"), [(signal.SIGKILL, "wall"), (signal.SIGSTOP, "ball")])
def test_the_arm_stops_by_itself_over_a_bad_network(robot, number, target):
    robot.tell("network", 0, 0.02, 0.05)
    _, report = trial(robot, target, number, 0.12, overrides=PATIENT)
    assert report["top_tip_speed"] > 0.9 and report["lost"] > 0
    assert report["contacts"] == 0 and report["least_clearance"] > 0.002
    assert report["mode"] == "move", "a reflex did the stopping"


def test_steps_follow_the_simulation_and_start_slowly(robot, make_env):
    simulated = make_env(*SCENE)
    simulated.reset(seed=0)
    with open_env(trace=True) as env:
        assert robot.report()["commands"] == 0
        env.reset(seed=0)
        with pytest.raises(ValueError, match="expected 3 action values"):
            env.step((1, 2))
        ticks = []
        for _ in range(6):
            observation, *_, info = env.step((0, 0.1, 0))
            expected = simulated.step((0, 0.1, 0))[0]
            ticks.append(len(info["q"]))
        assert ticks[0] == 88 and ticks[-1] == 22
        assert observation[[0, 2]] == pytest.approx(expected[[0, 2]], abs=0.002)
        assert observation[1] == pytest.approx(expected[1], abs=0.025)
        assert "not finite" in env.step((np.nan, 0, 0))[4]["status"]

        # Between steps it stands, and it has one owner.
        with pytest.raises(RobotError, match="owner: /stess_"), open_env():
            pass
        report = robot.report()
        assert stands(report) and report["mode"] == "move"
        assert env.reset(seed=0)[1]["tip"] == pytest.approx([0.5, -0.35, 0.45], abs=0.003)
    assert robot.report()["mode"] == "idle"


def test_a_blocked_way_home_is_named_and_not_taken(robot):
    fence = "{shape: box, name: fence, position: [0.75, 0, 0.7], size: [0.9, 0.02, 1.4]}"
    start = ("task.start=[0.5, 0.35, 0.45]", "task.goal=[0.5, 0.35, 0.3]")
    region = ("task.region_low=[0.5, 0.35, 0.3]", "task.region_high=[0.51, 0.36, 0.31]")
    others = ("filter.tasks.walls.x=[0.4, 0.75]", "franka.reset_speed=1.5")
    with (
        open_env(f"scene.obstacles=[{fence}]", *start, *region, *others) as env,
        pytest.raises(RobotError, match="way home is blocked by 'fence'"),
    ):
        env.reset()
    assert robot.report()["top_tip_speed"] < 0.001


def test_an_obstacle_that_the_scene_lacks_is_hit_and_only_a_person_recovers(robot):
    with (
        open_env("scene.obstacles=[]", "franka.recoveries=9") as env,
        pytest.raises(RobotError, match=r"reflex \(cartesian_reflex\).*The arm is at rest$"),
    ):
        env.reset()
        for _ in range(30):
            env.step(DASHES["wall"])
    report = robot.report()
    assert report["contacts"] > 0 and report["events"][-2:] == ["cartesian_reflex", "stop"]
    done = stess("robot", "recover")
    assert (done.stdout, done.stderr) == ("Recovered.\n", "")
    assert robot.report()["mode"] == "idle"


def test_check_names_each_failure_with_its_fix(robot):
    master = ServerProxy(robot.environment["ROS_MASTER_URI"])
    changes = {
        "/franka_control/cutoff_frequency": (100, 1000),
        "/stess_controller/velocity_ff/panda_joint3": (0, 1.0),
    }
    crate = (
        "scene.obstacles=[{shape: sphere, name: crate, position: [0.5, -0.35, 0.5], radius: .1}]"
    )
    robot.tell("stop")
    try:
        for name, (wrong, _) in changes.items():
            master.setParam("/test", name, wrong)
        done = stess("robot", "check", *SCENE, "robot.tool=rod", crate, "franka.lead=0.2")
    finally:
        for name, (_, right) in changes.items():
            master.setParam("/test", name, right)
    verdicts = dict(
        line.partition(":")[0].split(maxsplit=1)[::-1]
        for line in done.stdout.splitlines()
        if not line.startswith(" ")
    )
    assert {"master", "controller", "owner", "state rate", "loop timing", "network"} < {*verdicts}
    failed = {subject for subject, verdict in verdicts.items() if verdict == "FAIL"}
    assert failed - {"loop timing", "network"} == {"gains", "cut-off", "mode", "pose", "tool"}
    assert done.returncode == 1 and done.stdout.count("Fix: ") == len(failed)
    report = robot.report()
    assert report["commands"] == 0 and report["events"] == []


def test_ctrl_c_brakes_and_the_replay_keeps_only_whole_steps(robot, tmp_path):
    run = RunFolder(tmp_path / "run")
    # Episodes of two steps of 280 commands, at reduced speed.
    task = ("task.max_speed=0.2", "task.ticks_per_step=70", "task.max_steps=2", "franka.speed=0.25")
    rest = ("train.eval_episodes=1", "franka.reset_speed=1.5", "--confirm", CONFIRM)
    command = [*STESS, "robot", "run", *SCENE, *task, *rest]
    process = subprocess.Popen([*command, "--out", run.path], start_new_session=True)
    try:
        sent = robot.wait_for(lambda now: now["tip_speed"] > 0.003, 120)["commands"]
        robot.wait_for(lambda now: now["commands"] > sent + 390)  # half-way through step 2
        os.killpg(process.pid, signal.SIGINT)
        assert process.wait(60) == 130
    finally:
        process.kill()
    report = robot.report()
    assert stands(report) and report["mode"] == "idle" and report["contacts"] == 0
    assert (run.summary["state"], run.summary["env_steps"]) == ("interrupted", 1)
    assert len(run.states.load()["replay"]["rows"]) == 1

    done = stess(*command[len(STESS) :], "franka.speed=1", "--policy", run.path)
    assert "Episode 1: missed the goal in 2 steps" in done.stdout, done.stderr


def test_a_lost_master_ends_at_rest(tmp_path, monkeypatch):
    with closing(Rehearsal(tmp_path, *SCENE)) as robot:
        for name, value in robot.environment.items():
            monkeypatch.setenv(name, value)
        robot.restore(dry_run("wall")[0])
        (master,) = psutil.Process(robot.process.pid).children()
        with open_env() as env, pytest.raises(RobotError, match=r"ROS master.*is at rest$"):
            upset(env, robot, master.kill)
        report = robot.report()
    assert stands(report) and report["mode"] == "idle"


def test_the_recovery_action_has_the_hashes_of_any_empty_action(robot):
    from stess_ray.arms.franka.messages import RecoveryAction

    action = RecoveryAction()
    assert action.action_goal._md5sum == "4b30be6cd12b9e72826df56b481f40e0"
    assert action.action_result._md5sum == "1eb06eeff08fa7ea874431638cb52332"
    assert action.action_feedback._md5sum == "aae20e09065c3809e8a8e87c4c8953fd"


def test_a_steps_clearance_is_the_least_over_the_joints_measured_in_it(robot):
    with open_env("task.ticks_per_step=60", trace=True) as env:
        env.reset(seed=0)
        assert any(env.step(DASHES["wall"])[-1]["clearance"] < 0.03 for _ in range(12))
        env.step([0, 0, 0])
        retreat = env.step([0, -1, 0])[-1]
    with closing(SimulatedArm(env.config)) as twin:
        gaps = [twin.reset(q) or twin.audit().clearance for q in retreat["q"]]
    assert retreat["clearance"] == pytest.approx(min(gaps), abs=0.001)
    assert retreat["clearance"] < gaps[-1] - 0.01


def test_a_users_task_with_pose_control_sees_what_it_sees_in_simulation(robot, tmp_path):
    (tmp_path / "turn.py").write_text(
        "import stess_ray\n"
        "class Turn(stess_ray.Task):\n"
        "    def observe(self, arm): return [*arm.rotation[:, 0], *arm.spin]\n"
        "    def success(self, observation): return observation[1] > 0.99\n"
    )
    own = f"task={{type: '{tmp_path}/turn.py:Turn', control: pose, max_spin: 0.5}}"
    seen = []
    scene = [setting for setting in SCENE[1:] if not setting.startswith("task.goal")]
    config = load_config(SCENE[0], [*scene, own])
    for opened in (FrankaEnv(config, confirm=CONFIRM), ArmEnv(config)):
        with closing(opened) as env:
            env.reset(seed=0)
            seen.append([env.step([0, 0, 0, 0, 0, 1])[0] for _ in range(3)][-1])
    assert seen[0][5] > 0.4 and seen[0] == pytest.approx(seen[1], abs=0.1)
