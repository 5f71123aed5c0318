"""Questions about a pose, for resets and pictures rather than for the control tick."""

import math

from stess_ray.arrays import Array
from stess_ray.jit import Records, kernel
from stess_ray.panda import JOINTS
from stess_ray.safety.kinematics import point_motion, tip_position, update_links
from stess_ray.safety.objective import invert
from stess_ray.safety.proximity import list_near_pairs, pair_index, place_parts, pose_between
from stess_ray.scene.distance import separation
from stess_ray.scene.vectors import Vector


@kernel
def tip_motion(states: Records, q: Array, dq: Array) -> tuple[Vector, Vector]:
    state = states[0]
    for joint in range(JOINTS):
        state.q[joint], state.dq[joint] = q[joint], dq[joint]
    update_links(state)
    tip = tip_position(state)
    return tip, point_motion(state, JOINTS, tip)[0]


@kernel
def nearest_pair(
    states: Records, bodies: Records, pairs: Records, horizon: float
) -> tuple[float, int, int]:
    """The least distance, its body and its part, in the pose that `tip_motion` last saw."""
    state = states[0]
    place_parts(state, bodies)
    for index in range(state.parts):
        state.reach[index] = horizon
    nearest = (math.inf, -1, -1)
    for near in range(list_near_pairs(state, bodies, pairs, (0, len(bodies)), 0.0)):
        body, part = pairs[near].body, pairs[near].part
        pose, axis = (
            pose_between(bodies[body], bodies[part]),
            pairs[pair_index(state, body, part)].axis,
        )
        enough = min(horizon, nearest[0])
        distance = separation(state.search, bodies[body], bodies[part], (pose, pose), axis, enough)
        if distance <= enough:
            nearest = (distance, body, part)
    return nearest


@kernel
def newton_step(states: Records, tip: Array, drift: Array, step: Array) -> tuple[float, float]:
    """step = drift - (J'J + 1e-6 I)^-1 J' (e + J drift), over the equality rows just prepared.

    The last three rows track the world's origin, and `tip` takes its place. Returns the largest
    entries of the step and of e.
    """
    state, size, worst = states[0], 0.0, 0.0
    matrix, pull = state.hessian, state.gradient
    for i in range(JOINTS):
        pull[i] = 0.0
        for j in range(JOINTS):
            matrix[i, j] = 1e-6 * (i == j)
    for index in range(state.count):
        if state.lower[JOINTS + index] == state.upper[JOINTS + index]:
            jacobian, axis = state.rows[index], index - state.count + 3
            error = state.error[index] - (tip[axis] if axis >= 0 else 0.0)
            worst = max(worst, abs(error))
            for i in range(JOINTS):
                error += jacobian[i] * drift[i]
            for i in range(JOINTS):
                pull[i] += jacobian[i] * error
                for j in range(JOINTS):
                    matrix[i, j] += jacobian[i] * jacobian[j]
    invert(matrix)
    for i in range(JOINTS):
        step[i] = drift[i]
        for j in range(JOINTS):
            step[i] -= matrix[i, j] * pull[j]
        size = max(size, abs(step[i]))
    return size, worst
