"""The names, settings and limits of franka_ros 0.10 and libfranka 0.9. Needs no ROS."""

from enum import IntEnum
from typing import Any

import numpy as np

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

MODEL, JOINTS = "panda", 7  # the only arm that libfranka 0.9 drives
MAX_VELOCITY = np.array([2.175, 2.175, 2.175, 2.175, 2.61, 2.61, 2.61])
MAX_ACCELERATION = np.array([15.0, 7.5, 10.0, 12.5, 15.0, 20.0, 20.0])

# libfranka's limiter keeps the velocity far enough below the limit for three lost packets.
ACCELERATION_CAP = MAX_ACCELERATION - 0.001
VELOCITY_CAP = MAX_VELOCITY - 0.001 - 3 * CYCLE * ACCELERATION_CAP
JERK_CAP = 500 * MAX_ACCELERATION - 0.001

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
