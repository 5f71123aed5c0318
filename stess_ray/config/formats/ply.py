"""PLY, binary or as text, as a mesh or as a cloud."""

from pathlib import Path
from typing import Any

from stess_ray.config.formats import common
from stess_ray.config.geometry import Geometry, finite_points, require_few_enough

_REMARKS = ("comment", "obj_info")


def read_mesh(file: Path) -> Geometry:
    ply = _File(file)
    if "tristrips" in ply.counts:
        raise ValueError("it has strips of triangles; export it with faces")
    if not (faces := ply.counts.get("face")):
        raise ValueError("it has no faces. If it is a point cloud, give it `shape: points`")
    require_few_enough(faces, "faces")
    mesh = common.triangles_of(ply.load(), file)
    if mesh.elements < faces:
        common.require_count(mesh.elements, faces, "faces")
    return mesh


def read_points(file: Path) -> Geometry:
    ply = _File(file)
    require_few_enough(count := ply.counts.get("vertex", 0), "points")
    if not count:
        raise ValueError("it has no points")
    if ply.counts.get("face"):
        common.warn(file, "only its vertices count. For its faces too, give it `shape: mesh`")
    (cloud,) = ply.load().geometry.values()
    common.require_count(len(cloud.vertices), count, "points")
    return Geometry(finite_points(cloud.vertices))


class _File:
    def __init__(self, file: Path) -> None:
        lines, self._start = common.read_header(file, b"end_header")
        lines = [[word.lower() for word in line] for line in lines]
        self._file, self._header = file, [line for line in lines if line[0] not in _REMARKS]
        self.counts: dict[str, int] = {}
        self._is_list: dict[str, list[bool]] = {}
        """For each property of each element."""
        for line in self._header:
            match line:
                case ["element", name, count] if count.isdecimal():
                    self.counts[name], self._is_list[name] = int(count), []
                case ["property", _, _] | ["property", "list", _, _, _] if self.counts:
                    self._is_list[next(reversed(self.counts))].append(line[1] == "list")
                case ["ply"] | ["format", _, _] | ["end_header"]:
                    pass
                case _:
                    raise ValueError(f"its header has the faulty line {' '.join(line)[:60]!r}")

    def load(self) -> Any:
        header = "".join(" ".join(line) + "\n" for line in self._header).encode()
        fault = "it is damaged"
        if b"format ascii" in header:
            rows = common.read_rows(self._file, self._start, sum(self.counts.values()))
            self._require_whole(rows)
            data = "\n".join(rows).encode()
        else:
            data, fault = common.read_data(self._file, self._start), "it is cut off or damaged"
            if self.counts.get("face"):
                fault += ", or mixes triangles with other faces, which only a text PLY may do"
        with common.reading(fault):
            scene = common.load_scene(header + data, "ply", fix_texture=False)
        has_faces = any(hasattr(part, "faces") for part in scene.geometry.values())
        if self.counts.get("face") and not has_faces:
            raise ValueError("it is cut off before its faces")
        return scene

    def _require_whole(self, rows: list[str]) -> None:
        """trimesh would make do with a row that is too short."""
        first = 0
        for name, count in self.counts.items():
            is_list = self._is_list[name]
            for row in rows[first : first + count]:
                if not _is_whole(row.split(), is_list, least=3 * (name == "face")):
                    raise ValueError(f"the {name} {row[:60]!r} does not have the header's values")
            first += count


def _is_whole(values: list[str], is_list: list[bool], least: int) -> bool:
    """`least` is the length that the first list must have."""
    at = 0
    for has_length in is_list:
        if has_length:
            if at >= len(values) or not values[at].isdecimal() or int(values[at]) < least:
                return False
            at, least = at + int(values[at]), 0
        at += 1
    return at == len(values)
