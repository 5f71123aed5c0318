"""Questions about a pose, for resets and pictures rather than for the control tick."""

from stess_ray.arrays import Array
from stess_ray.jit import Records, kernel
from stess_ray.panda import JOINTS
from stess_ray.safety.kinematics import point_motion, tip_position, update_links
from stess_ray.safety.proximity import list_near_pairs, place_parts, pose_between
from stess_ray.scene.distance import separation_or_depth
from stess_ray.scene.vectors import Vector


@kernel
def tip_motion(states: Records, q: Array, dq: Array) -> tuple[Vector, Vector]:
    state = states[0]
    for joint in range(JOINTS):
        state.q[joint], state.dq[joint] = q[joint], dq[joint]
    update_links(state)
    tip = tip_position(state)
    return tip, point_motion(state, JOINTS, tip)[0]


@kernel
def near_pairs(states: Records, bodies: Records, pairs: Records, horizon: float) -> int:
    """List, and count, the pairs within `horizon` in the pose that `tip_motion` last saw."""
    state, count = states[0], 0
    place_parts(state, bodies)
    for index in range(state.parts):
        state.reach[index] = horizon
    for near in range(list_near_pairs(state, bodies, pairs, (0, len(bodies)), 0.0)):
        body, part = bodies[pairs[near].body], bodies[pairs[near].part]
        gap = separation_or_depth(state.search, body, part, pose_between(body, part), horizon)
        if gap <= horizon:
            pairs[count].body, pairs[count].part = pairs[near].body, pairs[near].part
            pairs[count].gap = gap
            count += 1
    return count
