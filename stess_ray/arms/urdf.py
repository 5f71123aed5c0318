"""Loads a model into PyBullet, by way of a URDF that is written for it.

The joints have no stops, which would hide from an audit that the filter crossed a limit.
"""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple
from xml.sax.saxutils import quoteattr

import numpy as np

from stess_ray.arms.engine import bullet
from stess_ray.arrays import Array
from stess_ray.cache import digest
from stess_ray.config.geometry import Geometry
from stess_ray.config.shapes import Box, ConvexShape, Cylinder, Sphere
from stess_ray.poses import pose_at, quaternion
from stess_ray.robots import RobotModel
from stess_ray.robots.inertia import Inertia
from stess_ray.robots.model import Part
from stess_ray.robots.solids import SKIN, Primitive, surface_points

BASE = -1

_WEIGHTLESS = 1e-14
_FINGER_MASS, _FINGER_MOMENT = 0.03, 1e-5
_WHITE, _LINK, _TOOL = "1 1 1 1", "0.6 0.68 0.78 1", "0.35 0.35 0.4 1"


class LoadedArm(NamedTuple):
    """In PyBullet's numbers."""

    body: int
    joints: tuple[int, ...]
    links: list[int]
    """Of each part."""
    fingers: tuple[int, ...]
    """A gripper's two links, which are also their joints."""


def load_solid(model: RobotModel, client: int) -> LoadedArm:
    """With its collision shapes."""
    return _load(model, client, _collisions)


def load_visible(model: RobotModel, client: int) -> LoadedArm:
    """Only to be looked at."""
    return _load(model, client, _visuals)


def load_object(shape: ConvexShape, mass: float, among_meshes: bool, client: int) -> int:
    """With faces, which only a URDF can give it. Without them it sinks into a mesh as it slides.

    A cylinder has faces only as a prism of 32 sides, which PyBullet then grows like any hull.
    """
    flags = bullet.URDF_INITIALIZE_SAT_FEATURES | bullet.URDF_USE_IMPLICIT_CYLINDER * (
        not among_meshes
    )
    if among_meshes and isinstance(shape, Cylinder):
        shape = shape.model_copy(
            update={"radius": shape.radius - SKIN, "length": shape.length - 2 * SKIN}
        )
    collision = f"<collision><geometry>{_primitive(shape)}</geometry></collision>"
    link = f'<link name="object">{_inertial(np.eye(4), mass, 1)}{collision}</link>'
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "object.urdf")).write_text(f'<robot name="object">{link}</robot>')
        return bullet.loadURDF(
            str(path), useMaximalCoordinates=True, flags=flags, physicsClientId=client
        )


def set_inertias(arm: LoadedArm, inertias: Sequence[Inertia], client: int) -> None:
    """The model's own, or multiples of them."""
    for link, (mass, _, tensor) in zip(arm.joints, inertias, strict=True):
        moments = np.linalg.eigvalsh(tensor)
        bullet.changeDynamics(arm.body, link, mass=mass, physicsClientId=client)
        bullet.changeDynamics(arm.body, link, localInertiaDiagonal=moments, physicsClientId=client)


def collision_shape(shape: ConvexShape, client: int) -> int:
    size: dict[str, object]
    match shape:
        case Sphere():
            kind, size = bullet.GEOM_SPHERE, {"radius": shape.radius}
        case Box():
            kind, size = bullet.GEOM_BOX, {"halfExtents": np.array(shape.size) / 2}
        case _:
            kind = bullet.GEOM_CYLINDER if shape.shape == "cylinder" else bullet.GEOM_CAPSULE
            size = {"radius": shape.radius, "height": shape.length}
    return bullet.createCollisionShape(kind, **size, physicsClientId=client)


def mesh_shape(mesh: Geometry, client: int) -> int:
    """Of its own triangles, and not their hull. Through a file, PyBullet takes any number."""
    import trimesh

    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, f"{mesh.digest}.stl")
        trimesh.Trimesh(mesh.vertices, mesh.triangles, process=False).export(file)
        return bullet.createCollisionShape(
            bullet.GEOM_MESH,
            fileName=str(file),
            flags=bullet.GEOM_FORCE_CONCAVE_TRIMESH,
            physicsClientId=client,
        )


def _inertial(frame: Array, mass: float, moment: float) -> str:
    """PyBullet's reader drops moments that it doubts, so `set_inertias` gives them afterwards."""
    moments = f'ixx="{moment}" iyy="{moment}" izz="{moment}" ixy="0" ixz="0" iyz="0"'
    return f'<inertial>{_origin(frame)}<mass value="{mass}"/><inertia {moments}/></inertial>'


def _principal_frame(inertia: Inertia) -> Array:
    axes = np.linalg.eigh(inertia.tensor)[1]
    return pose_at(inertia.centre, axes * np.sign(np.linalg.det(axes)))


def _load(
    model: RobotModel, client: int, shapes: Callable[[RobotModel, Part, Path], Iterator[str]]
) -> LoadedArm:
    """Each of the model's links holds its first part, and the others are welded to it."""
    with tempfile.TemporaryDirectory() as folder:
        contents, joints, homes = {f"link{i}": "" for i in range(model.joints + 1)}, [], []
        for index, (mount, slides) in enumerate(zip(model.mounts, model.slides, strict=True)):
            kind = "prismatic" if slides else "continuous"
            joints.append(_joint(kind, f"link{index}", f"link{index + 1}", mount))
        for index, part in enumerate(model.parts):
            if (home := f"link{part.link}") in homes:
                home = f"part{index}"
                joints.append(_joint("fixed", f"link{part.link}", home, np.eye(4)))
            contents[home] = "".join(shapes(model, part, Path(folder)))
            homes.append(home)
        inertials = dict.fromkeys(contents, _inertial(np.eye(4), _WEIGHTLESS, _WEIGHTLESS))
        for index, inertia in enumerate(model.inertias, start=1):
            inertials[f"link{index}"] = _inertial(_principal_frame(inertia), 1, 1)
        fingers: list[str] = []
        if gripper := model.gripper:
            for finger, direction in zip(gripper.fingers, gripper.directions, strict=True):
                fingers.append(name := f"finger{len(fingers)}")
                contents[name] = "".join(shapes(model, finger, Path(folder)))
                centre = pose_at(finger.enclosing_points().mean(axis=0))
                inertials[name] = _inertial(centre, _FINGER_MASS, _FINGER_MOMENT)
                joints.append(
                    _slide(f"link{finger.link}", name, direction, gripper.settings.stroke)
                )
        links = [f'<link name="{n}">{inertials[n]}{contents[n]}</link>' for n in contents]
        path = Path(folder, "arm.urdf")
        text = f'<robot name="arm">{"".join(links + joints)}</robot>'
        # PyBullet breaks a line of more than 8,191 characters, even in the middle of a number.
        path.write_text(text.replace("><", ">\n<"), encoding="utf-8")
        body = bullet.loadURDF(
            *(str(path), model.base[:3, 3], quaternion(model.base[:3, :3])),
            useFixedBase=True,
            flags=bullet.URDF_USE_SELF_COLLISION
            | bullet.URDF_USE_IMPLICIT_CYLINDER
            | bullet.URDF_USE_INERTIA_FROM_FILE,
            physicsClientId=client,
        )
    numbers = {"link0": BASE} | {
        bullet.getJointInfo(body, index, client)[1].decode(): index for index in range(len(joints))
    }
    moving = tuple(numbers[f"link{index + 1}"] for index in range(model.joints))
    return LoadedArm(
        body, moving, [numbers[home] for home in homes], tuple(numbers[name] for name in fingers)
    )


def _slide(parent: str, child: str, direction: Array, stroke: float) -> str:
    return (
        f'<joint name="{child}" type="prismatic"><parent link="{parent}"/><child link="{child}"/>'
        f'<axis xyz="{_words(*direction)}"/>'
        f'<limit lower="0" upper="{stroke}" effort="0" velocity="0"/></joint>'
    )


def _joint(kind: str, parent: str, child: str, pose: Array) -> str:
    no_stops = '<limit lower="1" upper="-1" effort="0" velocity="0"/>' * (kind == "prismatic")
    return (
        f'<joint name="{child}" type="{kind}"><parent link="{parent}"/><child link="{child}"/>'
        f'{_origin(pose)}<axis xyz="0 0 1"/>{no_stops}</joint>'
    )


def _origin(pose: Array) -> str:
    """Yaw first, and the other angles from what it leaves, which also holds at a pitch of 90."""
    x, y, z = pose[:3, :3].T
    yaw = np.arctan2(x[1], x[0])
    ahead, left = np.array([[np.cos(yaw), np.sin(yaw), 0], [-np.sin(yaw), np.cos(yaw), 0]])
    angles = np.arctan2(-z @ left, y @ left), np.arctan2(-x[2], x @ ahead), yaw
    return f'<origin xyz="{_words(*pose[:3, 3])}" rpy="{_words(*angles)}"/>'


def _words(*numbers: float) -> str:
    return " ".join(map(str, numbers))


def _collisions(model: RobotModel, part: Part, folder: Path) -> Iterator[str]:
    for solid in part.solids:
        if not isinstance(solid, Primitive):
            # PyBullet takes the hull of the corners that faces name, whatever the faces are.
            faces = np.resize(np.arange(len(solid)), (len(solid), 3))
            origin, geometry = "", _mesh(_write_mesh(folder, solid, faces))
        else:
            origin, geometry = _origin(solid.pose), _primitive(solid.shape)
        yield f"<collision>{origin}<geometry>{geometry}</geometry></collision>"


def _primitive(shape: ConvexShape) -> str:
    if isinstance(shape, Box):
        return f'<box size="{_words(*shape.size)}"/>'
    length = "" if isinstance(shape, Sphere) else f'length="{shape.length}"'
    return f'<{shape.shape} radius="{shape.radius}" {length}/>'


def _visuals(model: RobotModel, part: Part, folder: Path) -> Iterator[str]:
    if model.gripper and part.name == model.gripper.settings.link and len(part.solids) > 1:
        return  # the room that the fingers move through
    meshes = part.visuals or [
        (_write_mesh(folder, *_facets(surface_points(solid))), np.eye(4)) for solid in part.solids
    ]
    is_link = part.name in model.chain.description.links
    colour = _WHITE if part.visuals else _LINK if is_link else _TOOL
    for file, pose in meshes:
        yield (
            f"<visual>{_origin(pose)}<geometry>{_mesh(file)}</geometry>"
            f'<material name="{colour}"><color rgba="{colour}"/></material></visual>'
        )


def _facets(points: Array) -> tuple[Array, Array, Array]:
    """Corners, faces and normals of the hull. Faces share no corners, so that edges stay sharp."""
    from scipy.spatial import ConvexHull

    hull = ConvexHull(points, qhull_options="QJ")
    triangles, normals = points[hull.simplices], hull.equations[:, :3]
    first, second, third = triangles.swapaxes(0, 1)
    inward = (np.cross(second - first, third - first) * normals).sum(axis=1) < 0
    triangles[inward] = triangles[inward, ::-1]
    faces = np.arange(3 * len(triangles)).reshape(-1, 3)
    return triangles.reshape(-1, 3), faces, normals.repeat(3, axis=0)


def _write_mesh(folder: Path, corners: Array, faces: Array, normals: Array | None = None) -> str:
    lines = [f"v {x} {y} {z}" for x, y, z in corners.tolist()]
    corner = "{0}"
    if normals is not None:
        lines, corner = lines + [f"vn {x} {y} {z}" for x, y, z in normals.tolist()], "{0}//{0}"
    lines += [f"f {' '.join(map(corner.format, face))}" for face in (faces + 1).tolist()]
    content = "\n".join(lines).encode()
    file = folder / f"{digest(content)}.obj"  # PyBullet remembers a mesh by its name
    file.write_bytes(content)
    return str(file)


def _mesh(file: str) -> str:
    return f"<mesh filename={quoteattr(file)}/>"
