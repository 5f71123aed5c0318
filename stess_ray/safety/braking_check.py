"""Whether the arm can come to rest after the command on trial (docs/safety.md)."""

import math

from stess_ray.clock import CONTROL_DT
from stess_ray.jit import Record, Records, jitable
from stess_ray.safety.braking import (
    last_tick,
    of_joint,
    plan_braking,
    travel_after,
    velocity_after,
)
from stess_ray.safety.loads import TOO_HARD, WITHIN, judge_loads, worst_load
from stess_ray.safety.sweep import task_in_the_way

_POSITION_MARGIN = 0.001  # rad or m
_EFFORTS, _EASING = 8, 0.7  # tries at ever gentler braking, for an arm that is short of torque
_ROUNDING = 1e-12


@jitable
def _allowed_speed(model: Record, joint: int, room: float) -> float:
    """Toward a slowdown's stop."""
    return max(math.sqrt(model.slope[joint] * max(room, 0.0)) - model.offset[joint], 0.0)


@jitable
def _stays_within_limits(state: Record, joint: int) -> bool:
    """A joint that is beyond its position or velocity limit may not get farther beyond."""
    model, trial, braking = state.model, state.trial, state.trial.braking
    q, span = state.links.q[joint], trial.span[joint]
    margin = _POSITION_MARGIN + state.stack.joint_allowance
    low, high = min(model.lower[joint] + margin, q), max(model.upper[joint] - margin, q)
    fastest = max(state.stack.max_velocity[joint], abs(state.links.dq[joint]))

    gained = abs(braking.start[joint]) * CONTROL_DT * braking.ramp / 2
    room = min(model.upper_stop[joint] - q, q - model.lower_stop[joint]) - span
    is_slow = abs(trial.dq[joint]) + gained <= min(fastest, _allowed_speed(model, joint, room))
    if is_slow and low <= q - span and q + span <= high:
        return True
    for tick in range(last_tick(braking) - 1):
        dq = of_joint(braking, velocity_after(braking, tick), joint)
        q += CONTROL_DT * dq
        room = model.upper_stop[joint] - q if dq > 0 else q - model.lower_stop[joint]
        allowed = min(fastest, _allowed_speed(model, joint, room))
        if not (low <= q <= high and abs(dq) <= allowed + _ROUNDING):
            return False
    return True


@jitable
def _brakes_within_loads(state: Record) -> bool:
    trial, effort, verdict = state.trial, 1.0, WITHIN
    for _ in range(_EFFORTS):
        plan_braking(state, trial.braking, trial.dq, trial.ddq, effort)
        verdict = judge_loads(state) if state.stack.has_load_limits else WITHIN
        if verdict != TOO_HARD:
            break
        effort *= _EASING
    return verdict == WITHIN


@jitable
def task_against_braking(state: Record, terms: Records, bodies: Records, pairs: Records) -> int:
    """`SAFE` if the trial's braking, which this plans, holds to everything; or else a task."""
    trial, braking = state.trial, state.trial.braking
    if not _brakes_within_loads(state):
        trial.culprit[1] = worst_load(state)
        return state.stack.limits_task
    trial.length, trial.bend = travel_after(braking, last_tick(braking))
    for joint in range(state.chain.joints):
        straight = abs(braking.heading[joint]) * trial.length
        trial.span[joint] = straight + abs(braking.start[joint]) * trial.bend
        if not _stays_within_limits(state, joint):
            return state.stack.limits_task
    return task_in_the_way(state, terms, bodies, pairs)
