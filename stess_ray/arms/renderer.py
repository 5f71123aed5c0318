"""Shows an arm among obstacles, in pictures or in a window. Nothing here is simulated.

It has a PyBullet client of its own, so looking at an episode cannot change it.
"""

import math
import os
import sys
import weakref
from itertools import cycle
from typing import Any

import numpy as np

from stess_ray.arms.engine import bullet, silenced
from stess_ray.arms.urdf import LoadedArm, load_visible
from stess_ray.arrays import Array
from stess_ray.config import Config, ConfigError
from stess_ray.jit import Record, Records
from stess_ray.poses import quaternion
from stess_ray.robots import RobotModel
from stess_ray.scene.bodies import CYLINDER, pack_obstacle

Colour = tuple[int, ...]

# Only the window honours the obstacles' opacity.
_TABLE, _OBSTACLE = (250, 250, 250, 255), (245, 200, 110, 170)
OBJECT_COLOURS = (200, 60, 160), (70, 170, 230), (130, 90, 40), (120, 120, 120)
_SHAPE_FIELDS = ["core", "half_size", "radius"]
_STDOUT = 1


def has_display() -> bool:
    return sys.platform != "linux" or bool(os.environ.get("DISPLAY"))


class Renderer:
    """One PyBullet client with the arm, the obstacles or both."""

    def __init__(self, config: Config, connection: int = bullet.DIRECT) -> None:
        self._config = config
        self._client = bullet.connect(connection)
        self.close = weakref.finalize(self, _disconnect, self._client)
        self._model: RobotModel | None = None
        self._arm: LoadedArm | None = None
        self._bodies: Records = None
        self._ids: list[int] = []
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
            self._add((*colour, 255), **_geometry(pack_obstacle(one.at_origin())[0], 24))
            for one, colour in zip(self._config.scene.objects, cycle(OBJECT_COLOURS))
        ]
        for body, pose in zip(self._objects, poses, strict=True):
            self._call(bullet.resetBasePositionAndOrientation, body, pose[:3], pose[3:])

    def show_obstacles(self, bodies: Records) -> bool:
        """`bodies` begins with the table, if there is one. Returns whether anything changed."""
        shown, self._bodies = self._bodies, bodies.copy()
        if shown is not None and np.array_equal(shown[_SHAPE_FIELDS], bodies[_SHAPE_FIELDS]):
            moved = np.flatnonzero((shown["pose"] != bodies["pose"]).any(axis=(1, 2)))
            for index in moved:
                pose = _pose(bodies[index])
                self._call(bullet.resetBasePositionAndOrientation, self._ids[index], *pose)
            return bool(len(moved))
        self._call(bullet.configureDebugVisualizer, bullet.COV_ENABLE_RENDERING, 0)
        for body in self._ids:
            self._call(bullet.removeBody, body)
        tables = self._config.scene.table_height is not None
        sides = 24 if len(bodies) < 500 else 8  # 10,000 smooth spheres would take 3 GB
        self._ids = [
            self._add(
                _TABLE if index < tables else _OBSTACLE, *_pose(body), **_geometry(body, sides)
            )
            for index, body in enumerate(bodies)
        ]
        self._call(bullet.configureDebugVisualizer, bullet.COV_ENABLE_RENDERING, 1)
        return True

    def photograph(self, camera: Camera, scale: int = 1) -> tuple[Array, Array]:
        """RGB, and a depth that is infinite where there is nothing. It needs no display."""
        width, height = (scale * side for side in camera.size)
        _, _, rgba, depth, body = self._call(
            bullet.getCameraImage,
            *(width, height, camera.view, camera.projection),
            lightDirection=camera.light,
            renderer=bullet.ER_TINY_RENDERER,
        )
        # A PyBullet that was compiled without NumPy returns flat tuples.
        rgba = np.asarray(rgba, np.uint8).reshape(height, width, 4)
        return rgba[..., :3], np.where(np.less(body, 0), np.inf, depth).reshape(height, width)

    def _add(
        self, colour: Colour, position: Any = (0, 0, 0), quat: Any = (0, 0, 0, 1), **geometry: Any
    ) -> int:
        shape = self._call(bullet.createVisualShape, **geometry, rgbaColor=_shares(colour))
        return self._call(
            bullet.createMultiBody,
            baseVisualShapeIndex=shape,
            basePosition=position,
            baseOrientation=quat,
            useMaximalCoordinates=True,
        )

    def _call(self, function: Any, *arguments: Any, **keywords: Any) -> Any:
        return function(*arguments, **keywords, physicsClientId=self._client)


class Camera:
    """Looks at `target` so that a ball of `radius` around it fills the picture's height."""

    def __init__(
        self, size: tuple[int, int], target: Array, radius: float, yaw: float, pitch: float
    ) -> None:
        """Angles are in degrees, as in PyBullet. A pitch of -90 gives a map."""
        opening = 2 if pitch == -90 else 30
        self.size, self.target, self.yaw, self.pitch = size, target, yaw, pitch
        self.radius, distance = radius, radius / math.sin(math.radians(opening / 2))
        self.view = bullet.computeViewMatrixFromYawPitchRoll(target, distance, yaw, pitch, 0, 2)
        self.projection = bullet.computeProjectionMatrixFOV(
            opening, size[0] / size[1], distance / 4, distance + 10
        )
        view, projection = (np.reshape(matrix, (4, 4)) for matrix in (self.view, self.projection))
        self._to_clip = view @ projection  # OpenGL stores both by columns
        self.light = view[:3, :3] @ (-0.3, 0.6, 1)  # from over the viewer's left shoulder

    def pixels(self, points: Array) -> Array:
        """Where points of the world are in the picture, from its top left corner, and how deep."""
        clip = points @ self._to_clip[:3] + self._to_clip[3]
        return (clip[:, :3] / clip[:, 3:] * (1, -1, 1) + 1) / 2 * (*self.size, 1)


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

    def begin(self, goal: Array | None, colour: Colour) -> None:
        """Wipe the path, and mark the goal."""
        self._call(bullet.removeAllUserDebugItems)
        self._caption = -1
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


def _pose(body: Record) -> tuple[Array, Array]:
    return body["pose"][3], quaternion(body["pose"][:3].T)


def _geometry(body: Record, sides: int) -> dict[str, Any]:
    half, radius = body["half_size"], body["radius"]
    if body["core"] == CYLINDER:
        return _cylinder(half[0], half[2], sides)
    if not radius:
        return {"shapeType": bullet.GEOM_BOX, "halfExtents": half}
    north = np.linspace(0, np.pi / 2, sides // 4 + 1)
    latitudes = np.concatenate([north - np.pi / 2, north])
    normals = np.column_stack([np.cos(latitudes), np.sin(latitudes)])
    centres = np.repeat([[0, -half[2]], [0, half[2]]], len(north), axis=0)
    return _turned(centres + radius * normals, normals, sides)


def _cylinder(radius: float, half_length: float, sides: int) -> dict[str, Any]:
    profile = np.array([[0, -1], [1, -1], [1, -1], [1, 1], [1, 1], [0, 1]]) * (radius, half_length)
    return _turned(profile, np.repeat([[0, -1], [1, 0], [0, 1]], 2, axis=0), sides)


def _turned(profile: Array, normals: Array, sides: int) -> dict[str, Any]:
    """A mesh from (r, z) points turned about z. PyBullet's own round shapes are drawn crudely."""
    angles = np.linspace(0, 2 * np.pi, sides + 1)
    around = np.column_stack([np.cos(angles), np.sin(angles), np.ones_like(angles)])
    vertices, normals = (
        (rz[:, None, [0, 0, 1]] * around).reshape(-1, 3).tolist() for rz in (profile, normals)
    )
    corners = np.arange(len(vertices)).reshape(len(profile), -1)[:-1, :-1, None]
    triangles = corners + np.array([0, 1, sides + 2, 0, sides + 2, sides + 1])
    mesh = {"vertices": vertices, "normals": normals, "indices": triangles.ravel().tolist()}
    return {"shapeType": bullet.GEOM_MESH} | mesh


def _disconnect(client: int) -> None:
    if bullet.isConnected(client):
        with silenced(_STDOUT):
            bullet.disconnect(client)
