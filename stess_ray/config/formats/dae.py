"""COLLADA."""

from pathlib import Path
from xml.etree import ElementTree

from stess_ray.config.formats import common
from stess_ray.config.geometry import Geometry, require_few_enough

_OF_APPEARANCE = {
    *("library_images", "library_effects", "library_materials", "bind_material"),
    *("library_lights", "instance_light", "library_cameras", "instance_camera"),
    *("library_animations", "library_animation_clips", "extra"),
}


def read(file: Path) -> Geometry:
    with common.reading("it is cut off, or is not XML"):
        root = ElementTree.fromstring(file.read_bytes().lstrip())
    # trimesh skips either all that is broken or nothing, and materials often are.
    for parent in list(root.iter()):
        parent[:] = [one for one in parent if one.tag.rpartition("}")[2] not in _OF_APPEARANCE]
    _require_plain_surfaces(root)
    if root.find(".//{*}lines") is not None:
        common.warn(file, "its lines have no surface, and are left out")
    with common.reading():
        scene = common.load_scene(ElementTree.tostring(root), "dae", ignore_broken=False)
    return common.triangles_of(scene, file)


def _require_plain_surfaces(root: ElementTree.Element) -> None:
    if root.find(".//{*}instance_controller") is not None:
        raise ValueError("it has a skinned or morphed part; export it as a plain mesh")
    if root.find("{*}scene/{*}instance_visual_scene") is None:
        raise ValueError("it has no <scene>")
    faces = [*root.iterfind(".//{*}triangles"), *root.iterfind(".//{*}polylist")]
    counts = [one.get("count", "") for one in faces]
    require_few_enough(sum(map(int, filter(str.isdecimal, counts))), "faces")
    for mesh in root.iterfind(".//{*}mesh"):
        positions = mesh.iterfind("{*}vertices/{*}input[@semantic='POSITION']")
        names = {one.get("source") for one in positions}
        for source in mesh.iterfind("{*}source"):
            numbers = source.findtext("{*}float_array", "")
            if f"#{source.get('id')}" in names and "nan" in numbers.lower():
                raise ValueError("a vertex is not finite")  # pycollada would put it at 0
