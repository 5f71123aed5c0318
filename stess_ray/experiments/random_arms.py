"""Random serial arms as URDF files, with all that a maker's arm might have and seldom does."""

from pathlib import Path

import numpy as np
import yaml
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

from stess_ray.arrays import Array
from stess_ray.config import Config, load_config
from stess_ray.safety import SafetyFilter

_LENGTH = 1.1  # m of all links together, on average
_BASE_HEIGHT = 0.55  # m above the table
_DENSITY = 10.0  # kg/m, at which the longer arms run short of torque
_ROOM_AT_HOME = 0.01  # m


def random_arm(seed: int, folder: Path) -> Config:
    """Writes arm.urdf, its meshes and arm.yaml. The number of joints goes round from 3 to 9."""
    rng, joints = np.random.default_rng(seed), 3 + seed % 7
    folder.mkdir(parents=True, exist_ok=True)
    elements, end = ['<link name="l0"/>'], np.zeros(3)
    for number in range(1, joints + 1):
        joint = _joint(rng, number, end)
        end = _direction(rng) * rng.uniform(0.7, 1.3) * _LENGTH / joints
        elements += [joint, _link(rng, number, end, folder)]
    (folder / "arm.urdf").write_text(f'<robot name="random">{"\n".join(elements)}</robot>')

    robot = {
        "urdf": "arm.urdf",
        "tip": {"link": f"l{joints}", "offset": end.round(6).tolist()},
        "base_position": [0, 0, _BASE_HEIGHT],
        "base_yaw": rng.uniform(-3, 3),
        "home": [0.0] * joints,
        "max_acceleration": rng.uniform(3, 20, joints).round(2).tolist(),
    }
    task = {"control": "joints", "region_low": [-0.5, -0.5, 0.1], "region_high": [0.5, 0.5, 1.0]}
    file = folder / "arm.yaml"
    file.write_text(yaml.safe_dump({"robot": robot, "task": task}))
    world = SafetyFilter.from_config(file).world
    lower, upper = np.clip([world.model.chain.lower, world.model.chain.upper], -np.pi, np.pi)
    for home in rng.uniform(lower, upper, (2000, joints)).round(3).clip(lower, upper):
        if world.clearance(home).distance > _ROOM_AT_HOME:
            file.write_text(
                yaml.safe_dump({"robot": robot | {"home": home.tolist()}, "task": task})
            )
            return load_config(file)
    return random_arm(
        seed + 7 * 10**6, folder
    )  # it is knotted, so draw another with as many joints


def _joint(rng: np.random.Generator, number: int, position: Array) -> str:
    kind = rng.choice(["revolute", "continuous", "prismatic"], p=[0.6, 0.2, 0.2])
    stroke, speed = (0.2, rng.uniform(0.3, 1.5)) if kind == "prismatic" else (3, rng.uniform(1, 4))
    lower, upper = rng.uniform(0.2, 1, 2) * (-stroke, stroke)
    bounds = f'lower="{lower:.3f}" upper="{upper:.3f}" ' * (kind != "continuous")
    return (
        f'<joint name="j{number}" type="{kind}"><parent link="l{number - 1}"/>'
        f'<child link="l{number}"/>{_origin(position, Rotation.random(rng=rng))}'
        f'<axis xyz="{_words(_direction(rng))}"/>'
        f'<limit {bounds}velocity="{speed:.2f}" effort="100"/></joint>'
    )


def _link(rng: np.random.Generator, number: int, end: Array, folder: Path) -> str:
    """A bar toward the next joint, at times with a ball on it."""
    length, radius = 0.8 * np.linalg.norm(end), rng.uniform(0.008, 0.03)
    kind = str(rng.choice(["box", "cylinder", "mesh"]))
    if kind == "mesh":
        points = rng.uniform(-1, 1, (60, 3)) * (radius, radius, length / 2)
        lines = [f"v {_words(1000 * point)}" for point in points]
        lines += [f"f {a} {b} {c}" for a, b, c in ConvexHull(points).simplices + 1]
        (folder / f"l{number}.obj").write_text("\n".join(lines))
    bar = {
        "box": f'<box size="{radius * 2:.4f} {radius:.4f} {length:.4f}"/>',
        "cylinder": f'<cylinder radius="{radius:.4f}" length="{length:.4f}"/>',
        "mesh": f'<mesh filename="l{number}.obj" scale="0.001 0.001 0.001"/>',
    }[kind]
    along = Rotation.align_vectors(end, [0, 0, 1])[0]
    shapes = [bar, f'<sphere radius="{1.4 * radius:.4f}"/>'][: 1 + (rng.random() < 0.3)]
    collisions = (
        f"<collision>{_origin(end / 2, along)}<geometry>{shape}</geometry></collision>"
        for shape in shapes
    )
    mass = _DENSITY * length
    across, about = mass * (length**2 / 12 + radius**2 / 4), mass * radius**2 / 2
    inertial = (
        f'<inertial>{_origin(end / 2, along)}<mass value="{mass}"/>'
        f'<inertia ixx="{across}" iyy="{across}" izz="{about}" ixy="0" ixz="0" iyz="0"/></inertial>'
    )
    return f'<link name="l{number}">{inertial}{"".join(collisions)}</link>'


def _direction(rng: np.random.Generator) -> Array:
    direction = rng.normal(size=3)
    return direction / np.linalg.norm(direction)


def _origin(position: Array, rotation: Rotation) -> str:
    return f'<origin xyz="{_words(position)}" rpy="{_words(rotation.as_euler("xyz"))}"/>'


def _words(numbers: Array) -> str:
    return " ".join(f"{number:.9f}" for number in numbers)
