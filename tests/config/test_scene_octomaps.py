import struct
import zlib

import numpy as np
import pytest
import trimesh

from stess_ray import ConfigError, load_config

SIDE, RESOLUTION = 8, 0.05


def random_grid(seed):
    """Voxels around the origin: -1 is unknown, 0 free and 1 occupied. Some blocks are all alike."""
    grid = np.random.default_rng(seed).integers(-1, 2, [SIDE] * 3)
    grid[:4, :4, 4:], grid[4:6, :2, :2], grid[4:, 4:, :4] = 1, 1, 0
    return grid


def tree(grid, corner=(-32768,) * 3, edge=65536):
    """A state, or the eight children."""
    low = np.add(corner, SIDE // 2)
    inside = grid[tuple(slice(max(at, 0), max(at + edge, 0)) for at in low)]
    if not inside.size or (inside.size == edge**3 and not np.ptp(inside)):
        return int(inside.max(initial=-1))
    steps = [(x, y, z) for z in (0, edge // 2) for y in (0, edge // 2) for x in (0, edge // 2)]
    return [tree(grid, np.add(corner, step), edge // 2) for step in steps]


def full(node):
    if not isinstance(node, list):
        return struct.pack("<fB", 0.85 if node else -0.4, 0)
    known = [index for index, child in enumerate(node) if child != -1]
    below = b"".join(full(node[index]) for index in known)
    return struct.pack("<fB", 0.85, sum(2**index for index in known)) + below


def binary(node):
    codes = [3 if isinstance(child, list) else child + 1 for child in node]
    below = b"".join(binary(child) for child in node if isinstance(child, list))
    return struct.pack("<H", sum(code * 4**index for index, code in enumerate(codes))) + below


def signed(data):
    return np.frombuffer(data, np.int8).tolist()


def compressed(data):
    return zlib.compress(data).hex().upper()


def load(tmp_path, data, is_binary=False, kind="OcTree"):
    (tmp_path / "a.yaml").write_text(f"""
fixed_frame_transforms: [{{child_frame_id: camera, transform: {{translation: [1, 0, 0]}}}}]
world:
  octomap:
    header: {{frame_id: camera}}
    origin: {{position: [0, 2, 0]}}
    octomap: {{binary: {is_binary}, id: {kind}, resolution: {RESOLUTION}, data: {data}}}""")
    overrides = [f"scene.file={tmp_path}/a.yaml", "scene.obstacles=[]"]
    return load_config("reach3d", overrides).scene.obstacles


@pytest.mark.parametrize("spell", [signed, compressed])
@pytest.mark.parametrize("write", [full, binary])
def test_the_mesh_is_the_surface_of_the_occupied_voxels(tmp_path, write, spell):
    grid = random_grid(len(write.__name__ + spell.__name__))
    (octomap,) = load(tmp_path, spell(write(tree(grid))), write is binary)
    assert (octomap.name, octomap.position) == ("octomap", (1, 2, 0))

    cells = octomap.geometry.vertices / RESOLUTION + SIDE // 2
    surface = trimesh.Trimesh(cells, octomap.geometry.triangles, process=False)
    filled = np.pad(grid == 1, 1)
    for side, is_filled in ((-0.5, True), (0.5, False)):
        beside = np.floor(surface.triangles_center + side * surface.face_normals).astype(int)
        assert (filled[*(beside + 1).T] == is_filled).all()
    assert surface.area == pytest.approx(sum(np.diff(filled, axis=a).sum() for a in range(3)))
    assert surface.volume == pytest.approx(filled.sum())


def test_a_map_of_free_space_adds_nothing(tmp_path):
    assert not load(tmp_path, signed(full(tree(np.zeros([SIDE] * 3, int)))))


TREE = tree(random_grid(0))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([signed(full(TREE)[:-5])], "damaged or cut off"),
        ([signed(full(TREE) * 2)], "damaged or cut off"),
        ([signed(binary(TREE) * 5)], "`binary` is wrong"),
        ([signed(b"\3\0" * 16 + b"\2\0"), True], "damaged"),
        ([signed(b"\0\0\0\0\1" * 17 + bytes(5))], "damaged"),
        ([signed(full(1))], "occupied voxels exceed the limit"),
        ([[*signed(full(TREE))[:128], "..."]], "--full-length"),
        ([[1, 2, 3, 4, 500]], "whole numbers"),
        ([compressed(full(TREE))[:-20]], "cut off"),
        (["zebra"], "neither a list nor"),
        ([signed(full(TREE)), False, "ColorOcTree"], "only 'OcTree'"),
    ],
    ids=range(11),
)
def test_a_damaged_map_is_refused(tmp_path, arguments, message):
    with pytest.raises(ConfigError, match=f"line 4, 'octomap': .*{message}"):
        load(tmp_path, *arguments)
