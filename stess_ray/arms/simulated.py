"""A Panda in PyBullet, with the table and the obstacles as real bodies."""

import operator
import tempfile
import weakref
from collections.abc import Iterable
from itertools import combinations
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from stess_ray import panda
from stess_ray.arms.engine import bullet
from stess_ray.arms.protocol import Audit
from stess_ray.arms.urdf import link_names, panda_urdf
from stess_ray.arrays import Array
from stess_ray.config import Config, shapes

AUDIT_HORIZON = 0.05  # m; farther pairs are not measured
_IN_REACH = panda.MAX_REACH + AUDIT_HORIZON

_JOINTS = tuple(range(panda.JOINTS))
_ZEROS = (0.0,) * panda.JOINTS
_BASE, _ANY_BODY, _ANY_LINK = -1, -1, -2
_DISTANCE = 8  # in PyBullet's contact points
_LINKS = range(_BASE, panda.JOINTS + 1)

Corners = tuple[tuple[float, ...], tuple[float, ...]]
"""The lower and the upper one of a box along the world's axes."""


class SimulatedArm:
    """One physics step per tick, under computed torque, and an audit on the meshes.

    PyBullet's velocity motors are solved iteratively, and miss the commanded acceleration by up
    to 7 rad/s^2 when two joints line up. Torques from its inverse dynamics are exact, and faster.
    """

    def __init__(self, config: Config) -> None:
        self.client = bullet.connect(bullet.DIRECT)
        self._disconnect = weakref.finalize(self, bullet.disconnect, self.client)
        # Gravity stays off, as the Panda compensates for it by itself.
        bullet.setPhysicsEngineParameter(
            fixedTimeStep=panda.CONTROL_DT, physicsClientId=self.client
        )
        self._links = link_names(config.robot.tool)
        self.robot = self._load_robot(config)
        self._free_joints()
        self._self_pairs = self._enable_self_collisions(config.robot.tool)
        self._base = config.robot.base_position
        self._ids: dict[str, int] = {}
        self._names: dict[int, str] = {}
        self._moving: dict[int, Array] = {}
        for name, obstacle in config.bodies().items():
            self.place_obstacle(name, obstacle, (0, 0, 0))
        self.reset(np.array(config.robot.home))

    def reset(self, q: Array) -> None:
        for joint in _JOINTS:
            bullet.resetJointState(self.robot, joint, q[joint], 0, self.client)
        self._contacts = 0
        self._read_joints()

    def apply(self, ddq: Array) -> None:
        client, robot = self.client, self.robot
        # Positional arguments, as PyBullet takes a microsecond to parse keywords.
        torques = bullet.calculateInverseDynamics(
            robot, self._positions, self._velocities, ddq.tolist(), 0, client
        )
        bullet.setJointMotorControlArray(
            robot, _JOINTS, bullet.TORQUE_CONTROL, _ZEROS, _ZEROS, torques, _ZEROS, _ZEROS, client
        )
        bullet.stepSimulation(client)
        for point in bullet.getContactPoints(_ANY_BODY, _ANY_BODY, _ANY_LINK, _ANY_LINK, client):
            if point[_DISTANCE] <= 0:  # PyBullet also lists pairs that are merely near
                self._contacts += 1
                break
        self._read_joints()
        for body, velocity in self._moving.items():
            position, orientation = bullet.getBasePositionAndOrientation(body, client)
            position = position + panda.CONTROL_DT * velocity
            bullet.resetBasePositionAndOrientation(body, position, orientation, client)

    def audit(self) -> Audit:
        client, robot = self.client, self.robot
        boxes = {link: bullet.getAABB(robot, link, client) for link in _LINKS}
        points = []
        for near, far in self._self_pairs:
            if _within_horizon(boxes[near], boxes[far]):
                points += bullet.getClosestPoints(
                    robot, robot, AUDIT_HORIZON, near, far, physicsClientId=client
                )
        for body in self._bodies_near(boxes.values()):
            found = bullet.getClosestPoints(robot, body, AUDIT_HORIZON, physicsClientId=client)
            points += [point for point in found if point[3] != _BASE]

        contacts, self._contacts = self._contacts, 0
        if not points:
            return Audit(contacts, AUDIT_HORIZON, ("", ""))
        nearest = min(points, key=lambda point: point[_DISTANCE])
        _, _, body, link, other_link = nearest[:5]
        other = self._links[other_link + 1] if body == robot else self._names[body]
        # A physics step finds contacts before it moves, so the last pose is seen only here.
        contacts = max(contacts, int(nearest[_DISTANCE] <= 0))
        return Audit(contacts, nearest[_DISTANCE], (self._links[link + 1], other))

    def place_obstacle(self, name: str, obstacle: shapes.Obstacle, velocity: ArrayLike) -> None:
        moves = np.any(velocity)
        if name not in self._ids:
            if not moves and obstacle.least_distance(self._base) > _IN_REACH:
                return  # every body slows every physics step down
            body = bullet.createMultiBody(
                baseMass=0,
                baseCollisionShapeIndex=self._collision_shape(obstacle),
                basePosition=obstacle.position,
                baseOrientation=obstacle.quat_xyzw,
                useMaximalCoordinates=True,
                physicsClientId=self.client,
            )
            self._ids[name], self._names[body] = body, name
        else:
            bullet.resetBasePositionAndOrientation(
                self._ids[name], obstacle.position, obstacle.quat_xyzw, self.client
            )
        self._moving.pop(self._ids[name], None)
        if moves:
            self._moving[self._ids[name]] = np.array(velocity, dtype=float)

    def remove_obstacle(self, name: str) -> None:
        if (body := self._ids.pop(name, None)) is not None:
            del self._names[body]
            self._moving.pop(body, None)
            bullet.removeBody(body, self.client)

    def close(self) -> None:
        self._disconnect()
        self.client = -1  # PyBullet gives the number to its next client

    def _read_joints(self) -> None:
        states = bullet.getJointStates(self.robot, _JOINTS, self.client)
        self._positions, self._velocities, _, _ = zip(*states)  # noqa: B905 (a keyword is slow)
        self.q, self.dq = np.array(self._positions), np.array(self._velocities)

    def _load_robot(self, config: Config) -> int:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "panda.urdf")
            path.write_text(panda_urdf(config.robot.tool), encoding="utf-8")
            return bullet.loadURDF(
                str(path),
                config.robot.base_position,
                bullet.getQuaternionFromEuler((0, 0, config.robot.base_yaw)),
                useFixedBase=True,
                flags=bullet.URDF_USE_SELF_COLLISION | bullet.URDF_USE_IMPLICIT_CYLINDER,
                physicsClientId=self.client,
            )

    def _free_joints(self) -> None:
        """Take away the motors and the air drag that PyBullet adds by default."""
        client = self.client
        bullet.setJointMotorControlArray(
            self.robot, _JOINTS, bullet.VELOCITY_CONTROL, forces=_ZEROS, physicsClientId=client
        )
        bullet.changeDynamics(
            self.robot, _BASE, linearDamping=0, angularDamping=0, physicsClientId=client
        )

    def _enable_self_collisions(self, tool: str) -> list[tuple[int, int]]:
        wanted, enabled = panda.self_collision_pairs(tool), []
        for (near, near_name), (far, far_name) in combinations(enumerate(self._links, _BASE), 2):
            can_touch = (near_name, far_name) in wanted
            bullet.setCollisionFilterPair(self.robot, self.robot, near, far, can_touch, self.client)
            if can_touch:
                enabled.append((near, far))
        return enabled

    def _collision_shape(self, obstacle: shapes.Obstacle) -> int:
        size: dict[str, object]
        match obstacle:
            case shapes.Sphere():
                kind, size = bullet.GEOM_SPHERE, {"radius": obstacle.radius}
            case shapes.Box():
                kind, size = bullet.GEOM_BOX, {"halfExtents": np.array(obstacle.size) / 2}
            case shapes.Cylinder() | shapes.Capsule():
                kind = bullet.GEOM_CYLINDER if obstacle.shape == "cylinder" else bullet.GEOM_CAPSULE
                size = {"radius": obstacle.radius, "height": obstacle.length}
        return bullet.createCollisionShape(kind, **size, physicsClientId=self.client)

    def _bodies_near(self, boxes: Iterable[Corners]) -> list[int]:
        lows, highs = zip(*boxes, strict=True)
        low = [value - AUDIT_HORIZON for value in map(min, *lows)]
        high = [value + AUDIT_HORIZON for value in map(max, *highs)]
        overlapping = bullet.getOverlappingObjects(low, high, self.client) or ()
        return sorted({body for body, _ in overlapping} - {self.robot})


def _within_horizon(first: Corners, second: Corners) -> bool:
    return max(map(operator.sub, first[0] + second[0], second[1] + first[1])) <= AUDIT_HORIZON
