"""The compiled halves of a control tick: before the solver, and after it."""

import math

from stess_ray.arrays import Array
from stess_ray.clock import CONTROL_DT
from stess_ray.jit import Record, Records, jitable, tick_kernel
from stess_ray.safety.braking import SAFE, brake, task_against_braking
from stess_ray.safety.collision_rows import add_collision_rows
from stess_ray.safety.kinematics import update_links
from stess_ray.safety.limits import bound_joints
from stess_ray.safety.objective import build_objective, dot_joints
from stess_ray.safety.proximity import advance_obstacles, place_parts
from stess_ray.safety.task_rows import add_task_rows
from stess_ray.safety.terms import OBSTACLES, SELF_COLLISION

OK, RECOVERING, RELAXED, BAD_ACTION, CANNOT_STOP, SOLVER_FAILED, BAD_STATE = range(7)

_ROW_TOLERANCE = 1e-3  # in e''
_BLOCKED_BEYOND = 0.1  # m/s^2 of the action's acceleration that went missing


@jitable
def _read_joints(state: Record, q: Array, dq: Array) -> bool:
    """False if a value is not finite or far out of range. The last command's then stands in."""
    links, are_valid = state.links, True
    for joint in range(state.chain.joints):
        known_speed = abs(dq[joint]) <= 10 * state.model.max_velocity[joint]
        are_valid &= known_speed and math.isfinite(q[joint])
        links.q[joint] = q[joint]
        links.dq[joint] = dq[joint] if known_speed else state.command.next_dq[joint]
    return are_valid


@jitable
def _read_action(action: Record, values: Array) -> None:
    action.was_finite = True
    for index in range(action.size):
        action.was_finite &= math.isfinite(values[index])
    for index in range(action.size):
        share = min(max(values[index], -1.0), 1.0) if action.was_finite else 0.0
        action.rate[index] = share * action.scale[index]


@jitable
def _pack(padded: Array, rows: int, columns: int, packed: Array) -> None:
    for row in range(rows):
        for column in range(columns):
            packed[row * columns + column] = padded[row, column]


@tick_kernel
def prepare(
    states: Records,
    terms: Records,
    bodies: Records,
    pairs: Records,
    q: Array,
    dq: Array,
    action: Array,
) -> int:
    """Build the tick's problem. Returns its number of constraint rows, or -1 for a bad state."""
    state = states[0]
    rows, joints = state.rows, state.chain.joints
    rows.count = rows.constraints = rows.relaxed = rows.recovering = 0
    _read_action(state.action, action)
    if not _read_joints(state, q, dq):
        return -1
    update_links(state.chain, state.links)
    place_parts(state, bodies)
    bound_joints(state)
    for term in terms:
        if term.kind in (OBSTACLES, SELF_COLLISION):
            add_collision_rows(state, term, bodies, pairs)
        else:
            add_task_rows(state, term)
    build_objective(state)

    # The equalities of the lowest level are the objective, and all other rows are constraints.
    rows.constraints = rows.count
    while rows.constraints:
        last = rows.constraints - 1
        is_equality = rows.lower[joints + last] == rows.upper[joints + last]
        if not is_equality or rows.priority[last] != terms[len(terms) - 1].priority:
            break
        rows.constraints = last
    _pack(state.objective.hessian, joints, joints, state.packed.hessian)
    _pack(rows.jacobian, rows.constraints, joints, state.packed.jacobian)
    return rows.constraints


@jitable
def _inspect_rows(state: Record) -> tuple[int, bool]:
    """The tasks whose bounds changed the objective's solution, and whether all rows hold."""
    rows, joints, binding, hold, shortfall = state.rows, state.chain.joints, 0, True, 0.0
    for index in range(rows.count):
        value = dot_joints(rows.jacobian[index], state.command.ddq)
        lower, upper = rows.lower[joints + index], rows.upper[joints + index]
        if index >= rows.constraints:
            shortfall = max(shortfall, abs(value - lower))
            continue
        room = min(value - lower, upper - value)
        hold &= room >= -_ROW_TOLERANCE
        if room <= _ROW_TOLERANCE and upper - lower == math.inf:
            binding |= 1 << rows.task[index]
    for joint in range(joints):
        # Running at the acceleration limit only delays the action, so it does not count.
        ddq, limit = state.command.ddq[joint], state.stack.max_acceleration[joint]
        at_upper = rows.upper[joint] < limit and ddq >= rows.upper[joint] - _ROW_TOLERANCE
        at_lower = rows.lower[joint] > -limit and ddq <= rows.lower[joint] + _ROW_TOLERANCE
        if at_upper or at_lower:
            binding |= 1 << state.stack.limits_task
    return binding | rows.relaxed if shortfall > _BLOCKED_BEYOND else 0, hold


@jitable
def _integrate(state: Record) -> None:
    command = state.command
    for joint in range(state.chain.joints):
        command.next_dq[joint] = state.links.dq[joint] + CONTROL_DT * command.ddq[joint]


@jitable
def _judge(state: Record, bodies: Records, pairs: Records, x: Array) -> tuple[int, int, int]:
    rows, finite = state.rows, True
    for joint in range(state.chain.joints):
        finite &= math.isfinite(x[joint])
        state.command.ddq[joint] = min(max(x[joint], rows.lower[joint]), rows.upper[joint])
    _integrate(state)
    blocking, hold = _inspect_rows(state)
    if not (finite and hold):
        return SOLVER_FAILED, rows.relaxed, rows.relaxed
    task = task_against_braking(state, bodies, pairs)
    if task != SAFE:
        return CANNOT_STOP, 1 << task, blocking | 1 << task
    if not state.action.was_finite:
        return BAD_ACTION, 0, blocking
    if rows.relaxed:
        return RELAXED, rows.relaxed, blocking
    return RECOVERING if rows.recovering else OK, rows.recovering, blocking


@tick_kernel
def finish(
    states: Records, bodies: Records, pairs: Records, x: Array, joints_are_valid: bool
) -> tuple[int, int, int, int, int]:
    """Accept the solver's `x` as `ddq`, or brake. Then move the obstacles on by one tick.

    Returns the outcome, the tasks it concerns, the tasks that changed the action, and the two
    bodies that the arm could not have kept apart (or -1).
    """
    state = states[0]
    culprit = state.command.culprit
    culprit[0] = culprit[1] = -1
    outcome, concerned, blocking = BAD_STATE, 0, 0
    if joints_are_valid:
        outcome, concerned, blocking = _judge(state, bodies, pairs, x)
    if outcome >= CANNOT_STOP:
        brake(state)
        _integrate(state)
    advance_obstacles(state.shortlist, state.model.parts, bodies)
    return outcome, concerned, blocking, culprit[0], culprit[1]
