import random
import re
import textwrap

import numpy as np
import pytest
import yaml
from scipy.spatial.transform import Rotation

from stess_ray import ConfigError, load_config
from stess_ray.experiments.verify import verify

# One scene in every format: a cylinder at (0.5, 0.2, 0.3) that lies along y, and a box.
H = 0.7071068
MOVEIT = f"""
world:
  collision_objects:
    - id: pipe
      header: {{frame_id: panda_link0}}
      pose: {{position: [0.5, 0, 0], orientation: [0, 0, {H}, {H}]}}
      primitives: [{{type: cylinder, dimensions: [0.4, 0.03]}}]
      primitive_poses: [{{position: [0.2, 0, 0.3], orientation: [0, {H}, 0, {H}]}}]
    - id: crate
      header: {{frame_id: bench}}
      pose: {{position: {{x: 0, y: 0, z: 0}}, orientation: {{x: 0, y: 0, z: 0, w: 0}}}}
      primitives: [{{type: 1, dimensions: [0.1, 0.2, 0.3]}}]
      primitive_poses: [{{position: {{x: 1, y: 0, z: 0}}, orientation: {{x: 0, y: 0, z: 0, w: 1}}}}]
fixed_frame_transforms:
  - {{child_frame_id: bench, transform: {{translation: [0, 1, 0], rotation: [0, 0, 0, 1]}}}}
"""
CUROBO = f"""
cylinder:
  pipe: {{radius: 0.03, height: 0.4, pose: [0.5, 0.2, 0.3, {H}, {H}, 0, 0]}}
cuboid:
  crate: {{dims: [0.1, 0.2, 0.3], pose: [1, 1, 0, 1, 0, 0, 0], color: [1, 0, 0, 1]}}
"""
# As `ros2 topic echo` prints it, with the frames as MoveIt itself lists them.
ECHOED = f"""name: (noname)+
fixed_frame_transforms:
- header: {{stamp: {{sec: 0, nanosec: 0}}, frame_id: bench}}
  child_frame_id: cell
  transform:
    translation: {{x: 0.0, y: 1.0, z: 0.0}}
    rotation: {{x: 0.0, y: 0.0, z: -{H}, w: {H}}}
- header: {{frame_id: cell}}
  child_frame_id: cell
  transform: {{translation: [0, 0, 0], rotation: [0, 0, 0, 1]}}
world:
  collision_objects:
  - header: {{frame_id: bench}}
    id: pipe
    pose: {{position: {{x: 0.8, y: 0.5, z: 0.3}}, orientation: {{x: 0.0, y: {H}, z: 0.0, w: {H}}}}}
    primitives: [{{type: 3, dimensions: [0.4, 0.03, 0.0], polygon: {{points: []}}}}]
    primitive_poses: []
    meshes: []
    operation: "\\0"
  - header: {{frame_id: cell}}
    id: crate
    primitives: [{{type: 1, dimensions: [0.1, 0.2, 0.3]}}]
    primitive_poses: [{{position: {{x: 1.0, y: 1.0, z: 0.0}}}}]
    operation: !!binary |
      AA==
  octomap: {{octomap: {{binary: false, data: []}}}}
is_diff: false
---
"""
ANSWERED = "scene:\n" + textwrap.indent(ECHOED.removesuffix("---\n"), "  ")
OLD_TEXT = f"""lab
* pipe
1
cylinder
0.03 0.4
0.5 0.2 0.3
{H} 0 0 {H}
0 0 0 0
* crate
1
box
0.1 0.2 0.3
1 1 0
0 0 0 1
0 0 0 0
.
"""
NEW_TEXT = f"""lab
* pipe
0.5 0 0
0 0 {H} {H}
1
cylinder
0.03 0.4
0.2 0 0.3
0 {H} 0 {H}
0 0 0 0
1
end
0 0 0
0 0 0 1
* crate
1 1 0
0 0 0 1
1
box
0.1 0.2 0.3
0 0 0
0 0 0 1
0 0 0 0
0
.
"""


def load(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())
    config = f"extends: reach3d\nscene: {{file: {name}, offset: [0, 0, 1], obstacles: []}}"
    (tmp_path / "config.yaml").write_text(config, encoding="utf-8")
    return load_config(tmp_path / "config.yaml").scene.obstacles


def z_axis(obstacle):
    return Rotation.from_quat(obstacle.quat_xyzw).apply([0, 0, 1])


@pytest.mark.parametrize("windows", [False, True])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        *(("my café.yaml", text) for text in (MOVEIT, ECHOED, ANSWERED, CUROBO)),
        ("a.yml", CUROBO.replace("0.03", "3e-2").replace(str(H), "0.71") + "mesh:\nsphere: {}"),
        ("a.yml", "x-a: &size {radius: 0.03}" + CUROBO.replace("radius: 0.03", "<<: *size")),
        ("a.scene", OLD_TEXT),
        ("b.SCENE", NEW_TEXT),
        ("c.scene", NEW_TEXT.replace(" ", "\t").replace("0.03", "3e-2").replace(str(H), "0.71")),
        ("d.scene", NEW_TEXT.replace("* crate", "* marker\n0 0 0\n0 0 0 1\n0\n0\n* crate")),
    ],
    ids=lambda value: value[:12],
)
def test_all_formats_give_the_same_scene(tmp_path, name, text, windows):
    pipe, crate = load(tmp_path, name, "\ufeff" + text.replace("\n", "\r\n") if windows else text)
    assert (pipe.name, pipe.shape, pipe.radius, pipe.length) == ("pipe", "cylinder", 0.03, 0.4)
    assert pipe.position == pytest.approx((0.5, 0.2, 1.3))
    assert np.abs(z_axis(pipe)) == pytest.approx([0, 1, 0], abs=1e-6)
    assert (crate.size, crate.position) == ((0.1, 0.2, 0.3), (1, 1, 1))


def test_objects_whose_names_are_equal_as_numbers_are_all_kept(tmp_path):
    names = ["1", "01", "1.0", "true", "café"]
    balls = "".join(f"  {name}: {{radius: 1, position: [0, 0, 0]}}\n" for name in names)
    assert [ball.name for ball in load(tmp_path, "a.yml", f"sphere:\n{balls}")] == names


@pytest.mark.parametrize("tip", [(0, 0, 0), (0, 0, -1), (1, 0, 0), (1, 2, 2), (-2, 1, -2)])
def test_a_curobo_capsule_runs_from_its_base_to_its_tip(tmp_path, tip):
    text = f"capsule: {{c: {{radius: 0.1, tip: {list(tip)}, pose: [0, 0, -1, 1, 0, 0, 0]}}}}"
    (capsule,) = load(tmp_path, "a.yml", text)
    ends = capsule.position + np.outer([-0.5, 0.5], capsule.length * z_axis(capsule))
    assert np.array(sorted(ends.round(9).tolist())) == pytest.approx(
        np.array(sorted([(0, 0, 0), tip]))
    )


def test_curobo_capsule_and_sphere(tmp_path):
    text = f"""
    capsule:
      c: {{radius: 0.1, base: [0, 0, 0.1], tip: [0, 0, 0.5], pose: [1, 0, 0, {H}, 0, {H}, 0]}}
    sphere: {{s: {{radius: 0.2, position: [1, 2, 3]}}}}"""
    capsule, sphere = load(tmp_path, "a.yml", text)
    assert (*capsule.position, capsule.length) == pytest.approx((1.3, 0, 1, 0.4))
    assert z_axis(capsule) == pytest.approx([1, 0, 0], abs=1e-6)
    assert sphere.position == (1, 2, 4)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.yaml", MOVEIT.replace("type: 1", "type: 5"), "'crate': the shape 'prism'"),
        (
            "a.yaml",
            MOVEIT.replace("id: pipe", "id: pipe\n      meshes: [a]"),
            "'pipe': a mesh should",
        ),
        ("a.yaml", MOVEIT.replace("panda_link0", "panda_hand"), "'pipe': the frame 'panda_hand'"),
        (
            "a.yaml",
            MOVEIT.replace(" pose:", " poze:"),
            "line 4, 'pipe': poze: .*'pose'.*line 9, 'crate'",
        ),
        ("a.yaml", MOVEIT.replace("0.4, 0.03", "0.4, -1"), "'pipe': radius"),
        ("a.yaml", MOVEIT.replace("world:", "world:\n  octomap: {data: [1]}"), "'octomap'"),
        (
            "a.yaml",
            MOVEIT + "robot_state: {attached_collision_objects: [{object: {id: cup}}]}",
            "'cup'",
        ),
        ("a.yml", CUROBO + "mesh: {vase: {file_path: a.obj}}", "'vase': the key 'pose'"),
        ("a.yml", CUROBO + "cubiod: {shelf: {}}", "'shelf': cubiod: .*did you mean 'cuboid'"),
        ("a.yml", CUROBO.replace("height", "length"), "line 3, 'pipe': length: unknown key"),
        ("a.yml", CUROBO + "  crate: {}", "'crate' is repeated"),
        ("a.yml", "obstacles: []", "not a scene"),
        ("a.scene", OLD_TEXT.replace("box", "torus"), "line 11, 'crate': the shape 'torus'"),
        ("a.scene", OLD_TEXT.replace("* crate\n", ""), "'pipe': '1' follows its last shape"),
        ("a.scene", OLD_TEXT.replace("0.03", "0,03"), "line 5, 'pipe': .*not a comma.*'0,03'"),
        ("a.yaml", MOVEIT.replace("0.03", "0,03"), "line 4, 'pipe': .*not a comma"),
        ("a.yaml", MOVEIT.replace("x: 1,", "x: 1,5,"), "line 9, 'crate': .*not a comma"),
        ("a.yml", CUROBO.replace("0.03", "0,03"), "line 3, 'pipe': .*not a comma"),
        ("a.yml", CUROBO.replace("0.5", "0,5"), "line 3, 'pipe': .*not a comma"),
        ("a.yml", CUROBO.replace("  crate", "\tcrate"), "line 5: .*not tabs"),
        ("a.yml", CUROBO.replace("dims:", "dims: !!python/tuple"), "line 5: the tag"),
        ("a.yaml", MOVEIT.replace("frame_id: bench}", "frame: bench}"), "'crate': frame: unknown"),
        ("a.yaml", MOVEIT.replace("id: crate", "id: pipe\n      operation: 2"), "not changes"),
        ("a.yaml", "is_diff: true\nworld: {collision_objects: []}", "only changes"),
        ("a.yaml", MOVEIT.replace("fixed_", "    - '...'\nfixed_"), "line 14, 'object 3'"),
        ("a.scene", OLD_TEXT[:-3], "is missing"),
        ("a.scene", OLD_TEXT + OLD_TEXT, "text follows"),
        ("a.scene", "x\n" + "* a\n" * 10_001 + ".", "limit of 10,000"),
    ],
    ids=lambda value: value[-25:],
)
def test_what_cannot_be_loaded_is_refused_by_name(tmp_path, name, text, message):
    with pytest.raises(ConfigError, match=f"(?s){name}.*{message}"):
        load(tmp_path, name, text)


def test_a_damaged_file_loads_or_is_refused_in_plain_words(tmp_path):
    rng = random.Random(0)
    junk = ["", "[]", "{}", "null", "true", "-1", ".nan", "x", "[a]", "{a: 1}", "1,5", '"', "*a"]
    samples = [("a.yaml", text) for text in (MOVEIT, ECHOED, ANSWERED, CUROBO)]
    refused = 0
    for _ in range(400):
        name, text = rng.choice([*samples, ("a.scene", NEW_TEXT)])
        part = rng.choice(list(re.finditer(r"[\w.-]+|\[[^][]*\]|\{[^{}]*\}", text)))
        try:
            load(tmp_path, name, text[: part.start()] + rng.choice(junk) + text[part.end() :])
        except ConfigError as error:
            assert name in str(error) and not re.search("object (has|is) no|iterable", str(error))
            refused += 1
    assert refused > 200


@pytest.mark.parametrize(
    ("file", "offset"),
    [
        ("motion_bench_maker/table.yaml", [0.1, 0.1, -0.5]),
        ("motion_bench_maker/bookshelf_small.yaml", [0.2, 0, -0.7]),
        ("curobo/collision_primitives_3d.yml", [0, 0, 0]),
    ],
)
def test_public_scenes_load_whole_and_pass(shared_data, file, offset):
    path = shared_data / "scenes" / file
    scene = [f"scene.file={path}", f"scene.offset={offset}", "scene.obstacles=[]"]
    config, raw = (
        load_config("reach3d", [*scene, "task.max_speed=1"]),
        yaml.safe_load(path.read_text()),
    )
    objects = [raw["world"]["collision_objects"]] if "world" in raw else raw.values()
    assert len(config.scene.obstacles) == sum(map(len, objects))
    assert verify(config, 250).faults == []


def test_public_scene_without_its_meshes_is_refused(shared_data):
    with pytest.raises(
        ConfigError, match=r"(?s)dishwasher.obj. is missing.*cupboard.obj. is missing"
    ):
        load_config("reach3d", [f"scene.file={shared_data}/scenes/motion_bench_maker/kitchen.yaml"])
