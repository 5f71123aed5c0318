"""Meshes, clouds and `rpy` in a configuration."""

import pickle
import re

import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation

from stess_ray import ConfigError, load_config
from stess_ray.config import dump_config, surfaces
from stess_ray.config.comparison import differences
from stess_ray.config.surfaces import Mesh, Points

SIDES = np.array([1, 0.5, 0.25])
INLINE = (
    "{shape: mesh, vertices: [[0, 0, 0], [90, 0, 0], [0, 70, 0]], triangles: [[0, 1, 2]], "
    "scale: 0.001}",
    "{shape: points, points: [[0.5, 0, 0.1], [.nan, 0, 0], [0.5, 0.1, 1e-5]]}",
)


@pytest.fixture
def load(tmp_path):
    trimesh.creation.box(SIDES).export(tmp_path / "box.stl")

    def load(*obstacles):
        listed = "".join(f"    - {one}\n" for one in obstacles)
        (tmp_path / "cell.yaml").write_text(f"extends: reach3d\nscene:\n  obstacles:\n{listed}")
        return load_config(tmp_path / "cell.yaml")

    return load


def sides(config, index=0):
    return np.ptp(config.scene.obstacles[index].geometry.vertices, axis=0)


def test_paths_begin_at_the_file_that_names_them(load, tmp_path):
    (tmp_path / "my lab/meshes").mkdir(parents=True)
    trimesh.creation.box(SIDES).export(tmp_path / "my lab/meshes/a.stl")
    names = "my lab/meshes/a.stl", "package://my lab/meshes/a.stl", r"my lab\meshes\a.stl"
    names += ((tmp_path / names[0]).as_uri(),)
    load(*(f"{{shape: mesh, file: '{name}'}}" for name in names))
    (tmp_path / "below").mkdir()
    (tmp_path / "below/child.yaml").write_text("extends: ../cell.yaml")
    obstacles = load_config(tmp_path / "below/child.yaml").scene.obstacles
    assert [one.file for one in obstacles] == [str(tmp_path / names[0])] * 4


def test_a_file_is_read_once_in_each_loading(load, tmp_path, monkeypatch):
    files, read = [], surfaces.read_mesh
    monkeypatch.setattr(surfaces, "read_mesh", lambda file: files.append(file) or read(file))
    config = load(*(f"{{shape: mesh, file: box.stl, scale: {s}}}" for s in (1, 2, 2, [1, 2, 4])))
    assert len(files) == 1 and sides(config, 3) == pytest.approx([1, 1, 1])
    assert config.scene.obstacles[1].geometry is config.scene.obstacles[2].geometry
    trimesh.creation.box(2 * SIDES).export(tmp_path / "box.stl")
    assert sides(load("{shape: mesh, file: box.stl}")) == pytest.approx(2 * SIDES)


def test_a_mirrored_mesh_keeps_its_outside(load):
    mesh = load("{shape: mesh, file: box.stl, scale: [1, -1, 1]}").scene.obstacles[0].geometry
    assert trimesh.Trimesh(mesh.vertices, mesh.triangles).volume == pytest.approx(SIDES.prod())


@pytest.mark.parametrize(
    ("size", "scale", "metres"),
    [(40, 1, 0.04), (2000, 1, 2), (15_000, 1, 15), (2500, 0.01, 2.5), (2, 0.001, 2), (0.002, 1, 2)],
)
def test_a_wrong_unit_is_refused_with_the_scale_that_fits(load, tmp_path, size, scale, metres):
    trimesh.creation.box(size * SIDES).export(tmp_path / "part.stl")
    with pytest.raises(ConfigError, match=r"cell.yaml, line 4: .*part.stl is .* m across") as error:
        load(f"{{shape: mesh, file: part.stl, scale: {scale}}}")
    advice = re.search("`(scale: .*?)`", str(error.value))[1]
    assert sides(load(f"{{shape: mesh, file: part.stl, {advice}}}"))[0] == pytest.approx(metres)
    kept = load(f"{{shape: mesh, file: part.stl, scale: {scale}, any_size: true}}")
    assert sides(kept)[0] == pytest.approx(size * scale)


@pytest.mark.parametrize("scale", [1, 0.001])
def test_a_room_or_a_screw_loads_with_a_warning(load, tmp_path, caplog, scale):
    trimesh.creation.box(15 * SIDES).export(tmp_path / "room.stl")
    config = load(f"{{shape: mesh, file: room.stl, scale: {scale}}}")
    assert sides(config)[0] == pytest.approx(15 * scale) and "any_size" in caplog.text


def test_a_scan_is_judged_without_its_outliers(caplog):
    room = np.random.default_rng(0).uniform(0, 15, (1000, 3))
    room[:10], room[10] = 65.535, 3.4e38
    assert (Points(points=room).geometry.vertices == np.delete(room, 10, axis=0)).all()
    assert not caplog.text
    with pytest.raises(ValueError, match=r"scale: 0\.001"):
        Points(points=1000 * room)
    with pytest.raises(ValueError, match="scale: 1`"):
        Points(points=room, scale=0.001)


@pytest.mark.parametrize(
    ("obstacle", "message"),
    [
        ("{shape: mesh, file: gone.stl}", "the mesh 'gone.stl' is missing"),
        ("{shape: points, file: box.stl}", "shape: mesh"),
        ("{shape: mesh}", "give either file, or vertices and triangles"),
        ("{shape: mesh, vertices: [[0, 0, 0]]}", "give either file, or vertices and triangles"),
        ("{shape: points, file: a.ply, points: []}", "give either file, or points"),
        ("{shape: mesh, vertex: []}", "did you mean 'vertices'"),
        ("{shape: mesh, geometry: box.stl}", "name a file with `file`"),
        ("{shape: mesh, file: box.stl, scale: [1, 0, 1]}", "scale: should not be zero"),
        ("{shape: mesh, file: box.stl, scale: [1, 1]}", "scale: should be 3 numbers"),
        ("{shape: mesh, file: box.stl, scale: mm}", "should be a number"),
        (INLINE[0].replace("[0, 1, 2]", "[1, 2, 3]"), "names the vertex 3"),
        (INLINE[0].replace("[0, 1, 2]", "[0, 1, 1.5]"), "names the vertex 1.5"),
        (INLINE[0].replace("90", ".nan"), "not finite"),
        ("{shape: points, points: [[0,5, 0, 0], [0, 0, 0]]}", "differ in length"),
        ("{shape: points, points: [[a, 0, 0]]}", "rows of three numbers"),
        ("{shape: points, points: [], joints: [0, 0]}", "joints: should be 7 numbers"),
        ("{shape: mesh, file: box.stl, rpy: [0, 0, 90]}", r"degrees; write \[0, 0, 1.5708\]"),
        ("{shape: mesh, file: box.stl, rpy: [0, 0, pi]}", "three angles in radians"),
        ("{shape: mesh, file: box.stl, rpy: [0, 0, .nan]}", "three angles in radians"),
        ("{shape: mesh, rpy: [0, 0, 1], quat_xyzw: [0, 0, 0, 1]}", "either rpy or quat_xyzw"),
    ],
)
def test_what_is_refused(load, obstacle, message):
    with pytest.raises(ConfigError, match=rf"cell.yaml, line 5: scene.obstacles\[1\].*{message}"):
        load(INLINE[1], obstacle)


def test_the_total_of_a_scene_has_a_limit(load, tmp_path):
    np.save(tmp_path / "scan.npy", np.random.default_rng(0).random((100_000, 3)))
    scan = "{shape: points, file: scan.npy}"
    assert len(load(*[scan] * 100).scene.obstacles) == 100
    with pytest.raises(ConfigError, match=r"line 104: .* limit for a scene is 10,000,000"):
        load(*[scan] * 101)


def test_every_shape_takes_rpy():
    box = "shape: box, position: [0.5, 0, 0.3], size: [0.04, 0.04, 0.04], rpy: [0.3, -1.1, 4]"
    lists = {"scene.obstacles": "", "scene.objects": "name: a", "robot.attached": "link: tip"}
    config = load_config("reach3d", [f"{key}=[{{{box}, {more}}}]" for key, more in lists.items()])
    urdfs = Rotation.from_euler("xyz", [0.3, -1.1, 4])
    for (shape,) in (config.scene.obstacles, config.scene.objects, config.robot.attached):
        assert Rotation.from_quat(shape.quat_xyzw).approx_equal(urdfs)


def test_a_callers_arrays_are_copied():
    box = trimesh.creation.box(SIDES)
    vertices, triangles = np.array(box.vertices), np.array(box.faces, np.int32)
    mesh, cloud = Mesh(vertices=vertices, triangles=triangles), Points(points=vertices)
    vertices[:], triangles[:] = 0, 0
    assert (mesh.geometry.vertices[mesh.geometry.triangles] == box.triangles).all()
    assert (cloud.geometry.vertices == box.vertices).all()


def test_a_configuration_needs_its_files_no_more(load, tmp_path):
    config = load("{shape: mesh, file: box.stl, scale: 0.5, rpy: [1, 2, 3]}", *INLINE)
    (tmp_path / "dump.yaml").write_text(dump_config(config))
    assert load_config(tmp_path / "dump.yaml") == config
    (tmp_path / "box.stl").unlink()
    assert load_config(config, ["seed=3"]).scene == config.scene

    buffers = []  # as Ray sends it
    sent = pickle.dumps(config, protocol=5, buffer_callback=buffers.append)
    received = pickle.loads(sent, buffers=[bytes(one) for one in buffers])
    assert received == config and received.scene.obstacles[0].geometry.vertices.flags.writeable


def test_comparisons_go_by_contents(load, tmp_path):
    before = load("{shape: mesh, file: box.stl}")
    trimesh.creation.box(2 * SIDES).export(tmp_path / "box.stl")
    changed = differences(before, load("{shape: mesh, file: box.stl}"))
    assert changed.startswith('scene.obstacles.0.geometry is "12 triangles, contents ')
    (tmp_path / "box.stl").rename(tmp_path / "other.stl")
    assert not differences(before, load("{shape: mesh, file: other.stl, scale: 0.5}"))
