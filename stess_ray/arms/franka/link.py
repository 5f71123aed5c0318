"""The ROS side of the real arm: its states and clock, its controller, and its recovery."""

import socket
import threading
import time
import timeit
from collections import deque
from collections.abc import Callable
from contextlib import closing
from typing import Any, Self
from xmlrpc.client import ServerProxy

from stess_ray.arms.franka import interface, messages, ros
from stess_ray.arms.franka.faults import CommunicationError, RobotError, mode_fault
from stess_ray.arms.franka.interface import CONTROLLER, Mode
from stess_ray.arms.franka.ros import actionlib, rospy
from stess_ray.arrays import Array

SECOND = 10**9  # stamps are whole nanoseconds, as a float would round them to 0.2 us
_STATES_KEPT = interface.STATE_RATE // 2
_MASTER_POLL = 0.5  # s
_STANDING = 0.002  # rad/s of the desired velocity; stopping a controller above it trips a reflex
_SENSOR_NOISE = 0.02  # rad/s of the measured one


def wait_until(condition: Callable[[], Any], seconds: float = ros.PATIENCE) -> bool:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.004)
    return True


class Link:
    """Only listens until `claim` is called. A process can open one, once."""

    def __init__(self) -> None:
        ros.start_node("stess", anonymous=True)
        self.state: Any = None
        """The newest franka_msgs/FrankaState."""
        self.stamps: deque[int] = deque(maxlen=_STATES_KEPT)
        self.offsets: deque[int] = deque(maxlen=_STATES_KEPT)
        """Each recent state's stamp, less the time by our clock at which it came."""
        self.master_lost: RobotError | None = None
        self._offset = 0
        self.modes: set[int] = set()
        """All since `forget_modes`, so that a short press of the user stop is not missed."""
        self._errors: set[str] = set()
        self.joints: list[str] = self.parameter(interface.JOINT_NAMES) or []
        self._list = rospy.ServiceProxy(interface.LIST_CONTROLLERS, messages.ListControllers)
        rospy.Subscriber(interface.STATES, rospy.AnyMsg, self._receive, tcp_nodelay=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        ros.stop_node()

    def now(self) -> int:
        """The robot's time, less the least delay of its states. No clocks need to be in step."""
        return time.monotonic_ns() + self._offset

    def age(self) -> float:
        """Of the newest state, in seconds."""
        return (self.now() - self.state.header.stamp.to_nsec()) / SECOND

    def forget_modes(self) -> None:
        self.modes.clear()
        self._errors.clear()

    def mode_fault(self) -> RobotError | None:
        return mode_fault(self.modes, self._errors)

    def parameter(self, name: str) -> Any:
        name = rospy.resolve_name(name)
        return ros.ask_master("getParam", name) if ros.ask_master("hasParam", name) else None

    def controllers(self) -> dict[str, Any]:
        listed = ros.answer("the controller manager", self._list)
        return {controller.name: controller for controller in listed.controller}

    def rivals(self) -> list[str]:
        """The other living nodes that can command our controller."""
        names = interface.COMMANDS, f"{CONTROLLER}/follow_joint_trajectory/goal"
        publishers = dict(ros.ask_master("getSystemState")[0])
        return [
            node
            for topic in map(rospy.resolve_name, names)
            for node in publishers.get(topic, ())
            if node != rospy.get_name() and _still_publishes(node, topic)
        ]

    def claim(self) -> None:
        """Become the arm's only owner. Of two that ask at once, at least one sees the other."""
        self._commands = rospy.Publisher(interface.COMMANDS, ros.JointTrajectory, queue_size=1)
        if rivals := self.rivals():
            raise RobotError(f"the arm belongs to the ROS node {rivals[0]}; end that one first")
        self._connect_switch()
        threading.Thread(target=self._watch_master, daemon=True).start()

    def start_controller(self) -> None:
        """Afresh, so that it holds the pose that the robot is in."""
        self.stop_controller()
        if not wait_until(self._controller_listens):
            raise RobotError(
                f"{CONTROLLER} cannot reach this machine; set ROS_IP to an address that it can"
            )
        self._switch([CONTROLLER], [])
        # The manager also reports "running" for a controller that the robot refused.
        if not wait_until(lambda: self.state.robot_mode == Mode.MOVE):
            raise self.mode_fault() or RobotError(
                f"{CONTROLLER} started, but the robot did not; see franka_control's log"
            )

    def stop_controller(self) -> None:
        """Not while it moves the arm, because a controller stops without braking."""
        if not self._wait_for_state(lambda state: state.robot_mode != Mode.MOVE or _stands(state)):
            raise RobotError(f"{CONTROLLER} is left running")
        self._switch([], [CONTROLLER])
        wait_until(lambda: self.state.robot_mode != Mode.MOVE)

    def wait_for_rest(self, after: int) -> bool:
        return self._wait_for_state(_stands, after)

    def round_trip(self) -> float:
        """The least of a few, in seconds."""
        ask = rospy.ServiceProxy(interface.LIST_CONTROLLERS, messages.ListControllers, True)
        with closing(ask):
            return min(ros.answer("the controller manager", lambda: timeit.repeat(ask, number=1)))

    def send(self, start: int, times: Array, positions: Array, velocities: Array) -> None:
        """The controller keeps what it has until `start`, and goes on through these points."""
        self._commands.publish(self.command(start, times, positions, velocities))

    def command(self, start: int, times: Array, positions: Array, velocities: Array) -> Any:
        points = [
            ros.JointTrajectoryPoint(q, dq, (), (), rospy.Duration(0, nanoseconds))
            for nanoseconds, q, dq in zip(
                times.tolist(), positions.tolist(), velocities.tolist(), strict=True
            )
        ]
        message = ros.JointTrajectory(joint_names=self.joints, points=points)
        message.header.stamp = rospy.Time(*divmod(start, SECOND))
        return message

    def recover(self) -> bool:
        """Stop the controller, which would otherwise restart. Then clear a reflex, if any."""
        self.stop_controller()
        # Before franka_ros 0.10.2, a goal sent to a healthy robot would clear its next fault.
        if self.state.robot_mode != Mode.REFLEX:
            return False
        client = actionlib.ActionClient(interface.RECOVERY, messages.RecoveryAction)
        if not client.wait_for_server(rospy.Duration.from_sec(ros.PATIENCE)):
            raise RobotError(f"{interface.RECOVERY} does not answer")
        goal = client.send_goal(messages.RecoveryGoal())
        if not wait_until(lambda: self.state.robot_mode == Mode.IDLE):
            raise RobotError(f"the robot did not recover: {goal.get_goal_status_text()}")
        return True

    def _wait_for_state(self, condition: Callable[[Any], bool], after: int = 0) -> bool:
        """For one that is newer than this call, and than `after`."""
        after = max(after, self.now())

        def holds() -> bool:
            state = self.state
            return state and state.header.stamp.to_nsec() > after and condition(state)

        return wait_until(holds, (after - self.now()) / SECOND + ros.PATIENCE)

    def _receive(self, raw: Any) -> None:
        arrived, header = time.monotonic_ns(), raw._connection_header
        kind = messages.as_published(header["type"], header["message_definition"])
        state = kind().deserialize(raw._buff)
        self.stamps.append(state.header.stamp.to_nsec())
        self.offsets.append(self.stamps[-1] - arrived)
        self._offset = max(self.offsets)
        if state.robot_mode == Mode.REFLEX:
            for flags in (state.current_errors, state.last_motion_errors):
                self._errors |= {name for name in flags.__slots__ if getattr(flags, name)}
        self.modes.add(state.robot_mode)
        self.state = state

    def _connect_switch(self) -> None:
        # The connection stays open, so that the controller can be stopped without the master.
        self._switcher = rospy.ServiceProxy(
            interface.SWITCH_CONTROLLER, messages.SwitchController, persistent=True
        )

    def _switch(self, start: list[str], stop: list[str]) -> None:
        # Stopping what may not be running needs the lenient kind of request.
        strictness = interface.STRICT if start else interface.BEST_EFFORT
        request = messages.SwitchController._request_class(start, stop, strictness, False, 0.0)
        try:
            switched = ros.answer("the controller manager", self._switcher, request).ok
        except CommunicationError:
            self._connect_switch()
            raise
        if not switched:
            raise RobotError(f"the controller manager refused to switch {CONTROLLER}; see its log")

    def _controller_listens(self) -> bool:
        provider = dict(ros.ask_master("getSystemState")[2]).get(self._list.resolved_name, ())
        for connection in self._commands.impl.connections:
            if connection.endpoint_id in provider:
                # A roscpp subscriber asks for Nagle's algorithm, which holds small messages back.
                connection.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                return True
        return False

    def _watch_master(self) -> None:
        while not rospy.is_shutdown():
            try:
                ros.ask_master("getPid")
                self.master_lost = None
            except RobotError as error:
                self.master_lost = error
            time.sleep(_MASTER_POLL)


def _stands(state: Any) -> bool:
    if state.robot_mode == Mode.MOVE:
        return max(map(abs, state.dq_d)) < _STANDING
    return max(map(abs, state.dq)) < _SENSOR_NOISE


def _still_publishes(node: str, topic: str) -> bool:
    """The master lists killed nodes too. One that is merely frozen still owns the arm."""

    def refuses() -> bool:
        try:
            ServerProxy(uri).getPid(rospy.get_name())
        except ConnectionRefusedError:
            return True
        return False

    try:
        uri = ros.ask_master("lookupNode", node)
        if uri != rospy.get_node_uri() and not ros.answer(node, refuses):
            return True
    except ros.rosgraph.MasterError:  # it has just left
        return False
    except CommunicationError:
        return True
    ros.ask_master("unregisterPublisher", topic, uri, caller=node)  # before its port is reused
    return False
