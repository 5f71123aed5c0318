"""A simulated gripper's fingers. Like Franka's, they only open or close, and finish each motion."""

from stess_ray.arms.engine import LOOSE, bullet
from stess_ray.arms.urdf import LoadedArm
from stess_ray.clock import CONTROL_DT
from stess_ray.config.catalog import Fingers as Settings

_STANDING_SHARE, _STANDING_TICKS = 0.1, 4  # of their speed, and in a row, that end a motion
_PAD = 0.005  # m, the radius at which a pad's friction resists a twist
_BELT_FORCE = 200.0  # N that hold the two at the same distance from the middle


class Fingers:
    def __init__(self, arm: LoadedArm, settings: Settings, client: int) -> None:
        self._arm, self._settings, self._client = arm, settings, client
        for link in arm.fingers:
            bullet.setCollisionFilterGroupMask(arm.body, link, 0, LOOSE, client)
            bullet.changeDynamics(arm.body, link, spinningFriction=_PAD, physicsClientId=client)
        left, right = ((arm.body, link) for link in arm.fingers)
        zero = 0, 0, 0
        belt = bullet.createConstraint(
            *left, *right, bullet.JOINT_GEAR, (1, 0, 0), zero, zero, physicsClientId=client
        )
        bullet.changeConstraint(
            belt, gearRatio=-1, erp=0.2, maxForce=_BELT_FORCE, physicsClientId=client
        )
        self.open_at_once()

    def open_at_once(self) -> None:
        self.restore(2 * self._settings.stroke, False, _STANDING_TICKS)

    def state(self) -> tuple[float, bool, int]:
        return self.gap, self.is_closing, self._standing

    def restore(self, gap: float, is_closing: bool, standing: int) -> None:
        for joint in self._arm.fingers:
            bullet.resetJointState(self._arm.body, joint, gap / 2, 0, self._client)
        self._drive(is_closing)
        self.gap, self._standing = gap, standing

    @property
    def is_moving(self) -> bool:
        return self._standing < _STANDING_TICKS

    def command(self, closes: bool) -> None:
        if closes != self.is_closing and not self.is_moving:
            self._drive(closes)

    def read(self) -> None:
        """After each tick."""
        left, right = bullet.getJointStates(self._arm.body, self._arm.fingers, self._client)
        before, self.gap = self.gap, max(left[0] + right[0], 0.0)
        stands = abs(self.gap - before) < _STANDING_SHARE * 2 * self._settings.speed * CONTROL_DT
        if self.is_moving:
            self._standing = self._standing + 1 if stands else 0

    def _drive(self, closes: bool) -> None:
        self.is_closing, self._standing, settings = closes, 0, self._settings
        for joint in self._arm.fingers:
            bullet.setJointMotorControl2(
                *(self._arm.body, joint, bullet.POSITION_CONTROL),
                targetPosition=0 if closes else settings.stroke,
                force=settings.force,
                maxVelocity=settings.speed,
                positionGain=0.5,
                physicsClientId=self._client,
            )
