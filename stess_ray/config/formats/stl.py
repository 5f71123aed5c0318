"""STL, binary or as text."""

import re
from pathlib import Path

from stess_ray.config.formats import common
from stess_ray.config.geometry import Geometry, require_few_enough

_HEADER_BYTES, _TRIANGLE_BYTES = 84, 50
_NAME = re.compile(r"solid.*")  # of a solid, at its start and its end


def read(file: Path) -> Geometry:
    with file.open("rb") as stream:
        header = stream.read(_HEADER_BYTES)
    # Binary files may begin with "solid" too, but their count of triangles has a zero byte.
    is_binary = b"\0" in header or b"solid" not in header.lower()
    content, count = _binary(file, header) if is_binary else _text(file)
    with common.reading():
        scene = common.load_scene(content, "stl")
    mesh = common.triangles_of(scene, file)
    common.require_count(mesh.elements, count, "triangles")
    return mesh


def _binary(file: Path, header: bytes) -> tuple[bytes, int]:
    if len(header) < _HEADER_BYTES:
        raise ValueError("it is cut off within its header, or is no STL file")
    count = int.from_bytes(header[-4:], "little")
    held = (file.stat().st_size - _HEADER_BYTES) // _TRIANGLE_BYTES
    if count != held and (header[-1] or b"solid" in header.lower()[::2] + header.lower()[1::2]):
        raise ValueError("it is neither a binary STL file nor one in UTF-8 text")
    common.require_count(held, count, "triangles")
    require_few_enough(count, "triangles")
    return file.read_bytes()[: _HEADER_BYTES + count * _TRIANGLE_BYTES], count


def _text(file: Path) -> tuple[bytes, int]:
    """As one solid without a name. trimesh would leave out a last solid that has no end."""
    text = common.as_text(file.read_bytes()).lower().rstrip()
    require_few_enough(count := text.count("endfacet"), "triangles")
    if not text[text.rfind("\n") + 1 :].lstrip().startswith(("endsolid", "end solid")):
        raise ValueError("it is cut off, as its last line is not `endsolid`")
    text = _NAME.sub("", text)
    common.refuse_commas(text)
    common.require_count(text.count("vertex"), 3 * count, "vertices")
    common.require_count(count, text.count("facet") - count, "whole facets")
    return b"solid\n%b\nendsolid\n" % text.encode(), count
