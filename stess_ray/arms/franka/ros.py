"""Imports rospy, starts the process's one node, and keeps ROS's calls from waiting for ever."""

import logging
import os
import threading
import warnings
from collections.abc import Callable
from concurrent.futures import Future
from http.client import HTTPException
from typing import Any
from urllib.parse import urlsplit
from xmlrpc.client import Error as RpcError

from stess_ray.arms.franka.faults import CommunicationError, RobotError
from stess_ray.arms.franka.realtime import drop_priority

# ROS 1's docstrings have escapes that Python now warns of, at each start if it cannot cache them.
warnings.filterwarnings("ignore", ".*invalid escape sequence", SyntaxWarning)
try:
    import actionlib
    import rosgraph
    import rospy
    from actionlib_msgs.msg import GoalID, GoalStatus
    from genpy.dynamic import generate_dynamic
    from std_msgs.msg import Header
    from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint
except ImportError as error:
    raise RobotError(
        f"ROS's Python packages are not visible ({error}); "
        "run actors/franka_ros/link_ros.py with this environment's Python"
    ) from None

__all__ = [
    "GoalID",
    "GoalStatus",
    "Header",
    "JointTrajectory",
    "JointTrajectoryPoint",
    "actionlib",
    "generate_dynamic",
    "rosgraph",
    "rospy",
]

PATIENCE = 3.0  # s, for one call


def answer(what: str, call: Callable[..., Any], *arguments: Any) -> Any:
    """The call's result. Neither XML-RPC nor a ROS service has a time-out of its own."""
    result: Future[Any] = Future()

    def run() -> None:
        try:
            result.set_result(call(*arguments))
        except Exception as error:
            result.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    try:
        return result.result(PATIENCE)
    except (OSError, HTTPException, RpcError, rospy.ServiceException, rospy.ROSException) as error:
        raise CommunicationError(f"{what} does not answer ({str(error) or 'timed out'})") from None


def ask_master(method: str, *arguments: Any, caller: str | None = None) -> Any:
    uri = rosgraph.get_master_uri()
    try:
        master = rosgraph.Master(caller or rospy.get_name())
    except ValueError:
        raise RobotError(f"ROS_MASTER_URI is {uri!r}, and not like http://host:11311") from None
    return answer(f"the ROS master at {uri}", getattr(master, method), *arguments)


def start_node(name: str, anonymous: bool) -> None:
    ask_master("getPid")  # or init_node would wait for it
    host = os.environ.get("ROS_HOSTNAME") or os.environ.get("ROS_IP")
    if (host or urlsplit(rosgraph.get_master_uri()).hostname) in ("localhost", "127.0.0.1"):
        # Listens on loopback alone. The name `localhost` would make rospy import netifaces.
        os.environ.pop("ROS_HOSTNAME", None)
        os.environ["ROS_IP"] = "127.0.0.1"
    # Noetic's own search for the caller never ends from Python 3.11 on (ros/ros_comm 2296).
    rosgraph.roslogging.RospyLogger.findCaller = logging.Logger.findCaller
    rospy.init_node(
        name,
        argv=[],
        anonymous=anonymous,
        disable_rostime=True,
        disable_rosout=True,
        disable_signals=True,
    )


def stop_node() -> None:
    drop_priority()  # after this, rospy's XML-RPC thread spins on its closed socket
    rospy.signal_shutdown("done")
