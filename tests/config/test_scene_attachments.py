import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from stess_ray import ConfigError, load_config
from stess_ray.config.loading import dump_config

BALL = "primitives: [{type: 2, dimensions: [0.02]}], primitive_poses: [{position: [0, 0, 0.1]}]"
CAMERA = "{shape: sphere, name: camera, link: link7, position: [0.1, 0, 0], radius: 0.01}"


def scene(path, link="panda_hand", shapes=BALL, frame=None, name="cup"):
    path.write_text(f"""
robot_state:
  attached_collision_objects:
  - link_name: {link}
    object: {{id: {name}, header: {{frame_id: '{link if frame is None else frame}'}}, {shapes}}}
    touch_links: [panda_leftfinger]
    weight: 0.3
world: {{collision_objects: [{{id: ball, {BALL}}}]}}""")
    return f"scene.file={path}"


def attached(*overrides):
    return load_config("reach3d", ["robot.tool=hand", *overrides]).robot.attached


@pytest.mark.parametrize(
    ("link", "frame", "ours", "height"),
    [
        ("panda_hand", None, "hand", 0.1),
        ("panda_link8", None, "flange", 0.1),
        ("fr3_link5", None, "link5", 0.1),
        ("fr3_hand_tcp", None, "hand", 0.2034),
        ("link3", None, "link3", 0.1),
        ("panda_hand", "/panda_link7", "link7", 0.1),
    ],
)
def test_it_lands_on_our_link_whatever_the_offset(tmp_path, link, frame, ours, height):
    (cup,) = attached(scene(tmp_path / "a.yaml", link, frame=frame), "scene.offset=[1, 1, 1]")
    assert (cup.name, cup.link, cup.radius, cup.mass) == ("cup", ours, 0.02, pytest.approx(0.3))
    assert cup.position == pytest.approx((0, 0, height))


def test_a_mesh_is_enclosed_and_the_weight_is_shared_by_volume(tmp_path):
    vertices = [[0.1, 0, 0], [0.3, 0, 0], [0.1, 0.1, 0], [0.1, 0, 0.1]]
    turn = Rotation.from_rotvec([0.3, -1, 0.5])
    shapes = f"""pose: {{position: [0, 0, 0.2]}},
        primitives: [{{type: box, dimensions: [0.1, 0.1, 0.1]}}], primitive_poses: [{{}}],
        meshes: [{{vertices: {vertices}, triangles: [[0, 1, 2], [0, 1, 3]]}}],
        mesh_poses: [{{orientation: {turn.as_quat().tolist()}}}]"""
    cube, box = attached(scene(tmp_path / "a.yaml", shapes=shapes))
    assert (cube.name, box.name, box.shape) == ("cup", "cup#2", "box")
    assert (cube.mass, box.mass) == pytest.approx((0.1, 0.2))
    from_centre = turn.apply(vertices) + np.subtract([0, 0, 0.2], box.position)
    in_box = Rotation.from_quat(box.quat_xyzw).inv().apply(from_centre)
    assert np.abs(in_box).max(axis=0) == pytest.approx(np.divide(box.size, 2))
    assert box.size == pytest.approx((0.2, 0.1, 0.1))


def test_a_run_remembers_them_and_another_file_replaces_them(tmp_path):
    own = ["robot.tool=hand", f"robot.attached=[{CAMERA}]"]
    first = load_config("reach3d", [*own, scene(tmp_path / "a.yaml")])
    (stored := tmp_path / "config.yaml").write_text(dump_config(first))
    (tmp_path / "a.yaml").unlink()

    def names(*overrides):
        return [one.name for one in load_config(stored, overrides).robot.attached]

    assert load_config(stored) == first
    assert names() == ["camera", "cup"]
    assert names(scene(tmp_path / "b.yaml", name="pen")) == ["camera", "pen"]
    assert names("scene.file=null") == ["camera"]
    assert names("scene.file=null", "scene.obstacles=[]") == ["camera"]
    users_cup = f"robot.attached=[{CAMERA.replace('camera', 'cup')}]"
    assert names("scene.file=null", users_cup) == ["cup"]


@pytest.mark.parametrize(
    ("arguments", "override", "message"),
    [
        ({}, "robot.tool=rod", "line 4, 'cup': .*has no hand; set robot.tool"),
        ({"link": "panda_leftfinger"}, "seed=0", "attach it to the hand"),
        ({"link": "gripper_link"}, "seed=0", "'gripper_link' is no link of the arm"),
        ({"frame": "panda_link0"}, "seed=0", "`frame_id: panda_hand`"),
        ({"frame": ""}, "seed=0", "`frame_id: panda_hand`"),
        ({"shapes": "planes: [{coef: [0, 0, 1, 0]}], plane_poses: [{}]"}, "seed=0", "a plane"),
        ({"shapes": "operation: 0"}, "seed=0", "no primitives"),
        ({"name": "camera"}, f"robot.attached=[{CAMERA}]", "has that name too"),
    ],
    ids=range(8),
)
def test_what_cannot_be_attached_is_refused(tmp_path, arguments, override, message):
    with pytest.raises(ConfigError, match=message):
        attached(scene(tmp_path / "a.yaml", **arguments), override)
