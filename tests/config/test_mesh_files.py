"""The readers of meshes and clouds, on files that are written out here without any library."""

import json
import struct

import numpy as np
import pytest

from stess_ray import ConfigError
from stess_ray.config.geometry_files import read_mesh, read_points

VERTICES = np.array([[0, 0, 0], [0.5, 0, 0], [0, 0.25, 0], [0, 0, 0.125]])
TRIANGLES = np.array([[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]])
CORNERS = VERTICES[TRIANGLES]


def rows(array, prefix=""):
    return "".join(prefix + " ".join(map(str, row)) + "\n" for row in np.asarray(array).tolist())


def solid(corners):
    facet = "facet normal 0 0 0\nouter loop\n{}endloop\nendfacet\n"
    facets = "".join(facet.format(rows(one, "vertex ")) for one in corners)
    return f"solid vertex_1\n{facets}endsolid vertex_1\n"


def ply_header(encoding, faces=4):
    return (
        f"ply\nformat {encoding} 1.0\nelement vertex 4\n"
        + "".join(f"property float {axis}\n" for axis in "xyz")
        + f"element face {faces}\nproperty list uchar int vertex_indices\nend_header\n"
    )


def pcd_header(encoding):
    return (
        "# .PCD v0.7\nVERSION 0.7\nFIELDS x y z\nSIZE 4 4 4\nTYPE F F F\nCOUNT 1 1 1\n"
        f"WIDTH 3\nHEIGHT 2\nVIEWPOINT 0 0 0 1 0 0 0\nPOINTS 6\nDATA {encoding}\n"
    ).encode()


def as_lzf(data):
    """Runs of 24 literal bytes."""
    packed = b"".join(b"\x17" + data[at : at + 24] for at in range(0, len(data), 24))
    return struct.pack("II", len(packed), len(data)) + packed


def glb(nodes=({"mesh": 0},), mode=4, count=12, **more):
    data = CORNERS.astype("<f4").tobytes()
    model = more | {
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0]}],
        "nodes": nodes,
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "mode": mode}]}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "count": count, "type": "VEC3"}],
        "bufferViews": [{"buffer": 0, "byteLength": len(data)}],
        "buffers": [{"byteLength": len(data)}],
    }
    text = json.dumps(model).encode().ljust(1000)
    chunks = struct.pack("<I4s1000sI4s", 1000, b"JSON", text, len(data), b"BIN\0") + data
    return struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks


DAE = f"""<?xml version="1.0" encoding="utf-8"?>
<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1">
<asset><unit meter="1"/><up_axis>Y_UP</up_axis></asset>
<library_materials><material id="m"><instance_effect url="#gone"/></material></library_materials>
<library_geometries><geometry id="g"><mesh>
<source id="p"><float_array id="a" count="12">{rows(VERTICES)}</float_array>
<technique_common><accessor source="#a" count="4" stride="3"><param name="X" type="float"/>
<param name="Y" type="float"/><param name="Z" type="float"/></accessor></technique_common></source>
<vertices id="v"><input semantic="POSITION" source="#p"/></vertices>
<triangles count="4"><input semantic="VERTEX" source="#v" offset="0"/><p>{rows(TRIANGLES)}</p>
</triangles></mesh></geometry></library_geometries>
<library_visual_scenes><visual_scene id="s"><node><instance_geometry url="#g"/></node>
</visual_scene></library_visual_scenes><scene><instance_visual_scene url="#s"/></scene></COLLADA>
"""
OBJ = rows(VERTICES, "v ") + rows(TRIANGLES + 1, "f ")
PLY = ply_header("ascii") + rows(VERTICES) + rows(TRIANGLES, "3 ")
STL = solid(CORNERS[:1]) + solid(CORNERS[1:])
BINARY_STL = struct.pack("<80sI", b"solid, as some programs begin", 4) + b"".join(
    struct.pack("<12x9f2x", *one.flat) for one in CORNERS
)
BINARY_PLY = (
    ply_header("binary_big_endian").encode()
    + VERTICES.astype(">f4").tobytes()
    + b"".join(struct.pack(">B3i", 3, *one) for one in TRIANGLES)
)
ORGANISED = np.insert(VERTICES, [0, 2], np.nan, axis=0).astype("<f4")
PCD = pcd_header("ascii").decode() + rows(ORGANISED)
FILES = {
    "text.stl": STL,
    "binary.STL": BINARY_STL,
    "text.obj": OBJ,
    "text.ply": PLY,
    "binary.ply": BINARY_PLY,
    "text.dae": DAE,
    "binary.glb": glb(),
    "text.cloud.ply": ply_header("ascii", 0) + rows(VERTICES),
    "binary.cloud.ply": ply_header("binary_little_endian", 0).encode()
    + VERTICES.astype("<f4").tobytes(),
    "text.cloud.pcd": PCD,
    "binary.cloud.pcd": pcd_header("binary") + ORGANISED.tobytes(),
    "packed.cloud.pcd": pcd_header("binary_compressed") + as_lzf(ORGANISED.T.tobytes()),
}
TEXTS = [name for name in FILES if name.startswith("text")]


@pytest.fixture
def read(tmp_path):
    """The corners of the triangles, or the points."""

    def read(name, content=None):
        if content is not None:
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        if "cloud" in name:
            return read_points(tmp_path / name).vertices.tolist()
        mesh = read_mesh(tmp_path / name)
        return sorted(mesh.vertices[mesh.triangles].tolist())

    return read


def expected(name):
    return VERTICES.tolist() if "cloud" in name else sorted(CORNERS.tolist())


@pytest.mark.parametrize("name", FILES)
def test_each_format(read, caplog, name):
    assert read(name, FILES[name]) == expected(name) and not caplog.text


@pytest.mark.parametrize("name", TEXTS)
def test_as_people_save_text(read, name):
    text = FILES[name]
    for saved in (
        "\ufeff" + text,
        text.replace("\n", "\r\n"),
        text.replace("\n", "\r"),
        text.replace("\n", " \n\n  "),
        text.replace(" ", "\t"),
        text.rstrip(),
    ):
        assert read(name, saved) == expected(name), saved


@pytest.mark.parametrize("name", FILES)
def test_no_cut_loses_anything_in_silence(read, caplog, name):
    whole = FILES[name]
    for length in range(0, len(whole), 1 + len(whole) // 60):
        caplog.clear()
        try:
            found = read(name, whole[:length])
        except ConfigError as error:
            assert name in str(error)
            continue
        # OBJ has no count and no end, so a cut between its last faces leaves a sound file.
        is_sound = name == "text.obj" and whole[:length][-1].isspace() and length > len(whole) - 18
        is_between_solids = name == "text.stl" and whole[:length].count("solid") == 2
        assert found == expected(name) or "cut off" in caplog.text or is_sound or is_between_solids


def test_an_obj_file_with_all_its_spellings(read):
    text = (
        "# 45\xb0\nmtllib gone.mtl\no one\nv 0 0 0 1 0 0\nv 1 0 0\nv 1 1 0 # corner\nv 0 1 0\n"
        "vt 0 0\nvn 0 0 1\nusemtl red\nf -4/1/1 -3/1/1 \\\n-2/1/1\nf 1//1 3//1 4//1\n"
        "o two\nv 0 0 2\nv 1 0 2\nv 1 1 2\nv 0 1 2\nf -4 -3 -2 -1\n"
    )
    corners = np.array(read("two.obj", text.encode("latin-1")))
    areas = np.cross(*(corners[:, 1:] - corners[:, :1]).swapaxes(0, 1))[:, 2] / 2
    assert areas.tolist() == [0.5] * 4 and sorted(corners[:, :, 2].sum(axis=1)) == [0, 0, 6, 6]


def test_nodes_place_their_meshes_and_a_declared_unit_counts(read):
    both = np.vstack([CORNERS + [1, 0, 0], 2 * CORNERS + [1, 0, 0]])  # noqa: RUF005
    nodes = [{"mesh": 0, "translation": [1, 0, 0], "children": [1]}, {"mesh": 0, "scale": [2] * 3}]
    assert read("two.glb", glb(nodes)) == sorted(both.tolist())
    part = '<instance_geometry url="#g"/>'
    two = DAE.replace(
        part, f"<translate>1 0 0</translate>{part}<node><scale>2 2 2</scale>{part}</node>"
    )
    found = read("two.dae", two.replace('meter="1"', 'meter="0.0254"'))
    assert np.allclose(found, 0.0254 * np.array(sorted(both.tolist())))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.step", "ISO-10303-21;", "should end in one of STL, OBJ"),
        ("a.stl", "", "it is empty"),
        ("a.stl", "version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        ("a.stl", BINARY_STL[:-50], "should have 4 triangles, and has 3"),
        ("a.stl", STL[:-30], "cut off"),
        ("a.stl", STL.replace("vertex 0.5 0.0 0.0\n", "", 1), "12 vertices, and has 11"),
        ("a.stl", STL.replace("0.5", "0,5"), "decimals take a point"),
        ("a.stl", STL.encode("utf-16"), "UTF-8"),
        ("a.obj", OBJ.encode("utf-16"), "UTF-8"),
        ("a.obj", OBJ.replace("0.5", "0,5"), "decimals take a point"),
        ("a.obj", OBJ.replace("0.5", "nan"), r"vertex \[nan, 0.0, 0.0\] is not finite"),
        ("a.obj", OBJ + "f 1 2 5\n", "line 9 names the vertex 5"),
        ("a.obj", OBJ + "f 0 1 2\n", "line 9, .* before the first"),
        ("a.obj", OBJ + "f 1 2", "line 9, .* is cut off"),
        ("a.obj", OBJ + "cstype bspline\n", "free-form"),
        ("a.obj", rows(VERTICES, "v ") + "f 1 2 3\n", "cut off, as 1 of its 4 vertices"),
        ("a.ply", PLY.replace("3 1 2 3", "3 1 2 4"), "names the vertex 4"),
        ("a.ply", PLY.replace("3 1 2 3", "3 1 2 -1"), "names the vertex -1"),
        ("a.ply", PLY.replace("3 0 1 3", "3 0 1"), "the face '3 0 1'"),
        ("a.ply", BINARY_PLY[:-52], "cut off"),
        ("a.ply", FILES["text.cloud.ply"], "shape: points"),
        ("a.pcd", PCD, "shape: points"),
        ("a.dae", DAE.replace("0.5", "NaN"), "not finite"),
        ("a.dae", DAE.replace("</node>", '<instance_geometry url="#h"/></node>'), "damaged"),
        ("a.glb", glb(mode=6), "fans"),
        ("a.glb", glb(extensionsUsed=["KHR_draco_mesh_compression"]), "draco"),
        ("cloud.obj", OBJ, "shape: mesh"),
        ("cloud.pcd", PCD.replace("x y z", "x y i"), "x, y and z"),
        ("cloud.pcd", PCD.replace("POINTS 6", "POINTS 5"), "WIDTH times"),
        ("cloud.pcd", pcd_header("ascii") + b"nan nan nan\n" * 6, "no point that is finite"),
        # These hold far less than their headers say, so only the header can have been read.
        ("a.ply", ply_header("ascii", 4_000_001), "limit of 4,000,000"),
        ("a.glb", glb(count=15_000_000), "limit of 4,000,000"),
        ("a.dae", DAE.replace('es count="4"', 'es count="4000001"'), "limit of 4,000,000"),
        ("cloud.ply", PLY.replace("vertex 4", "vertex 4000001"), "limit of 4,000,000"),
        ("cloud.pcd", PCD.replace("H 3", "H 3000000").replace("S 6", "S 6000000"), "limit of"),
    ],
    ids=lambda value: value[:24] if isinstance(value, str) else "",
)
def test_what_is_refused(read, name, content, message):
    with pytest.raises(ConfigError, match=message):
        read(name, content)


def test_a_large_file_is_refused_by_its_size(read, tmp_path):
    with (tmp_path / "a.stl").open("wb") as file:
        file.write(struct.pack("<80xI", 5_000_000))
        for size, message in ((84 + 50 * 5_000_000, "5,000,000 triangles"), (10**9, "400 MB")):
            file.truncate(size)
            with pytest.raises(ConfigError, match=message):
                read("a.stl")


def test_npy(read, tmp_path):
    file = tmp_path / "cloud.npy"
    for array in (
        VERTICES,
        ORGANISED.reshape(2, 3, 3),
        np.rec.fromarrays(VERTICES.T, names="x,y,z"),
    ):
        np.save(file, array)
        assert read(file.name) == VERTICES.tolist()
    with pytest.raises(ConfigError, match="cut off"):
        read(file.name, file.read_bytes()[:-8])
    for array, message in ((VERTICES.astype(object), "plain array"), (VERTICES.T, r"\(3, 4\)")):
        np.save(file, array)
        with pytest.raises(ConfigError, match=message):
            read(file.name)
