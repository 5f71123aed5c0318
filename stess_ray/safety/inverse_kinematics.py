"""A local search for joint positions that meet some tasks, within the limits and clear of bodies.

It is Levenberg-Marquardt on the sum of squared violations: (J'J + damping I) step = -J'e.
"""

import math

from stess_ray.arrays import Array
from stess_ray.jit import Record, Records, jitable, kernel
from stess_ray.panda import JOINTS, LOWER, UPPER
from stess_ray.safety.kinematics import update_links
from stess_ray.safety.objective import invert
from stess_ray.safety.proximity import list_near_pairs, place_parts, pose_between
from stess_ray.safety.rows import point_jacobian
from stess_ray.safety.task_rows import add_task_rows
from stess_ray.scene.distance import separation_or_depth
from stess_ray.scene.vectors import load_pose, rotate, transform, vector

TOLERANCE = 1e-5  # m or rad
_LIMIT_MARGIN = 0.006  # rad; just inside where the joint limits start to push
_ITERATIONS = 60
_PATIENCE = 5  # iterations that take less than a tenth off the violation
_LONGEST_STEP = 0.5  # rad
_BLIND_BEYOND = 0.05  # while the tasks are missed by more, the arm passes through bodies
_PULL = 0.4  # of the way to the posture, in one iteration


@jitable
def _add_violation(state: Record, row: int, error: float) -> float:
    """Adds a row to J'J and to J' (e + J idle). Returns its squared error."""
    jacobian, expected = state.rows[row], error
    for i in range(JOINTS):
        expected += jacobian[i] * state.idle[i]
    for i in range(JOINTS):
        state.gradient[i] += jacobian[i] * expected
        for j in range(JOINTS):
            state.hessian[i, j] += jacobian[i] * jacobian[j]
    return error**2


@jitable
def _add_tasks(state: Record, terms: Records) -> float:
    squared = 0.0
    for term in terms:
        state.count = 0
        add_task_rows(state, term)
        for row in range(state.count):
            if term.side * state.error[row] <= 0:
                squared += _add_violation(state, row, state.error[row])
    for joint in range(JOINTS):
        q = state.q[joint]
        beyond = q - min(max(q, LOWER[joint] + _LIMIT_MARGIN), UPPER[joint] - _LIMIT_MARGIN)
        if beyond:
            for other in range(JOINTS):
                state.rows[0, other] = other == joint
            squared += _add_violation(state, 0, beyond)
    return squared


@jitable
def _add_bodies(state: Record, bodies: Records, pairs: Records, clearance: float) -> float:
    """Also leaves the nearest pair in `culprit`."""
    place_parts(state, bodies)
    for index in range(state.parts):
        state.reach[index] = clearance
    squared, nearest, state.count = 0.0, clearance, 0
    for near in range(list_near_pairs(state, bodies, pairs, (0, len(bodies)), 0.0)):
        body, part, search = bodies[pairs[near].body], bodies[pairs[near].part], state.search
        gap = separation_or_depth(search, body, part, pose_between(body, part), clearance)
        if gap < clearance:
            frame = load_pose(body.pose)
            point = transform(frame, vector(search.witness))
            point_jacobian(state, (body.link, part.link), point, rotate(frame, vector(search.axis)))
            squared += _add_violation(state, 0, gap - clearance)
        if gap < nearest:
            nearest, state.culprit[0], state.culprit[1] = gap, pairs[near].body, pairs[near].part
    return squared


@jitable
def _take_step(state: Record, q: Array, damping: float) -> None:
    """step = idle - (J'J + damping I)^-1 J' (e + J idle): `idle` acts in the null space."""
    for i in range(JOINTS):
        state.hessian[i, i] += damping
    invert(state.hessian)
    longest = _LONGEST_STEP
    for i in range(JOINTS):
        for j in range(JOINTS):
            state.idle[i] -= state.hessian[i, j] * state.gradient[j]
        longest = max(longest, abs(state.idle[i]))
    for i in range(JOINTS):
        q[i] += state.idle[i] * _LONGEST_STEP / longest


@kernel
def search_pose(
    states: Records,
    terms: Records,
    bodies: Records,
    pairs: Records,
    q: Array,
    clearance: float,
    posture: Array,
    pulls: int,
) -> tuple[float, int, int]:
    """Improves `q` in place. Its first `pulls` iterations also draw it toward `posture`.

    Returns the violation that is left, and the body and the part that are most in each other's
    way (or -1). A `clearance` of 0 ignores all bodies.
    """
    state, least, stalls = states[0], math.inf, 0
    for iteration in range(pulls + _ITERATIONS):
        state.culprit[0] = state.culprit[1] = -1
        for i in range(JOINTS):
            state.q[i], state.dq[i], state.gradient[i] = q[i], 0.0, 0.0
            state.idle[i] = _PULL * (posture[i] - q[i]) if iteration < pulls else 0.0
            for j in range(JOINTS):
                state.hessian[i, j] = 0.0
        update_links(state)
        squared = _add_tasks(state, terms)
        if clearance and squared < _BLIND_BEYOND**2:
            squared += _add_bodies(state, bodies, pairs, clearance)
        violation = math.sqrt(squared)
        if iteration >= pulls:
            least, stalls = (violation, 0) if violation < 0.9 * least else (least, stalls + 1)
            if violation < TOLERANCE or stalls > _PATIENCE:
                break
        _take_step(state, q, 1e-6 + (0.0 if iteration < pulls else 0.5 * squared))
    return violation, state.culprit[0], state.culprit[1]
