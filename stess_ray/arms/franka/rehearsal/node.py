"""The rehearsal robot's topics, services and recovery action, under franka_ros's names."""

import random
import threading
import time
from typing import Any

import numpy as np

from stess_ray.arms.franka import interface, messages, ros
from stess_ray.arms.franka.interface import CONTROLLER, CYCLE, LOST_PACKETS, Mode
from stess_ray.arms.franka.link import SECOND
from stess_ray.arms.franka.rehearsal.network import Network
from stess_ray.arms.franka.rehearsal.robot import (
    COLLISION,
    DISCONTINUITY,
    JOINT_NAMES,
    PAST_A_LIMIT,
    Robot,
)
from stess_ray.arms.franka.ros import actionlib, rospy

_ERRORS = (COLLISION, PAST_A_LIMIT, DISCONTINUITY, LOST_PACKETS)
# The fields of franka_msgs/FrankaState that it can fill.
_TYPES = messages.build(
    {
        "franka_msgs/FrankaState": "Header header; float64[7] q; float64[7] dq; float64[7] q_d; "
        "float64[7] dq_d; float64[16] O_T_EE; float64[16] F_T_EE; uint8 robot_mode; "
        "franka_msgs/Errors current_errors; franka_msgs/Errors last_motion_errors",
        "franka_msgs/Errors": "; ".join(f"bool {error}" for error in _ERRORS),
    }
)
_CYCLES_PER_STATE = round(1 / (CYCLE * interface.STATE_RATE))
_CATCH_UP = 0.01  # s; when it is further behind than this, its clock stands still
_WAKE_UP_NOISE = 50_000  # ns by which a cycle's reading of the ROS clock varies


class Node:
    def __init__(self, robot: Robot, seed: int) -> None:
        self.robot, self.lock = robot, threading.Lock()
        self.commands, self.states = Network(seed), Network(seed + 1)
        self.silent = False
        self._noise = random.Random(seed)
        self._epoch = self._stamp = time.time_ns()

        ros.start_node("franka_control", anonymous=False)
        control = {"cutoff_frequency": interface.UNFILTERED, "rate_limiting": True}
        rospy.set_param(
            "franka_control", control | {"joint_names": JOINT_NAMES, "robot_ip": "rehearsal"}
        )
        rospy.set_param(CONTROLLER, interface.controller_settings(JOINT_NAMES))
        kind = _TYPES["franka_msgs/FrankaState"]
        self._publisher = rospy.Publisher(interface.STATES, kind, queue_size=20)
        rospy.Subscriber(interface.COMMANDS, ros.JointTrajectory, self._receive)
        rospy.Service(interface.LIST_CONTROLLERS, messages.ListControllers, self._list)
        rospy.Service(interface.SWITCH_CONTROLLER, messages.SwitchController, self._switch)
        self._recovery = actionlib.SimpleActionServer(
            interface.RECOVERY, messages.RecoveryAction, self._recover, auto_start=False
        )
        self._recovery.start()
        robot.sense()

    def spin(self) -> None:
        due = time.monotonic()
        while True:
            time.sleep(max(due - time.monotonic(), CYCLE / 10))
            now = time.monotonic()
            with self.lock:
                if now - due > _CATCH_UP:
                    self.robot.record.slipped_seconds += now - due
                    due = now
                while due <= now:
                    self._cycle()
                    due += CYCLE

    def _cycle(self) -> None:
        robot = self.robot
        for names, stamp, knots in self.commands.arrived(robot.cycles * CYCLE):
            robot.receive(names, (stamp - self._stamp) / SECOND - CYCLE if stamp else 0, knots)
        robot.cycle()
        elapsed = robot.cycles * round(CYCLE * SECOND)
        self._stamp = self._epoch + elapsed + self._noise.randrange(_WAKE_UP_NOISE)
        if robot.cycles % _CYCLES_PER_STATE == 0:
            state = self._state()
            if not (self.silent or robot.crashed):
                self.states.send(state, robot.cycles * CYCLE)
        for state in self.states.arrived(robot.cycles * CYCLE):
            self._publisher.publish(state)

    def _state(self) -> Any:
        robot, drive = self.robot, self.robot.drive
        frame = robot.sense()
        errors = _TYPES["franka_msgs/Errors"](*(robot.error == error for error in _ERRORS))
        joints = [values.tolist() for values in (drive.arm.q, drive.arm.dq, drive.q_d, drive.dq_d)]
        state = _TYPES["franka_msgs/FrankaState"](
            None, *joints, frame, drive.tip_on_flange, robot.mode, errors, errors
        )
        state.header.stamp = rospy.Time(*divmod(self._stamp, SECOND))
        return state

    def _receive(self, message: Any) -> None:
        knots = []
        for point in message.points:
            rows = filter(None, (point.positions, point.velocities, point.accelerations))
            knots.append((point.time_from_start.to_sec(), np.array(list(rows))))
        command = message.joint_names, message.header.stamp.to_nsec(), knots
        with self.lock:
            record = self.robot.record
            record.commanded(knots)
            record.lost += not self.commands.send(command, self.robot.cycles * CYCLE)

    def _list(self, _: Any) -> Any:
        time.sleep(self.commands.delay + self.states.delay)
        claim = messages.Claim("hardware_interface::VelocityJointInterface", JOINT_NAMES)
        state = "running" if self.robot.running else "stopped"
        controllers = [
            ("franka_state_controller", "running", "franka_control/FrankaStateController", []),
            (CONTROLLER, state, interface.CONTROLLER_TYPE, [claim]),
        ]
        return {"controller": [messages.ControllerState(*fields) for fields in controllers]}

    def _switch(self, request: Any) -> Any:
        robot = self.robot
        settings = rospy.get_param(CONTROLLER) if request.start_controllers else {}
        cutoff = rospy.get_param("franka_control/cutoff_frequency") if settings else 0
        with self.lock:
            possible = ([], [CONTROLLER]) if robot.running else ([CONTROLLER], [])
            if (request.start_controllers, request.stop_controllers) != possible:
                return {"ok": request.strictness != interface.STRICT}
            if robot.running:
                robot.stop_controller()
            else:
                robot.start_controller(settings, cutoff)
        return {"ok": True}

    def _recover(self, _: Any) -> None:
        with self.lock:
            if self.robot.mode == Mode.USER_STOPPED:
                self._recovery.set_aborted(text="the user stop is pressed")
            else:
                self.robot.recover()
                self._recovery.set_succeeded()
