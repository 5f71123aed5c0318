"""Holds the arm to the plan: it corrects small errors, and stops an arm that has strayed.

Noise and delay reach only the correction, and never the plan.
"""

from stess_ray.arrays import Array
from stess_ray.clock import CONTROL_DT
from stess_ray.jit import Record, Records, jitable
from stess_ray.robots.joint_space import clamp
from stess_ray.robots.kinematics import part_pose, place_links
from stess_ray.safety.braking import plan_braking
from stess_ray.safety.observer import (
    CORRECTION,
    POSITION,
    VELOCITY,
    believe,
    compare,
    move_past,
    restart,
    slot,
)
from stess_ray.scene.vectors import displacement

JOINT_LEVER = 0.5  # m/rad; a joint's own error counts as at least this much
_SMOOTHING = 0.25  # of a new measurement, that enters the tracking error
_JUMP, _JUMP_TIME = 3.0, 0.02  # tolerances, and s of velocity, that one reading may be off
_AT_REST = 0.04  # rad/s that sensors may read on an arm that stands
_CONFIRMATIONS = 3  # readings in a row that make a jump believable
# The correction is critically damped at this many rad/s. A weak joint's is slower, as its noise
# would take too much of the acceleration.
_BANDWIDTH, _LEAST_BANDWIDTH, _FULL_ACCELERATION = 12.0, 3.0, 7.5
_MOST_LEAD = 2.0  # tolerances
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
def start_plan(state: Record, q: Array, dq: Array) -> None:
    """Without acceleration, and without a past."""
    plan, moves = state.plan, False
    for joint in range(len(q)):
        moves |= abs(dq[joint]) > _AT_REST
    for joint in range(len(q)):
        plan.q[joint], plan.dq[joint] = q[joint], dq[joint] if moves else 0.0
        plan.ddq[joint] = plan.backlog[joint] = 0.0
        state.following.reading[POSITION, joint] = q[joint]
        state.following.reading[VELOCITY, joint] = dq[joint]
    plan.is_started, plan.is_stopping = True, False
    forget_past(state)
    plan_braking(state, plan.braking, plan.dq, plan.ddq, 1.0)


@jitable
def forget_past(state: Record) -> None:
    """Take the arm to be on the plan."""
    plan, following = state.plan, state.following
    following.repeats = following.jumps = 0
    restart(state.observer, plan.q, plan.dq, state.chain.joints)
    for joint in range(state.chain.joints):
        following.error[joint], following.ddq[joint] = 0.0, plan.ddq[joint]
        following.lead[POSITION, joint] = following.lead[VELOCITY, joint] = 0.0


@jitable
def _move_plan(state: Record, by: Array) -> None:
    plan, following = state.plan, state.following
    for joint in range(state.chain.joints):
        plan.q[joint] += by[POSITION, joint]
        plan.dq[joint] += by[VELOCITY, joint]
        plan.ddq[joint], following.error[joint] = following.ddq[joint], 0.0
        following.lead[POSITION, joint] = following.lead[VELOCITY, joint] = 0.0
    following.jumps = 0
    move_past(state.observer, by, state.chain.joints)
    plan_braking(state, plan.braking, plan.dq, plan.ddq, 1.0)


@jitable
def _is_repeat(following: Record, q: Array, dq: Array) -> bool:
    last, is_same = following.reading, True
    for joint in range(len(q)):
        is_same &= q[joint] == last[POSITION, joint] and dq[joint] == last[VELOCITY, joint]
        last[POSITION, joint], last[VELOCITY, joint] = q[joint], dq[joint]
    return is_same


@jitable
def _is_placed(q: Array, dq: Array) -> bool:
    """No sensor reads a velocity of exactly zero, unless its whole packet is empty."""
    stands, is_empty = True, True
    for joint in range(len(q)):
        stands, is_empty = stands and dq[joint] == 0, is_empty and q[joint] == 0
    return stands and not is_empty


@jitable
def follow(state: Record, bodies: Records, q: Array, dq: Array) -> bool:
    """Take in a measurement. If the arm has strayed, the plan moves to it and begins to stop.

    False if the measurement has stayed the same while the plan has left it behind. Moving the plan
    back to it, again and again, would drive the real arm ever faster.
    """
    following, observer, tolerance = state.following, state.observer, state.following.tolerance
    is_repeat = _is_repeat(following, q, dq) and not following.jumps
    following.repeats = following.repeats + 1 if is_repeat else 0
    if is_repeat:
        for joint in range(len(q)):
            following.offset[joint] = q[joint] - state.plan.q[joint]
        is_overdue = following.repeats > observer.most_lag
        return not (is_overdue and _distance_off(state, bodies, following.offset, tolerance))

    compare(observer, q, dq)
    for joint in range(len(q)):
        off, off_rate = observer.residual[POSITION, joint], observer.residual[VELOCITY, joint]
        following.offset[joint] = off + _JUMP_TIME * off_rate
    strayed = _distance_off(state, bodies, following.offset, _JUMP * tolerance)
    following.jumps = following.jumps + 1 if strayed else 0
    if not strayed:
        believe(observer, len(q))
        for joint in range(len(q)):
            change = observer.residual[POSITION, joint] - following.error[joint]
            following.error[joint] += _SMOOTHING * change
        strayed = _distance_off(state, bodies, following.error, tolerance)
    if strayed:
        if _is_placed(q, dq):
            start_plan(state, q, dq)
        elif not 0 < following.jumps < _CONFIRMATIONS:
            _move_plan(state, observer.residual if following.jumps else observer.error)
        state.plan.is_stopping, following.strayed = True, strayed
    return True


@jitable
def command_tick(state: Record, is_measured: bool) -> None:
    """The plan has moved on by a tick. Add to its acceleration as much correction as fits."""
    plan, following, observer = state.plan, state.following, state.observer
    is_measured &= following.repeats <= observer.most_lag
    observer.newest += 1
    now, error = observer.history[slot(observer, 0)], observer.error
    for joint in range(state.chain.joints):
        ddq, last = plan.ddq[joint], following.ddq[joint]
        # A braking that was proved before the limits were lowered is not cut down to them.
        change = max(state.stack.max_command_change[joint], abs(ddq - plan.last_ddq[joint]))
        limit = max(_COMMAND_SHARE * state.model.max_acceleration[joint], abs(ddq))
        strength = state.model.max_acceleration[joint] / _FULL_ACCELERATION
        rate = clamp(strength * _BANDWIDTH, _LEAST_BANDWIDTH, _BANDWIDTH) if is_measured else 0.0
        corrected = ddq - rate * (rate * error[POSITION, joint] + 2 * error[VELOCITY, joint])
        following.ddq[joint] = clamp(clamp(corrected, last - change, last + change), -limit, limit)
        now[POSITION, joint], now[VELOCITY, joint] = plan.q[joint], plan.dq[joint]
        now[CORRECTION, joint] = following.ddq[joint] - ddq
        _sum_correction(following, joint, now[CORRECTION, joint])


@jitable
def _sum_correction(following: Record, joint: int, correction: float) -> None:
    """For the setpoint. The sums are bounded, or they would press a blocked arm ever harder."""
    lead, farthest = following.lead, _MOST_LEAD * following.tolerance / JOINT_LEVER
    fastest = _BANDWIDTH * farthest
    lead[VELOCITY, joint] = clamp(
        lead[VELOCITY, joint] + CONTROL_DT * correction, -fastest, fastest
    )
    moved = lead[POSITION, joint] + CONTROL_DT * lead[VELOCITY, joint]
    lead[POSITION, joint] = clamp(moved, -farthest, farthest)
