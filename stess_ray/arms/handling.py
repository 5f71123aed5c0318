"""A simulated arm with a gripper, or among objects. Only friction holds them."""

from typing import Any

import numpy as np

from stess_ray.arms.clearance import DISTANCE, HORIZON
from stess_ray.arms.engine import FIXED, LOOSE, bullet
from stess_ray.arms.fingers import Fingers
from stess_ray.arms.protocol import Audit
from stess_ray.arms.scenery import Placed
from stess_ray.arms.simulated import SimulatedArm
from stess_ray.arms.touch import Party, TouchAudit
from stess_ray.arms.urdf import BASE, load_object
from stess_ray.arrays import Array
from stess_ray.config import Config
from stess_ray.config.objects import SceneObject
from stess_ray.config.surfaces import Mesh
from stess_ray.poses import rotation_matrix
from stess_ray.robots import RobotModel
from stess_ray.robots.state import ObjectState

_EITHER_MASK = 1  # PyBullet's mode of filtering collisions
_PARKED = -100.0  # m of height, until an object is placed
_ROLLING = 0.0005  # m; without any such friction, a ball would never stop


class HandlingArm(SimulatedArm):
    """Objects collide in every tick, with each other, the obstacles and the whole arm."""

    _has_rotors = True

    def __init__(self, config: Config) -> None:
        self._declared = config.scene.objects
        super().__init__(config)

    def _build(self, model: RobotModel, obstacles: list[Placed]) -> None:
        super()._build(model, obstacles)
        arm, client = self._arm, self.client
        bullet.setPhysicsEngineParameter(
            collisionFilterMode=_EITHER_MASK,
            enableSAT=1,  # lets a face rest on a mesh at all its corners
            deterministicOverlappingPairs=1,
            # An early end would depend on pairs that are left over from earlier episodes.
            solverResidualThreshold=0,
            physicsClientId=client,
        )
        self._fingers = model.gripper and Fingers(arm, model.gripper.settings, client)
        swept = model.gripper and model.gripper.settings.link
        parts = zip(arm.links, model.parts, strict=True)
        self._hand = [link for link, part in parts if part.may_touch and part.name != swept]
        self._hand += arm.fingers
        for link in self._hand:
            bullet.changeDynamics(arm.body, link, lateralFriction=1, physicsClientId=client)
        self._link_names = self.part_names | dict.fromkeys(arm.fingers, str(swept))
        self._loose = {self._add_object(one): one.name for one in self._declared}
        self._scenery.add_objects(self._loose)
        self._touch = TouchAudit(client, arm, self._hand, list(self._loose))

    def __getstate__(self) -> tuple[Any, ...]:
        kept, *rest = super().__getstate__()
        velocities = [bullet.getBaseVelocity(body, self.client) for body in self._loose]
        own = self.object_poses, velocities, self._fingers and self._fingers.state()
        return kept | {"_declared": self._declared}, *rest, own

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        *inherited, (poses, velocities, fingers) = state
        super().__setstate__(tuple(inherited))
        self.place_objects(poses)
        for body, (velocity, spin) in zip(self._loose, velocities, strict=True):
            bullet.resetBaseVelocity(body, velocity, spin, self.client)
        if self._fingers:
            self._fingers.restore(*fingers)

    @property
    def gap(self) -> float:
        return self._fingers.gap if self._fingers else 0.0

    @property
    def is_closing(self) -> bool:
        return bool(self._fingers and self._fingers.is_closing)

    @property
    def is_moving(self) -> bool:
        return bool(self._fingers and self._fingers.is_moving)

    def reset(self, q: Array, dq: Array | None = None) -> None:
        """With the fingers open and the objects away, so that no contact outlives its episode."""
        parked = [(index, 0, _PARKED, 0, 0, 0, 1) for index in range(len(self._loose))]
        for is_rehearsal in (True, False):
            super().reset(q, dq)
            if self._fingers:
                self._fingers.open_at_once()
            self.place_objects(np.reshape(parked, (-1, 7)))
            if is_rehearsal:  # or the last episode would show in the last digits of this one
                bullet.stepSimulation(self.client)
        self._touch.forget()

    def grip(self, closes: bool) -> None:
        assert self._fingers
        self._fingers.command(closes)

    def place_objects(self, poses: Array) -> None:
        for body, pose in zip(self._loose, poses, strict=True):
            bullet.resetBasePositionAndOrientation(body, pose[:3], pose[3:], self.client)
        self._read_objects()

    def objects(self) -> dict[str, ObjectState]:
        states = {}
        for (body, name), pose in zip(self._loose.items(), self.object_poses, strict=True):
            points = bullet.getClosestPoints(self.robot, body, HORIZON, physicsClientId=self.client)
            gaps = (point[DISTANCE] for point in points if point[3] in self._hand)
            velocity, spin = np.array(bullet.getBaseVelocity(body, self.client))
            states[name] = ObjectState(
                pose[:3], rotation_matrix(pose[3:]), velocity, spin, min(gaps, default=HORIZON)
            )
        return states

    def audit(self) -> Audit:
        touch, audit = self._touch, super().audit()
        audit = audit._replace(touches=touch.touches, force=touch.force)
        if touch.offence:
            one, other = map(self._name, touch.offence)
            audit = audit._replace(clearance=min(audit.clearance, 0.0), between=(one, other))
        touch.clear()
        return audit

    def _name(self, party: Party) -> str:
        body, link = party
        return self._link_names[link] if body == self.robot else self._scenery.names[body]

    def _read_contacts(self) -> None:
        if self._fingers:
            self._fingers.read()
        self._read_objects()
        self._contacts += self._touch.is_forbidden(self._contact_points())

    def _read_objects(self) -> None:
        poses = [bullet.getBasePositionAndOrientation(body, self.client) for body in self._loose]
        self.object_poses = np.array([position + quat for position, quat in poses]).reshape(-1, 7)

    def _add_object(self, one: SceneObject) -> int:
        among_meshes = any(isinstance(other, Mesh) for other in self._scenery.obstacles.values())
        body = load_object(one, one.mass, among_meshes, self.client)
        rolling = _ROLLING * (one.shape != "box")
        bullet.changeDynamics(
            *(body, BASE),
            lateralFriction=one.friction,
            rollingFriction=rolling,
            spinningFriction=rolling,
            linearDamping=0,
            angularDamping=0,
            physicsClientId=self.client,
        )
        bullet.setCollisionFilterGroupMask(body, BASE, LOOSE, FIXED | LOOSE, self.client)
        return body
