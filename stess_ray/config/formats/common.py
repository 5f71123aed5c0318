"""What the readers of several formats share."""

import io
import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from stess_ray.config.fields import DECIMAL_POINT
from stess_ray.config.geometry import Geometry, checked_mesh, require_few_enough

_log = logging.getLogger(__name__)
_MOST_HEADER_BYTES = 100_000


def warn(file: Path, doubt: str) -> None:
    _log.warning("%s: %s", file, doubt)


def as_text(content: bytes) -> str:
    """Only numbers and keywords matter, so names and comments may be in any encoding."""
    if b"\0" in content:
        raise ValueError("it is damaged, or is not UTF-8 text")
    return io.TextIOWrapper(io.BytesIO(content), "utf-8-sig", errors="replace").read()


def warn_if_unfinished(file: Path, text: str) -> None:
    if not text[-1:].isspace():
        warn(file, "its last line has no line break, so check that the file is not cut off")


def read_header(file: Path, last_line: bytes) -> tuple[list[list[str]], int]:
    """The words of each line, up to one that begins with `last_line`, and where the data begins."""
    with file.open("rb") as stream:
        start = stream.read(_MOST_HEADER_BYTES)
    # After a header with Unix's line ends, binary data may well begin with one of Windows's.
    end = re.search(rb"(?i)[\r\n][ \t]*%b\b[^\r\n]*(\r?\n|\r)" % last_line, start)
    if not end:
        raise ValueError(
            f"its header has no line `{last_line.decode()}`, so it is cut off, is of another "
            "format, or is not UTF-8 text"
        )
    return list(filter(None, map(str.split, as_text(start[: end.end()]).split("\n")))), end.end()


def read_data(file: Path, start: int) -> bytes:
    with file.open("rb") as stream:
        stream.seek(start)
        return stream.read()


def read_rows(file: Path, start: int, count: int) -> list[str]:
    """The `count` lines of numbers that follow a header, with single spaces."""
    text = as_text(read_data(file, start))
    refuse_commas(text)
    rows = [" ".join(words) for line in text.split("\n") if (words := line.split())]
    require_count(len(rows), count, "rows")
    warn_if_unfinished(file, text)
    return rows


def refuse_commas(numbers: str) -> None:
    if (at := numbers.find(",")) >= 0:
        line = numbers[numbers.rfind("\n", 0, at) + 1 : at + 60].partition("\n")[0].strip()
        raise ValueError(f"the line {line[:80]!r} has a comma ({DECIMAL_POINT})")


def require_count(found: int, expected: int, what: str) -> None:
    if found != expected:
        fault = "cut off or damaged" if found < expected else "damaged"
        raise ValueError(f"it is {fault}: it should have {expected:,} {what}, and has {found:,}")


@contextmanager
def reading(fault: str = "it is damaged") -> Iterator[None]:
    """For a library's reader, where damage shows as nearly any kind of error."""
    try:
        with np.errstate(all="ignore"):
            yield
    except MemoryError:
        raise ValueError("it needs more memory than is free") from None
    except Exception as error:
        raise ValueError(f"{fault} ({str(error).partition('\n')[0][:200]})") from None


def load_scene(source: Path | bytes, kind: str, **options: Any) -> Any:
    import trimesh  # slow to import

    file = io.BytesIO(source) if isinstance(source, bytes) else source
    return trimesh.load_scene(file, kind, process=False, skip_materials=True, **options)


def triangles_of(scene: Any, file: Path) -> Geometry:
    """Of every part of a trimesh scene, where its node puts it."""
    import trimesh

    with reading():
        nodes = map(scene.graph.__getitem__, scene.graph.nodes_geometry)
        parts = [(pose, scene.geometry[name]) for pose, name in nodes]
    meshes = [(pose, part) for pose, part in parts if len(getattr(part, "faces", ()))]
    if not meshes:
        raise ValueError("it has no triangles")
    if len(meshes) < len(parts):
        warn(file, "its lines and points have no surface, and are left out")
    require_few_enough(sum(len(mesh.faces) for _, mesh in meshes), "triangles")
    vertices, triangles = [], []
    for pose, mesh in meshes:
        own = checked_mesh(mesh.vertices, mesh.faces)
        assert own.triangles is not None
        with reading("its unit is unknown"):
            unit = trimesh.units.unit_conversion(mesh.units, "meters") if mesh.units else 1
        vertices.append(unit * (own.vertices @ pose[:3, :3].T + pose[:3, 3]))
        triangles.append(own.triangles[:, :: -1 if np.linalg.det(pose) < 0 else 1])
    joined = Geometry(*trimesh.util.append_faces(vertices, triangles))
    if not np.isfinite(joined.vertices).all():
        raise ValueError("the pose of one of its parts is not finite")
    return joined
