"""The names, settings and limits of franka_ros 0.10 and libfranka 0.9. Needs no ROS."""

from enum import IntEnum
from typing import Any

from stess_ray import panda

# Relative names, so that ROS_NAMESPACE applies.
CONTROLLER = "stess_controller"
CONTROLLER_TYPE = "velocity_controllers/JointTrajectoryController"
COMMANDS = f"{CONTROLLER}/command"
STATES = "franka_state_controller/franka_states"
LIST_CONTROLLERS = "controller_manager/list_controllers"
SWITCH_CONTROLLER = "controller_manager/switch_controller"
RECOVERY = "franka_control/error_recovery"
JOINT_NAMES = "franka_control/joint_names"
BEST_EFFORT, STRICT = 1, 2

CYCLE = 0.001  # s, of the robot's own control loop
STATE_RATE = 250  # Hz
UNFILTERED = 1000  # Hz; from this cut-off on, libfranka skips its low-pass filter

# libfranka's limiter keeps the velocity far enough below the limit for three lost packets.
ACCELERATION_CAP = panda.MAX_ACCELERATION - 0.001
VELOCITY_CAP = panda.MAX_VELOCITY - 0.001 - 3 * CYCLE * ACCELERATION_CAP
JERK_CAP = 500 * panda.MAX_ACCELERATION - 0.001

LOST_PACKETS = "communication_constraints_violation"


class Mode(IntEnum):
    OTHER = 0
    IDLE = 1
    MOVE = 2
    GUIDING = 3
    REFLEX = 4
    USER_STOPPED = 5
    RECOVERING = 6


def controller_settings(joints: list[str]) -> dict[str, Any]:
    """What actors/franka_ros/stess_controller.yaml sets."""
    return {
        "type": CONTROLLER_TYPE,
        "joints": joints,
        "gains": {joint: {"p": 2.0, "i": 0.0, "d": 0.0} for joint in joints},
        "velocity_ff": dict.fromkeys(joints, 1.0),
    }
