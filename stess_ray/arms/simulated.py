"""A Panda in PyBullet, with the table and the obstacles as real bodies."""

import math
import tempfile
import weakref
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from stess_ray import panda
from stess_ray.arms.clearance import BASE, DISTANCE, HORIZON, ClearanceMeter
from stess_ray.arms.engine import bullet
from stess_ray.arms.protocol import Audit
from stess_ray.arms.urdf import link_names, panda_urdf
from stess_ray.arrays import Array
from stess_ray.config import Config, shapes
from stess_ray.config.schema import Robot
from stess_ray.scene.links import base_pose

_IN_REACH = panda.MAX_REACH + HORIZON

_JOINTS = tuple(range(panda.JOINTS))
_ZEROS = (0.0,) * panda.JOINTS
_ANY_BODY, _ANY_LINK = -1, -2


class SimulatedArm:
    """One physics step per tick, under computed torque, and an audit on the meshes.

    PyBullet's velocity motors are solved iteratively, and miss the commanded acceleration by up
    to 7 rad/s^2 when two joints line up. Torques from its inverse dynamics are exact, and faster.
    """

    def __init__(self, config: Config) -> None:
        self._build(config.robot)
        for name, obstacle in config.bodies().items():
            self.place_obstacle(name, obstacle, (0, 0, 0))
        self.reset(np.array(config.robot.home))

    def _build(self, robot: Robot) -> None:
        self.client = bullet.connect(bullet.DIRECT)
        self._disconnect = weakref.finalize(self, bullet.disconnect, self.client)
        # Gravity stays off, as the Panda compensates for it by itself.
        bullet.setPhysicsEngineParameter(
            fixedTimeStep=panda.CONTROL_DT, physicsClientId=self.client
        )
        self._settings, self._links = robot, link_names(robot.tool)
        self.robot = self._load_robot(robot)
        self._free_joints()
        base = base_pose(robot.base_position, robot.base_yaw)
        self_pairs = self._enable_self_collisions(robot.tool)
        self._meter = ClearanceMeter(self.client, self.robot, base, self_pairs)
        self._obstacles: dict[str, shapes.Obstacle] = {}
        self._ids: dict[str, int] = {}
        self._names: dict[int, str] = {}  # of removed bodies too, which an audit may still name
        self._moving: dict[int, tuple[Array, Array]] = {}  # position and velocity

    def __getstate__(self) -> tuple[Any, ...]:
        """PyBullet's world cannot be copied, so a copy builds an equal one."""
        obstacles = []
        for name, body in self._ids.items():
            position, velocity = self._moving.get(body, (self._obstacles[name].position, (0, 0, 0)))
            placed = self._obstacles[name].model_copy(update={"position": tuple(position)})
            obstacles.append((name, placed, velocity))
        return self._settings, obstacles, self.q, self.dq

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        robot, obstacles, q, dq = state
        self._build(robot)
        for obstacle in obstacles:
            self.place_obstacle(*obstacle)
        self.reset(q, dq)

    def reset(self, q: Array, dq: Array | tuple[float, ...] = _ZEROS) -> None:
        self._contacts, self._meter.least = 0, HORIZON
        self._meter.forget()
        self._set_joints(q, dq)

    def follow(self, q: Array) -> None:
        """Take another arm's pose, which counts toward the next audit."""
        self._set_joints(q, _ZEROS)
        self._meter.measure(self.q)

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
            if point[DISTANCE] <= 0:  # PyBullet also lists pairs that are merely near
                self._contacts += 1
                break
        self._read_joints()
        fastest = 0.0
        for body, (position, velocity) in self._moving.items():
            position += panda.CONTROL_DT * velocity
            orientation = self._obstacles[self._names[body]].quat_xyzw
            bullet.resetBasePositionAndOrientation(body, position, orientation, client)
            fastest = max(fastest, math.hypot(*velocity))
        self._meter.measure(self.q, panda.CONTROL_DT * fastest)

    def audit(self) -> Audit:
        meter, between = self._meter, ("", "")
        meter.measure(self.q)
        if meter.least < HORIZON:
            link, body, other_link = meter.nearest
            other = self._links[other_link + 1] if body == self.robot else self._names[body]
            between = self._links[link + 1], other
        # A physics step finds contacts before it moves, so only the meter sees the last pose.
        audit = Audit(max(self._contacts, int(meter.least <= 0)), meter.least, between)
        self._contacts, meter.least = 0, HORIZON
        return audit

    def place_obstacle(self, name: str, obstacle: shapes.Obstacle, velocity: ArrayLike) -> None:
        moves = np.any(velocity)
        if name not in self._ids:
            if not moves and obstacle.least_distance(self._settings.base_position) > _IN_REACH:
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
        self._obstacles[name] = obstacle
        self._moving.pop(self._ids[name], None)
        if moves:
            self._moving[self._ids[name]] = np.array(obstacle.position), np.array(velocity, float)
        self._meter.forget()

    def remove_obstacle(self, name: str) -> None:
        if (body := self._ids.pop(name, None)) is not None:
            del self._obstacles[name]
            self._moving.pop(body, None)
            bullet.removeBody(body, self.client)
            self._meter.forget()

    def close(self) -> None:
        self._disconnect()
        self.client = -1  # PyBullet gives the number to its next client

    def _set_joints(self, q: Array, dq: Array | tuple[float, ...]) -> None:
        for joint in _JOINTS:
            bullet.resetJointState(self.robot, joint, q[joint], dq[joint], self.client)
        self._read_joints()

    def _read_joints(self) -> None:
        states = bullet.getJointStates(self.robot, _JOINTS, self.client)
        self._positions, self._velocities, _, _ = zip(*states)  # noqa: B905 (a keyword is slow)
        self.q, self.dq = np.array(self._positions), np.array(self._velocities)

    def _load_robot(self, robot: Robot) -> int:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "panda.urdf")
            path.write_text(panda_urdf(robot.tool), encoding="utf-8")
            return bullet.loadURDF(
                str(path),
                robot.base_position,
                bullet.getQuaternionFromEuler((0, 0, robot.base_yaw)),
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
            self.robot, BASE, linearDamping=0, angularDamping=0, physicsClientId=client
        )

    def _enable_self_collisions(self, tool: str) -> list[tuple[int, int]]:
        wanted, enabled = panda.self_collision_pairs(tool), []
        for (near, near_name), (far, far_name) in combinations(enumerate(self._links, BASE), 2):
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
