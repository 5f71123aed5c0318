"""The records of one control tick. They nest in one, as a single argument keeps calls cheap."""

from typing import Any

import numpy as np

from stess_ray.config.chain import MAX_JOINTS
from stess_ray.config.schema import MAX_TASKS
from stess_ray.robots.kinematics import CHAIN, LINK_POSES
from stess_ray.scene.distance import SEARCH

MAX_PARTS = 128
MAX_COLLISION_ROWS = 96  # per task; the least urgent give way, and braking still checks them all
MAX_ROWS = MAX_TASKS * MAX_JOINTS + 2 * MAX_COLLISION_ROWS

_PER_JOINT = "f8", MAX_JOINTS
_PER_LINK = "f8", (MAX_JOINTS + 1, 3)
_PER_ROW = "f8", MAX_ROWS
_SQUARE = "f8", (MAX_JOINTS, MAX_JOINTS)


def record(**fields: Any) -> np.dtype[np.void]:
    return np.dtype(list(fields.items()), align=True)


GAINS = record(kp="f8", kd="f8", cap="f8")  # see `terms.discrete_gains`

# Written by model.py.
MODEL = record(
    tip=("f8", (4, 3)),  # on the last link
    lower=_PER_JOINT,
    upper=_PER_JOINT,
    max_velocity=_PER_JOINT,
    # Toward a stop that is d away, a joint's speed is at most sqrt(slope d) - offset.
    lower_stop=_PER_JOINT,
    upper_stop=_PER_JOINT,
    slope=_PER_JOINT,
    offset=_PER_JOINT,
    parts="i8",  # the first bodies are the arm's, and the rest are obstacles
    guarded=("u1", (MAX_PARTS, MAX_PARTS)),  # the pairs of parts to keep apart
    lever=("f8", (MAX_PARTS, MAX_JOINTS)),  # bounds |dp / dq| over a part's points
)

# Written by kinematics.py. All of it is in the world's frame.
LINKS = record(
    q=_PER_JOINT,
    dq=_PER_JOINT,
    poses=("f8", LINK_POSES),
    # Each link's motion at q'' = 0: of its origin, and about it.
    velocity=_PER_LINK,
    acceleration=_PER_LINK,
    spin=_PER_LINK,
    spin_rate=_PER_LINK,
)

# Written by proximity.py, but for `reach`, which its callers set.
SHORTLIST = record(
    reach=("f8", MAX_PARTS),  # how far around each part to look
    count="i8",
    anchor=("f8", (MAX_PARTS, 3)),  # the centre of each part's ball
    cover=("f8", MAX_PARTS),  # and its radius
    fastest_obstacle="f8",
    tracked_reach="f8",  # no tracked obstacle is taken to be nearer by more
    now="f8",  # seconds since the reset
)

# Written by terms.py.
STACK = record(
    margin="f8",
    limits_task="i8",
    limits_gains=GAINS,
    max_velocity=_PER_JOINT,  # the shares that the filter may use
    max_acceleration=_PER_JOINT,
    obstacles_task="i8",  # -1 while off
    self_collision_task="i8",
    posture=_PER_JOINT,
    posture_gains=GAINS,
)

ACTION = record(
    size="i8",
    scale=_PER_JOINT,  # the rate of each of its rows at an action of 1
    rate=_PER_JOINT,  # that this tick asks for
    was_finite="?",
)

# Written by rows.py, and by limits.py for the bounds on q'' itself.
ROWS = record(
    count="i8",
    constraints="i8",  # the rows after these are the objective
    jacobian=("f8", (MAX_ROWS, MAX_JOINTS)),
    lower=("f8", MAX_JOINTS + MAX_ROWS),  # one bound for each joint, then one for each row
    upper=("f8", MAX_JOINTS + MAX_ROWS),
    task=("i8", MAX_ROWS),
    priority=("i8", MAX_ROWS),
    error=_PER_ROW,
    rate=_PER_ROW,
    drift=_PER_ROW,  # J' q'
    desired=_PER_ROW,
    # Sets of tasks, one bit each.
    relaxed="i8",
    recovering="i8",
)

# Written by objective.py.
OBJECTIVE = record(hessian=_SQUARE, gradient=_PER_JOINT, idle=_PER_JOINT, null_space=_SQUARE)

# The solver takes matrices without gaps between their rows.
PACKED = record(hessian=("f8", MAX_JOINTS**2), jacobian=("f8", MAX_ROWS * MAX_JOINTS))

# Written by braking.py and tick.py.
COMMAND = record(
    ddq=_PER_JOINT,
    next_dq=_PER_JOINT,
    deceleration=_PER_JOINT,  # that the braking of the last accepted command needs
    culprit=("i8", 2),  # the two bodies that made the arm brake
    sweep_q=_PER_JOINT,
    sweep_poses=("f8", (2, *LINK_POSES)),
)

STATE = record(
    chain=CHAIN,
    links=LINKS,
    stack=STACK,
    action=ACTION,
    command=COMMAND,
    objective=OBJECTIVE,
    model=MODEL,
    shortlist=SHORTLIST,
    rows=ROWS,
    packed=PACKED,
    search=SEARCH,
)

PAIR = record(
    axis=("f8", 3),  # the last one that separated this body from this part
    floor="f8",  # their least allowed gap, once it has been under half the margin
    # Entry i of the flattened table also holds item i of the list of near pairs.
    body="i8",
    part="i8",
    gap="f8",  # that it has, or in the braking check that it must keep
    # And item i of the shortlist that they are picked from, in the order of the bodies.
    listed_body="i4",
    listed_part="i4",
)
