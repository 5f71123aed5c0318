"""The plan is the state that the commands so far lead to. Every check is made on it."""

from stess_ray.arrays import Array
from stess_ray.clock import CONTROL_DT
from stess_ray.jit import Record, jitable
from stess_ray.robots.joint_space import clamp
from stess_ray.safety.braking import acceleration_in, copy_braking, last_tick, of_joint
from stess_ray.safety.loads import worst_load


@jitable
def limit_jerk(state: Record, wanted: Array) -> None:
    """Put on trial an acceleration that is on its way to the hierarchy's answer.

    That is wanted - r backlog, with the least r in [0, 1] that the jerk limit allows. It moves
    along with the answer, so rows that held for both still hold. If the answer has jumped, the
    plan heads straight for it instead.
    """
    plan, most = state.plan, state.stack.max_change
    low, high, straight = 0.0, 1.0, 1.0
    for joint in range(state.chain.joints):
        change, backlog = wanted[joint] - plan.ddq[joint], plan.backlog[joint]
        straight = min(straight, most[joint] / abs(change))
        if backlog:
            ends = (change - most[joint]) / backlog, (change + most[joint]) / backlog
            low, high = max(low, min(ends)), min(high, max(ends))
        elif abs(change) > most[joint]:
            high = -1.0
    for joint in range(state.chain.joints):
        ddq = plan.ddq[joint] + straight * (wanted[joint] - plan.ddq[joint])
        if low <= high:
            limit = max(state.stack.max_acceleration[joint], abs(plan.ddq[joint]))
            ddq = clamp(wanted[joint] - low * plan.backlog[joint], -limit, limit)
        state.trial.ddq[joint], plan.backlog[joint] = ddq, wanted[joint] - ddq
        state.trial.dq[joint] = plan.dq[joint] + CONTROL_DT * ddq


@jitable
def accept_trial(state: Record) -> None:
    plan, trial = state.plan, state.trial
    state.loads.resting = state.loads.values[worst_load(state)]
    copy_braking(trial.braking, plan.braking, state.chain.joints)
    for joint in range(state.chain.joints):
        plan.last_ddq[joint] = plan.ddq[joint]
        plan.ddq[joint], plan.dq[joint] = trial.ddq[joint], trial.dq[joint]
        plan.q[joint] += CONTROL_DT * plan.dq[joint]


@jitable
def is_at_rest(plan: Record) -> bool:
    return plan.braking.tick >= last_tick(plan.braking)


@jitable
def brake(plan: Record, joints: int) -> None:
    """Take the next tick of the braking that the last accepted command proved."""
    braking = plan.braking
    braking.tick = min(braking.tick + 1, last_tick(braking))
    shares, stands = acceleration_in(braking, braking.tick), is_at_rest(plan)
    for joint in range(joints):
        plan.last_ddq[joint] = plan.ddq[joint]
        plan.ddq[joint] = 0.0 if stands else of_joint(braking, shares, joint)
        plan.dq[joint] = 0.0 if stands else plan.dq[joint] + CONTROL_DT * plan.ddq[joint]
        plan.q[joint] += CONTROL_DT * plan.dq[joint]
        plan.backlog[joint] = 0.0
