"""The least distance on PyBullet's meshes over every tick, without measuring every pair each tick.

A pair that was d apart, and has since moved by s at most, is still d - s apart. PyBullet is asked
again only once that is below the least distance so far. None of the filter's shapes is used.
"""

import math

import numpy as np

from stess_ray.arms.engine import bullet
from stess_ray.arms.urdf import BASE, LoadedArm
from stess_ray.arrays import Array
from stess_ray.jit import Records, kernel
from stess_ray.robots import RobotModel
from stess_ray.robots.kinematics import CHAIN, LINK_POSES, install_chain, place_links
from stess_ray.robots.pairs import self_collision_pairs
from stess_ray.scene.vectors import displacement, load_pose, relative, store_pose, transform, vector

HORIZON = 0.05  # m; farther pairs are not reported
DISTANCE = 8  # in PyBullet's contact points

_PRECISION = 1e-5  # m; without any, an arm that leans on something would be measured in each tick
_SKIN = 0.1  # m around a link in which obstacles are listed
_SELF_RANGE = 0.25  # m up to which two links are measured
_BEYOND = 0.03  # m beyond the least distance up to which an obstacle is measured

# One part, seen from another part's link or, for the obstacles, from the base.
_TRACK = np.dtype(
    [
        ("seen_from", "i8"),  # numbered as in `place_links`
        ("link", "i8"),
        ("among_obstacles", "?"),
        ("centre", "f8", 3),  # of a ball that holds the link, in its frame
        ("radius", "f8"),
        ("pose", "f8", (4, 3)),  # of that ball at the last tick
        ("travel", "f8"),  # no point of the link has covered more since the reset
        ("touch", "f8"),  # the travel before which it cannot touch anything
        ("due", "i8"),  # item i of the list of tracks to measure
    ],
    align=True,
)


@kernel
def _advance(
    chains: Records, tracks: Records, poses: Array, q: Array, obstacle_travel: float, least: float
) -> int:
    """Add a tick's travel. Lists, and counts, the tracks that may be nearer than `least`."""
    place_links(chains[0], q, poses)
    due = 0
    for index in range(len(tracks)):
        track = tracks[index]
        link = relative(load_pose(poses[track.seen_from]), load_pose(poses[track.link]))
        pose = link[0], link[1], link[2], transform(link, vector(track.centre))
        track.travel += displacement(load_pose(track.pose), pose, track.radius)
        track.travel += obstacle_travel * track.among_obstacles
        store_pose(track.pose, pose)
        if not track.touch - track.travel >= least:
            tracks[due].due = index
            due += 1
    return due


class ClearanceMeter:
    """Links are numbered as in PyBullet, where each part is one."""

    def __init__(self, client: int, arm: LoadedArm, model: RobotModel) -> None:
        """The arm must stand with all joints at zero."""
        self._client, self._robot, parts = client, arm.body, model.parts
        self._chains, self._poses = np.zeros(1, CHAIN), np.zeros(LINK_POSES)
        install_chain(self._chains[0], model)
        # The tool comes first, as it is most often the nearest.
        moving = [index for index, part in enumerate(parts) if part.link][::-1]
        pairs = [*((None, part) for part in moving), *self_collision_pairs(model).guarded]
        self._pairs = [
            (near if near is None else arm.links[near], arm.links[far]) for near, far in pairs
        ]
        self._tracks = np.zeros(len(pairs), _TRACK)
        self._travel, self._touch, self._due = (self._tracks[f] for f in ("travel", "touch", "due"))
        frames = model.link_poses(np.zeros(model.joints))
        for track, (near, far) in zip(self._tracks, pairs, strict=True):
            track["among_obstacles"] = near is None
            track["seen_from"] = 0 if near is None else parts[near].link
            track["link"], frame = parts[far].link, frames[parts[far].link]
            low, high = np.array(bullet.getAABB(arm.body, arm.links[far], client))
            track["centre"] = ((low + high) / 2 - frame[:3, 3]) @ frame[:3, :3]
            track["radius"] = np.linalg.norm(high - low) / 2
        self.least, self.nearest = HORIZON, (BASE, arm.body, BASE)
        """The least distance, and between which link, which body and which link of that."""
        self.forget()

    def forget(self) -> None:
        """Measure everything anew, as something has jumped."""
        self._travel[:], self._touch[:] = 0, -math.inf
        # For each link, as `touch`: for the obstacles that are not listed, and for each that is.
        self._unlisted = {link: -math.inf for other, link in self._pairs if other is None}
        self._listed: dict[int, dict[int, float]] = {link: {} for link in self._unlisted}

    def measure(self, q: Array, obstacle_travel: float = 0.0) -> None:
        """PyBullet's robot stands at `q`, and no obstacle has moved farther since the last call."""
        due = _advance(
            self._chains, self._tracks, self._poses, q, obstacle_travel, self.least - _PRECISION
        )
        for item in range(due):
            index = self._due.item(item)
            (other, link), travel = self._pairs[index], self._travel.item(index)
            if other is None:
                self._touch[index] = self._measure_obstacles(link, travel)
            else:
                self._touch[index] = travel + self._gap(other, self._robot, link, _SELF_RANGE)

    def _measure_obstacles(self, link: int, travel: float) -> float:
        listed = self._listed[link]
        if self._unlisted[link] - travel < self.least:
            listed = self._listed[link] = {
                body: listed.get(body, self._unlisted[link]) for body in self._bodies_near(link)
            }
            self._unlisted[link] = travel + _SKIN
        earliest = self._unlisted[link]
        for body, touch in listed.items():
            if touch - travel < self.least - _PRECISION:
                reach = max(self.least, 0) + _BEYOND
                touch = listed[body] = travel + self._gap(link, body, BASE, reach)
            if touch < earliest:
                earliest = touch
        return earliest

    def _gap(self, link: int, body: int, other_link: int, reach: float) -> float:
        """Their distance, up to `reach`."""
        gap = reach
        for point in bullet.getClosestPoints(
            self._robot, body, reach, link, other_link, physicsClientId=self._client
        ):
            if point[DISTANCE] < gap:
                gap = point[DISTANCE]
        if gap < self.least:
            self.least, self.nearest = gap, (link, body, other_link)
        return gap

    def _bodies_near(self, link: int) -> list[int]:
        low, high = bullet.getAABB(self._robot, link, self._client)
        box = [value - _SKIN for value in low], [value + _SKIN for value in high]
        overlapping = bullet.getOverlappingObjects(*box, self._client) or ()
        return sorted({body for body, _ in overlapping} - {self._robot})
