"""Reads the files of meshes and point clouds."""

from collections.abc import Callable, Mapping
from pathlib import Path

from stess_ray.config.fields import ConfigError
from stess_ray.config.formats import dae, gltf, npy, obj, pcd, ply, stl
from stess_ray.config.geometry import Geometry

MAX_FILE_BYTES = 400 * 10**6  # a million triangles take up to 300 MB as a text STL

type Readers = Mapping[str, Callable[[Path], Geometry]]

_MESHES: Readers = {
    "STL": stl.read,
    "OBJ": obj.read,
    "PLY": ply.read_mesh,
    "DAE": dae.read,
    "GLB": gltf.read_binary,
    "GLTF": gltf.read_text,
}
_CLOUDS: Readers = {"PLY": ply.read_points, "PCD": pcd.read, "NPY": npy.read}
_GIT_LFS = b"version https://git-lfs"


def read_mesh(file: Path) -> Geometry:
    """All of its triangles, in its own axes. A unit that it declares is turned into metres."""
    return _read(file, "mesh", _MESHES)


def read_points(file: Path) -> Geometry:
    """Its finite points."""
    return _read(file, "cloud", _CLOUDS)


def shape_of(file: Path) -> str | None:
    """The kind of obstacle that its name suggests."""
    suffix = file.suffix[1:].upper()
    return "mesh" if suffix in _MESHES else "points" if suffix in _CLOUDS else None


def _read(file: Path, kind: str, readers: Readers) -> Geometry:
    suffix = file.suffix[1:].upper()
    try:
        if suffix not in readers:
            raise ValueError(_advice_on(suffix, readers))
        _require_contents(file)
        geometry = readers[suffix](file)
        if not geometry.elements:
            raise ValueError("it has no point that is finite")
    except OSError as error:
        raise ConfigError(f"the {kind} {file} cannot be read: {error.strerror}") from None
    except ValueError as error:
        raise ConfigError(f"the {kind} {file} cannot be read: {error}") from None
    return geometry


def _advice_on(suffix: str, readers: Readers) -> str:
    if suffix in _CLOUDS:
        return "it is a point cloud; give it `shape: points`"
    if suffix in _MESHES:
        return "it is a mesh; give it `shape: mesh`"
    return f"its name should end in one of {', '.join(readers)}; export it as one of these"


def _require_contents(file: Path) -> None:
    if not (size := file.stat().st_size):
        raise ValueError("it is empty")
    if size > MAX_FILE_BYTES:
        raise ValueError(f"it is larger than the limit of {MAX_FILE_BYTES // 10**6} MB")
    with file.open("rb") as stream:
        if stream.read(len(_GIT_LFS)) == _GIT_LFS:
            raise ValueError("it only points to the real file; fetch that with `git lfs pull`")
