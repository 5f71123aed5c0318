"""Rows that steer the arm clear of its load limits. They rank next to the joints' own bounds."""

import math

from stess_ray.jit import Record, jitable
from stess_ray.robots.dynamics import mass_matrix
from stess_ray.robots.inertia import GRAVITY
from stess_ray.robots.kinematics import place_links, point_motion
from stess_ray.safety.kinematics import joint_effect, joint_spin
from stess_ray.safety.loads import flange_point
from stess_ray.safety.rows import add_row, point_jacobian, spin_jacobian
from stess_ray.safety.state import SPEED, SPIN
from stess_ray.scene.vectors import cross, dot, load_pose, norm, row, times, transform

# Shares of what the braking check allows.
HOLDING_SHARE = 0.85  # for gravity alone
_TORQUE_SHARE, _SPEED_SHARE = 0.95, 0.97
_HEAVY, _FAST = 0.7, 0.25  # below these, no rows are needed
_SPEED_GAIN = 14.0  # 1/s
_PRIORITY = -1


@jitable
def _bound(state: Record, lower: float, upper: float) -> None:
    add_row(state, state.stack.limits_task, _PRIORITY, lower, upper)


@jitable
def _add_speed_rows(state: Record) -> None:
    """|v|' <= gain (limit - |v|), for the flange's velocity and for its spin."""
    links, last = state.links, state.chain.joints
    point = flange_point(state, links)
    for load in (SPEED, SPIN):
        motion, drift = point_motion(links, last, point)
        if load == SPIN:
            motion, drift = row(links.spin, last), row(links.spin_rate, last)
        size, limit = norm(motion), state.stack.max_load[load]
        if size > _FAST * limit:
            along = times(motion, 1 / size)
            if load == SPIN:
                spin_jacobian(state, last, along)
            else:
                point_jacobian(state, (0, last), point, along)
            _bound(
                state, -math.inf, _SPEED_GAIN * (_SPEED_SHARE * limit - size) - dot(along, drift)
            )


@jitable
def _add_holding_row(state: Record, joint: int) -> None:
    """e = the share of the torque limit that gravity leaves, with the gains of the position limits.

    Gravity's torque is g_i = sum of m G . dc/dq_i, and d2c/dqi dqj = z_i x dc/dq_j for i <= j.
    """
    links, masses, joints = state.links, state.model.masses, state.chain.joints
    slopes, torque = state.rows.jacobian[state.rows.count], 0.0
    for other in range(joints):
        slopes[other] = 0.0
    for link in range(joint, joints):
        centre = transform(load_pose(links.poses[link + 1]), row(masses.centre, link))
        weight = GRAVITY * masses.mass[link] / state.stack.max_load[joint]
        torque += weight * joint_effect(state, joint, centre)[2]
        for other in range(link + 1):
            effect = joint_effect(state, max(joint, other), centre)
            slopes[other] += weight * cross(joint_spin(state, min(joint, other)), effect)[2]
    if abs(torque) > HOLDING_SHARE * _HEAVY:
        rate, gains = 0.0, state.stack.limits_gains
        for other in range(joints):
            slopes[other] *= -math.copysign(1, torque)
            rate += slopes[other] * links.dq[other]
        error = max(HOLDING_SHARE - abs(torque), -gains.cap)
        _bound(state, -gains.kp * error - gains.kd * rate, math.inf)


@jitable
def _add_torque_rows(state: Record) -> None:
    loads, joints = state.loads, state.chain.joints
    for joint in range(joints):
        loads.links.dq[joint] = state.links.dq[joint]
    place_links(state.chain, state.links.q, loads.links.poses)
    mass_matrix(state.chain, state.model.masses, loads.links, loads.bias, loads.mass_matrix)
    for joint in range(joints):
        limit, most = state.stack.max_load[joint], abs(loads.bias[joint])
        for other in range(joints):
            state.rows.jacobian[state.rows.count, other] = loads.mass_matrix[joint, other]
            most += abs(loads.mass_matrix[joint, other]) * state.stack.max_acceleration[other]
        if most > _TORQUE_SHARE * limit:
            allowed = _TORQUE_SHARE * limit
            _bound(state, -allowed - loads.bias[joint], allowed - loads.bias[joint])
            _add_holding_row(state, joint)


@jitable
def add_load_rows(state: Record) -> None:
    _add_speed_rows(state)
    if state.loads.heaviest > _HEAVY:
        _add_torque_rows(state)
