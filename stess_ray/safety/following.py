"""Holds the arm to the plan: it corrects small errors, and stops an arm that has strayed.

Noise and delay reach only the correction, and never the plan.
"""

from stess_ray.arrays import Array
from stess_ray.jit import Record, Records, jitable
from stess_ray.robots.joint_space import clamp
from stess_ray.robots.kinematics import part_pose, place_links
from stess_ray.safety.braking import plan_braking
from stess_ray.safety.observer import (
    CORRECTION,
    POSITION,
    VELOCITY,
    move_past,
    observe,
    restart,
    slot,
)
from stess_ray.scene.vectors import displacement

JOINT_LEVER = 0.5  # m/rad; a joint's own error counts as at least this much
_SMOOTHING = 0.25  # of a new measurement, that enters the tracking error
_JUMP, _JUMP_TIME = 3.0, 0.02  # tolerances, and s of velocity, beyond which one is believed alone
_AT_REST = 0.04  # rad/s that sensors may read on an arm that stands
_KP, _KD = 144.0, 24.0  # of the correction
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
    plan.is_started, plan.is_stopping = True, False
    forget_past(state)
    plan_braking(state, plan.braking, plan.dq, plan.ddq, 1.0)


@jitable
def forget_past(state: Record) -> None:
    """Take the arm to be on the plan."""
    plan, following = state.plan, state.following
    restart(state.observer, plan.q, plan.dq, state.chain.joints)
    for joint in range(state.chain.joints):
        following.error[joint], following.ddq[joint] = 0.0, plan.ddq[joint]


@jitable
def _move_plan(state: Record, by: Array) -> None:
    plan, following = state.plan, state.following
    for joint in range(state.chain.joints):
        plan.q[joint] += by[POSITION, joint]
        plan.dq[joint] += by[VELOCITY, joint]
        plan.ddq[joint], following.error[joint] = following.ddq[joint], 0.0
    move_past(state.observer, by, state.chain.joints)
    plan_braking(state, plan.braking, plan.dq, plan.ddq, 1.0)


@jitable
def follow(state: Record, bodies: Records, q: Array, dq: Array) -> None:
    """Take in a measurement. If the arm has strayed, the plan moves to it and begins to stop."""
    following, observer, stands = state.following, state.observer, True
    observe(observer, q, dq)
    for joint in range(len(q)):
        off, off_rate = observer.residual[POSITION, joint], observer.residual[VELOCITY, joint]
        following.error[joint] += _SMOOTHING * (off - following.error[joint])
        following.offset[joint] = off + _JUMP_TIME * off_rate
        stands &= dq[joint] == 0

    jumped = _distance_off(state, bodies, following.offset, _JUMP * following.tolerance)
    strayed = jumped or _distance_off(state, bodies, following.error, following.tolerance)
    if strayed:
        if stands:
            start_plan(state, q, dq)
        else:
            _move_plan(state, observer.residual if jumped else observer.error)
        state.plan.is_stopping, following.strayed = True, strayed


@jitable
def command_tick(state: Record, is_measured: bool) -> None:
    """The plan has moved on by a tick. Add to its acceleration as much correction as fits."""
    plan, following, observer = state.plan, state.following, state.observer
    observer.newest += 1
    now, error = observer.history[slot(observer, 0)], observer.error
    for joint in range(state.chain.joints):
        ddq, last = plan.ddq[joint], following.ddq[joint]
        # A braking that was proved before the limits were lowered is not cut down to them.
        change = max(state.stack.max_command_change[joint], abs(ddq - plan.last_ddq[joint]))
        limit = max(_COMMAND_SHARE * state.model.max_acceleration[joint], abs(ddq))
        corrected = ddq - is_measured * (
            _KP * error[POSITION, joint] + _KD * error[VELOCITY, joint]
        )
        following.ddq[joint] = clamp(clamp(corrected, last - change, last + change), -limit, limit)
        now[POSITION, joint], now[VELOCITY, joint] = plan.q[joint], plan.dq[joint]
        now[CORRECTION, joint] = following.ddq[joint] - ddq
