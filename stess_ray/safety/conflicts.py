"""A tick whose higher levels cannot all be met: solve them in order, and freeze their slacks."""

import numpy as np

from stess_ray.arrays import Array
from stess_ray.hiqp.backends import Backend
from stess_ray.jit import Record

_ELBOW_ROOM = 1e-5  # around frozen slacks, so that the last solve has an interior
_MISSED_BEYOND = 1e-3
_STOPPING_GAIN = 25.0  # 1/s
_FIRST = 0.5  # before every task, and after the limits


def relax(
    solver: Backend, state: Record, keep_outs: int, jacobian: Array, lower: Array, upper: Array
) -> bool:
    """Widen the bounds of the rows to what can be had (2.10). False if the solver fails.

    A keep-out gives way only to a task that contradicts it, or to an obstacle that comes. If the
    arm is merely short of acceleration or of room, entering it would not pass the braking check.
    So the keep-outs then go first, or a higher task could pin the arm against one of them.
    """
    rows, (count, joints) = state["rows"], jacobian.shape
    owners, priorities = rows["task"][:count], rows["priority"][:count]

    def solve(levels: Array) -> tuple[Array, Array, int] | None:
        """The value of each joint and row, the room that it has, and the tasks that are missed."""
        order = np.argsort(levels, kind="stable")
        ends = joints + np.flatnonzero(np.diff(levels[order], prepend=0, append=0))
        low, high = (np.append(side[:joints], side[joints:][order]) for side in (lower, upper))
        x = solver.rank(jacobian[order], low, high, ends.astype(np.intc))
        if x is None:
            return None
        x = np.clip(x, lower[:joints], upper[:joints])
        values = np.append(x, jacobian @ x)
        room = np.minimum(values - lower, upper - values)
        return values, room, np.bitwise_or.reduce(1 << owners[room[joints:] < -_MISSED_BEYOND])

    stack, ranked = state["stack"], solve(priorities)
    collisions = [stack["obstacles_task"], stack["self_collision_task"]]
    if ranked and not rows["is_fleeing"]:
        # A wedged arm cannot back out of every margin. Trying would press it against one of them,
        # whatever the action is, so it only stops closing in.
        within = np.isin(owners, collisions) & (rows["error"][:count] < 0)
        if (ranked[1][joints:][within] < -_MISSED_BEYOND).any():
            stopping = -_STOPPING_GAIN * rows["rate"][:count] - rows["drift"][:count]
            np.minimum(lower[joints:], stopping, out=lower[joints:], where=within)
            rows["relaxed"] |= ranked[2] & np.bitwise_or.reduce(1 << owners[within])
            ranked = solve(priorities)
    if ranked and ranked[2] & keep_outs:
        binds, confining = ranked[1] < _MISSED_BEYOND, [stack["limits_task"], *collisions]
        is_confined = binds[:joints].any() or np.isin(owners[binds[joints:]], confining).any()
        if rows["is_fleeing"] or not is_confined:
            rows["yielding"] = ranked[2]
        else:
            ranked = solve(np.where(keep_outs >> owners & 1, _FIRST, priorities))
    if not ranked:
        return False
    values, _, missed = ranked
    rows["relaxed"] |= missed
    np.minimum(lower[joints:], values[joints:] - _ELBOW_ROOM, out=lower[joints:])
    np.maximum(upper[joints:], values[joints:] + _ELBOW_ROOM, out=upper[joints:])
    return True
