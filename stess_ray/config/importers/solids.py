"""The shapes of scene files that are not simply one of ours."""

import math
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree

import numpy as np
from numpy.typing import ArrayLike

from stess_ray.arrays import Array
from stess_ray.config.importers.values import ORIGIN, Placement, along, length, numbers

type Settings = dict[str, Any]
"""Of an obstacle, without its name and its pose."""

_CONE_SIDES = 64
_SLAB = (20.0, 20.0, 0.01)  # m


class Plane(NamedTuple):
    """All points p with normal . p + offset = 0. It has no inside."""

    normal: Array
    offset: float

    def slab(self, frame: Placement, near: Array) -> tuple[Placement, Settings]:
        """A box with one face in the plane, around `near` and on the side away from it."""
        normal = frame.rotation.apply(self.normal)
        height = normal @ (near - frame.position) + self.offset
        depth = height + math.copysign(_SLAB[2] / 2, height)
        return along(near - depth * normal, normal), {"shape": "box", "size": _SLAB}


class Part(NamedTuple):
    """One of an object's shapes."""

    shape: Settings | Plane
    where: Placement = ORIGIN


def plane(coefficients: Any) -> Plane:
    *normal, offset = numbers(coefficients, 4, "a plane's coef")
    if not (norm := math.hypot(*normal)):
        raise ValueError("a plane's normal cannot be zero")
    return Plane(np.array(normal) / norm, offset / norm)


def cone(radius: Any, height: Any) -> Settings:
    """The pyramid around it. Its tip points along z, and its origin is at half its height."""
    sides, half = np.arange(_CONE_SIDES), length(height) / 2
    rim = length(radius) / math.cos(math.pi / _CONE_SIDES) * np.exp(2j * np.pi * sides / len(sides))
    ring = np.column_stack([rim.real, rim.imag, np.full(len(sides), -half)])
    following, tip = np.roll(sides, -1), np.full(len(sides), len(sides))
    triangles = np.hstack([(sides, following, tip), (following, sides, tip + 1)]).T
    return mesh(np.vstack([ring, (0, 0, half), (0, 0, -half)]), triangles)


def mesh(vertices: ArrayLike, triangles: ArrayLike, scale: Any = 1) -> Settings:
    """Its numbers are the scene's own, so they are metres whatever size they come to."""
    arrays = {"vertices": _unquoted(vertices), "triangles": _unquoted(triangles)}
    return {"shape": "mesh", "scale": scale, "any_size": True, **arrays}


def _unquoted(rows: ArrayLike) -> ArrayLike:
    """Numbers may stand in quotes, as elsewhere. Validation names whatever else is wrong."""
    with suppress(ValueError):
        rows = np.asarray(rows)
        return rows.astype(float) if rows.dtype.kind == "U" else rows
    return rows


def mesh_file(file: Path, scale: list[float]) -> Settings:
    """MoveIt and cuRobo ignore the unit of a DAE file, so a scene's scale already includes it."""
    unit = _declared_unit(file) if file.suffix.lower() == ".dae" else 1
    return {"shape": "mesh", "file": str(file), "scale": [factor / unit for factor in scale]}


def _declared_unit(file: Path) -> float:
    # Whatever is wrong with the file, the reader of meshes will say.
    with suppress(OSError, ElementTree.ParseError), file.open("rb") as stream:
        while stream.peek(1)[:1].isspace():
            stream.read(1)
        for _, element in ElementTree.iterparse(stream):
            if element.tag.rpartition("}")[2] == "asset":
                unit = element.find("{*}unit")
                return 1.0 if unit is None else length(unit.get("meter", 1))
    return 1.0


def unsupported(kind: object) -> ValueError:
    return ValueError(f"{kind} is not supported; give it as a mesh")
