"""Reads the convex hulls of the meshes that a URDF names."""

from pathlib import Path

import numpy as np

from stess_ray.arrays import Array
from stess_ray.config.fields import ConfigError
from stess_ray.config.geometry_files import read_mesh
from stess_ray.convex import corners, simplified

_LARGEST = 10.0  # m across


def read_hull(file: Path, scale: Array) -> Array:
    """Its corners, in metres."""
    points = read_mesh(file).vertices * scale
    if not np.isfinite(points).all():
        raise ConfigError(f"the mesh {file} has a scale that is not finite")
    if (size := np.ptp(points, axis=0).max()) > _LARGEST:
        raise ConfigError(
            f"the mesh {file} is {size:.4g} m across. If it is in millimetres, give it "
            'scale="0.001 0.001 0.001"'
        )
    return simplified(corners(points))
