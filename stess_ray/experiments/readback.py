"""What an arm's read-back joint positions say of its limits and its keep-outs.

Each function takes one episode, from rest, with a row for each tick. None uses the filter.
"""

from collections.abc import Iterator

import numpy as np

from stess_ray.arrays import Array
from stess_ray.clock import CONTROL_DT, SERVO_CYCLE
from stess_ray.config import Config
from stess_ray.config import stack as tasks
from stess_ray.robots import RobotModel

_STANDING = 1e-9  # rad/s


def derivatives(positions: Array, commanded: Array | None = None) -> tuple[Array, Array, Array]:
    """Velocities, accelerations and jerks.

    The rows of `commanded` that are not NaN take the place of the accelerations. They are for ticks
    in which an object may jolt the arm, as the limits are on what an arm is told to do.
    """
    velocities = np.diff(positions, axis=0, prepend=positions[:1]) / CONTROL_DT
    accelerations = np.diff(velocities, axis=0, prepend=0) / CONTROL_DT
    if commanded is not None:
        accelerations = np.where(np.isnan(commanded), accelerations, commanded)
    return velocities, accelerations, np.diff(accelerations, axis=0, prepend=0) / CONTROL_DT


def joint_shares(
    model: RobotModel, positions: Array, commanded: Array | None = None
) -> dict[str, Array]:
    """For each kind of limit and each joint, the largest share that was used."""
    chain, (velocities, accelerations, jerks) = model.chain, derivatives(positions, commanded)
    lower, upper = (np.where(np.isinf(end), 0, end) for end in (chain.lower, chain.upper))
    shares = {
        "position": (2 * positions - lower - upper) / (chain.upper - chain.lower),
        "velocity": velocities / np.maximum(model.speed_limits(positions, velocities), _STANDING),
        "acceleration": accelerations / chain.max_acceleration,
        "jerk": jerks * (CONTROL_DT / SERVO_CYCLE) / chain.max_jerk,
    }
    return {kind: np.abs(share).max(axis=0) for kind, share in shares.items()}


def flange_shares(model: RobotModel, poses: Array) -> dict[str, float]:
    """Of the limits that the arm has. `poses` are the links'."""
    steps = np.diff(_frame(model, poses, model.chain.tip_link), axis=0)
    chord = np.linalg.norm(steps[:, :3, :3], axis=(1, 2)).max() / np.sqrt(2)  # 2 sin(angle / 2)
    most = {
        "flange speed": (np.linalg.norm(steps[:, :3, 3], axis=1).max(), model.chain.max_speed),
        "flange spin": (2 * np.arcsin(chord / 2), model.chain.max_spin),
    }
    return {
        kind: step / CONTROL_DT / limit for kind, (step, limit) in most.items() if limit < np.inf
    }


def keep_out_depths(
    config: Config, model: RobotModel, positions: Array, poses: Array
) -> dict[str, float]:
    """How far each was entered, in m or rad, beyond where the episode began."""
    stack, depths = config.filter.tasks, dict[str, float]()
    last = tasks.action_rank(stack.values())
    for name, task in stack.items():
        if task.enabled and isinstance(task, tasks.RankedTask) and task.priority < last:
            for room in _rooms(task, model, positions, poses):
                depths[name] = max(depths.get(name, 0.0), min(room[0], 0) - room.min())
    return depths


def _frame(model: RobotModel, poses: Array, name: str) -> Array:
    return poses[model.frames[name].link] @ model.frames[name].pose


def _rooms(task: tasks.RankedTask, model: RobotModel, q: Array, poses: Array) -> Iterator[Array]:
    side = {"<": -1, ">": 1}.get(getattr(task, "relation", "="))
    if isinstance(task, tasks.PointTask):
        points = _frame(model, poses, task.link)[:, :3] @ (*task.offset, 1)
    match task:
        case tasks.Walls():
            for values, bounds in zip(points.T, (task.x, task.y, task.z), strict=True):
                yield from (values - bounds[0], bounds[1] - values) if bounds else ()
        case tasks.Projection() if side:
            offsets = points - task.origin
            distances = {
                "plane": offsets @ task.direction,
                "line": np.linalg.norm(np.cross(offsets, task.direction), axis=1),
                "point": np.linalg.norm(offsets, axis=1),
            }
            yield side * (distances[task.onto] - task.distance)
        case tasks.Alignment() if side:
            cosines = _frame(model, poses, task.link)[:, :3, :3] @ task.axis @ task.direction
            yield side * (np.arccos(cosines.clip(-1, 1)) - task.angle)
        case tasks.JointPose() if side:
            yield from (side * (q[:, joint - 1] - target) for joint, target in task.targets())
