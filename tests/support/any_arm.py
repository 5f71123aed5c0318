"""A user's URDF as PyBullet itself reads it, which shares nothing with our model."""

from pathlib import Path

import numpy as np
import pybullet_data

from stess_ray import load_config
from stess_ray.arms.engine import bullet, silenced
from stess_ray.robots.pairs import self_collision_pairs

DATA = Path(pybullet_data.getDataPath())
MAKERS = {
    "iiwa": ("kuka_iiwa/model.urdf", "lbr_iiwa_link_7", [0, 0.4, 0, -1.4, 0, 1.2, 0]),
    "xarm": ("xarm/xarm6_with_gripper.urdf", "link6", [0, -0.4, -0.8, 0, 1.2, 0]),
    "panda": ("franka_panda/panda.urdf", "panda_hand", [0, -0.785, 0, -2.356, 0, 1.571, 0.785]),
}


def makers_arm(name, folder):
    urdf, tip, home = MAKERS[name]
    (folder / "arm.yaml").write_text(
        f"robot: {{urdf: {DATA / urdf}, tip: {{link: {tip}}}, home: {home}, max_acceleration: 8}}"
    )
    return load_config(folder / "arm.yaml")


def random_joints(model, rng):
    return rng.uniform(*np.clip([model.chain.lower, model.chain.upper], -7, 7))


class AsWritten:
    def __init__(self, config):
        self.client, robot = bullet.connect(bullet.DIRECT), config.robot
        turn = bullet.getQuaternionFromEuler((0, 0, robot.base_yaw))
        with silenced(1):
            exact = bullet.URDF_USE_IMPLICIT_CYLINDER
            self.body = self.ask(bullet.loadURDF, robot.urdf, useFixedBase=True, flags=exact)
        mass = self.ask(bullet.getBasePositionAndOrientation, self.body)
        placed = bullet.multiplyTransforms(robot.base_position, turn, *mass)
        self.ask(bullet.resetBasePositionAndOrientation, self.body, *placed)
        count = self.ask(bullet.getNumJoints, self.body)
        infos = [self.ask(bullet.getJointInfo, self.body, index) for index in range(count)]
        self.links = {info[12].decode(): info[0] for info in infos}
        self.links[self.ask(bullet.getBodyInfo, self.body)[0].decode()] = -1
        self.movable = {info[0]: info[8:10] for info in infos if info[2] != bullet.JOINT_FIXED}
        self.obstacles = [self._add(obstacle) for obstacle in config.bodies().values()]

    def ask(self, function, *arguments, **named):
        return function(*arguments, **named, physicsClientId=self.client)

    def pose(self, q, rng=None):
        """With `rng`, the joints beyond the arm's go anywhere."""
        for number, (joint, bounds) in enumerate(self.movable.items()):
            if number < len(q) or rng:
                position = q[number] if number < len(q) else rng.uniform(*bounds)
                self.ask(bullet.resetJointState, self.body, joint, position)

    def frame(self, name):
        state = self.ask(bullet.getLinkState, self.body, self.links[name], 0, 1)
        return np.array(state[4]), np.reshape(bullet.getMatrixFromQuaternion(state[5]), (3, 3))

    def gap_to_obstacles(self, names):
        links = {self.links[name] for name in names}
        points = [
            point
            for obstacle in self.obstacles
            for point in self.ask(bullet.getClosestPoints, self.body, obstacle, 0.05)
        ]
        return min((point[8] for point in points if point[3] in links), default=0.05)

    def gap_between(self, one, other):
        links = self.links[one], self.links[other]
        points = self.ask(bullet.getClosestPoints, self.body, self.body, 0.05, *links)
        return min((point[8] for point in points), default=0.05)

    def close(self):
        bullet.disconnect(self.client)

    def _add(self, obstacle):
        size = {"radius": getattr(obstacle, "radius", 0), "height": getattr(obstacle, "length", 0)}
        if obstacle.shape == "box":
            size = {"halfExtents": np.array(obstacle.size) / 2}
        kind = getattr(bullet, f"GEOM_{obstacle.shape.upper()}")
        shape = self.ask(bullet.createCollisionShape, kind, **size)
        return self.ask(bullet.createMultiBody, 0, shape, -1, obstacle.position, obstacle.quat_xyzw)


def pairs_by_name(model, reason=None):
    """Of links whose shapes are all guarded, or all skipped for that reason."""
    pairs, found = self_collision_pairs(model), {}
    for pair in (*pairs.guarded, *pairs.skipped):
        names = tuple(model.parts[index].name for index in pair)
        found.setdefault(names, set()).add(pairs.skipped.get(pair))
    return [names for names, reasons in found.items() if reasons == {reason}]
