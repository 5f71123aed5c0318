"""Wavefront OBJ. It has neither a count nor an end, so a cut shows only in what is left over."""

import re
from collections.abc import Callable
from pathlib import Path

import numpy as np

from stess_ray.config.formats import common
from stess_ray.config.geometry import Geometry, require_few_enough

_OF_APPEARANCE = re.compile(r"/\S*")  # a corner's texture and normal
_WITHOUT_SURFACE = {
    *("vt", "vn", "vp", "o", "g", "s", "mg", "usemtl", "mtllib", "usemap", "maplib"),
    *("bevel", "c_interp", "d_interp", "lod", "shadow_obj", "trace_obj"),
}
_FREE_FORM = {"cstype", "surf", "curv", "curv2"}
_STRAY = 0.02  # of the mesh's size
_MOST_UNUSED = 0.1  # of the vertices of an open mesh; scans have a few percent


def read(file: Path) -> Geometry:
    text = common.as_text(file.read_bytes())
    require_few_enough(text.count("\nf "), "faces")
    statements = _Statements(text)
    if not statements.faces:
        raise ValueError("it has no faces, so it is cut off or is a point cloud")
    require_few_enough(statements.triangles, "triangles")
    with common.reading():
        plain = "\n".join(statements.vertices + statements.faces).encode()
        scene = common.load_scene(plain, "obj")
    mesh = common.triangles_of(scene, file)
    common.require_count(mesh.elements, statements.triangles, "triangles")

    total = len(statements.vertices)
    loose = statements.on_lines - statements.on_faces
    if unused := total - len(statements.on_faces) - len(loose):
        doubt = f"{unused:,} of its {total:,} vertices belong to no face"
        is_much = unused > _MOST_UNUSED * total or not text[-1].isspace()
        if is_much and not _is_closed(mesh):
            raise ValueError(f"it looks cut off, as {doubt}. If it is whole, remove them")
        common.warn(file, f"{doubt}, so check that the file is not cut off")
    elif not text[-1].isspace() and not _is_closed(mesh):
        common.warn_if_unfinished(file, text)
    if _stand_out([statements.vertices[index - 1] for index in loose], mesh):
        common.warn(file, "its lines and points have no surface, and are left out")
    return mesh


def _stand_out(vertices: list[str], mesh: Geometry) -> bool:
    """Editors leave stray edges within many a mesh, and those are not worth a warning."""
    points = np.array([line.split()[1:] for line in vertices], float).reshape(-1, 3)
    low, high = mesh.vertices.min(axis=0), mesh.vertices.max(axis=0)
    return bool((abs(points - points.clip(low, high)) > _STRAY * max(high - low)).any())


def _is_closed(mesh: Geometry) -> bool:
    import trimesh

    return bool(trimesh.Trimesh(mesh.vertices, mesh.triangles).is_watertight)


class _Statements:
    """The vertices and faces, spelt in the one way that trimesh reads without fail.

    It would skip those that are indented or too short, and count negative indices from the end.
    """

    def __init__(self, text: str) -> None:
        self.vertices: list[str] = []
        self.faces: list[str] = []
        self.triangles = 0
        self.on_faces: set[int] = set()
        self.on_lines: set[int] = set()
        lines, begun = text.split("\n"), ""
        self._highest, self._last_line = (0, 0), len(lines)
        for number, line in enumerate(lines, start=1):
            line = begun + line.partition("#")[0]
            begun = f"{line[:-1]} " if line.endswith("\\") and number < len(lines) else ""
            try:
                if not begun and (words := _OF_APPEARANCE.sub("", line).split()):
                    self._add(words[0].lower(), words[1:], number)
            except ValueError as error:
                common.refuse_commas(line)
                raise ValueError(f"its line {number}, {line.strip()[:60]!r}, {error}") from None
        if (highest := self._highest)[0] > len(self.vertices):
            raise ValueError(
                f"its line {highest[1]} names the vertex {highest[0]:,}, and it has only "
                f"{len(self.vertices):,}"
            )

    def _add(self, keyword: str, values: list[str], number: int) -> None:
        if keyword == "f" and len(values) == 2 and number < self._last_line:
            keyword = "l"  # as Blender once wrote edges
        if keyword in ("v", "f") and len(values) < 3:
            raise ValueError("is cut off")
        if keyword == "v":
            self.vertices.append("v {} {} {}".format(*_numbers(float, values[:3])))
        elif keyword == "f":
            self.on_faces.update(indices := self._indices(values, number))
            self.faces.append("f " + " ".join(map(str, indices)))
            self.triangles += len(values) - 2
        elif keyword in ("l", "p"):
            self.on_lines.update(self._indices(values, number))
        elif keyword in _FREE_FORM:
            raise ValueError("is of a free-form surface; export it as polygons")
        elif keyword not in _WITHOUT_SURFACE:
            raise ValueError("is not part of the OBJ format")

    def _indices(self, values: list[str], number: int) -> list[int]:
        indices = _numbers(int, values)
        if min(indices, default=1) < 1:
            indices = [i + len(self.vertices) + 1 if i < 0 else i for i in indices]
            if min(indices) < 1:
                raise ValueError("names a vertex before the first, which is number 1")
        self._highest = max(self._highest, (max(indices, default=0), number))
        return indices


def _numbers[Kind](kind: Callable[[str], Kind], values: list[str]) -> list[Kind]:
    try:
        return list(map(kind, values))
    except ValueError:
        raise ValueError("should hold numbers") from None
