"""The motion of the links: their velocities, and their accelerations at q'' = 0."""

from stess_ray.arrays import Array
from stess_ray.jit import Record, jitable
from stess_ray.robots.kinematics import place_links
from stess_ray.scene.vectors import ZERO, Vector, add, cross, row, store_row, sub, times


@jitable
def joint_spin(state: Record, joint: int) -> Vector:
    """One column of the Jacobian of a spin. Joints count from 0, and move link `joint + 1`."""
    return ZERO if state.chain.slides[joint] else row(state.links.poses[joint + 1], 2)


@jitable
def joint_effect(state: Record, joint: int, point: Vector) -> Vector:
    """One column of a point's Jacobian: z x (p - o), or z for a joint that slides."""
    pose = state.links.poses[joint + 1]
    if state.chain.slides[joint]:
        return row(pose, 2)
    return cross(row(pose, 2), sub(point, row(pose, 3)))


@jitable
def direction_motion(links: Record, link: int, direction: Vector) -> tuple[Vector, Vector]:
    """u' = w x u and u'' = w' x u + w x u' for a vector u that turns with the link."""
    spin = row(links.spin, link)
    rate = cross(spin, direction)
    return rate, add(cross(row(links.spin_rate, link), direction), cross(spin, rate))


@jitable
def point_motion(links: Record, link: int, point: Vector) -> tuple[Vector, Vector]:
    """J q' and J' q' for the link's point that is at `point` in the world."""
    rate, drift = direction_motion(links, link, sub(point, row(links.poses[link], 3)))
    return add(row(links.velocity, link), rate), add(row(links.acceleration, link), drift)


@jitable
def update_links(chain: Record, links: Record) -> None:
    place_links(chain, links.q, links.poses)
    for joint in range(chain.joints):
        link = joint + 1
        velocity, acceleration = point_motion(links, joint, row(links.poses[link], 3))
        spin, spin_rate = row(links.spin, joint), row(links.spin_rate, joint)
        motion = times(row(links.poses[link], 2), links.dq[joint])
        if chain.slides[joint]:
            velocity = add(velocity, motion)
            acceleration = add(acceleration, times(cross(spin, motion), 2.0))  # Coriolis
        else:
            spin, spin_rate = add(spin, motion), add(spin_rate, cross(spin, motion))
        store_row(links.velocity, link, velocity)
        store_row(links.acceleration, link, acceleration)
        store_row(links.spin, link, spin)
        store_row(links.spin_rate, link, spin_rate)


@jitable
def twist(state: Record, links: tuple[int, int], point: Vector, dq: Array) -> tuple[Vector, Vector]:
    """Velocity of a point on the second link, and that link's spin, relative to the first."""
    velocity, spin = ZERO, ZERO
    for joint in range(links[0], links[1]):
        velocity = add(velocity, times(joint_effect(state, joint, point), dq[joint]))
        spin = add(spin, times(joint_spin(state, joint), dq[joint]))
    return velocity, spin
