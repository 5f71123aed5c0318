"""Times the loading of a mesh and of a cloud in each format, with the memory that it takes.

python benchmarks/mesh_files.py [COUNT ...]
"""

import math
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import trimesh
from pypcd4 import Encoding, PointCloud

from stess_ray.config.surfaces import Mesh, Points


def write_files(count: int, folder: Path) -> Iterator[Path]:
    sections = math.isqrt(count // 2)
    mesh = trimesh.creation.torus(0.3, 0.1, sections, sections, process=False)
    for kind in ("stl", "stl_ascii", "obj", "ply", "dae", "glb"):
        mesh.export(file := folder / f"mesh {kind}.{kind[:3]}", kind)
        yield file
    mesh.export(file := folder / "mesh ply_ascii.ply", encoding="ascii")
    yield file
    points = np.random.default_rng(0).random((count, 3), np.float32)
    for encoding in ("binary", "ascii"):
        trimesh.PointCloud(points).export(
            file := folder / f"cloud {encoding}.ply", encoding=encoding
        )
        yield file
    for encoding in ("binary", "binary_compressed", "ascii"):
        file = folder / f"cloud {encoding}.pcd"
        PointCloud.from_xyz_points(points).save(file, Encoding(encoding))
        yield file
    np.save(file := folder / "cloud.npy", points)
    yield file


def peak_megabytes() -> float:
    return int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) / 1000


def measure(file: Path) -> str:
    began, before = time.process_time(), peak_megabytes()
    kind = Mesh if file.name.startswith("mesh") else Points
    count = kind.model_validate({"file": str(file)}).geometry.elements
    return (
        f"{file.name:28} {count:>9,}  {file.stat().st_size / 1e6:6.1f} MB on disk  "
        f"{time.process_time() - began:6.2f} s  {peak_megabytes() - before:5.0f} MB of memory"
    )


if __name__ == "__main__":
    with TemporaryDirectory() as folder, ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        for count in map(int, sys.argv[1:] or ["100000", "1000000"]):
            for file in write_files(count, Path(folder)):
                print(pool.submit(measure, file).result(), flush=True)
