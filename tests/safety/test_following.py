"""The filter alone, on arms that are late, noisy or pushed."""

import numpy as np
import panda
import pytest

from stess_ray import SafetyFilter, load_config
from stess_ray.arms.simulated import SimulatedArm

DT = panda.CONTROL_DT
NOISE = np.array([[2e-4], [1e-2]])


class Plant:
    """`trailing` is the share of a tick by which its positions trail the filter's own rule."""

    def __init__(self, safety, late=0, noise=0, trailing=0, gain=1):
        self.safety, self.noise, self.trailing, self.gain = safety, noise, trailing, gain
        self.q, self.dq = np.array(safety.config.robot.home), np.zeros(7)
        self.states, self.rng = [np.array([self.q, self.dq])] * (late + 1), np.random.default_rng(0)

    def run(self, action, ticks, push=0):
        commands, self.path = [], []
        for _ in range(ticks):
            sensed = self.states[0] + self.noise * NOISE * self.rng.normal(size=(2, 7))
            commands.append(self.safety.step(*sensed, action))
            change = DT * (self.gain * commands[-1].ddq + push)
            self.dq = self.dq + change
            self.q = self.q + DT * (self.dq - self.trailing * change)
            self.states = [*self.states[1:], np.array([self.q, self.dq])]
            self.path.append(self.q)
        return commands


def make(*overrides):
    return SafetyFilter.from_config("reach3d", ["task.max_speed=1", *overrides])


@pytest.mark.parametrize(("late", "trailing"), [(0, 0), (1, 0), (2, 0), (4, 0), (0, 0.5), (2, 1)])
def test_late_and_noisy_joints_change_neither_the_path_nor_the_calm(late, trailing):
    plant, ideal, commands = Plant(make(), late, 1, trailing), Plant(make()), []
    for action in np.random.default_rng(late).uniform(-1, 1, (12, 3)):
        commands += plant.run(action, 60)
        ideal.run(action, 60)
        assert np.abs(plant.q - (ideal.q - trailing * DT * ideal.dq)).max() < 0.005
    commands += plant.run([0, 0, 0], 600)
    ddq = np.array([command.ddq for command in commands])
    assert np.abs(ddq[-200:] / panda.MAX_ACCELERATION).max() < 0.05
    assert np.abs(np.diff(ddq, axis=0)).max() / DT <= 400
    assert not any("off its plan" in command.status for command in commands)


def test_a_late_and_noisy_arm_that_leans_on_the_walls_touches_nothing():
    plant = Plant(make(), 2, 1)
    judge = SimulatedArm(plant.safety.config)
    for action in ([0, 0, -1], [0.4, 0, -1], [0, 0.2, -1], [-1, 0, -1], [1, -0.2, -1]):
        plant.run(action, 400)
        for q in plant.path:
            judge.follow(q)
    assert 0.003 < judge.audit().clearance < 0.01


def test_a_long_delay_is_borne_when_it_is_stated():
    for overrides, strays in (([], True), (["filter.delay=0.06"], False)):
        commands = Plant(make("scene.obstacles=[]", *overrides), late=12).run([0, 1, 0], 150)
        assert any("off its plan" in command.status for command in commands) == strays


def test_an_arm_that_lags_its_commands_needs_a_tolerance_to_match():
    for error, strays in ((0.001, True), (0.01, False)):
        plant = Plant(make("scene.obstacles=[]", f"filter.tracking_error={error}"), 2, gain=0.9)
        commands = plant.run([0, 1, 0], 80) + plant.run([0, -1, 0], 80)
        assert any("off its plan" in command.status for command in commands) == strays


@pytest.mark.parametrize("late", [0, 2])
def test_a_push_brakes_the_arm_which_says_so_and_then_goes_on(late):
    plant = Plant(make("scene.obstacles=[]"), late, 1)
    plant.run([0, 0.3, 0], 80)
    pushed = plant.run([0, 0.3, 0], 12, push=np.array([0, 6, 0, 0, 0, 0, 0]))
    assert pushed[-1].status.startswith(
        "braking: the arm is off its plan, beyond filter.tracking_error"
    )
    for _ in range(100):
        if "off its plan" not in plant.run([0, 0.3, 0], 1)[0].status:
            break
    assert np.abs(plant.dq).max() < 0.1
    assert plant.run([0, -0.3, 0], 150)[-1].status == "ok"
    assert plant.safety.world.tip(plant.q, plant.dq)[1] == pytest.approx([0, -0.3, 0], abs=0.01)


@pytest.mark.parametrize("ticks_before", [0, 30])
def test_readings_that_go_stale_stop_the_arm_once(ticks_before):
    plant = Plant(make("scene.obstacles=[]"))
    plant.run([0, 0.8, 0], ticks_before)
    stale, dq = (plant.q, plant.dq), plant.dq
    for _ in range(400):
        command = plant.safety.step(*stale, [0, 0.8, 0])
        dq = dq + DT * command.ddq
    assert command.status == "braking: the joint state has stopped changing"
    assert np.abs(dq).max() < 1e-9 and np.abs(plant.safety.setpoint[0] - stale[0]).max() < 0.1


def test_readings_at_half_the_rate_do_no_harm():
    plant, statuses = Plant(make()), set()
    earlier = plant.states
    for tick in range(600):
        earlier = plant.states = earlier if tick % 2 else plant.states
        statuses.add(plant.run([0.2, (-1) ** (tick // 100), 0], 1)[0].status)
    assert not any("plan" in status or "changing" in status for status in statuses)


@pytest.mark.parametrize("wild", [lambda q, dq: (q + 0.5, dq), lambda q, dq: (0 * q, 0 * dq)])
def test_one_wild_reading_brakes_the_arm_and_does_not_move_the_plan(wild):
    plant = Plant(make("scene.obstacles=[]"), noise=0)
    plant.run([0, 0.3, 0], 60)
    plant.states = [np.array(wild(plant.q, plant.dq))]
    assert "off its plan" in plant.run([0, 0.3, 0], 1)[0].status
    assert plant.safety.setpoint[0] == pytest.approx(plant.q, abs=1e-9)
    assert plant.run([0, 0.3, 0], 100)[-1].status == "ok"


def test_an_arm_that_is_placed_anew_without_a_reset_starts_from_there():
    plant = Plant(make())
    plant.run([0, 1, 0], 60)
    placed = Plant(plant.safety)
    assert not placed.run([0, -1, 0], 1)[0].ddq.any()
    assert placed.run([0, -1, 0], 60)[-1].status == "ok" and placed.dq[0] < -0.2


@pytest.mark.parametrize("control", ["position", "velocity"])
def test_the_setpoint_holds_an_arm_with_a_bias_to_the_plan(control):
    safety, rng = make("task.max_speed=0.5"), np.random.default_rng(0)
    q, dq, statuses = np.array(safety.config.robot.home), np.zeros(7), set()
    for tick in range(1500):
        action = [0.2, (-1) ** (tick // 150), 0]
        statuses.add(safety.step(*((q, dq) + NOISE * rng.normal(size=(2, 7))), action).status)
        target, speed = safety.setpoint
        dq = (target + 5e-4 - q) / DT if control == "position" else speed + 0.003
        q = q + DT * dq
    assert not any("off its plan" in status for status in statuses)
    assert np.abs(q - safety.world.state["plan"]["q"][:7]).max() < 4e-4


def test_there_is_no_setpoint_before_the_first_valid_joints():
    safety = make()
    safety.step(np.full(7, np.nan), np.zeros(7))
    with pytest.raises(RuntimeError, match="no setpoint"):
        _ = safety.setpoint


def test_the_margins_follow_from_the_tracking_error_and_the_delay():
    def stops(*overrides):
        plant = Plant(make("scene.obstacles=[]", "filter.tasks.walls.z=[-1, 0.7]", *overrides))
        plant.run([-0.3, 0, 0], 700)
        at_wall = plant.safety.world.tip(plant.q)[0, 0] - 0.2
        plant.run([0.15, 0, -0.3], 500)
        plant.run([0, 0, -0.3], 600)
        return at_wall, plant.safety.world.clearance(plant.q).distance

    assert stops() == pytest.approx((0, 0.005), abs=2e-4)
    assert stops("filter={tracking_error: 0.01, delay: 0}") == pytest.approx(
        (0.01, 0.021), abs=2e-4
    )
    assert stops("filter={tracking_error: 0.01, delay: 0.05}") == pytest.approx(
        (0.015, 0.031), abs=2e-4
    )
    assert (
        load_config("reach3d", ["filter={tracking_error: 0.001, margin: 0.02}"]).filter.kept_margin
        == 0.02
    )


def test_questions_about_other_poses_leave_the_plan_alone():
    asked, left = Plant(make()), Plant(make())
    for _ in range(100):
        asked.safety.monitor(asked.q + 0.1, -asked.dq)
        assert asked.run([0.3, 0, -1], 1)[0].ddq == pytest.approx(
            left.run([0.3, 0, -1], 1)[0].ddq, abs=0.05
        )
