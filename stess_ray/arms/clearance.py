"""The least distance on PyBullet's meshes over every tick, without measuring every pair each tick.

A pair that was d apart, and has since moved by s at most, is still d - s apart. PyBullet is asked
again only once that is below the least distance so far. None of the filter's shapes is used.
"""

import math
from collections.abc import Sequence

import numpy as np

from stess_ray import panda
from stess_ray.arms.engine import bullet
from stess_ray.arrays import Array
from stess_ray.jit import Records, kernel
from stess_ray.scene.links import place_links
from stess_ray.scene.vectors import displacement, load_pose, relative, store_pose, transform, vector

HORIZON = 0.05  # m; farther pairs are not reported
BASE = -1
DISTANCE = 8  # in PyBullet's contact points

_SKIN = 0.1  # m around a link in which obstacles are listed
_SELF_RANGE = 0.25  # m up to which two links are measured
_BEYOND = 0.03  # m beyond the least distance up to which an obstacle is measured

# One link, seen from another link or, for the obstacles, from the base.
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
    ],
    align=True,
)


@kernel
def _advance(tracks: Records, poses: Array, q: Array, obstacle_travel: float, least: float) -> int:
    """Add a tick's travel. Returns, one bit each, the tracks that may be nearer than `least`."""
    place_links(poses, load_pose(poses[0]), q)
    due = 0
    for index in range(len(tracks)):
        track = tracks[index]
        link = relative(load_pose(poses[track.seen_from]), load_pose(poses[track.link]))
        pose = link[0], link[1], link[2], transform(link, vector(track.centre))
        track.travel += displacement(load_pose(track.pose), pose, track.radius)
        track.travel += obstacle_travel * track.among_obstacles
        store_pose(track.pose, pose)
        if not track.touch - track.travel >= least:
            due |= 1 << index
    return due


class ClearanceMeter:
    """Links are numbered as in PyBullet, where the tool is the link after the last joint's."""

    def __init__(
        self, client: int, robot: int, base: Array, self_pairs: Sequence[tuple[int, int]]
    ) -> None:
        """The robot must stand with all joints at zero."""
        self._client, self._robot = client, robot
        links = range(panda.JOINTS + 1)
        self._pairs = [*((None, link) for link in links), *self_pairs]
        self._poses = np.zeros((panda.JOINTS + 1, 4, 3))
        self._poses[0] = base
        self._tracks = np.zeros(len(self._pairs), _TRACK)
        self._travel, self._touch = self._tracks["travel"], self._tracks["touch"]
        _advance(self._tracks, self._poses, np.zeros(panda.JOINTS), 0.0, 0.0)
        for track, (other, link) in zip(self._tracks, self._pairs, strict=True):
            track["among_obstacles"] = other is None
            track["seen_from"] = 0 if other is None else other + 1
            track["link"] = min(link + 1, panda.JOINTS)
            low, high = np.array(bullet.getAABB(robot, link, client))
            frame = self._poses[track["link"]]
            track["centre"] = frame[:3] @ ((low + high) / 2 - frame[3])
            track["radius"] = np.linalg.norm(high - low) / 2
        self.least, self.nearest = HORIZON, (BASE, robot, BASE)
        """The least distance, and between which link, which body and which link of that."""
        self.forget()

    def forget(self) -> None:
        """Measure everything anew, as something has jumped."""
        self._travel[:], self._touch[:] = 0, -math.inf
        # For each link, as `touch`: for the obstacles that are not listed, and for each that is.
        self._unlisted = [-math.inf] * (panda.JOINTS + 1)
        self._listed: list[dict[int, float]] = [{} for _ in self._unlisted]

    def measure(self, q: Array, obstacle_travel: float = 0.0) -> None:
        """PyBullet's robot stands at `q`, and no obstacle has moved farther since the last call."""
        due = _advance(self._tracks, self._poses, q, obstacle_travel, self.least)
        while due:
            index = due.bit_length() - 1  # the tool first, which is most often the nearest
            due ^= 1 << index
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
            if touch - travel < self.least:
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
