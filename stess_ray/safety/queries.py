"""Questions about a pose, for observations, resets and pictures rather than the control tick."""

from stess_ray.arrays import Array
from stess_ray.jit import Records, kernel
from stess_ray.robots.dynamics import joint_torques
from stess_ray.robots.kinematics import point_motion, update_links
from stess_ray.safety.proximity import list_near_pairs, place_parts, pose_between, set_reach
from stess_ray.safety.yielding import RANGE, count_sides, side_of
from stess_ray.scene.surfaces import gap_or_depth
from stess_ray.scene.vectors import compose, load_pose, row, store_pose, store_row


@kernel
def tip_motion(states: Records, q: Array, dq: Array, out: Array) -> None:
    """The rows of `out` become the tip's three axes, its position, its velocity and its spin."""
    state = states[0]
    links, last = state.links, state.chain.joints
    for joint in range(last):
        links.q[joint], links.dq[joint] = q[joint], dq[joint]
    update_links(state.chain, links)
    tip = compose(load_pose(links.poses[last]), load_pose(state.model.tip))
    store_pose(out, tip)
    store_row(out, 4, point_motion(links, last, tip[3])[0])
    store_row(out, 5, row(links.spin, last))


@kernel
def inverse_dynamics(states: Records, q: Array, dq: Array, ddq: Array, torques: Array) -> None:
    state = states[0]
    links = state.loads.links
    for joint in range(state.chain.joints):
        links.q[joint], links.dq[joint], links.ddq[joint] = q[joint], dq[joint], ddq[joint]
    update_links(state.chain, links)
    joint_torques(state.chain, state.model.masses, links, torques)


@kernel
def near_pairs(states: Records, bodies: Records, pairs: Records, horizon: float) -> int:
    """List, and count, the pairs within `horizon` in the pose that `tip_motion` last saw."""
    state, count = states[0], 0
    place_parts(state, bodies)
    set_reach(state, horizon)
    for near in range(list_near_pairs(state, bodies, pairs, (0, len(bodies)), 0.0)):
        body, part = bodies[pairs[near].body], bodies[pairs[near].part]
        gap = gap_or_depth(state.search, body, part, pose_between(body, part), horizon, 0.0)
        if gap <= horizon:
            pairs[count].body, pairs[count].part = pairs[near].body, pairs[near].part
            pairs[count].gap = gap
            count += 1
    return count


@kernel
def room_around(states: Records, bodies: Records, shapes: Records) -> tuple[float, float]:
    """A shape's gap to the nearest level top below it, and to all other bodies, up to `RANGE`.

    The arm is in the pose that `tip_motion` last saw.
    """
    state, shape, below, other = states[0], shapes[0], RANGE, RANGE
    place_parts(state, bodies)
    for index in range(len(bodies)):
        body = bodies[index]
        if not (body.ignores_obstacles or state.model.parts <= index < state.model.first_obstacle):
            for side in range(count_sides(state, body, shape, RANGE)):
                gap, normal = side_of(state, body, side)
                if normal[2] > 0.9999:
                    below = min(below, gap)
                else:
                    other = min(other, gap)
    return below, other
