"""A local search for joint positions that meet some tasks, within the limits and clear of bodies.

It is Levenberg-Marquardt on the sum of squared violations: (J'J + damping I) step = -J'e.
"""

import math

from stess_ray.arrays import Array
from stess_ray.jit import Record, Records, jitable, kernel
from stess_ray.robots.joint_space import dot_joints, invert
from stess_ray.robots.kinematics import update_links
from stess_ray.safety.limits import POSITION_MARGIN
from stess_ray.safety.objective import add_square, clear
from stess_ray.safety.proximity import list_near_pairs, place_parts, pose_between, set_reach
from stess_ray.safety.rows import joint_jacobian, point_jacobian
from stess_ray.safety.task_rows import add_task_rows
from stess_ray.scene.surfaces import gap_or_depth
from stess_ray.scene.vectors import load_pose, rotate, transform, vector

TOLERANCE = 1e-5  # m or rad
_LIMIT_MARGIN = 1.2 * POSITION_MARGIN  # just inside where the joint limits start to push
_ITERATIONS = 60
_PATIENCE = 5  # iterations that take less than a tenth off the violation
_LONGEST_STEP = 0.5  # rad
_BLIND_BEYOND = 0.05  # while the tasks are missed by more, the arm passes through bodies
_PULL = 0.4  # of the way to the posture, in one iteration


@jitable
def _add_violation(state: Record, row: int, error: float) -> float:
    """Adds a row to J'J and to J' (e + J idle). Returns its squared error."""
    jacobian, objective = state.rows.jacobian[row], state.objective
    add_square(objective, jacobian, -error - dot_joints(jacobian, objective.idle), 1.0)
    return error**2


@jitable
def _add_tasks(state: Record, terms: Records) -> float:
    rows, model, squared = state.rows, state.model, 0.0
    for term in terms:
        rows.count = 0
        add_task_rows(state, term)
        for row in range(rows.count):
            if term.side * rows.error[row] <= 0:
                squared += _add_violation(state, row, rows.error[row])
    rows.count = 0
    for joint in range(state.chain.joints):
        low, high = model.lower[joint] + _LIMIT_MARGIN, model.upper[joint] - _LIMIT_MARGIN
        beyond = state.links.q[joint] - min(max(state.links.q[joint], low), high)
        if beyond:
            joint_jacobian(state, joint)
            squared += _add_violation(state, 0, beyond)
    return squared


@jitable
def _add_bodies(state: Record, bodies: Records, pairs: Records, clearance: float) -> float:
    """Also leaves the nearest pair in `culprit`."""
    place_parts(state, bodies)
    set_reach(state, clearance)
    squared, nearest, culprit = 0.0, clearance, state.trial.culprit
    for near in range(list_near_pairs(state, bodies, pairs, (0, len(bodies)), 0.0)):
        body, part, search = bodies[pairs[near].body], bodies[pairs[near].part], state.search
        gap = gap_or_depth(search, body, part, pose_between(body, part), clearance, 0.0)
        if gap < clearance:
            frame = load_pose(body.pose)
            point = transform(frame, vector(search.witness))
            point_jacobian(state, (body.link, part.link), point, rotate(frame, vector(search.axis)))
            squared += _add_violation(state, 0, gap - clearance)
        if gap < nearest:
            nearest, culprit[0], culprit[1] = gap, pairs[near].body, pairs[near].part
    return squared


@jitable
def _take_step(objective: Record, q: Array, damping: float) -> None:
    """step = idle - (J'J + damping I)^-1 J' (e + J idle): `idle` acts in the null space."""
    step, longest = objective.idle, _LONGEST_STEP
    for i in range(len(q)):
        objective.hessian[i, i] += damping
    invert(objective.hessian, len(q))
    for i in range(len(q)):
        step[i] -= dot_joints(objective.hessian[i], objective.gradient)
        longest = max(longest, abs(step[i]))
    for i in range(len(q)):
        q[i] += step[i] * _LONGEST_STEP / longest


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
    links, objective, culprit = state.links, state.objective, state.trial.culprit
    for iteration in range(pulls + _ITERATIONS):
        culprit[0] = culprit[1] = -1
        clear(objective)
        for i in range(len(q)):
            links.q[i], links.dq[i] = q[i], 0.0
            objective.idle[i] = _PULL * (posture[i] - q[i]) if iteration < pulls else 0.0
        update_links(state.chain, links)
        squared = _add_tasks(state, terms)
        if clearance and squared < _BLIND_BEYOND**2:
            squared += _add_bodies(state, bodies, pairs, clearance)
        violation = math.sqrt(squared)
        if iteration >= pulls:
            least, stalls = (violation, 0) if violation < 0.9 * least else (least, stalls + 1)
            if violation < TOLERANCE or stalls > _PATIENCE:
                break
        _take_step(objective, q, 1e-6 + (0.0 if iteration < pulls else 0.5 * squared))
    return violation, culprit[0], culprit[1]
