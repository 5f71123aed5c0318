"""For an arm that is sent the plan ahead of time: how it ends, and how far the arm strays."""

import math

import numpy as np

from stess_ray.arrays import Array
from stess_ray.clock import CONTROL_DT
from stess_ray.jit import Records, kernel
from stess_ray.safety.braking import last_tick
from stess_ray.safety.following import deviation, forget_past
from stess_ray.safety.plan import brake
from stess_ray.safety.world import World


class PlanMonitor:
    """Its methods compile here, and not while the arm moves."""

    def __init__(self, world: World) -> None:
        self._world = world
        self.braking()
        self.commit()
        self.rewind(0)
        self.deviation(world.at_rest, world.at_rest)

    def braking(self) -> Array:
        """The plan's velocities after its newest tick and each one of its braking, down to zero."""
        return _roll_out(self._world)[:, 1]

    def commit(self) -> None:
        """The arm has been sent the plan as it is now."""
        self._sent = self._world.states["plan"].copy()

    def rewind(self, ticks: int) -> None:
        """Drop what the arm was not sent. It has braked for `ticks` since the last commit."""
        self._world.states["plan"] = self._sent
        _coast(self._world.states, ticks)

    def forget(self) -> None:
        """The arm is at rest, wherever the next tick says."""
        self._world.forget_plan()
        self.commit()

    def deviation(self, q: Array, other: Array) -> float:
        """No point of the arm is farther than this, in metres, from its place in the other pose."""
        world = self._world
        return _deviation(world.states, world.bodies, world.as_joints(q), world.as_joints(other))


def _roll_out(world: World) -> Array:
    """q, q' and q'' of the plan's newest tick, and of each one that its braking has left."""
    plans, braking = world.states["plan"].copy(), world.state["plan"]["braking"]
    ticks = braking["ramp"] + braking["hold"] + braking["release"] - braking["tick"]
    _brake_to_rest(plans, motion := np.empty((ticks + 1, 3, world.model.joints)))
    return motion


@kernel
def _brake_to_rest(plans: Records, motion: Array) -> None:
    plan, joints = plans[0], motion.shape[2]
    for tick in range(len(motion)):
        for joint in range(joints):
            motion[tick, 0, joint], motion[tick, 1, joint] = plan.q[joint], plan.dq[joint]
            motion[tick, 2, joint] = plan.ddq[joint]
        brake(plan, joints)


@kernel
def _coast(states: Records, ticks: int) -> None:
    state = states[0]
    for _ in range(min(ticks, last_tick(state.plan.braking))):
        brake(state.plan, state.chain.joints)
    forget_past(state)


@kernel
def _deviation(states: Records, bodies: Records, q: Array, other: Array) -> float:
    return deviation(states[0], bodies, q, other)


def trouble_while_braking(world: World, part: str, here: Array) -> str | None:
    """What a new part would do before the arm could stop. Without a plan, it stands `here`."""
    stack, joints = world.state["stack"], world.model.joints
    motion = _roll_out(world)
    if not world.state["plan"]["is_started"]:
        motion[:, 0] = here
    lever = world.state["model"]["lever"][world.names.index(part), :joints]
    for q, dq, ddq in motion:
        travel = np.abs(dq) @ lever * CONTROL_DT
        for back in np.linspace(0, CONTROL_DT, 1 + math.ceil(2 * travel / stack["margin"])):
            for pair in world.pairs_within(q - back * dq, stack["margin"] / 2):
                if part in (pair.part, pair.body):
                    return f"touch {pair.body if pair.part == part else pair.part!r}"
        torques = world.torques(q - CONTROL_DT * dq, dq - CONTROL_DT * ddq, ddq)
        for joint in np.flatnonzero(np.abs(torques) > stack["max_load"][:joints]):
            return f"overload joint {joint + 1}"
    return None
