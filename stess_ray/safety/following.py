"""Compares the measured joints with the plan, and draws the arm back to it.

A measurement may be late by any time up to `filter.delay`, so it is held against the plan's
past, at the lag that fits. Noise and delay therefore never enter the plan itself.
"""

import math

from stess_ray.arrays import Array
from stess_ray.clock import CONTROL_DT
from stess_ray.jit import Record, Records, jitable
from stess_ray.robots.joint_space import clamp
from stess_ray.robots.kinematics import part_pose, place_links
from stess_ray.safety.braking import plan_braking
from stess_ray.safety.state import HISTORY
from stess_ray.scene.vectors import displacement

JOINT_LEVER = 0.5  # m/rad; a joint's own error counts as at least this much
_VELOCITY_TIME = 0.02  # s; weighs q' against q in the fit
_NOISE, _EXACT = 2e-7, 1e-24  # rad^2 of a miss
_CLEARLY = 5.0  # times better that a tick's own lag must fit, to be taken instead of the usual one
_MEMORY = 0.998  # of the evidence for the usual lag, from tick to tick
_SMOOTHING = 0.25, 0.15  # of a new residual, that enters the errors of q and of q'
_KP, _KD = 225.0, 30.0  # of the correction; critically damped, and slow beside the delay
_JUMP, _JUMP_TIME = 3.0, 0.05  # tolerances, and s, beyond which one measurement is believed
_COMMAND_SHARE = 0.99  # of the acceleration limit


@jitable
def deviation(state: Record, bodies: Records, q: Array, other: Array) -> float:
    """No point of the arm is farther than this from its place in the other pose."""
    poses, farthest = state.trial.poses, 0.0
    place_links(state.chain, q, poses[0])
    place_links(state.chain, other, poses[1])
    for index in range(state.model.parts):
        one, two = part_pose(poses[0], bodies[index]), part_pose(poses[1], bodies[index])
        farthest = max(farthest, displacement(one, two, bodies[index].bound))
    return farthest


@jitable
def _distance_off(state: Record, bodies: Records, offset: Array, enough: float) -> float:
    """How far an offset of the joints takes the arm from the plan, or 0 if within `enough`."""
    bound, farthest, moved = 0.0, 0.0, state.trial.knots[0]
    for joint in range(state.chain.joints):
        bound += max(state.model.longest_lever[joint], JOINT_LEVER) * abs(offset[joint])
        farthest = max(farthest, JOINT_LEVER * abs(offset[joint]))
        moved[joint] = state.plan.q[joint] + offset[joint]
    if bound > enough:
        farthest = max(farthest, deviation(state, bodies, state.plan.q, moved))
    return farthest if farthest > enough else 0.0


@jitable
def _slot(following: Record, ticks_ago: int) -> int:
    return (following.newest - ticks_ago) % HISTORY


@jitable
def _fit_lag(following: Record, q: Array, dq: Array) -> tuple[float, float, float]:
    """The lag in ticks that fits best, its squared miss, and the squared motion of that tick."""
    least, lag, motion = math.inf, 0.0, 0.0
    for ticks in range(following.most_lag):
        newer = following.history[_slot(following, ticks)]
        older = following.history[_slot(following, ticks + 1)]
        miss, along, length = 0.0, 0.0, 1e-30
        for joint in range(len(q)):
            off, back = q[joint] - newer[0, joint], older[0, joint] - newer[0, joint]
            off_rate = (dq[joint] - newer[1, joint]) * _VELOCITY_TIME
            back_rate = (older[1, joint] - newer[1, joint]) * _VELOCITY_TIME
            miss += off * off + off_rate * off_rate
            along += off * back + off_rate * back_rate
            length += back * back + back_rate * back_rate
        share = clamp(along / length, 0.0, 1.0)
        miss += share * (share * length - 2 * along)
        if miss < least:
            least, lag, motion = miss, ticks + share, length
        if least < _EXACT:
            break
    return lag, least, motion


@jitable
def _find_residual(following: Record, q: Array, dq: Array, lag: float) -> float:
    """Returns its square."""
    newer, share = following.history[_slot(following, int(lag))], lag % 1
    older, residual = following.history[_slot(following, int(lag) + 1)], following.residual
    miss = 0.0
    for joint in range(len(q)):
        for order in range(2):
            planned = newer[order, joint] + share * (older[order, joint] - newer[order, joint])
            residual[order, joint] = (dq[joint] if order else q[joint]) - planned
        miss += residual[0, joint] ** 2 + (residual[1, joint] * _VELOCITY_TIME) ** 2
    return miss


@jitable
def start_plan(state: Record, q: Array, dq: Array) -> None:
    """Without acceleration, and without a past."""
    plan, following = state.plan, state.following
    for joint in range(len(q)):
        plan.q[joint], plan.dq[joint] = q[joint], dq[joint]
        plan.ddq[joint] = plan.backlog[joint] = following.ddq[joint] = 0.0
    plan.is_started, plan.is_stopping = True, False
    forget_past(state)
    plan_braking(state, plan.braking, plan.dq, plan.ddq, 1.0)


@jitable
def forget_error(state: Record) -> None:
    for joint in range(state.chain.joints):
        state.following.error[0, joint] = state.following.error[1, joint] = 0.0


@jitable
def forget_past(state: Record) -> None:
    plan, following = state.plan, state.following
    following.lag = following.evidence = 0.0
    forget_error(state)
    for joint in range(state.chain.joints):
        for ticks in range(following.most_lag + 2):
            past = following.history[_slot(following, ticks)]
            past[0, joint], past[1, joint] = plan.q[joint], plan.dq[joint]


@jitable
def _move_plan(state: Record, by: Array) -> None:
    plan, following = state.plan, state.following
    for joint in range(state.chain.joints):
        for ticks in range(following.most_lag + 2):
            past = following.history[_slot(following, ticks)]
            past[0, joint] += by[0, joint]
            past[1, joint] += by[1, joint]
        plan.q[joint] += by[0, joint]
        plan.dq[joint] += by[1, joint]
        plan.ddq[joint] = following.ddq[joint]
    forget_error(state)
    plan_braking(state, plan.braking, plan.dq, plan.ddq, 1.0)


@jitable
def follow(state: Record, bodies: Records, q: Array, dq: Array) -> None:
    """Take in a measurement. If the arm has strayed, the plan moves to it and begins to stop."""
    following, stands = state.following, True
    error, residual, tolerance = following.error, following.residual, following.tolerance
    # A fit in each tick would take part of every error for a lag, and so upset the correction.
    lag, miss, motion = _fit_lag(following, q, dq)
    if _find_residual(following, q, dq, following.lag) > _NOISE + _CLEARLY * miss:
        _find_residual(following, q, dq, lag)
    for joint in range(len(q)):
        stands &= dq[joint] == 0
        following.offset[joint] = residual[0, joint] + _JUMP_TIME * residual[1, joint]
        for order in range(2):
            error[order, joint] += _SMOOTHING[order] * (
                residual[order, joint] - error[order, joint]
            )

    jumped = _distance_off(state, bodies, following.offset, _JUMP * tolerance)
    strayed = jumped or _distance_off(state, bodies, error[0], tolerance)
    if not strayed:
        following.evidence = _MEMORY * following.evidence + motion
        following.lag += (lag - following.lag) * motion / (following.evidence + _NOISE)
        return
    if stands:
        start_plan(state, q, dq)
    else:
        _find_residual(following, q, dq, following.lag)
        _move_plan(state, residual if jumped else error)
    state.plan.is_stopping, following.strayed = True, strayed


@jitable
def command_tick(state: Record) -> None:
    """The plan has moved on by a tick. Add to its acceleration as much correction as fits."""
    plan, following, error = state.plan, state.following, state.following.error
    following.newest += 1
    now = following.history[_slot(following, 0)]
    for joint in range(state.chain.joints):
        now[0, joint], now[1, joint] = plan.q[joint], plan.dq[joint]
        ddq, last = plan.ddq[joint], following.ddq[joint]
        # A braking that was proved before the limits were lowered is not cut down to them.
        change = max(state.stack.max_command_change[joint], abs(ddq - plan.last_ddq[joint]))
        limit = max(_COMMAND_SHARE * state.model.max_acceleration[joint], abs(ddq))
        corrected = ddq - _KP * error[0, joint] - _KD * error[1, joint]
        following.ddq[joint] = clamp(clamp(corrected, last - change, last + change), -limit, limit)
        error[1, joint] += CONTROL_DT * (following.ddq[joint] - ddq)
