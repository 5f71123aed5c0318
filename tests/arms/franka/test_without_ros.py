"""The parts of the real arm and of the rehearsal robot that need no ROS."""

import subprocess
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import panda
import pytest
import yaml
from commands import STESS
from scipy.interpolate import BPoly, CubicHermiteSpline
from scipy.spatial.transform import Rotation

from stess_ray import ConfigError, SafetyFilter, load_config
from stess_ray.arms.engine import bullet
from stess_ray.arms.franka import interface
from stess_ray.arms.franka.faults import CommunicationError, RobotError, mode_fault
from stess_ray.arms.franka.interface import LOST_PACKETS, Mode
from stess_ray.arms.franka.plan import Plan
from stess_ray.arms.franka.rehearsal.controller import Segment, TrajectoryController
from stess_ray.arms.franka.rehearsal.drive import limit
from stess_ray.arms.franka.rehearsal.network import Network
from stess_ray.arms.franka.rehearsal.record import Record
from stess_ray.arms.franka.rehearsal.robot import DISCONTINUITY, JOINT_NAMES, Robot
from stess_ray.arms.simulated import SimulatedArm
from stess_ray.envs.franka import FrankaEnv, rules
from stess_ray.envs.franka.homing import Homing
from stess_ray.safety.placement import Placer
from stess_ray.safety.plan_monitor import PlanMonitor

LAB = Path(__file__).parents[3] / "actors/franka_ros"
DT, ZERO = panda.CONTROL_DT, np.zeros(7)
SETTINGS = interface.controller_settings(JOINT_NAMES)


def real_filter(preset, *overrides):
    return SafetyFilter(rules.tightened(load_config(preset, overrides)))


def test_only_a_panda_is_driven():
    with pytest.raises(ConfigError, match=r"robot\.model: franka_ros drives only"):
        FrankaEnv("reach3d", ["robot.model=fr3"], confirm="hand at 0 0 0 yaw 0")


def test_the_tail_is_the_motion_that_the_filter_brakes_with():
    safety = real_filter("reach3d")
    monitor = PlanMonitor(safety.world)
    for action in np.random.default_rng(0).uniform(-1, 1, (5, 3)):
        safety.reset()
        state = np.array(safety.config.robot.home), ZERO
        for _ in range(25):
            safety.step(*state, action)
            state = safety.setpoint
        tail, dq = monitor.braking(), state[1]
        for velocities in tail:
            assert velocities == pytest.approx(dq, abs=1e-9)
            dq = dq + DT * safety.step(ZERO + np.nan, dq).ddq  # a bad state makes it brake
        assert len(tail) > 10 and not tail[-1].any()


def test_a_command_that_was_not_sent_is_dropped_from_the_filters_plan():
    safety = real_filter("reach3d")
    monitor, plan = PlanMonitor(safety.world), Plan(np.array(safety.config.robot.home), memory=20)
    rng, branched, speeds = np.random.default_rng(0), 0, []
    for tick in range(400):
        monitor.rewind(tick - branched)
        assert (
            "off its plan"
            not in safety.step(*plan.state(tick), [0, (-1) ** (tick // 80), 0]).status
        )
        if rng.random() < 0.9:
            plan.branch(tick, monitor.braking())
            monitor.commit()
            branched = tick + 1
        speeds.append(plan.state(tick)[1])
    assert np.abs(speeds).max() > 0.5 and np.abs(np.diff(speeds, 2, axis=0)).max() <= 400 * DT**2


def test_the_deviation_bounds_how_far_any_vertex_of_the_meshes_moves():
    safety = real_filter("reach3d")
    monitor, arm, rng = (
        PlanMonitor(safety.world),
        SimulatedArm(safety.config),
        np.random.default_rng(0),
    )
    parts = {name: panda.mesh_vertices(name) for name in panda.part_names("hand")[1:]}

    def vertices(q):
        arm.reset(q)
        for index, points in enumerate(parts.values()):
            link = bullet.getLinkState(arm.robot, min(index, 6), 0, True, arm.client)
            yield Rotation.from_quat(link[5]).apply(points) + link[4]

    for q in rng.uniform(panda.LOWER, panda.UPPER, (30, 7)):
        other = q + rng.normal(0, 0.005, 7)
        moved = np.linalg.norm(np.vstack([*vertices(q)]) - np.vstack([*vertices(other)]), axis=1)
        assert moved.max() - 1e-6 <= monitor.deviation(q, other) < 2 * moved.max()


def test_a_spline_through_the_knots_is_the_filters_motion():
    safety, rng = real_filter("reach3d", "task.max_speed=1"), np.random.default_rng(0)
    monitor, plan = PlanMonitor(safety.world), Plan(np.array(safety.config.robot.home), memory=20)
    caps = interface.VELOCITY_CAP, interface.ACCELERATION_CAP
    for tick in range(10, 400):
        if tick % 30 == 10:
            action = rng.choice([-1, 1], 3)
        q, dq = plan.state(tick)
        dq = dq + DT * safety.step(q, dq, action).ddq
        plan.branch(tick, monitor.braking())
        assert plan.state(tick + 1)[0] == pytest.approx(q + DT * dq, abs=1e-12)

        ticks, positions, velocities = plan.knots(tick - 4)
        assert len(ticks) <= 12 and not velocities[-1].any()
        spline = CubicHermiteSpline(ticks * DT, positions, velocities)
        times = rng.uniform(ticks[0], ticks[-1], 20)
        assert np.abs(spline(times * DT) - [plan.position(t) for t in times]).max() < 7e-5
        assert all((np.abs(spline(times * DT, n + 1)) <= cap).all() for n, cap in enumerate(caps))


@pytest.mark.parametrize("order", [1, 2, 3])
def test_segments_are_the_polynomials_that_their_ends_define(order):
    first, last = np.random.default_rng(order).normal(size=(2, order, 7))
    segment, oracle = (
        Segment((1, first), (1.4, last)),
        BPoly.from_derivatives([1, 1.4], [first, last]),
    )
    for time in (1, 1.13, 1.4):
        assert segment.sample(time) == pytest.approx(np.array([oracle(time, n) for n in range(3)]))
    assert segment.sample(2) == pytest.approx(np.array([last[0], ZERO, ZERO]))


def test_the_controller_keeps_the_old_motion_until_the_new_one_starts():
    controller = TrajectoryController(SETTINGS, JOINT_NAMES, ZERO)

    def send(start, now, *points):
        knots = [(time, np.full((1, 7), q)) for time, q in points]
        controller.receive(JOINT_NAMES, start, knots, now, ZERO)

    def command(now, q):
        return controller.command(now, ZERO + q)[0]

    send(0, 0, (1, 1))
    send(0.5, 0.1, (0.5, 0))
    assert command(0.25, 0.2) == pytest.approx(1 + 2 * 0.05)
    send(0, 0.3, (0.1, 9), (0.2, 9))  # all in the past
    send(0.3, 0.3, (2, 9), (1, 9))  # not in order
    assert command(0.75, 0.25) == pytest.approx(-1)
    send(0, 0.75, (0.5, 9), (1.25, 0.5))  # late: it bridges to the first point ahead
    assert command(1, 0.375) == pytest.approx(0.5)
    assert command(2, 0.5) == 0


def test_the_limiter_caps_jerk_acceleration_and_velocity():
    dq = ddq = ZERO
    for _ in range(400):
        before, ddq = ddq, limit(ZERO + 9, dq, ddq, 1000)
        dq = dq + ddq / 1000
        assert (np.abs(ddq - before) * 1000 <= [7500, 3750, 5000, 6250, 7500, 1e4, 1e4]).all()
        assert (ddq <= panda.MAX_ACCELERATION).all()
    assert dq == pytest.approx(panda.MAX_VELOCITY - 0.001 - 0.003 * panda.MAX_ACCELERATION, 1e-5)
    assert limit(ZERO + 0.001, ZERO, ZERO, 100) == pytest.approx(0.386, abs=0.001)


def test_the_network_loses_and_delays_but_keeps_the_order():
    network = Network(0)
    network.jitter, network.loss = 0.02, 0.05
    arrivals = []
    for now in range(5000):
        network.send(now, now / 1000)
        arrivals += [(sent, now - sent) for sent in network.arrived(now / 1000)]
    sent, delays = np.array(arrivals).T
    assert (np.diff(sent) > 0).all() and 4680 < len(sent) < 4820 and delays.max() == 20


def test_the_record_and_the_robot_notice_bad_commands():
    record = Record()
    record.commanded([(0, np.zeros((2, 7))), (0.1, np.array([ZERO + 0.1, ZERO]))])
    assert record.acceleration_use == pytest.approx(60 / 7.499)
    record.commanded([(0, np.array([ZERO + np.nan, ZERO + 1]))])
    assert (record.not_finite, record.not_ending_at_rest) == (1, 1)

    robot = Robot(load_config("reach3d"))
    robot.start_controller(SETTINGS, 1000)
    robot.cycle()
    robot.receive(JOINT_NAMES, 0, [(1, robot.drive.q_d[None] + 0.2)])
    for _ in range(100):
        robot.cycle()
    assert robot.drive.arm.dq == pytest.approx(0.2, abs=0.01)
    robot.stop_controller()
    assert (robot.mode, robot.error) == (Mode.REFLEX, DISCONTINUITY)


def test_only_lost_packets_alone_count_as_a_communication_error():
    assert type(mode_fault({Mode.REFLEX}, {LOST_PACKETS})) is CommunicationError
    assert type(mode_fault({Mode.REFLEX}, {LOST_PACKETS, "joint_reflex"})) is RobotError
    assert type(mode_fault({Mode.REFLEX}, set())) is RobotError
    assert type(mode_fault({Mode.REFLEX, Mode.USER_STOPPED}, {LOST_PACKETS})) is RobotError
    assert mode_fault({Mode.IDLE, Mode.MOVE}, set()) is None


@pytest.mark.parametrize(
    ("preset", "override", "named"),
    [
        ("baseline", "seed=0", "filter.tasks.obstacles"),
        ("reach3d", "filter.tasks.self_collision.enabled=false", "filter.tasks.self_collision"),
        ("reach3d", "filter.tasks.walls.enabled=false", "filter.tasks.walls"),
        ("reach3d", "filter.tasks.obstacles={type: walls, priority: 1}", "type obstacles"),
        ("pendulum", "seed=0", "has no arm"),
    ],
)
def test_a_task_that_is_off_is_refused(preset, override, named):
    with pytest.raises(ConfigError, match=named):
        rules.require_safe(load_config(preset, [override]))


def test_the_confirmation_must_name_the_tool_and_the_base_pose():
    config = load_config("cylinders")
    assert rules.confirmation(config) == "rod at 0 0.425 0.7 yaw -1.571"
    rules.require_confirmed(config, " Rod at 0.0, 0.425, 0.70, yaw -1.5708\r")
    for words in ("", "yes", "hand at 0 0.425 0.7 yaw -1.571", "rod at 0 0.425 nan yaw -1.571"):
        with pytest.raises(ConfigError, match=r"rod at 0 0\.425 0\.7 yaw -1\.571"):
            FrankaEnv(config, confirm=words)


def test_the_way_home_leads_out_of_the_pocket_without_touching_it():
    safety = real_filter("pocket")
    homing, arm = Homing(safety), SimulatedArm(safety.config)
    inside, behind = (Placer(safety).place((-0.15, y, 0.77), 0.015) for y in (0.02, -0.12))
    arm.reset(inside)
    legs = homing.route(inside, behind, 0.5, lambda: None)
    assert len(legs) > 1

    def apply(ddq):
        arm.apply(ddq)
        assert np.abs(arm.dq).max() <= 0.51
        assert safety.world.tip(arm.q)[0, 2] == pytest.approx(0.77, abs=0.002)

    for target in legs:
        homing.leg(target, 0.5, lambda: (arm.q, arm.dq), apply)
    assert arm.q == pytest.approx(behind, abs=0.01) and arm.audit().contacts == 0
    assert safety.tasks == safety.config.filter.tasks


def test_the_lab_files_set_what_the_check_expects():
    text = (LAB / "stess_controller.yaml").read_text().replace("$(arg arm_id)", "panda")
    assert yaml.safe_load(text) == {interface.CONTROLLER: SETTINGS}
    launch = ElementTree.parse(LAB / "stess.launch")
    assert {p.get("name"): yaml.safe_load(p.get("value")) for p in launch.findall("param")} == {
        "franka_control/cutoff_frequency": interface.UNFILTERED,
        "franka_control/rate_limiting": True,
        "franka_state_controller/publish_rate": interface.STATE_RATE,
    }
    assert launch.find("node").get("args") == f"--stopped {interface.CONTROLLER}"


@pytest.mark.parametrize(
    ("words", "named"),
    [(["run", "cylinders"], "--confirm"), (["join", "baseline", "--job", "lab"], "enabled")],
)
def test_a_refusal_comes_before_ros_and_writes_nothing(words, named, tmp_path):
    done = subprocess.run(
        [*STESS, "robot", *words], cwd=tmp_path, input="", capture_output=True, text=True
    )
    assert done.returncode == 2 and named in done.stderr and not any(tmp_path.iterdir())
