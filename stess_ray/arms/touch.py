"""Tells allowed contacts from forbidden ones, by PyBullet's contact points and forces alone.

The hand may touch an object, up to a force. An object that it carries may be set on a body, and
touch no obstacle otherwise. Any other contact of the arm is forbidden.
"""

import math
from collections import deque
from collections.abc import Collection, Sequence
from typing import Any

from stess_ray.arms.clearance import DISTANCE, NORMAL
from stess_ray.arms.engine import bullet
from stess_ray.arms.urdf import LoadedArm
from stess_ray.clock import CONTROL_DT
from stess_ray.config.objects import FORCE_WINDOW, MAX_FORCE

FORCE = 9  # in a contact point. Two frictions follow, each with its direction.
_WINDOW = round(FORCE_WINDOW / CONTROL_DT)
_GRIPPING = 1.0  # N from each finger
_CARRIED_AFTER = 20  # ticks; until then the fingers are still turning it where it lies
_UPWARD = 0.9
_INSIDE = 0.005  # m from the edges, which rules out the top of a thin wall

type Party = tuple[int, int]
"""A body and its link."""


class _Object:
    def __init__(self) -> None:
        self.forces = deque([0.0] * _WINDOW, _WINDOW)
        self.gripped_ticks = 0
        self.leans_on = set[int]()
        """The bodies that it lay against when it was picked up, and has not left since."""


class TouchAudit:
    def __init__(
        self, client: int, arm: LoadedArm, hand: Collection[int], objects: Sequence[int]
    ) -> None:
        """`hand` has the links that may touch."""
        self._client, self._arm, self._hand, self._ids = client, arm, hand, objects
        self.forget()

    def forget(self) -> None:
        self._objects = {body: _Object() for body in self._ids}
        self.clear()

    def clear(self) -> None:
        self.touches, self.force = 0, 0.0
        self.offence: tuple[Party, Party] | None = None

    def is_forbidden(self, points: Sequence[Any]) -> bool:
        """Takes in one tick's contact points."""
        robot, objects, offence = self._arm.body, self._objects, None
        touched: dict[int, list[Any]] = {}
        for point in points:
            if robot in point[1:3] and (point[DISTANCE] <= 0 or point[FORCE]):
                link, other = _parties(point, robot)
                if other[0] in objects and link[1] in self._hand:
                    touched.setdefault(other[0], []).append(point)
                else:
                    offence = link, other
        for body, one in objects.items():
            if body in touched:
                offence = self._judge(body, touched[body], points) or offence
            else:
                one.gripped_ticks = 0
                one.forces.append(0.0)
        self.touches += bool(touched)
        self.offence = offence or self.offence
        return offence is not None

    def _judge(self, body: int, by_hand: list[Any], points: Sequence[Any]) -> Any:
        one, robot = self._objects[body], self._arm.body
        others = [point for point in points if body in point[1:3] and robot not in point[1:3]]
        # The two fingers' forces cancel in the sum. A wedge makes the others' larger than it.
        pushes = map(sum, zip(*(_force_on(point, body) for point in by_hand), strict=True))
        one.forces.append(max(math.hypot(*pushes), sum(point[FORCE] for point in others)))
        force = sum(one.forces) / _WINDOW
        self.force = max(self.force, force)
        if force >= MAX_FORCE:
            return _parties(by_hand[0], robot)

        grips = dict.fromkeys(self._arm.fingers, 0.0)
        for point in by_hand:
            if (link := _parties(point, robot)[0][1]) in grips:
                grips[link] += point[FORCE]
        is_gripped = min(grips.values(), default=0) > _GRIPPING
        one.gripped_ticks = one.gripped_ticks + 1 if is_gripped else 0
        near = {_parties(point, body)[1][0] for point in others}
        one.leans_on = near if one.gripped_ticks <= _CARRIED_AFTER else one.leans_on & near
        for point in others:
            carried, other = _parties(point, body)
            is_new = other[0] not in one.leans_on and other[0] not in self._objects
            if is_new and (point[DISTANCE] <= 0 or point[FORCE]) and not self._is_set(point, body):
                return carried, other
        return None

    def _is_set(self, point: Any, body: int) -> bool:
        """On top of the other body, and with its centre over that."""
        if point[NORMAL][2] * (1 if point[1] == body else -1) < _UPWARD:
            return False
        x, y, _ = bullet.getBasePositionAndOrientation(body, self._client)[0]
        low, high = bullet.getAABB(_parties(point, body)[1][0], -1, self._client)
        return min(x - low[0], high[0] - x, y - low[1], high[1] - y) > _INSIDE


def _parties(point: Any, first: int) -> tuple[Party, Party]:
    one, other = (point[1], point[3]), (point[2], point[4])
    return (one, other) if one[0] == first else (other, one)


def _force_on(point: Any, body: int) -> list[float]:
    """PyBullet gives the forces on a point's first body."""
    sign, (pressure, first, along, second, across) = 1 if point[1] == body else -1, point[FORCE:]
    parts = zip(point[NORMAL], along, across, strict=True)
    return [sign * (pressure * n + first * a + second * b) for n, a, b in parts]
