"""For an arm that follows a plan: how the commands end, and how far it strays from them."""

import math

import numpy as np

from stess_ray.arrays import Array
from stess_ray.clock import CONTROL_DT
from stess_ray.jit import Records, kernel
from stess_ray.robots.kinematics import LINK_POSES, part_pose, place_links
from stess_ray.safety.braking import brake
from stess_ray.safety.world import World
from stess_ray.scene.vectors import displacement

_LEAST_SHARE = 0.01  # of the acceleration limits that a stack may use
_AT_REST = 1e-12  # rad/s


class PlanMonitor:
    """Both methods compile here, and not while the arm moves."""

    def __init__(self, world: World) -> None:
        self._world, chain = world, world.model.chain
        slowest = (chain.max_velocity / (_LEAST_SHARE * chain.max_acceleration)).max()
        self._velocities = np.zeros((math.ceil(slowest / CONTROL_DT) + 2, world.model.joints))
        self._poses = np.zeros((2, *LINK_POSES))
        self.braking(world.at_rest)
        self.deviation(world.at_rest, world.at_rest)

    def braking(self, dq: Array) -> Array:
        """`dq`, then the velocities after each tick of the filter's braking. The last is zero."""
        ticks = _roll_out(self._world.states, self._world.as_joints(dq), self._velocities)
        return self._velocities[:ticks].copy()

    def deviation(self, q: Array, other: Array) -> float:
        """No point of the arm is farther than this, in metres, from its place in the other pose."""
        world = self._world
        q, other = world.as_joints(q), world.as_joints(other)
        return _deviation(world.states, world.bodies, self._poses, q, other)


@kernel
def _roll_out(states: Records, dq: Array, velocities: Array) -> int:
    state = states[0]
    now = state.links.dq
    for joint in range(len(dq)):
        now[joint] = dq[joint]
    for tick in range(len(velocities)):
        moving = False
        for joint in range(len(dq)):
            moving |= abs(now[joint]) > _AT_REST
        brake(state)
        for joint in range(len(dq)):
            velocities[tick, joint] = now[joint] if moving else 0.0
            now[joint] += CONTROL_DT * state.command.ddq[joint]
        if not moving:
            return tick + 1
    return len(velocities)


@kernel
def _deviation(states: Records, bodies: Records, poses: Array, q: Array, other: Array) -> float:
    state = states[0]
    place_links(state.chain, q, poses[0])
    place_links(state.chain, other, poses[1])
    farthest = 0.0
    for index in range(state.model.parts):
        one, two = part_pose(poses[0], bodies[index]), part_pose(poses[1], bodies[index])
        farthest = max(farthest, displacement(one, two, bodies[index].bound))
    return farthest


def touched_while_braking(world: World, part: str, q: Array, dq: Array) -> str | None:
    """A body that the part would come within half the margin of, if the arm braked from here."""
    stack = world.state["stack"]
    seconds = (np.abs(dq) / stack["max_acceleration"][: len(dq)]).max() / 2 + CONTROL_DT
    travel = (
        np.abs(dq) @ world.state["model"]["lever"][world.names.index(part), : len(dq)] * seconds
    )
    for ahead in np.linspace(0, seconds, 1 + math.ceil(2 * travel / stack["margin"])):
        for pair in world.pairs_within(q + ahead * dq, stack["margin"] / 2):
            if part in (pair.part, pair.body):
                return pair.body if pair.part == part else pair.part
    return None
