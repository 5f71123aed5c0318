"""The compiled halves of a control tick: before the solver, and after it."""

import math

from stess_ray.arrays import Array
from stess_ray.jit import Record, Records, jitable, kernel
from stess_ray.panda import CONTROL_DT, JOINTS, MAX_VELOCITY
from stess_ray.safety.braking import SAFE, brake, task_against_braking
from stess_ray.safety.collision_rows import add_collision_rows
from stess_ray.safety.kinematics import update_links
from stess_ray.safety.limits import bound_joints
from stess_ray.safety.objective import build_objective
from stess_ray.safety.proximity import advance_obstacles, place_parts
from stess_ray.safety.task_rows import add_task_rows
from stess_ray.safety.terms import OBSTACLES, SELF_COLLISION

OK, RECOVERING, RELAXED, BAD_ACTION, CANNOT_STOP, SOLVER_FAILED, BAD_STATE = range(7)

_ROW_TOLERANCE = 1e-3  # in e''
_BLOCKED_BEYOND = 0.1  # m/s^2 of the action's acceleration that went missing


@jitable
def _read_inputs(state: Record, q: Array, dq: Array, action: Array) -> bool:
    """False if the joints are beyond belief. Their last commanded velocity then stands in."""
    believable = True
    for joint in range(JOINTS):
        known_speed = abs(dq[joint]) <= 10 * MAX_VELOCITY[joint]
        believable &= known_speed and math.isfinite(q[joint])
        state.q[joint] = q[joint]
        state.dq[joint] = dq[joint] if known_speed else state.next_dq[joint]
    state.action_was_finite = True
    for axis in range(state.action_size):
        state.action_was_finite &= math.isfinite(action[axis])
    for axis in range(state.action_size):
        state.action[axis] = min(max(action[axis], -1.0), 1.0) if state.action_was_finite else 0.0
    return believable


@kernel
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
    state.count = state.constraints = state.relaxed = state.recovering = 0
    if not _read_inputs(state, q, dq, action):
        return -1
    update_links(state)
    place_parts(state, bodies)
    bound_joints(state)
    for term in terms:
        if term.kind in (OBSTACLES, SELF_COLLISION):
            add_collision_rows(state, term, bodies, pairs)
        else:
            add_task_rows(state, term)
    build_objective(state)

    # The equalities of the lowest level are the objective, and all other rows are constraints.
    state.constraints = state.count
    while state.constraints:
        last = state.constraints - 1
        is_equality = state.lower[JOINTS + last] == state.upper[JOINTS + last]
        if not is_equality or state.priority[last] != terms[len(terms) - 1].priority:
            break
        state.constraints = last
    return state.constraints


@jitable
def _inspect_rows(state: Record) -> tuple[int, bool]:
    """The tasks whose bounds changed the objective's solution, and whether all rows hold."""
    binding, hold, shortfall = 0, True, 0.0
    for index in range(state.count):
        value = 0.0
        for joint in range(JOINTS):
            value += state.rows[index, joint] * state.ddq[joint]
        lower, upper = state.lower[JOINTS + index], state.upper[JOINTS + index]
        if index >= state.constraints:
            shortfall = max(shortfall, abs(value - lower))
            continue
        room = min(value - lower, upper - value)
        hold &= room >= -_ROW_TOLERANCE
        if room <= _ROW_TOLERANCE and upper - lower == math.inf:
            binding |= 1 << state.task[index]
    for joint in range(JOINTS):
        # Running at the acceleration limit only delays the action, so it does not count.
        ddq, limit = state.ddq[joint], state.max_acceleration[joint]
        at_upper = state.upper[joint] < limit and ddq >= state.upper[joint] - _ROW_TOLERANCE
        at_lower = state.lower[joint] > -limit and ddq <= state.lower[joint] + _ROW_TOLERANCE
        if at_upper or at_lower:
            binding |= 1 << state.limits_task
    return binding | state.relaxed if shortfall > _BLOCKED_BEYOND else 0, hold


@jitable
def _judge(state: Record, bodies: Records, pairs: Records, x: Array) -> tuple[int, int, int]:
    finite = True
    for joint in range(JOINTS):
        finite &= math.isfinite(x[joint])
        state.ddq[joint] = min(max(x[joint], state.lower[joint]), state.upper[joint])
        state.next_dq[joint] = state.dq[joint] + CONTROL_DT * state.ddq[joint]
    blocking, hold = _inspect_rows(state)
    if not (finite and hold):
        return SOLVER_FAILED, state.relaxed, state.relaxed
    task = task_against_braking(state, bodies, pairs)
    if task != SAFE:
        return CANNOT_STOP, 1 << task, blocking | 1 << task
    if not state.action_was_finite:
        return BAD_ACTION, 0, blocking
    if state.relaxed:
        return RELAXED, state.relaxed, blocking
    return RECOVERING if state.recovering else OK, state.recovering, blocking


@kernel
def finish(
    states: Records, bodies: Records, pairs: Records, x: Array, believable: bool
) -> tuple[int, int, int, int, int]:
    """Accept the solver's `x` as `ddq`, or brake. Then move the obstacles on by one tick.

    Returns the outcome, the tasks it concerns, the tasks that changed the action, and the two
    bodies that the arm could not have kept apart (or -1).
    """
    state = states[0]
    state.culprit[0] = state.culprit[1] = -1
    outcome, concerned, blocking = BAD_STATE, 0, 0
    if believable:
        outcome, concerned, blocking = _judge(state, bodies, pairs, x)
    if outcome >= CANNOT_STOP:
        brake(state)
        for joint in range(JOINTS):
            state.next_dq[joint] = state.dq[joint] + CONTROL_DT * state.ddq[joint]
    advance_obstacles(state, bodies)
    return outcome, concerned, blocking, state.culprit[0], state.culprit[1]
