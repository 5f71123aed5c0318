"""A URDF loads as people save it, or is refused by name."""

import pickle
import re

import numpy as np
import pytest
import trimesh

from stess_ray import ConfigError, SafetyFilter, load_config
from stess_ray.config import dump_config
from stess_ray.config.comparison import differences
from stess_ray.robots import load_model
from stess_ray.robots.doubts import doubts
from stess_ray.robots.pairs import LISTED, OVERLAP, self_collision_pairs

LIMIT = '<limit lower="-2.5" upper="2.5" velocity="2" effort="9"/>'
MESH = '<mesh filename="package://cell/meshes/bar.stl"/>'
BAR = '<collision><origin xyz="0.15 0 0"/><geometry>%s</geometry></collision>'
JOINT = (
    '<joint name="j{0}" type="revolute"><parent link="l{1}"/><child link="l{0}"/>'
    '<origin xyz="{2}"/><axis xyz="{3}"/>' + LIMIT + "</joint>\n"
)
URDF = f"""<?xml version="1.0"?>
<robot name="three">
<link name="l0"/>
<link name="l1">{BAR % '<box size="0.24 0.04 0.04"/>'}</link>
<link name="l2">{BAR % MESH}</link>
<link name="l3">{BAR % '<sphere radius="0.05"/>'}</link>
{JOINT.format(1, 0, "0 0 0.4", "0 0 1")}{JOINT.format(2, 1, "0.3 0 0", "0 1 0")}\
{JOINT.format(3, 2, "0.3 0 0", "0 1 0")}</robot>
"""
YAML = """robot:
  urdf: cell/urdf/arm.urdf
  tip: {link: l3, offset: [0.2, 0, 0]}
  home: [0, 0, 0]
  max_acceleration: 8
task: {control: joints}
"""


@pytest.fixture
def cell(tmp_path):
    for folder in ("urdf", "meshes"):
        (tmp_path / "cell" / folder).mkdir(parents=True)
    trimesh.creation.box([0.24, 0.04, 0.04]).export(tmp_path / "cell/meshes/bar.stl")
    (tmp_path / "arm.yaml").write_text(YAML)

    def load(urdf=URDF, *overrides, encoding="utf-8"):
        (tmp_path / "cell/urdf/arm.urdf").write_bytes(urdf.encode(encoding))
        return load_config(tmp_path / "arm.yaml", overrides)

    return load


def corners(config):
    return np.vstack([np.sort(p.enclosing_points(), axis=0) for p in load_model(config).parts])


def test_a_few_keys_make_a_filter(cell):
    safety = SafetyFilter(cell())
    assert safety.world.tip([0, 0, 0])[0] == pytest.approx([0.8, 0, 0.4])
    assert safety.step([0, 0, 0], [0, 0, 0], [1, 0, -1]).ddq == pytest.approx([1.9, 0, -1.9], 1e-3)
    assert safety.config.robot.tool is None


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + URDF,
        URDF.replace("\n", "\r\n"),
        "\n\n" + URDF,
        URDF.replace('"', "'"),
        URDF.replace("<link", "<!-- é <link> --><drake:note/><link"),
        URDF.replace("<robot ", '<robot xmlns:xacro="http://ros.org/wiki/xacro" '),
        URDF.replace("0.15 0 0", " 1.5e-1\t0\n0 "),
        URDF.replace("package://cell/meshes", "../meshes"),
        URDF.replace("package://cell/meshes/", "..\\meshes\\"),
        URDF.replace("package://cell", "package://as_ros_knows_it"),
        URDF.replace("collision>", "visual>"),
        URDF.replace(
            "<collision>",
            '<visual><geometry><mesh filename="no.dae"/></geometry></visual><collision>',
        ),
    ],
)
def test_as_people_save_it(cell, saved):
    assert corners(cell(saved)) == pytest.approx(corners(cell()))


@pytest.mark.parametrize("kind", ["obj", "ply", "glb", "dae", "STL"])
def test_mesh_formats_and_scales(cell, tmp_path, kind):
    trimesh.creation.box([240, 40, 40]).export(tmp_path / f"cell/meshes/mm.{kind}", kind.lower())
    scaled = URDF.replace('bar.stl"', f'mm.{kind}" scale="0.001 0.001 0.001"')
    assert corners(cell(scaled)) == pytest.approx(corners(cell()))
    with pytest.raises(ConfigError, match="millimetres"):
        cell(URDF.replace("bar.stl", f"mm.{kind}"))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("bar.stl", "gone.stl", "the link 'l2': the mesh '.*gone.stl' is missing"),
        (LIMIT, "", "the joint 'j1' has no position limits"),
        (' velocity="2"', "", "the joint 'j1' has no velocity limit"),
        ("</robot>", JOINT.format(1, 3, "0 0 0", "0 0 1") + "</robot>", "closes a loop at .* 'l1'"),
        ('"j2" type="revolute"', '"j2" type="floating"', "the joint 'j2': its type is 'floating'"),
        ('"j3" type="revolute">', '"j3" type="revolute"><mimic joint="j2"/>', "'j3' mimics"),
        ('"j2" type="revolute"', '"j2" type="fixed"', "2 joints lead to 'l3'"),
        ('<parent link="l1"/>', '<parent link="l9"/>', "names a link 'l9'"),
        ('<parent link="l1"/>', "", "the joint 'j2'"),
        ('<link name="l0"/>', '<link name="l0"/><link name="x"/>', "no joints lead .* 'x'"),
        ("0 0 0.4", "0 0 ${height}", "xacro"),
        ("0 0 0.4", "0 0 0,4", "the joint 'j1'"),
        ("0 0 0.4", "0 0.4", "the joint 'j1'"),
        ("0 0 0.4", "0 0 nan", "the joint 'j1'"),
        ('xyz="0 0 1"', 'xyz="0 0 0"', "the joint 'j1'.*cannot be zero"),
        ('radius="0.05"', 'radius="-1"', "the link 'l3'"),
        ("<sphere", "<blob", "the link 'l3'"),
        ("</robot>", "", "not well-formed"),
        ("collision>", "other>", "no moving link has a <collision>"),
    ],
)
def test_what_cannot_be_protected_is_refused_by_name(cell, old, new, message):
    with pytest.raises(ConfigError, match=f"arm.yaml, line \\d: robot.*{message}"):
        cell(URDF.replace(old, new))


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("robot.tip.link=l33", "did you mean 'l3'"),
        ("robot.home=[0, 0]", "should be 3 numbers"),
        ("robot.home=[0, 90, 0]", "joint 2 should be within"),
        ("robot.max_velocity=3", "joint 1 allows at most 2"),
        ("robot.max_acceleration=[1, 2]", "should be 3 numbers"),
        ("robot.max_acceleration=null", "a URDF has none"),
        ("robot.attached=[{shape: sphere, link: hand, position: [0, 0, 0], radius: 1}]", "no link"),
        ("filter.tasks.a={type: joint_pose, priority: 2, positions: {4: 0}}", "from 1 to 3"),
    ],
)
def test_settings_must_fit_the_arm(cell, override, message):
    with pytest.raises(ConfigError, match=f"override .*{re.escape(message)}"):
        cell(URDF, override)


def test_utf_16_is_named(cell):
    with pytest.raises(ConfigError, match="save it as UTF-8"):
        cell(encoding="utf-16")


def test_a_changed_mesh_is_noticed(cell, tmp_path):
    before = cell()
    trimesh.creation.box([0.24, 0.04, 0.08]).export(tmp_path / "cell/meshes/bar.stl")
    assert np.ptp(load_model(cell()).parts[1].enclosing_points(), axis=0).max() == pytest.approx(
        0.24
    )
    assert corners(cell()) != pytest.approx(corners(before))
    assert "sources.robot" in differences(before, cell())


def test_a_configuration_stands_without_its_files(cell, tmp_path):
    config = cell()
    (tmp_path / "stored.yaml").write_text(dump_config(config))
    (tmp_path / "cell").rename(tmp_path / "elsewhere")
    stored = load_config(tmp_path / "stored.yaml", ["seed=0"])
    assert stored == config == pickle.loads(pickle.dumps(config))
    moved = load_config(stored, [f"robot.urdf={tmp_path}/elsewhere/urdf/arm.urdf"])
    assert moved != config and not differences(moved, config)


def test_pairs_are_guarded_unless_an_srdf_or_their_shapes_rule_it_out(cell, tmp_path):
    def reasons(urdf, *overrides):
        return self_collision_pairs(load_model(cell(urdf, *overrides))).skipped

    folding, srdf = URDF.replace('"2.5"', '"3"'), tmp_path / "arm.srdf"
    assert reasons(folding) == {}
    srdf.write_text('<robot><disable_collisions link1="l3" link2="l1" reason="Never"/></robot>')
    assert reasons(folding, f"robot.srdf={srdf}") == {(0, 2): LISTED}
    assert reasons(folding.replace('radius="0.05"', 'radius="0.6"'))[0, 2] == OVERLAP
    srdf.write_text('<robot><disable_collisions link1="a" link2="b"/></robot>')
    with pytest.raises(ConfigError, match="names no two links"):
        reasons(folding, f"robot.srdf={srdf}")


def test_only_the_shapes_that_meet_at_a_joint_are_left_unguarded(cell):
    """The base has a hub that the first link turns in, and a column in that link's way."""
    base = "".join(
        BAR.replace("0.15 0 0", place) % '<box size="0.08 0.08 0.3"/>'
        for place in ("0 0 0.3", "0 0.2 0.3")
    )
    safety = SafetyFilter(cell(URDF.replace('<link name="l0"/>', f'<link name="l0">{base}</link>')))
    q, dq = np.zeros((2, 3))
    for _ in range(600):
        dq += 0.005 * (command := safety.step(q, dq, [1, 0, 0])).ddq
        q += 0.005 * dq
    assert 1 < q[0] < 1.25 and command.blocked_by == ("self_collision",)


def with_masses(urdf=URDF, inertial='<origin xyz="0.15 0 0"/><mass value="0.5"/>'):
    return urdf.replace("<collision>", f"<inertial>{inertial}</inertial><collision>")


def test_torque_limits_need_masses_and_efforts_that_can_be_believed(cell):
    def limits(*arguments):
        model = load_model(cell(*arguments))
        return model.max_torque.tolist(), " ".join(doubts(model))

    assert limits(with_masses()) == ([9, 9, 9], "")
    assert limits(URDF) == ([np.inf] * 3, "The URDF has no <inertial>, so torques are not limited.")
    placeholders = with_masses().replace('effort="9"', 'effort="1"')
    assert limits(placeholders)[0] == [1, np.inf, np.inf] and "j2, j3" in limits(placeholders)[1]
    assert limits(placeholders, "robot.max_torque=20") == ([20] * 3, "")
    with pytest.raises(ConfigError, match=r"robot\.max_torque: has no effect"):
        limits(URDF, "robot.max_torque=5")


@pytest.mark.parametrize(
    "inertial",
    [
        '<mass value="-1"/>',
        '<mass value="0,5"/>',
        '<mass value="nan"/>',
        '<mass value="1"/><inertia ixx="nan"/>',
    ],
)
def test_a_mass_that_is_no_mass_is_refused_by_name(cell, inertial):
    with pytest.raises(ConfigError, match="the link 'l1'"):
        cell(with_masses(inertial=inertial))


def test_doubts(cell):
    URDF = with_masses()
    (bare,) = doubts(load_model(cell(URDF.replace(BAR % MESH, ""))))
    assert "l2 is 0.30 m long and has no <collision>" in bare
    assert "radians" in next(doubts(load_model(cell(URDF.replace('"2.5"', '"120"')))))
    assert "base_yaw is 90" in next(doubts(load_model(cell(URDF, "robot.base_yaw=90"))))
    sliding = URDF.replace("revolute", "prismatic", 1).replace('"2.5"', '"400"', 1)
    assert "in metres" in " ".join(doubts(load_model(cell(sliding))))


def test_a_preset_keeps_only_what_is_not_about_its_arm(cell, tmp_path):
    cell()
    (tmp_path / "arm.yaml").write_text("extends: reach3d\n" + YAML)
    config = cell()
    assert config.robot.tool is None and len(config.scene.obstacles) == 3
    assert load_config("reach3d").filter.tasks.keys() - config.filter.tasks.keys() == {
        "elbow",
        "posture",
    }
