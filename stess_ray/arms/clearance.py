"""The least distance on PyBullet's meshes over every tick, without measuring every pair each tick.

PyBullet is asked about a pair at a tick only if the bound on its gap there is below the least
distance so far. Most of that waits for the end of a step: the last tick is often the nearest, and
then one question settles all the ticks before it. None of the filter's shapes is used.
"""

import math

import numpy as np

from stess_ray.arms import gap_bounds
from stess_ray.arms.engine import bullet
from stess_ray.arms.gap_bounds import (
    ALMOST_TOUCHING,
    HORIZON,
    NORMAL_ERROR,
    POSES,
    TICKS,
    TRACK,
    VIEW,
    Slab,
)
from stess_ray.arms.urdf import BASE, LoadedArm
from stess_ray.arrays import Array
from stess_ray.poses import as_rows, pose_at
from stess_ray.robots import RobotModel
from stess_ray.robots.kinematics import CHAIN, install_chain
from stess_ray.robots.pairs import self_collision_pairs
from stess_ray.scene.vectors import ZERO

NORMAL, DISTANCE = 7, 8  # in PyBullet's contact points

_PRECISION = 1e-5  # m; without any, an arm that leans on something would be measured in each tick
_SKIN = 0.12  # m around a link in which obstacles are listed
_PADDING = 0.003  # m around a part, for the margin that PyBullet adds
_RANGE = 0.3  # m up to which a pair is measured
_MANY_TRACKS = 256


class ClearanceMeter:
    """Links are numbered as in PyBullet, where each part is one."""

    def __init__(self, client: int, arm: LoadedArm, model: RobotModel) -> None:
        self._client, self._robot, parts = client, arm.body, model.parts
        self._joints = arm.joints
        self.passed_over = {arm.body}
        """The bodies that are no obstacles."""
        self._chains, self._poses = np.zeros(1, CHAIN), np.zeros(POSES)
        install_chain(self._chains[0], model)
        moving = [(None, index) for index, part in enumerate(parts) if part.link]
        pairs = [*moving, *self_collision_pairs(model).guarded]
        self._first_pairs: list[tuple[int, int | None, int]] = [
            (arm.links[far], None, BASE)
            if near is None
            else (arm.links[far], arm.body, arm.links[near])
            for near, far in pairs
        ]
        self._views, self._first_tracks = np.zeros(len(pairs), VIEW), np.zeros(len(pairs), TRACK)
        for view, (near, far) in zip(self._views, pairs, strict=True):
            view["among_obstacles"], view["link"] = near is None, parts[far].link
            view["seen_from"] = 0 if near is None else parts[near].link
            points = parts[far].enclosing_points()
            low, high = points.min(axis=0) - _PADDING, points.max(axis=0) + _PADDING
            view["local"], view["half_size"] = as_rows(pose_at((low + high) / 2)), (high - low) / 2
            view["inside"] = points.mean(axis=0), parts[near or 0].enclosing_points().mean(axis=0)
            view["radius"] = np.linalg.norm(high - low) / 2
        self._first_tracks["view_index"] = range(len(pairs))
        self._first_tracks["is_unlisted"] = self._views["among_obstacles"]
        self._first_tracks[["touch", "gap"]] = -math.inf, -math.inf
        self.least, self.nearest = HORIZON, (BASE, arm.body, BASE)
        """The least distance, and between which link, which body and which link of that."""
        self.forget()

    def forget(self) -> None:
        """Measure everything anew, as something has jumped. Ticks that are not settled are lost."""
        self._tracks, self._views["travel"] = self._first_tracks.copy(), 0
        self._pairs = self._first_pairs.copy()
        """For each track: the part's link, and the other body and its link."""
        self._listed: dict[int, set[int]] = {}
        self._most_tracks = math.inf
        self.waiting: list[Array] = []
        """The joints at the ticks that `least` may not cover yet."""

    def measure(self, q: Array, obstacle_travel: float = 0.0) -> None:
        """PyBullet's robot stands at `q`, and no obstacle has moved farther since the last call."""
        tick = len(self.waiting)
        self.waiting.append(q)
        if gap_bounds.add_tick(
            self._chains, self._views, self._tracks, self._poses, q, tick, obstacle_travel
        ):
            self._measure_doubts(look_back=False)
        if obstacle_travel or tick + 1 == TICKS:  # only the arm can be put back to an earlier tick
            self.settle()

    def settle(self) -> None:
        """Make `least` cover every tick so far. Call it before an obstacle changes."""
        if not self.waiting:
            return
        self._measure_doubts(look_back=True)
        self.waiting.clear()
        # In a dense scene, the tracks of the obstacles that were passed pile up.
        self._most_tracks = min(self._most_tracks, _MANY_TRACKS + 2 * len(self._pairs))
        if len(self._pairs) > self._most_tracks:
            self.forget()

    def _measure_doubts(self, look_back: bool) -> None:
        ticks, state = len(self.waiting), None
        posed_at, below = ticks - 1, HORIZON if look_back else ALMOST_TOUCHING
        while True:
            doubtful = min(below, self.least - _PRECISION)
            index, tick = gap_bounds.most_doubtful(self._tracks, ticks, doubtful, look_back)
            if index < 0:
                break
            if tick != posed_at:
                state = state or bullet.getJointStatesMultiDof(
                    self._robot, self._joints, self._client
                )
                self._pose(self.waiting[tick][:, None].tolist())
                posed_at = tick
            link, body, other_link = self._pairs[index]
            slab = self._list(index, link) if body is None else self._gap(link, body, other_link)
            gap_bounds.add_measurement(
                self._views, self._tracks, self._poses, ticks, index, tick, *slab
            )
        if state:
            self._pose([joint[0] for joint in state], [joint[1] for joint in state])

    def _pose(self, *positions_and_velocities: list[list[float]]) -> None:
        bullet.resetJointStatesMultiDof(
            self._robot, self._joints, *positions_and_velocities, physicsClientId=self._client
        )

    def _gap(self, link: int, body: int, other_link: int) -> Slab:
        points = bullet.getClosestPoints(
            self._robot, body, _RANGE, link, other_link, physicsClientId=self._client
        )
        normal, gap, other_gap = ZERO, _RANGE, _RANGE
        for point in points:
            if point[DISTANCE] < gap:
                normal, gap = point[NORMAL], point[DISTANCE]
        for point in points:  # a part may have several shapes
            if math.dist(point[NORMAL], normal) > NORMAL_ERROR:
                other_gap = min(other_gap, point[DISTANCE])
        if gap < self.least:
            self.least = gap
            self.nearest = (other_link, body, link) if body == self._robot else (link, body, BASE)
        return normal, gap, other_gap

    def _list(self, index: int, link: int) -> Slab:
        """Give the obstacles near the link tracks of their own."""
        low, high = bullet.getAABB(self._robot, link, self._client)
        box = [value - _SKIN for value in low], [value + _SKIN for value in high]
        listed = self._listed.setdefault(link, self.passed_over.copy())
        near = {body for body, _ in bullet.getOverlappingObjects(*box, self._client) or ()}
        if bodies := sorted(near - listed):
            listed.update(bodies)
            self._pairs += [(link, body, BASE) for body in bodies]
            self._tracks = self._tracks.take([*range(len(self._tracks)), *[index] * len(bodies)])
            self._tracks["is_unlisted"][-len(bodies) :] = False
        return ZERO, _SKIN, _SKIN
