"""Shows an arm and its objects, in pictures or among obstacles in a window.

It has a PyBullet client of its own, so looking at an episode cannot change it.
"""

import math
import os
import sys
import weakref
from collections.abc import Iterator, Mapping
from itertools import cycle
from typing import Any

import numpy as np

from stess_ray.arms.engine import bullet, silenced
from stess_ray.arms.urdf import LoadedArm, load_visible
from stess_ray.arrays import Array
from stess_ray.config import Config, ConfigError
from stess_ray.config.obstacles import Obstacle
from stess_ray.config.shapes import ConvexShape
from stess_ray.config.surfaces import Mesh, Points
from stess_ray.drawing.scenery import Lens, placed
from stess_ray.drawing.triangles import Skin, skin_of, thinned
from stess_ray.poses import quaternion
from stess_ray.robots import RobotModel

Colour = tuple[int, ...]

OBJECT_COLOURS = (200, 60, 160), (70, 170, 230), (130, 90, 40), (120, 120, 120)
_TABLE, _OBSTACLE, _CLOUD = (250, 250, 250, 255), (245, 200, 110, 110), (190, 130, 30)
_MOST_TRIANGLES, _MOST_POINTS = 30_000, 30_000  # of one obstacle in the window
_TRIANGLES_IN_A_SHAPE = 2700  # PyBullet on macOS takes 8,192 vertices
_AWAY = 0, 0, -1e5
_STDOUT = 1


def has_display() -> bool:
    return sys.platform != "linux" or bool(os.environ.get("DISPLAY"))


class Renderer:
    """One PyBullet client with the arm, the objects or both."""

    def __init__(self, config: Config, connection: int = bullet.DIRECT) -> None:
        self._config = config
        self._client = bullet.connect(connection)
        self.close = weakref.finalize(self, _disconnect, self._client)
        self._model: RobotModel | None = None
        self._arm: LoadedArm | None = None
        self._objects: list[int] = []

    def show_arm(self, model: RobotModel, q: Array, gap: float = 0.0) -> None:
        if model is not self._model or not self._arm:
            if self._arm:
                self._call(bullet.removeBody, self._arm.body)
            with silenced(_STDOUT):
                self._model, self._arm = model, load_visible(model, self._client)
        for joint, position in zip(self._arm.joints, q, strict=True):
            self._call(bullet.resetJointState, self._arm.body, joint, position)
        for joint in self._arm.fingers:
            self._call(bullet.resetJointState, self._arm.body, joint, gap / 2)

    def show_objects(self, poses: Array) -> None:
        """A row for each of `scene.objects`."""
        self._objects = self._objects or [
            self._add((*colour, 255), **_mesh(skin_of(one.at_origin())))
            for one, colour in zip(self._config.scene.objects, cycle(OBJECT_COLOURS))
        ]
        for body, pose in zip(self._objects, poses, strict=True):
            self._call(bullet.resetBasePositionAndOrientation, body, pose[:3], pose[3:])

    def photograph(self, camera: Camera) -> tuple[Array, Array]:
        """RGB, and a depth that is infinite where there is nothing. It needs no display."""
        (width, height), near, far = camera.lens.size, camera.lens.near, camera.lens.far
        _, _, rgba, depth, body = self._call(
            bullet.getCameraImage,
            *(width, height, camera.view, camera.projection),
            lightDirection=camera.light,
            renderer=bullet.ER_TINY_RENDERER,
        )
        # A PyBullet that was compiled without NumPy returns flat tuples.
        rgba = np.asarray(rgba, np.uint8).reshape(height, width, 4)
        metres = near * far / (far - (far - near) * np.asarray(depth))
        return rgba[..., :3], np.where(np.less(body, 0), np.inf, metres).reshape(height, width)

    def _add(self, colour: Colour, **geometry: Any) -> int:
        shape = self._call(bullet.createVisualShape, **geometry, rgbaColor=_shares(colour))
        return self._call(
            bullet.createMultiBody, baseVisualShapeIndex=shape, useMaximalCoordinates=True
        )

    def _call(self, function: Any, *arguments: Any, **keywords: Any) -> Any:
        return function(*arguments, **keywords, physicsClientId=self._client)


class Camera:
    """Looks at `target` so that a ball of `radius` around it fills the picture's height."""

    def __init__(
        self, size: tuple[int, int], target: Array, radius: float, yaw: float, pitch: float
    ) -> None:
        """Angles are in degrees, as in PyBullet. A pitch of -90 gives a map."""
        is_map = pitch == -90
        opening = 2 if is_map else 30
        self.target, self.yaw, self.pitch = target, yaw, pitch
        self.radius, distance = radius, radius / math.sin(math.radians(opening / 2))
        near, far = distance / 4, distance + 10
        self.view = bullet.computeViewMatrixFromYawPitchRoll(target, distance, yaw, pitch, 0, 2)
        self.projection = bullet.computeProjectionMatrixFOV(opening, size[0] / size[1], near, far)
        view, projection = (np.reshape(matrix, (4, 4)) for matrix in (self.view, self.projection))
        x, y, _, w = (view @ projection).T  # OpenGL stores both by columns
        rows = (w + x) * size[0] / 2, (w - y) * size[1] / 2, w, w
        matrix = np.array(rows)
        if is_map:  # so that walls are lines; PyBullet's own picture has a little perspective
            matrix[:3] += np.outer([*np.divide(size, 2), 1], (0, 0, 0, distance) - w)
        self.lens = Lens(matrix, size, near, far)
        self.light = view[:3, :3] @ (-0.3, 0.6, 1)  # from over the viewer's left shoulder


class Window(Renderer):
    """PyBullet's own window, whose view the mouse can turn. A process can have only one."""

    def __init__(self, config: Config, camera: Camera) -> None:
        if not has_display():
            raise ConfigError("a window needs a display, and DISPLAY is not set; record a video")
        view = 1.6 * camera.radius, camera.yaw, camera.pitch, camera.target
        with silenced(_STDOUT):  # it lists its threads and its graphics driver
            super().__init__(config, bullet.GUI)
            for feature in (bullet.COV_ENABLE_GUI, bullet.COV_ENABLE_SHADOWS):
                self._call(bullet.configureDebugVisualizer, feature, 0)
            self._call(bullet.resetDebugVisualizerCamera, *view)
            self._call(bullet.removeAllUserDebugItems)  # returns once the window has been drawn
        self._goal: int | None = None
        self._caption = -1
        self._shown: dict[str, tuple[Obstacle, Array, list[int]]] = {}

    def show_obstacles(self, obstacles: Mapping[str, Obstacle], poses: Array) -> None:
        """The first is the table, if there is one. Only what has changed is sent again."""
        for name, (shown, _, ids) in list(self._shown.items()):
            if name not in obstacles or not _has_same_shape(shown, obstacles[name]):
                del self._shown[name]
                self._remove(shown, ids)
        are_many = len(obstacles) - len(self._shown) > 1
        if are_many:  # or it would draw the window after each
            self._call(bullet.configureDebugVisualizer, bullet.COV_ENABLE_RENDERING, 0)
        tables = self._config.scene.table_height is not None
        for index, ((name, one), pose) in enumerate(zip(obstacles.items(), poses, strict=True)):
            _, shown_pose, ids = self._shown.get(name, (one, None, []))
            if shown_pose is not None and np.array_equal(shown_pose, pose):
                continue
            if isinstance(one, Points):
                self._remove(one, ids)
                ids = self._show_cloud(one, pose)
            else:
                colour = _TABLE if index < tables else _OBSTACLE
                skins = _skins(one, len(obstacles))
                ids = ids or [self._add(colour, **_mesh(skin)) for skin in skins]
                where = pose[3], quaternion(pose[:3].T)
                for body in ids:
                    self._call(bullet.resetBasePositionAndOrientation, body, *where)
            self._shown[name] = one, pose.copy(), ids
        if are_many:
            self._call(bullet.configureDebugVisualizer, bullet.COV_ENABLE_RENDERING, 1)

    def begin(self, goal: Array | None, colour: Colour) -> None:
        """Wipe the path, and mark the goal. Show the obstacles afterwards, as clouds go too."""
        self._call(bullet.removeAllUserDebugItems)
        self._caption = -1
        self._shown = {name: row for name, row in self._shown.items() if row[0].shape != "points"}
        if goal is None:
            return
        if self._goal is None:
            radius = self._config.task.tolerance
            self._goal = self._add((*colour, 255), shapeType=bullet.GEOM_SPHERE, radius=radius)
        self._call(bullet.resetBasePositionAndOrientation, self._goal, goal, (0, 0, 0, 1))

    def line(self, start: Array, end: Array, colour: Colour) -> None:
        self._call(bullet.addUserDebugLine, start, end, _shares(colour), 4)

    def caption(self, text: str, position: Array, colour: Colour) -> None:
        self._caption = self._call(
            bullet.addUserDebugText,
            *(text, position, _shares(colour), 1.3),
            replaceItemUniqueId=self._caption,
        )

    def _remove(self, obstacle: Obstacle, ids: list[int]) -> None:
        """A body is moved away, as `removeBody` wipes the wrong one from the window."""
        for number in ids:
            if isinstance(obstacle, Points):
                self._call(bullet.removeUserDebugItem, number)
            else:
                self._call(bullet.resetBasePositionAndOrientation, number, _AWAY, (0, 0, 0, 1))

    def _show_cloud(self, cloud: Points, pose: Array) -> list[int]:
        """As dots. PyBullet never frees a shape, so a stream of clouds would use up its memory."""
        if not len(points := placed(thinned(cloud.geometry, _MOST_POINTS).vertices, pose)):
            return []
        heights = (points[:, 2:] - points[:, 2].min()) / (np.ptp(points[:, 2]) + 1e-9)
        colours = (0.6 + 0.7 * heights) * _shares(_CLOUD)
        return [self._call(bullet.addUserDebugPoints, points.tolist(), colours.tolist(), 2)]

    def _call(self, function: Any, *arguments: Any, **keywords: Any) -> Any:
        """Closing the window interrupts the program, as Ctrl-C does."""
        with silenced(_STDOUT):
            try:
                return super()._call(function, *arguments, **keywords)
            except bullet.error:
                if bullet.isConnected(self._client):
                    raise
                raise KeyboardInterrupt from None


def _shares(colour: Colour) -> list[float]:
    return [part / 255 for part in colour]


def _has_same_shape(one: Obstacle, other: Obstacle) -> bool:
    """`Geometry`'s own comparison would read all its data."""
    sizes = "shape", "size", "radius", "length"
    return one is other or (
        getattr(one, "geometry", None) is getattr(other, "geometry", None)
        and all(getattr(one, size, None) == getattr(other, size, None) for size in sizes)
    )


def _skins(obstacle: Mesh | ConvexShape, among: int) -> Iterator[Skin]:
    """Each is small enough for one shape. A mesh may be open, so it gets both of its sides."""
    if not isinstance(obstacle, Mesh):
        yield skin_of(obstacle, among)
        return
    fewer = thinned(obstacle.geometry, _MOST_TRIANGLES)
    corners = fewer.vertices[fewer.triangles]
    corners = np.concatenate([corners, corners[:, ::-1]])
    for first in range(0, len(corners), _TRIANGLES_IN_A_SHAPE):
        some = corners[first : first + _TRIANGLES_IN_A_SHAPE]
        normals = np.cross(some[:, 1] - some[:, 0], some[:, 2] - some[:, 0])
        normals /= np.linalg.norm(normals, axis=1, keepdims=True) + 1e-30
        yield Skin(some.reshape(-1, 3), normals.repeat(3, axis=0), np.arange(3 * len(some)))


def _mesh(skin: Skin) -> dict[str, Any]:
    """PyBullet's own round shapes are drawn crudely."""
    lists = skin.vertices.tolist(), skin.normals.tolist(), skin.triangles.ravel().tolist()
    keys = "vertices", "normals", "indices"
    return {"shapeType": bullet.GEOM_MESH} | dict(zip(keys, lists, strict=True))


def _disconnect(client: int) -> None:
    if bullet.isConnected(client):
        with silenced(_STDOUT):
            bullet.disconnect(client)
