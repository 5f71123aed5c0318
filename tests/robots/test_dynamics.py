"""Masses and torques, against Pinocchio's reading of the same URDFs and trimesh's solids."""

from contextlib import closing

import numpy as np
import pinocchio
import pytest
import trimesh
from any_arm import makers_arm, random_joints

from stess_ray import SafetyFilter, load_config
from stess_ray.arms.simulated import SimulatedArm
from stess_ray.config.robot import AttachedBox, AttachedCapsule, AttachedCylinder, AttachedSphere
from stess_ray.experiments.random_arms import random_arm
from stess_ray.robots.inertia import uniform_inertia


@pytest.fixture(params=[*range(7), 1007, "iiwa", "xarm"])
def config(request, tmp_path):
    return (makers_arm if isinstance(request.param, str) else random_arm)(request.param, tmp_path)


def test_torques_match_pinocchio(config):
    """The xArm's fingers are on joints that the filter does not drive."""
    world, rng = SafetyFilter(config).world, np.random.default_rng(0)
    model, joints = pinocchio.buildModelFromUrdf(config.robot.urdf), world.model.joints

    def theirs(*motion):
        q, dq, ddq = (np.pad(values, (0, model.nv - joints)) for values in motion)
        q = pinocchio.integrate(model, pinocchio.neutral(model), q)
        return pinocchio.rnea(model, model.createData(), q, dq, ddq)[:joints]

    for _ in range(10):
        q, (dq, ddq), rest = (
            random_joints(world.model, rng),
            rng.normal(0, 2, (2, joints)),
            world.at_rest,
        )
        assert world.torques(q, dq, ddq) == pytest.approx(theirs(q, dq, ddq), abs=1e-3)
        assert world.model.holding_torques(q) == pytest.approx(theirs(q, rest, rest), abs=1e-3)


def test_those_torques_move_pybullets_arm_as_commanded(config):
    config, rng = load_config(config, ["scene.table_height=null"]), np.random.default_rng(0)
    with closing(SimulatedArm(config, has_servo=False)) as arm:
        for dq, ddq in rng.normal(0, 1, (10, 2, arm.model.joints)):
            arm.reset(np.array(config.robot.home), dq)
            arm.apply(ddq)
            assert (arm.dq - dq) / 0.005 == pytest.approx(ddq, abs=1e-5)


@pytest.mark.parametrize(
    ("kind", "size", "mesh"),
    [
        (AttachedBox, {"size": [0.1, 0.2, 0.3]}, trimesh.creation.box([0.1, 0.2, 0.3])),
        (AttachedSphere, {"radius": 0.1}, trimesh.creation.icosphere(4, 0.1)),
        (
            AttachedCylinder,
            {"radius": 0.1, "length": 0.3},
            trimesh.creation.cylinder(0.1, 0.3, 200),
        ),
        (
            AttachedCapsule,
            {"radius": 0.1, "length": 0.3},
            trimesh.creation.capsule(0.3, 0.1, [99, 99]),
        ),
    ],
)
def test_a_payload_is_a_uniform_solid(kind, size, mesh):
    turn = trimesh.transformations.quaternion_matrix([0.8, 0, 0.6, 0])
    mesh = mesh.copy().apply_transform(turn)
    ours = uniform_inertia(
        kind(link="tip", position=(1, 2, 3), quat_xyzw=(0, 0.6, 0, 0.8), mass=2, **size)
    )
    assert ours.tensor == pytest.approx(2 * mesh.moment_inertia / mesh.mass, rel=0.005, abs=1e-6)
    assert (ours.mass, *ours.centre) == (2, 1, 2, 3)


@pytest.mark.parametrize(("model", "kilograms"), [("panda", 13.786), ("fr3", 15.495)])
def test_the_models_weigh_what_franka_says(model, kilograms):
    arm = SafetyFilter.from_config("reach3d", [f"robot.model={model}"]).model
    assert sum(link.mass for link in arm.inertias) == pytest.approx(kilograms + 0.7126, abs=1e-3)
    assert arm.max_torque.tolist() == [87] * 4 + [12] * 3
