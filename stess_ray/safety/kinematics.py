"""The motion of the links: their velocities, and their accelerations at q'' = 0."""

from stess_ray.arrays import Array
from stess_ray.jit import Record, jitable
from stess_ray.panda import JOINTS
from stess_ray.scene.links import place_links
from stess_ray.scene.vectors import (
    ZERO,
    Pose,
    Vector,
    add,
    cross,
    load_pose,
    row,
    store_row,
    sub,
    times,
    transform,
    vector,
)


@jitable
def joint_axis(state: Record, joint: int) -> Vector:
    """Joints count from 0 here, so `joint` turns link `joint + 1` about that link's z."""
    return row(state.poses[joint + 1], 2)


@jitable
def joint_effect(state: Record, joint: int, point: Vector) -> Vector:
    """One column of a point's Jacobian: z x (p - o)."""
    return cross(joint_axis(state, joint), sub(point, row(state.poses[joint + 1], 3)))


@jitable
def direction_motion(state: Record, link: int, direction: Vector) -> tuple[Vector, Vector]:
    """u' = w x u and u'' = w' x u + w x u' for a vector u that turns with the link."""
    spin = row(state.spin, link)
    rate = cross(spin, direction)
    return rate, add(cross(row(state.spin_rate, link), direction), cross(spin, rate))


@jitable
def point_motion(state: Record, link: int, point: Vector) -> tuple[Vector, Vector]:
    """J q' and J' q' for the link's point that is at `point` in the world."""
    rate, drift = direction_motion(state, link, sub(point, row(state.poses[link], 3)))
    return add(row(state.velocity, link), rate), add(row(state.acceleration, link), drift)


@jitable
def update_links(state: Record) -> None:
    place_links(state.poses, load_pose(state.poses[0]), state.q)
    for joint in range(JOINTS):
        link = joint + 1
        velocity, acceleration = point_motion(state, joint, row(state.poses[link], 3))
        spin, turn = row(state.spin, joint), times(joint_axis(state, joint), state.dq[joint])
        store_row(state.velocity, link, velocity)
        store_row(state.acceleration, link, acceleration)
        store_row(state.spin, link, add(spin, turn))
        store_row(state.spin_rate, link, add(row(state.spin_rate, joint), cross(spin, turn)))


@jitable
def twist(state: Record, links: tuple[int, int], point: Vector, dq: Array) -> tuple[Vector, Vector]:
    """Velocity of a point on the second link, and that link's spin, relative to the first."""
    velocity, spin = ZERO, ZERO
    for joint in range(links[0], links[1]):
        velocity = add(velocity, times(joint_effect(state, joint, point), dq[joint]))
        spin = add(spin, times(joint_axis(state, joint), dq[joint]))
    return velocity, spin


@jitable
def part_pose(poses: Array, part: Record) -> Pose:
    link = load_pose(poses[part.link])
    return link[0], link[1], link[2], transform(link, vector(part.offset))


@jitable
def tip_position(state: Record) -> Vector:
    return transform(load_pose(state.poses[JOINTS]), vector(state.tip_offset))
