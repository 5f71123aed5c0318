"""Checks the loads along a braking: the joints' torques, and the flange's speed and spin."""

import math

from stess_ray.clock import CONTROL_DT
from stess_ray.jit import Record, jitable
from stess_ray.robots.dynamics import joint_torques
from stess_ray.robots.kinematics import point_motion, update_links
from stess_ray.safety.braking import acceleration_in, of_joint, travel_after, velocity_after
from stess_ray.safety.state import MAX_LOADS, SPEED, SPIN
from stess_ray.scene.vectors import Vector, load_pose, norm, row, transform, vector

# Of a torque limit, at rest. With none to spare, no motion could both start and stop.
_RESTING_SHARE = 0.92

WITHIN, TOO_HARD, BEYOND = range(3)
"""`TOO_HARD` is a torque that gentler braking might keep within its limit."""


@jitable
def flange_point(state: Record, links: Record) -> Vector:
    return transform(load_pose(links.poses[state.chain.joints]), vector(state.model.flange))


@jitable
def _judge_tick(state: Record, tick: int) -> int:
    """Leaves the loads at the start of that tick in `values`, as shares of their limits."""
    braking, joints = state.trial.braking, state.chain.joints
    links, values = state.loads.links, state.loads.values
    travel, velocity = travel_after(braking, tick - 1), velocity_after(braking, tick - 1)
    acceleration = acceleration_in(braking, tick)
    for joint in range(joints):
        links.q[joint] = state.links.q[joint] + of_joint(braking, travel, joint)
        links.dq[joint] = of_joint(braking, velocity, joint)
        links.ddq[joint] = of_joint(braking, acceleration, joint)
    update_links(state.chain, links)
    joint_torques(state.chain, state.model.masses, links, values)
    values[SPEED] = norm(point_motion(links, joints, flange_point(state, links))[0])
    values[SPIN] = norm(row(links.spin, joints))
    heaviest = 0.0
    for load in range(MAX_LOADS):
        values[load] = abs(values[load]) / state.stack.max_load[load]
        heaviest = max(heaviest, values[load] if load < joints else 0.0)
    if tick == 0:
        state.loads.heaviest = heaviest
    if values[SPEED] > 1 or values[SPIN] > 1:
        return BEYOND
    return WITHIN if heaviest <= 1 else TOO_HARD if tick else BEYOND


@jitable
def _find_bends(state: Record, first: int, last: int) -> None:
    """Bound each load's second derivative over a phase, as a share of its limit.

    With v, a and j the sums of the joints' speeds, accelerations and jerks, the derivatives of a
    point at a lever of 1 are at most d1 to d4. A torque is the sum of m J . (p'' + g) over the
    mass, and `swing` and `weight` hold the sums of m lever^2 and of m g lever.
    """
    braking, model, bends = state.trial.braking, state.model, state.loads.bends
    velocity = velocity_after(braking, first - 1)
    ends = acceleration_in(braking, first), acceleration_in(braking, last)
    v, a, j = 0.0, 0.0, 0.0
    for joint in range(state.chain.joints):
        begins, finishes = of_joint(braking, ends[0], joint), of_joint(braking, ends[1], joint)
        v += abs(braking.heading[joint] * velocity[0]) + abs(braking.start[joint] * velocity[1])
        a += max(abs(begins), abs(finishes))
        j += abs(finishes - begins) / ((last - first) * CONTROL_DT)
    d2, d3 = a + v * v, j + (3 * a + v * v) * v
    d4 = 4 * v * j + 3 * a * a + (6 * a + v * v) * v * v
    for joint in range(state.chain.joints):
        bends[joint] = model.weight[joint] * d2 + model.swing[joint] * (d2 * d2 + 2 * v * d3 + d4)
    bends[SPEED], bends[SPIN] = model.flange_lever * d3, d3
    for load in range(MAX_LOADS):
        bends[load] /= state.stack.max_load[load]


@jitable
def _covered_ticks(loads: Record) -> float:
    """Over a time h, a load stays within bend h^2 / 8 of the line between its ends."""
    least = math.inf
    for load in range(MAX_LOADS):
        if loads.bends[load]:
            least = min(least, (1 - loads.values[load]) / loads.bends[load])
    return math.sqrt(8 * least) / CONTROL_DT


@jitable
def worst_load(state: Record) -> int:
    """At the tick that was judged last."""
    worst = 0
    for load in range(MAX_LOADS):
        worst = load if state.loads.values[load] > state.loads.values[worst] else worst
    return worst


@jitable
def judge_loads(state: Record) -> int:
    """Computes them at as few ticks as the bound between those allows."""
    braking, tick, verdict = state.trial.braking, 0, _judge_tick(state, 0)
    for ticks in (braking.ramp, braking.hold, braking.release):
        end = tick + ticks
        if ticks and verdict == WITHIN:
            _find_bends(state, tick, end)
        while tick < end and verdict == WITHIN:
            step = end - tick
            for attempt in range(step):  # until the step suits both of its ends
                covered = max(int(min(_covered_ticks(state.loads), step)), 1)
                if attempt and covered == step:
                    break
                step, verdict = covered, _judge_tick(state, tick + covered)
                if verdict != WITHIN:
                    break
            tick += step
    resting = state.loads.values[worst_load(state)]
    if verdict == WITHIN and resting > max(_RESTING_SHARE, state.loads.resting):
        return BEYOND
    return verdict
