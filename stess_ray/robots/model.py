"""An arm as the filter, the simulator and the pictures share it. Metres, seconds and radians.

Link 0 is fixed. Joint j moves link j + 1 about or along that link's z, whatever axis the URDF
gave it, and the URDF's own links are `frames` on those.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from stess_ray.arrays import Array
from stess_ray.config.catalog import Fingers
from stess_ray.config.chain import Chain
from stess_ray.config.robot import Robot
from stess_ray.config.schema import Source
from stess_ray.poses import joint_motion
from stess_ray.robots.inertia import GRAVITY, Inertia
from stess_ray.robots.solids import Solid, enclosing_points


class Frame(NamedTuple):
    link: int
    pose: Array
    """In that link's frame."""


class Part(NamedTuple):
    """A shape of a URDF's link, under that link's name, or an attachment."""

    name: str
    link: int
    solids: tuple[Solid, ...]
    """Several only where the catalog asks for one hull around them."""
    joined_to: str | None = None
    """The nearest link with shapes on the way to the base. An attachment has none."""
    visuals: tuple[tuple[str, Array], ...] = ()
    """Mesh files with their poses."""
    may_touch: bool = False
    """Objects, that is. No part may touch anything else."""

    def enclosing_points(self) -> Array:
        return np.vstack([enclosing_points(solid) for solid in self.solids])


class Gripper(NamedTuple):
    """Among a model's parts, the fingers fill all the room that they can move through."""

    settings: Fingers
    fingers: tuple[Part, ...]
    """Each by itself, closed."""
    directions: Array
    """In which they open, in their link's frame."""


@dataclass(frozen=True, eq=False)
class RobotModel:
    settings: Robot
    source: Source | None
    chain: Chain
    base: Array
    """Link 0 in the world."""
    mounts: Array
    """Each link in the frame of the one before it, with its joint at 0."""
    frames: dict[str, Frame]
    parts: tuple[Part, ...]
    """The attachments come last."""
    inertias: tuple[Inertia, ...]
    """Of each link that moves, with all that it carries."""
    max_torque: Array
    """Infinite where the description gives none that can be believed."""
    gripper: Gripper | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        from stess_ray.robots.loading import build_model

        return build_model, (self.settings, self.source)

    @property
    def joints(self) -> int:
        return len(self.mounts)

    @cached_property
    def slides(self) -> Array:
        return np.array([joint.type == "prismatic" for joint in self.chain.joints])

    @cached_property
    def reach(self) -> float:
        """Neither the tip nor any part gets farther from the base."""
        tip = self.frames["tip"]
        ends = [(tip.link, tip.pose[None, :3, 3])]
        ends += [(part.link, part.enclosing_points()) for part in self.parts]
        return float(max(self._farthest(0, link, points) for link, points in ends))

    def link_poses(self, q: ArrayLike) -> Array:
        """In the world, from link 0 on. For rows of joint positions, each link has as many."""
        q = np.asarray(q)
        poses = [np.broadcast_to(self.base, (*q.shape[:-1], 4, 4))]
        for mount, slides, position in zip(self.mounts, self.slides, q.T, strict=True):
            poses.append(poses[-1] @ mount @ joint_motion(slides, position))
        return np.array(poses)

    def holding_torques(self, q: ArrayLike) -> Array:
        """Against gravity, at rest."""
        poses, masses = self.link_poses(q)[1:], np.array([one.mass for one in self.inertias])
        centres = [one.moved(pose).centre for one, pose in zip(self.inertias, poses, strict=True)]
        carried = masses[::-1].cumsum()[::-1]
        moments = (masses[:, None] * centres)[::-1].cumsum(axis=0)[::-1]
        axes, origins = poses[:, :3, 2], poses[:, :3, 3]
        turning = np.cross(axes, moments - carried[:, None] * origins)[:, 2]
        return GRAVITY * np.where(self.slides, carried * axes[:, 2], turning)

    def levers(self, link: int, points: Array) -> Array:
        """For each joint, a bound on |dp / dq| over points of the link, which holds in any pose."""
        levers = np.zeros(self.joints)
        for joint in range(link):
            if self.slides[joint]:
                levers[joint] = 1
            elif joint + 1 == link:
                levers[joint] = np.linalg.norm(points[:, :2], axis=1).max()
            else:
                levers[joint] = self._farthest(joint + 1, link, points)
        return levers

    def speed_limits(self, q: Array, dq: Array) -> Array:
        """In the direction in which each joint moves. Some arms must slow down near their stops."""
        lower, upper, slope, offset = self.slowdown
        room = np.maximum(np.where(dq > 0, upper - q, q - lower), 0)
        return np.clip(np.sqrt(slope * room) - offset, 0, self.chain.max_velocity)

    @property
    def slowdown(self) -> Array:
        """Rows of lower stops, upper stops, slopes and offsets. Most arms have infinite stops."""
        if (rule := self.chain.shipped.slowdown) is None:
            return np.tile([[-np.inf], [np.inf], [1], [0]], self.joints)
        return np.array([rule.lower, rule.upper, rule.slope, rule.offset])[:, : self.joints]

    def _farthest(self, first: int, link: int, points: Array) -> float:
        """From the origin of the link `first`."""
        strokes = np.where(self.slides, np.maximum(-self.chain.lower, self.chain.upper), 0)
        spans = np.linalg.norm(self.mounts[:, :3, 3], axis=1) + strokes
        return spans[first:link].sum() + np.linalg.norm(points, axis=1).max()
