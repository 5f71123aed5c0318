"""Models of random and of makers' arms, against Pinocchio and PyBullet on the same URDF."""

from contextlib import closing

import numpy as np
import pinocchio
import pytest
from any_arm import MAKERS, AsWritten, makers_arm, pairs_by_name, random_joints
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

from stess_ray import SafetyFilter, load_config, poses
from stess_ray.arms.simulated import SimulatedArm
from stess_ray.experiments.clutter import with_clutter
from stess_ray.experiments.random_arms import random_arm
from stess_ray.robots import load_model
from stess_ray.robots.pairs import NEVER, self_collision_pairs
from stess_ray.robots.solids import swept

ARMS = [*range(7), *MAKERS]


@pytest.fixture
def config(request, tmp_path):
    return (makers_arm if request.param in MAKERS else random_arm)(request.param, tmp_path)


@pytest.mark.parametrize("config", range(14), indirect=True)
def test_the_tips_motion_matches_pinocchio(config):
    safety, rng = (
        SafetyFilter(load_config(config, ["robot={base_position: [0, 0, 0], base_yaw: 0}"])),
        np.random.default_rng(0),
    )
    safety.set_task("probe", {"type": "tracking", "priority": 2, "target": [0, 0, 0]})
    model = pinocchio.buildModelFromUrdf(config.robot.urdf)
    last = model.frames[model.getFrameId(config.robot.tip.link)]
    placement = last.placement * pinocchio.SE3(np.eye(3), np.array(config.robot.tip.offset))
    tip = model.addFrame(pinocchio.Frame("tip", last.parentJoint, placement, last.type))
    data, world_axes = model.createData(), pinocchio.LOCAL_WORLD_ALIGNED
    for _ in range(10):
        q, dq = random_joints(safety.model, rng), rng.normal(size=model.nv)
        theirs = pinocchio.integrate(model, pinocchio.neutral(model), q)
        jacobian = pinocchio.computeFrameJacobian(model, data, theirs, tip, world_axes)
        pinocchio.forwardKinematics(model, data, theirs, dq, np.zeros(model.nv))
        drift = pinocchio.getFrameClassicalAcceleration(model, data, tip, world_axes).linear
        frame = pinocchio.updateFramePlacement(model, data, tip)

        ours, arm = safety.monitor(q, dq)["probe"], safety.world.arm_state(q, dq)
        found = ours.jacobian, ours.drift, arm.tip, arm.rotation, np.append(arm.velocity, arm.spin)
        expected = jacobian[:3], drift, frame.translation, frame.rotation, jacobian @ dq
        for one, other in zip(found, expected, strict=True):
            np.testing.assert_allclose(one, other, atol=1e-7)


@pytest.mark.parametrize("config", ARMS, indirect=True)
def test_the_filter_and_the_audit_have_the_urdfs_shapes(config):
    """Also wherever the fingers are, which neither drives."""
    config, rng = with_clutter(config, 0, 10), np.random.default_rng(0)
    world, near = SafetyFilter(config).world, 0
    parts, pairs = world.model.parts, pairs_by_name(world.model)
    guarded = {(parts[a].name, parts[b].name) for a, b in self_collision_pairs(world.model).guarded}
    sees_more = "finger" in str(world.names) or guarded != set(pairs)
    with closing(AsWritten(config)) as written, closing(SimulatedArm(config)) as arm:
        for _ in range(300):
            written.pose(q := random_joints(world.model, rng), rng)
            gaps = [written.gap_to_obstacles([part.name for part in parts if part.link])]
            gaps += [written.gap_between(*pair) for pair in pairs]
            arm.reset(q)
            true, audited, modelled = min(gaps), arm.audit().clearance, world.clearance(q).distance
            assert min(modelled, 0.05) <= max(true, 0) + 1e-4
            assert audited <= max(true, 0) + 4e-4
            if 0.001 < true < 0.05:
                near += 1
                assert sees_more or (audited > true - 1.1e-3 and modelled > true - 0.0095)
    assert near >= 10


@pytest.mark.parametrize("config", ARMS, indirect=True)
def test_levers_and_reach_bound_every_corner(config):
    """The braking proof rests on the levers."""
    model, rng, h = load_model(config), np.random.default_rng(0), 1e-6
    for _ in range(20):
        q = random_joints(model, rng)
        here, *moved = (model.link_poses(q + d) for d in [0, *h * np.eye(model.joints)])
        for part in model.parts:
            local = part.enclosing_points()
            points = poses.transformed(here[part.link], local)
            assert np.linalg.norm(points - model.base[:3, 3], axis=1).max() <= model.reach + 1e-9
            for links, lever in zip(moved, model.levers(part.link, local), strict=True):
                speeds = np.linalg.norm(poses.transformed(links[part.link], local) - points, axis=1)
                assert speeds.max() / h <= lever + 1e-6


@pytest.mark.parametrize("config", [4, 5, 6, *MAKERS], indirect=True)
def test_pairs_that_are_proven_never_to_touch_never_do(config):
    model, rng = load_model(config), np.random.default_rng(0)
    pairs = pairs_by_name(model, NEVER)
    assert pairs
    with closing(AsWritten(config)) as written:
        for _ in range(500):
            written.pose(random_joints(model, rng), rng)
            assert min(written.gap_between(*pair) for pair in pairs) > 0


def test_a_swept_hull_holds_every_position():
    points = np.random.default_rng(0).normal(0, 0.1, (12, 3))
    faces = ConvexHull(swept(points, False, -0.4, 1.7)).equations
    for angle in np.linspace(-0.4, 1.7, 200):
        turned = Rotation.from_rotvec([0, 0, angle]).apply(points)
        assert (turned @ faces[:, :3].T + faces[:, 3]).max() < 1e-12


def test_rotations_match_scipy():
    half_turns = Rotation.from_rotvec(np.vstack([np.eye(3) * (np.pi - 1e-9), np.zeros(3)]))
    for rotation in (*Rotation.random(100, rng=0), *half_turns):
        matrix, vector = rotation.as_matrix(), rotation.as_rotvec()
        np.testing.assert_allclose(
            poses.rotation_matrix(poses.quaternion(matrix)), matrix, atol=1e-12
        )
        np.testing.assert_allclose(poses.rotation_vector(matrix), vector, atol=1e-9)
        np.testing.assert_allclose(poses.turned_by(vector), matrix, atol=1e-12)
