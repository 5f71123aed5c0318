"""What a real arm needs beside the filter's commands: how they end, and how far it strays."""

import numpy as np

from stess_ray.arrays import Array
from stess_ray.jit import Records, kernel
from stess_ray.panda import CONTROL_DT, JOINTS
from stess_ray.safety.braking import brake
from stess_ray.safety.kinematics import part_pose
from stess_ray.safety.world import World, as_joints
from stess_ray.scene.links import place_links
from stess_ray.scene.vectors import displacement, load_pose

_MOST_TICKS = 6000  # joint 2 at its velocity limit, with the least share of its acceleration
_AT_REST = 1e-12  # rad/s


class Watch:
    """Both methods compile here, and not while the arm moves."""

    def __init__(self, world: World) -> None:
        self._world = world
        self._velocities = np.zeros((_MOST_TICKS, JOINTS))
        self._poses = np.zeros((2, JOINTS + 1, 4, 3))
        zero = np.zeros(JOINTS)
        self.braking(zero)
        self.deviation(zero, zero)

    def braking(self, dq: Array) -> Array:
        """`dq`, then the velocities after each tick of the filter's braking. The last is zero."""
        ticks = _roll_out(self._world.states, as_joints(dq), self._velocities)
        return self._velocities[:ticks].copy()

    def deviation(self, q: Array, other: Array) -> float:
        """No point of the arm is farther than this, in metres, from its place in the other pose."""
        world = self._world
        return _deviation(world.states, world.bodies, self._poses, as_joints(q), as_joints(other))


@kernel
def _roll_out(states: Records, dq: Array, velocities: Array) -> int:
    state = states[0]
    for joint in range(JOINTS):
        state.dq[joint] = dq[joint]
    for tick in range(len(velocities)):
        moving = False
        for joint in range(JOINTS):
            moving |= abs(state.dq[joint]) > _AT_REST
        brake(state)
        for joint in range(JOINTS):
            velocities[tick, joint] = state.dq[joint] if moving else 0.0
            state.dq[joint] += CONTROL_DT * state.ddq[joint]
        if not moving:
            return tick + 1
    return len(velocities)


@kernel
def _deviation(states: Records, bodies: Records, poses: Array, q: Array, other: Array) -> float:
    state = states[0]
    place_links(poses[0], load_pose(state.poses[0]), q)
    place_links(poses[1], load_pose(state.poses[0]), other)
    farthest = 0.0
    for index in range(state.parts):
        one, two = part_pose(poses[0], bodies[index]), part_pose(poses[1], bodies[index])
        farthest = max(farthest, displacement(one, two, bodies[index].bound))
    return farthest
