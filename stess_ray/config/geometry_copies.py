"""The copy of a mesh or a cloud that lies beside a stored configuration."""

from pathlib import Path
from typing import BinaryIO

import numpy as np

from stess_ray.config.geometry import Geometry


def copy_name(geometry: Geometry) -> str:
    """From the configuration's folder."""
    return f"geometry/{geometry.digest}.npz"


def write_copy(file: BinaryIO, geometry: Geometry) -> None:
    if geometry.triangles is None:
        np.savez(file, vertices=geometry.vertices)
    else:
        np.savez(file, vertices=geometry.vertices, triangles=geometry.triangles)


def read_copy(path: Path) -> Geometry:
    """Its name is its checksum."""
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as stored:
            geometry = Geometry(stored["vertices"], stored.get("triangles"))
    except FileNotFoundError:
        raise ValueError(f"the copy {path} is missing") from None
    except Exception as error:  # damage shows as nearly any kind
        raise ValueError(f"the copy {path} is damaged ({error})") from None
    if geometry.digest != path.stem:
        raise ValueError(f"the copy {path} is damaged (its checksum is wrong)")
    return geometry
