"""Facts about the Franka Panda that the filter and the arms share. Metres, seconds, radians."""

import math

import numpy as np

JOINTS = 7
CONTROL_DT = 0.005

LOWER = np.array([-2.8973, -1.7628, -2.8973, -3.0718, -2.8973, -0.0175, -2.8973])
UPPER = np.array([2.8973, 1.7628, 2.8973, -0.0698, 2.8973, 3.7525, 2.8973])
MAX_VELOCITY = np.array([2.175, 2.175, 2.175, 2.175, 2.61, 2.61, 2.61])
MAX_ACCELERATION = np.array([15.0, 7.5, 10.0, 12.5, 15.0, 20.0, 20.0])

# Modified Denavit-Hartenberg parameters, one entry per joint.
DH_A = np.array([0.0, 0.0, 0.0, 0.0825, -0.0825, 0.0, 0.088])
DH_D = np.array([0.333, 0.0, 0.316, 0.0, 0.384, 0.0, 0.0])
DH_ALPHA = np.array([0, -1, 1, 1, -1, 1, 1]) * math.pi / 2

# Along link 7's z axis.
FLANGE = 0.107
HAND_YAW = -math.pi / 4
FINGER_OFFSET = 0.0584
ROD_LENGTH = 0.3
ROD_RADIUS = 0.0085
TIP_OFFSET = {"hand": FLANGE + 0.1034, "rod": FLANGE + ROD_LENGTH}
MAX_REACH = 1.6  # no point of the arm gets farther from the base, with either tool

LINKS = tuple(f"link{index}" for index in range(JOINTS + 1))
TOOL_PARTS = {"hand": ("hand", "fingers"), "rod": ("rod",)}


def part_names(tool: str) -> tuple[str, ...]:
    """The rigid parts of the arm, from the base outward."""
    return LINKS + TOOL_PARTS[tool]


def self_collision_pairs(tool: str) -> list[tuple[str, str]]:
    """The parts that can touch each other within the joint limits, the one nearer the base first.

    Links 5 and 7 are left out: their convex hulls overlap where the real castings do not.
    """
    wrist = LINKS[5:] + TOOL_PARTS[tool]
    pairs = [(near, far) for near in LINKS[:3] for far in wrist]
    if tool == "hand":
        return [*pairs, ("link5", "hand")]
    return [*pairs, ("link3", "rod"), ("link4", "rod")]
