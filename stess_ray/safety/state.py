"""The record that the kernels of one control tick share. One argument keeps their calls cheap."""

import numpy as np

from stess_ray.config.schema import MAX_TASKS
from stess_ray.panda import JOINTS
from stess_ray.scene.distance import SEARCH

MAX_PARTS = 10
MAX_COLLISION_ROWS = 96  # per task; the least urgent give way, and braking still checks them all
MAX_ROWS = MAX_TASKS * JOINTS + 2 * MAX_COLLISION_ROWS

FRAME = [
    ("poses", "f8", (JOINTS + 1, 4, 3)),  # of links 0 to 7, in the world
    # Each link's motion at q'' = 0, in the world: of its origin, and about it.
    ("velocity", "f8", (JOINTS + 1, 3)),
    ("acceleration", "f8", (JOINTS + 1, 3)),
    ("spin", "f8", (JOINTS + 1, 3)),
    ("spin_rate", "f8", (JOINTS + 1, 3)),
]

MODEL = [
    ("tip_offset", "f8", 3),
    ("parts", "i8"),  # the first bodies are the arm's parts, and the rest are obstacles
    ("can_touch", "u1", (MAX_PARTS, MAX_PARTS)),
    ("lever", "f8", (MAX_PARTS, JOINTS)),  # the farthest a part's points get from a joint's axis
    ("margin", "f8"),
    ("max_speed", "f8"),
    ("action_size", "i8"),
]

SHORTLIST = [
    ("listed", "i8"),
    ("anchor", "f8", (MAX_PARTS, 3)),  # the centre of each part's ball
    ("cover", "f8", MAX_PARTS),  # and its radius
    ("fastest_obstacle", "f8"),
]

STACK = [
    ("limits_task", "i8"),
    ("limits_gains", "f8", 3),
    ("max_velocity", "f8", JOINTS),
    ("max_acceleration", "f8", JOINTS),
    ("obstacles_task", "i8"),  # -1 while off
    ("self_collision_task", "i8"),
    ("posture", "f8", JOINTS),
    ("posture_gains", "f8", 3),
]

PROBLEM = [
    ("count", "i8"),
    ("constraints", "i8"),  # the rows after these are the objective
    ("rows", "f8", (MAX_ROWS, JOINTS)),
    ("lower", "f8", JOINTS + MAX_ROWS),  # the bounds on q'' itself come first
    ("upper", "f8", JOINTS + MAX_ROWS),
    ("task", "i8", MAX_ROWS),
    ("priority", "i8", MAX_ROWS),
    ("error", "f8", MAX_ROWS),
    ("rate", "f8", MAX_ROWS),
    ("drift", "f8", MAX_ROWS),  # J' q'
    ("desired", "f8", MAX_ROWS),
    ("hessian", "f8", (JOINTS, JOINTS)),
    ("gradient", "f8", JOINTS),
    ("idle", "f8", JOINTS),
    ("null_space", "f8", (JOINTS, JOINTS)),
]

TICK = [
    ("q", "f8", JOINTS),
    ("dq", "f8", JOINTS),
    ("action", "f8", 3),
    ("action_was_finite", "?"),
    ("ddq", "f8", JOINTS),
    ("next_dq", "f8", JOINTS),
    ("deceleration", "f8", JOINTS),  # that the braking of the last accepted command needs
    # Sets of tasks, one bit each.
    ("relaxed", "i8"),
    ("recovering", "i8"),
    ("culprit", "i8", 2),  # the two bodies that made the arm brake
    ("reach", "f8", MAX_PARTS),
    ("sweep_q", "f8", JOINTS),
    ("sweep_poses", "f8", (2, JOINTS + 1, 4, 3)),
    ("search", SEARCH),
]

STATE = np.dtype(FRAME + MODEL + SHORTLIST + STACK + PROBLEM + TICK, align=True)

PAIR = np.dtype(
    [
        ("axis", "f8", 3),  # the last one that separated this body from this part
        ("floor", "f8"),  # their least allowed gap, once it has been under half the margin
        # Entry i of the flattened table also holds item i of the list of near pairs.
        ("body", "i8"),
        ("part", "i8"),
        ("gap", "f8"),  # that it has, or in the braking check that it must keep
        # And item i of the shortlist that they are picked from, in the order of the bodies.
        ("listed_body", "i4"),
        ("listed_part", "i4"),
    ],
    align=True,
)
