"""Meshes, cones, planes and maps in scene files."""

import random
import re

import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation

from stess_ray import ConfigError, load_config
from stess_ray.config.importers import MAX_SCENE_BYTES

H = 0.5**0.5
# One wedge in every form: turned a quarter about z, and moved to (1, 2, 3).
VERTICES = [[0, 0, 0], [0.2, 0, 0], [0, 0.4, 0], [0, 0, 0.6]]
TRIANGLES = [[0, 2, 1], [0, 1, 3], [1, 2, 3]]
IN_THE_WORLD = np.array([[1, 2, 3], [1, 2.2, 3], [0.6, 2, 3], [1, 2, 3.6]])[TRIANGLES]
DOUBLED = np.multiply(VERTICES, 2).tolist()
SCALE = [0.2, 0.4, 0.6]
UNIT_WEDGE = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 2 3 4\n"


def moveit(shapes):
    return f"""world:
  collision_objects:
  - id: wedge
    pose: {{position: [1, 0, 3], orientation: [0, 0, {H}, {H}]}}
    {shapes}
"""


def moveit_mesh(mesh):
    return moveit(f"mesh_poses: [{{position: [2, 0, 0]}}]\n    meshes:\n    - {mesh}")


def curobo(fields, kind="mesh"):
    return f"{kind}:\n  wedge: {{pose: [1, 2, 3, {H}, 0, 0, {H}], {fields}}}\n"


def text_of(shape):
    return f"lab\n* wedge\n1\n{shape}\n1 2 3\n0 0 {H} {H}\n0 0 0 0\n.\n"


def rows(table):
    return "\n".join(" ".join(map(str, row)) for row in table)


TYPED = moveit_mesh(f"{{vertices: {VERTICES}, triangles: {TRIANGLES}}}")
PRINTED = moveit_mesh(
    "triangles:\n"
    + "".join(f"      - vertex_indices: {one}\n" for one in TRIANGLES)
    + "      vertices:\n"
    + "".join(f"      -\n        x: {x}\n        y: {y}\n        z: {z}\n" for x, y, z in VERTICES)
)
NAMED = moveit_mesh(f"{{resource: 'package://cell/assets/wedge.obj', dimensions: {SCALE}}}")
TEXT = text_of(f"mesh\n4 3\n{rows(VERTICES)}\n{rows(TRIANGLES)}")
CUROBO_INLINE = curobo(f"vertices: {VERTICES}, faces: {TRIANGLES}")
CUROBO_NAMED = curobo(f"file_path: wedge.obj, scale: {SCALE}")
PLANE = moveit("planes: [{coef: [0, 2, 2, -1]}]\n    plane_poses: [{position: [2, 0, 0]}]")


@pytest.fixture
def package(tmp_path):
    for folder in ("assets", "configs/world"):
        (tmp_path / "cell" / folder).mkdir(parents=True)
    (tmp_path / "cell/assets/wedge.obj").write_text(UNIT_WEDGE)
    return tmp_path / "cell"


@pytest.fixture
def load(package):
    def load(text, *overrides):
        file = package / "configs/world" / ("a.scene" if text.startswith("lab") else "a.yaml")
        file.write_text(text)
        settings = [f"scene.file={file}", "scene.obstacles=[]", *overrides]
        return load_config("reach3d", settings).scene.obstacles

    return load


def in_the_world(obstacle, points):
    return Rotation.from_quat(obstacle.quat_xyzw).apply(points) + obstacle.position


def corners(mesh):
    return in_the_world(mesh, mesh.geometry.vertices)[mesh.geometry.triangles]


@pytest.mark.parametrize(
    "text",
    [
        *(TYPED, PRINTED, NAMED, TEXT, CUROBO_INLINE, CUROBO_NAMED),
        NAMED.replace("package://cell", "../.."),
        PRINTED.replace("0.4", "'0.4'"),
        curobo(f"vertices: {DOUBLED}, faces: {np.ravel(TRIANGLES).tolist()}, scale: 0.5"),
    ],
    ids=range(9),
)
def test_every_form_gives_the_same_mesh(load, text):
    (wedge,) = load(text, "scene.offset=[0, 0, -1]")
    assert wedge.name == "wedge"
    assert corners(wedge) == pytest.approx(IN_THE_WORLD - [0, 0, 1])


@pytest.mark.parametrize("text", [NAMED, CUROBO_NAMED], ids=["moveit", "curobo"])
def test_the_unit_of_a_dae_file_is_ignored_as_by_the_owners(load, package, text):
    dae = trimesh.load_mesh(package / "assets/wedge.obj", process=False).export(file_type="dae")
    in_inches = dae.replace(b"<up_axis>", b'<unit meter="0.0254" name="inch"/><up_axis>')
    assert in_inches != dae
    (package / "assets/wedge.dae").write_bytes(in_inches)
    (wedge,) = load(text.replace(".obj", ".dae"))
    assert corners(wedge) == pytest.approx(IN_THE_WORLD)


def test_a_map_is_its_mesh_and_an_empty_one_is_pointed_out(load, caplog):
    (wedge,) = load(curobo("mesh_file_path: wedge.obj, map_path: a.nvblx", "blox"))
    assert corners(wedge)[2] == pytest.approx(np.array([[1, 3, 3], [0, 2, 3], [1, 2, 4]]))
    assert not caplog.text
    assert not load(curobo("dims: [1, 1, 1], voxel_size: 0.02", "voxel"))
    assert "'wedge' is an empty map" in caplog.text


@pytest.mark.parametrize(
    "text",
    [
        text_of("cone\n0.1 0.4"),
        moveit(
            "primitives: [{type: 4, dimensions: [0.4, 0.1]}]\n"
            "    primitive_poses: [{position: [2, 0, 0]}]"
        ),
    ],
    ids=["text", "message"],
)
def test_a_cone_is_closely_enclosed(load, text):
    triangles = corners(*load(text))
    surface = trimesh.Trimesh(**trimesh.triangles.to_kwargs(triangles))
    turns = np.linspace(0, 7, 500)
    rim = np.column_stack([1 + 0.1 * np.cos(turns), 2 + 0.1 * np.sin(turns), 2.8 + 0 * turns])
    points = np.vstack([rim, (1, 2, 3.2)])[:, None]
    assert ((points - triangles[:, 0]) * surface.face_normals).sum(axis=2).max() < 1e-12
    assert surface.is_watertight
    assert surface.volume == pytest.approx(np.pi * 0.1**2 * 0.4 / 3, rel=0.001)


@pytest.mark.parametrize("text", [PLANE, text_of("plane\n0 -1 -1 0.5")], ids=["message", "text"])
@pytest.mark.parametrize(("base_height", "side"), [(0, 1), (9, -1)])
def test_a_plane_is_a_face_of_a_slab_away_from_the_arm(load, text, base_height, side):
    (slab,) = load(text, f"robot.base_position=[0, 0, {base_height}]")
    x, _, z = in_the_world(slab, trimesh.creation.box(slab.size).vertices).T
    heights = H * ((z - 3) - (x - 1) - 0.5)
    assert np.sort(side * heights) == pytest.approx([0] * 4 + [0.01] * 4)
    assert np.cross(np.subtract(slab.position, [0, 0, base_height]), [-H, 0, H]) == pytest.approx(
        [0, 0, 0], abs=0.1
    )


@pytest.mark.parametrize("normal", ["0 0 1", "0 0 -1"])
def test_the_floor_that_the_arm_stands_on_lies_below_it(load, normal):
    (floor,) = load(text_of(f"plane\n{normal} 0").replace("1 2 3", "1 2 0"))
    assert floor.position == pytest.approx((0, 0, -0.005))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (NAMED.replace("wedge.obj", "cup.obj"), "line 3, 'wedge': .*cup.obj' is missing; put it"),
        (NAMED.replace("0.6]", "600]"), "600 m across.*under scene.obstacles.*`dimensions`"),
        (NAMED.replace("dimensions", "scale"), "scale: unknown key"),
        (TYPED.replace("[1, 2, 3]]", "[1, 2, 4]]"), "names the vertex 4"),
        (TYPED.replace("[1, 2, 3]]", "'...']"), "triangles: .*--full-length"),
        (TYPED.replace("0.4", "0,4"), "not a comma"),
        (TYPED.replace("[{position: [2, 0, 0]}]", "[{}, {}]"), "1 meshes but 2 mesh_poses"),
        (PRINTED.replace("y: 0.4", "Y: 0.4"), "Y: unknown key"),
        (PRINTED.removesuffix("        z: 0.6\n\n"), "should have x, y and z"),
        (TEXT.replace("0.4", "0,4"), "line 8, 'wedge': .*not a comma"),
        (TEXT.replace("4 3", "4000000000 3"), "ends too early"),
        (TEXT.replace("4 3", "4 5000000"), "limit of 4,000,000"),
        (TEXT.replace("0 2 1", "0 2 0.5"), "names the vertex 0.5"),
        (PLANE.replace("2, 2", "0, 0"), "normal cannot be zero"),
        (curobo(f"vertices: {VERTICES}, faces: [0, 1, 2, 3]"), "rows of three"),
        (curobo("color: [1, 0, 0, 1]"), "give either file_path"),
        (curobo("map_path: a.nvblx", "blox"), "map_path: .*export the map as a mesh"),
        (curobo("feature_tensor: [1]", "voxel"), "feature_tensor: .*as a mesh"),
        (curobo("dims: [1, 1, 1], scale: [2, 2, 2]", "cuboid"), "scales only meshes"),
    ],
    ids=lambda value: value[-20:],
)
def test_faults_are_named(load, text, message):
    with pytest.raises(ConfigError, match=message):
        load(text)


def test_a_file_beyond_the_limit_is_refused(tmp_path):
    with (tmp_path / "a.scene").open("wb") as file:
        file.truncate(MAX_SCENE_BYTES + 1)
    with pytest.raises(ConfigError, match="limit of 200 MB"):
        load_config("reach3d", [f"scene.file={tmp_path}/a.scene"])


def test_a_damaged_file_loads_or_is_refused_in_plain_words(load):
    rng, refused = random.Random(0), 0
    junk = ["", "[]", "{}", "null", "true", "-1", ".nan", "nan", "x", "[a]", "{a: 1}", "1e400"]
    for _ in range(80):
        text = rng.choice([TYPED, PRINTED, NAMED, TEXT, CUROBO_INLINE, CUROBO_NAMED, PLANE])
        part = rng.choice([*re.finditer(r"[\w.-]+|\[[^][]*\]|\{[^{}]*\}", text)][1:])
        try:
            load(text[: part.start()] + rng.choice(junk) + text[part.end() :])
        except ConfigError as error:
            assert not re.search("object (has|is) no|iterable|operand", str(error))
            refused += 1
    assert refused > 40
