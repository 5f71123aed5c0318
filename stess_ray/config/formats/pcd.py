"""The Point Cloud Library's PCD: as text, binary or compressed."""

import io
from pathlib import Path

import numpy as np

from stess_ray.config.formats import common
from stess_ray.config.geometry import Geometry, finite_points, require_few_enough


def read(file: Path) -> Geometry:
    from pypcd4 import PointCloud

    lines, start = common.read_header(file, b"DATA")
    header = {key.upper(): [value.lower() for value in values] for key, *values in lines}
    fields, count = header.get("FIELDS", []), _count(header)
    require_few_enough(count, "points")
    if not count:
        raise ValueError("it has no points")
    if not {"x", "y", "z"} <= set(fields):
        raise ValueError("its FIELDS should include x, y and z")
    if header["DATA"] == ["ascii"]:
        data = "\n".join(common.read_rows(file, start, count)).encode()
        # Writers differ in whether they print a packed colour as a whole number.
        header |= {"TYPE": ["f"] * len(fields), "SIZE": _sizes_as_floats(header, len(fields))}
    else:
        data = common.read_data(file, start)
    with common.reading("it is cut off or damaged"):
        # pypcd4 needs keys that the format leaves optional, and knows only its last version.
        tidy = (
            f"FIELDS {' '.join(fields)}\nSIZE {' '.join(header['SIZE'])}\n"
            f"TYPE {' '.join(header['TYPE']).upper()}\n"
            f"COUNT {' '.join(header.get('COUNT', '1' * len(fields)))}\n"
            f"WIDTH {count}\nPOINTS {count}\nDATA {header['DATA'][0]}\n"
        )
        stream = io.BufferedReader(io.BytesIO(tidy.encode() + data))
        rows = PointCloud.from_fileobj(stream).pc_data
        points = np.column_stack([rows[axis] for axis in "xyz"])
    common.require_count(len(points), count, "points")
    return Geometry(finite_points(points))


def _count(header: dict[str, list[str]]) -> int:
    with common.reading("its header should give POINTS, or WIDTH and HEIGHT"):
        given = {key: int(*header[key]) for key in ("POINTS", "WIDTH", "HEIGHT") if key in header}
        in_grid = given["WIDTH"] * given.get("HEIGHT", 1) if "WIDTH" in given else given["POINTS"]
    if given.get("POINTS", in_grid) != in_grid:
        raise ValueError("its POINTS is not its WIDTH times its HEIGHT")
    return in_grid


def _sizes_as_floats(header: dict[str, list[str]], fields: int) -> list[str]:
    return ["8" if size == "8" else "4" for size in header.get("SIZE", "4" * fields)]
