"""What an arm looks like: its visual meshes where it has them, and its solids elsewhere."""

import io
import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import trimesh
import yourdfpy

from stess_ray.arrays import Array
from stess_ray.config.documents import read_text
from stess_ray.config.importers.urdf import read_urdf
from stess_ray.config.paths import find_file
from stess_ray.robots.model import Part, RobotModel
from stess_ray.robots.solids import surface_points
from stess_ray.viewer.solids import hull, unit_shape
from stess_ray.viewer.style import GREY, Colour

_log = logging.getLogger(__name__)
# It reports undeclared prefixes, which URDFs often have, and then reads the file all the same.
logging.getLogger("yourdfpy").addHandler(logging.NullHandler())
_TOOL = 110, 110, 120


class Look(NamedTuple):
    link: int
    mesh: trimesh.Trimesh
    """In that link's frame."""
    colour: Colour


def arm_looks(model: RobotModel) -> list[Look]:
    """All but a gripper's fingers."""
    own = _from_urdf(model)
    looks = [look for link in own.values() for look in link]
    drawn = {*own, model.gripper.settings.link} if model.gripper else {*own}
    for part in model.parts:
        if part.name not in drawn:
            looks += part_looks(model, part)
            drawn |= {part.name} if part.visuals else set()  # each part of a link has them all
    return looks


def part_looks(model: RobotModel, part: Part) -> list[Look]:
    if part.visuals:
        return [
            Look(part.link, mesh.apply_transform(pose), colour)
            for file, pose in part.visuals
            for mesh, colour in _read(Path(file), GREY)
        ]
    colour = GREY if part.name in model.chain.description.links else _TOOL
    return [Look(part.link, hull(surface_points(solid)), colour) for solid in part.solids]


def _from_urdf(model: RobotModel) -> dict[str, list[Look]]:
    """By link. A model keeps only the collision shapes of a user's URDF, so it is read again."""
    if not (name := model.settings.urdf):
        return {}
    try:
        path = find_file(name, Path.cwd(), "file")
        now, then = read_urdf(path), model.chain.description
        if (now.links, now.joints) != (then.links, then.joints):
            raise ValueError(f"{path} has changed since the run")
        text = io.BytesIO(read_text(path).lstrip().encode())
        robot = yourdfpy.URDF.load(text, build_scene_graph=False, load_meshes=False).robot
    except Exception as error:  # damage shows as nearly any kind
        _log.warning("warning: the arm is drawn by its collision geometry: %s", error)
        return {}
    looks, faults = {}, []
    palette = {material.name: material.color for material in robot.materials}
    for link in filter(lambda link: link.visuals and link.name in model.frames, robot.links):
        index, frame = model.frames[link.name]
        try:
            looks[link.name] = [
                Look(index, mesh.apply_transform(frame @ _origin(visual)), colour)
                for visual in link.visuals
                for mesh, colour in _meshes(visual, path.parent, palette)
            ]
        except Exception as error:
            faults.append((link.name, error))
    if faults:
        links = ", ".join(link for link, _ in faults)
        _log.warning("warning: drawing the collision geometry of %s: %s", links, faults[0][1])
    return looks


def _origin(visual: Any) -> Array:
    return np.eye(4) if visual.origin is None else visual.origin


def _meshes(
    visual: Any, folder: Path, palette: dict[str, Any]
) -> Iterator[tuple[trimesh.Trimesh, Colour]]:
    geometry, material = visual.geometry, visual.material
    paint = material and (material.color or palette.get(material.name))
    colour = _as_colour(255 * paint.rgba) if paint else GREY
    if geometry.mesh:
        scale = 1 if geometry.mesh.scale is None else geometry.mesh.scale
        for mesh, own_colour in _read(find_file(geometry.mesh.filename, folder), colour):
            yield mesh.apply_scale(scale), own_colour
        return
    if geometry.box:
        kind, scale = "box", geometry.box.size / 2
    elif cylinder := geometry.cylinder:
        kind, scale = "cylinder", (cylinder.radius, cylinder.radius, cylinder.length / 2)
    else:
        kind, scale = "sphere", geometry.sphere.radius
    yield unit_shape(kind).copy().apply_scale(scale), colour


def _read(file: Path, plain: Colour) -> list[tuple[trimesh.Trimesh, Colour]]:
    """Each material's triangles, in one colour. `plain` is for those that have none."""
    scene = trimesh.load_scene(file, process=False)
    found = []
    for mesh in (scene.convert_units("m") if scene.units else scene).dump():
        if isinstance(mesh, trimesh.Trimesh) and len(mesh.faces):
            paint: Any = getattr(mesh.visual, "material", mesh.visual)
            is_painted = getattr(mesh.visual, "defined", False)
            colour = _as_colour(paint.main_color) if is_painted else plain
            found.append((trimesh.Trimesh(mesh.vertices, mesh.faces, process=False), colour))
    if not found:
        raise ValueError(f"the mesh {file} is empty or damaged")
    return found


def _as_colour(rgba: Array) -> Colour:
    red, green, blue = map(int, np.clip(rgba[:3], 0, 255))
    return red, green, blue
