"""PyBullet's own Panda file and coal's distances, which share nothing with the filter."""

from pathlib import Path

import coal
import numpy as np
import panda
import pybullet_data
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

from stess_ray.arms.engine import bullet

STOCK_URDF = str(Path(pybullet_data.getDataPath(), "franka_panda/panda.urdf"))
STOCK_LINKS = {name: index - 1 for index, name in enumerate(panda.LINKS)}
FLANGE, HAND, FINGERS = 7, 8, (9, 10)


def random_joints(rng):
    return rng.uniform(panda.LOWER, panda.UPPER)


def coal_hull(points):
    corners, faces = coal.StdVec_Vec3s(), coal.StdVec_Triangle()
    hull = ConvexHull(points)
    renumbered = {old: new for new, old in enumerate(hull.vertices)}
    corners.extend(list(points[hull.vertices]))
    for face in hull.simplices:
        faces.append(coal.Triangle(*(renumbered[corner] for corner in face)))
    return coal.Convex(corners, faces)


def coal_obstacle(obstacle):
    """Its shape and its placement."""
    match obstacle.shape:
        case "sphere":
            shape = coal.Sphere(obstacle.radius)
        case "box":
            shape = coal.Box(*obstacle.size)
        case kind:
            shape = getattr(coal, kind.capitalize())(obstacle.radius, obstacle.length)
    rotation = Rotation.from_quat(obstacle.quat_xyzw).as_matrix()
    return shape, coal.Transform3s(rotation, np.array(obstacle.position))


def coal_distance(one, other):
    request = coal.DistanceRequest()
    request.gjk_tolerance, request.gjk_max_iterations = 1e-9, 1000
    return coal.distance(*one, *other, request, coal.DistanceResult())


class StockPanda:
    def __init__(self, config):
        self.client = bullet.connect(bullet.DIRECT)
        turn = bullet.getQuaternionFromEuler((0, 0, config.robot.base_yaw))
        self.body = bullet.loadURDF(
            STOCK_URDF,
            config.robot.base_position,
            turn,
            useFixedBase=True,
            physicsClientId=self.client,
        )
        self._tip_length = {"rod": 0.3, "hand": 0.1034}[config.robot.tool]

    def pose(self, q):
        for joint, angle in enumerate(q):
            bullet.resetJointState(self.body, joint, angle, 0, self.client)

    def frame(self, link, of_mass=False):
        if link < 0:
            position, turn = bullet.getBasePositionAndOrientation(self.body, self.client)
        else:
            state = bullet.getLinkState(self.body, link, 0, 1, self.client)
            position, turn = state[:2] if of_mass else state[4:6]
        return np.array(position), np.reshape(bullet.getMatrixFromQuaternion(turn), (3, 3))

    def vertices(self, link):
        """Of the link's collision mesh, in the world."""
        flags = bullet.MESH_DATA_SIMULATION_MESH
        _, points = bullet.getMeshData(self.body, link, flags=flags, physicsClientId=self.client)
        position, rotation = self.frame(link, of_mass=True)
        return position + np.array(points) @ rotation.T

    def tips(self, joint_rows):
        tips = []
        for q in joint_rows:
            self.pose(q)
            position, rotation = self.frame(FLANGE)
            tips.append(position + self._tip_length * rotation[:, 2])
        return np.array(tips)
