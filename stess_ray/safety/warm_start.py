"""Most ticks bind the same rows as the tick before, and then need no solver.

With those rows as equalities A x = b, the optimum of x' H x / 2 + g' x is

    x = -H^-1 (g + A' y),    (A H^-1 A') y = -A H^-1 g - b

It is the solver's answer too, if every row holds and every multiplier y pushes the right way.
"""

from stess_ray.config.chain import MAX_JOINTS
from stess_ray.jit import Record, jitable
from stess_ray.robots.joint_space import dot_joints, invert

_BINDS_BEYOND = 1e-9  # of a multiplier
_TOLERANCE = 1e-7


@jitable
def _gather(state: Record) -> int:
    """Write A and b. Returns their number of rows, or -1 for more than the joints can meet."""
    rows, solution, joints, count = state.rows, state.solution, state.chain.joints, 0
    for index in range(joints + rows.constraints):
        pushed = solution.multipliers[index]
        if abs(pushed) > _BINDS_BEYOND or rows.lower[index] == rows.upper[index]:
            if count == joints:
                return -1
            solution.binding[count] = index
            solution.targets[count] = rows.upper[index] if pushed > 0 else rows.lower[index]
            for joint in range(MAX_JOINTS):
                entry = rows.jacobian[index - joints, joint] if index >= joints else joint == index
                solution.rows[count, joint] = entry
            count += 1
    return count


@jitable
def _solve(state: Record, count: int) -> bool:
    """False if a multiplier has changed its sign."""
    solution, objective, joints = state.solution, state.objective, state.chain.joints
    inverse, gram, x = solution.inverse, solution.gram, solution.x
    for i in range(joints):
        for j in range(MAX_JOINTS):
            inverse[i, j] = objective.hessian[i, j]
    invert(inverse, joints)
    for i in range(joints):
        x[i] = -dot_joints(inverse[i], objective.gradient)
    for i in range(count):
        for j in range(joints):
            solution.effects[i, j] = dot_joints(inverse[j], solution.rows[i])
        for j in range(MAX_JOINTS):
            gram[i, j] = dot_joints(solution.effects[i], solution.rows[j]) if j < count else 0.0
        solution.targets[i] = dot_joints(solution.rows[i], x) - solution.targets[i]
    invert(gram, count)
    for i in range(count):
        index, pushed = solution.binding[i], 0.0
        for j in range(count):
            pushed += gram[i, j] * solution.targets[j]
        is_equality = state.rows.lower[index] == state.rows.upper[index]
        if not (is_equality or pushed * solution.multipliers[index] > 0):
            return False
        for j in range(joints):
            x[j] -= pushed * solution.effects[i, j]
    return True


@jitable
def reuse_binding_rows(state: Record) -> bool:
    """Whether that has left the optimum in the solution's `x`."""
    rows, solution, joints, count = state.rows, state.solution, state.chain.joints, _gather(state)
    if count < 0 or not _solve(state, count):
        return False
    for index in range(joints + rows.constraints):
        x, pushed = solution.x, solution.multipliers[index]
        value = x[index] if index < joints else dot_joints(rows.jacobian[index - joints], x)
        above, below = rows.upper[index] - value, value - rows.lower[index]
        if not (above >= -_TOLERANCE and below >= -_TOLERANCE):
            return False
        if abs(pushed) > _BINDS_BEYOND and (above if pushed > 0 else below) > _TOLERANCE:
            return False
    return True
