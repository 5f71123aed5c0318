"""NumPy's NPY. It is mapped, so that its size is known before it is read, and no pickle runs."""

from pathlib import Path

import numpy as np

from stess_ray.config.formats import common
from stess_ray.config.geometry import Geometry, finite_points, require_few_enough


def read(file: Path) -> Geometry:
    with common.reading("it is cut off, or is not a plain array of numbers"):
        array = np.lib.format.open_memmap(file, "r")
    if {"x", "y", "z"} <= set(array.dtype.names or ()):  # as ROS's tools give a cloud
        require_few_enough(array.size, "points")
        return Geometry(finite_points(np.stack([array[axis] for axis in "xyz"], axis=-1)))
    return Geometry(finite_points(array))
