"""Tells from its size that a mesh or a cloud is not in metres."""

import logging
import math

import numpy as np

from stess_ray.config.geometry import Geometry

_log = logging.getLogger(__name__)

LARGEST = 20.0  # m across: above a room, and below a part of 2 cm that is given in millimetres
SMALLEST = 0.005  # m across: above a table of which a thousandth was taken twice
_DOUBTFUL = 5.0  # m; from here to `LARGEST`, it is a room in metres or a small part in millimetres
_MILLIMETRE = 0.001
_OUTLIERS = 0.05  # of a cloud's points, at each end of each axis
_IF_RIGHT = "If its size is right, give it `any_size: true`"


def require_metres(unscaled: Geometry, scale: tuple[float, ...], subject: str) -> None:
    """Raises with the `scale` that would fit."""
    sides, is_mesh = _sides(unscaled), unscaled.triangles is not None
    given, size = max(sides), max(abs(a * b) for a, b in zip(sides, scale, strict=True))
    if is_mesh and not given:
        raise ValueError(f"{subject} has all of its vertices in one place")
    # A few points may well lie close together, but no scan is as small as a screw.
    least = SMALLEST if is_mesh else min(LARGEST * _MILLIMETRE, given)
    is_shrunk_twice = size < given * 2 * _MILLIMETRE and given <= LARGEST
    found = f"{subject} is {size:.4g} m across"
    if not least <= size <= LARGEST:
        raise ValueError(f"{found}. {_advice(given)}. {_IF_RIGHT}")
    if is_mesh and is_shrunk_twice:
        _log.warning("%s. %s. %s", found, _advice(given), _IF_RIGHT)
    elif is_mesh and size == given > _DOUBTFUL:
        _log.warning("%s. %s. %s", found, _from_millimetres(given), _IF_RIGHT)


def _sides(geometry: Geometry) -> list[float]:
    """Of the box around it. That of a cloud leaves out the outliers."""
    if not (count := len(geometry.vertices)):
        return [0.0] * 3
    if geometry.triangles is not None:
        return [float(axis.max()) - float(axis.min()) for axis in geometry.vertices.T]
    ends = [spared := int(_OUTLIERS * count), count - 1 - spared]
    low, high = np.partition(geometry.vertices.T, ends)[:, ends].T.tolist()
    return [b - a for a, b in zip(low, high, strict=True)]


def _advice(given: float) -> str:
    if given < SMALLEST:
        return f"If it was scaled to metres twice, {_fix(1000, given)}"
    if given <= LARGEST:
        return f"If it is in metres already, {_fix(1, given)}"
    if given * _MILLIMETRE <= LARGEST:
        return _from_millimetres(given)
    if not math.isfinite(given):
        return "It is damaged"
    thousands = math.ceil(math.log(given / LARGEST, 1000))
    return f"If it is not damaged, {_fix(1000.0**-thousands, given)}"


def _from_millimetres(given: float) -> str:
    others = "0.01 is for centimetres, and 0.0254 for inches"
    return f"If it is in millimetres, {_fix(_MILLIMETRE, given)} ({others})"


def _fix(scale: float, given: float) -> str:
    return f"`scale: {scale:g}` makes it {given * scale:.4g} m"
