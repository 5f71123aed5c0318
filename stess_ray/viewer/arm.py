"""Draws the arm, its collision shapes and the objects."""

from collections.abc import Collection
from itertools import cycle
from typing import Any

import numpy as np
import trimesh
import viser

from stess_ray.arms.renderer import OBJECT_COLOURS
from stess_ray.config import Config
from stess_ray.poses import quaternion
from stess_ray.robots.solids import Primitive, surface_points
from stess_ray.safety.world import World
from stess_ray.viewer.looks import arm_looks, part_looks
from stess_ray.viewer.moments import Moment
from stess_ray.viewer.solids import hull, part_body_mesh
from stess_ray.viewer.style import BLUE, RED, wxyz

_STILL = 1e-5  # m or rad; a picture that does not change costs the browser nothing


class ArmDrawing:
    def __init__(
        self, scene: viser.SceneApi, config: Config, world: World, overlapping: Collection[str]
    ) -> None:
        self._scene, self._model = scene, world.model
        model, points = world.model, world.state["search"]["points"]
        self.links = [
            scene.add_frame(f"/arm/link{link}", show_axes=False) for link in range(model.joints + 1)
        ]
        for index, (link, mesh, colour) in enumerate(arm_looks(model)):
            self._add(f"/arm/link{link}/look{index}", mesh, color=colour)
        self.fingers = []
        for side, finger in enumerate(model.gripper.fingers if model.gripper else ()):
            name = f"/arm/link{finger.link}/finger{side}"
            self.fingers.append(scene.add_frame(name, show_axes=False))
            for index, (_, mesh, colour) in enumerate(part_looks(model, finger)):
                self._add(f"{name}/look{index}", mesh, color=colour)
        self.shapes = [
            self._add(
                f"/arm/link{part.link}/shape{index}",
                part_body_mesh(body, points),
                color=RED if part.name in overlapping else BLUE,
                opacity=0.35,
                visible=part.name in overlapping,
            )
            for index, (part, body) in enumerate(zip(model.parts, world.part_bodies, strict=True))
        ]
        self._switchable = [shape for shape in self.shapes if not shape.visible]
        self.objects = {
            one.name: self._add(
                f"/objects/{index}", hull(surface_points(Primitive(one, np.eye(4)))), color=colour
            )
            for index, (one, colour) in enumerate(zip(config.scene.objects, cycle(OBJECT_COLOURS)))
        }
        self._shown = np.empty(0)

    def show(self, moment: Moment) -> None:
        state = np.hstack([moment.q, moment.gap, *moment.objects.values()])
        if state.shape == self._shown.shape and np.abs(state - self._shown).max() < _STILL:
            return
        self._shown = state
        for link, pose in zip(self.links, self._model.link_poses(moment.q), strict=True):
            link.position, link.wxyz = pose[:3, 3], wxyz(quaternion(pose[:3, :3]))
        if gripper := self._model.gripper:
            for finger, direction in zip(self.fingers, gripper.directions, strict=True):
                finger.position = direction * moment.gap / 2
        for name, drawn in self.objects.items():
            drawn.visible = name in moment.objects
            if (row := moment.objects.get(name)) is not None:
                drawn.position, drawn.wxyz = row[:3], wxyz(row[3:])

    def show_shapes(self, is_on: bool) -> None:
        """Those that overlap something always show."""
        for shape in self._switchable:
            shape.visible = is_on

    def _add(self, name: str, mesh: trimesh.Trimesh, **style: Any) -> viser.MeshHandle:
        return self._scene.add_mesh_simple(
            name, mesh.vertices, mesh.faces, flat_shading=True, **style
        )
