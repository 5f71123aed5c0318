import numpy as np
import pinocchio
import pytest
from oracles import STOCK_URDF, random_joints

from stess_ray import SafetyFilter

POINT = {"link": "link6", "offset": [0.03, -0.02, 0.05], "priority": 2}
SLANT = [0.3, -0.5, 0.8]
PROJECTION = POINT | {"type": "projection", "origin": [0.2, 0.1, 0.3], "direction": SLANT}
TASKS = {
    "plane": PROJECTION | {"onto": "plane"},
    "line": PROJECTION | {"onto": "line"},
    "cylinder": PROJECTION | {"onto": "line", "distance": 0.1, "relation": ">"},
    "sphere": PROJECTION | {"onto": "point", "distance": 0.1, "relation": "<"},
    "tracking": POINT | {"type": "tracking", "target": [0.3, 0, 0.4]},
    "walls": {"type": "walls", "priority": 2, "x": [0, 1], "z": [0, 1]},
    "parallel": {"type": "alignment", "priority": 2, "link": "link4", "direction": SLANT},
    "cone": {"type": "alignment", "priority": 2, "direction": SLANT, "angle": 0.4},
    "frame": {"type": "orientation", "priority": 2, "quat_xyzw": [0.5, 0.5, -0.5, 0.5]},
    "joints": {"type": "joint_pose", "priority": 2, "positions": {2: 0.1, 6: 1}},
}


@pytest.mark.parametrize("name", TASKS)
def test_jacobians_and_drifts_match_finite_differences(name):
    safety = SafetyFilter.from_config("cylinders")
    safety.set_task("probe", TASKS[name])
    rng, h = np.random.default_rng(0), 1e-6
    for _ in range(20):
        q, dq = random_joints(rng), rng.normal(size=7)
        here, ahead, behind = (safety.monitor(q + s * dq, dq)["probe"] for s in (0, h, -h))
        close = {"rtol": 1e-4, "atol": 1e-6}
        np.testing.assert_allclose(here.jacobian @ dq, here.rate, **close)
        np.testing.assert_allclose((ahead.error - behind.error) / (2 * h), here.rate, **close)
        np.testing.assert_allclose((ahead.rate - behind.rate) / (2 * h), here.drift, **close)


def test_collision_rows_match_finite_differences():
    safety = SafetyFilter.from_config("reach3d")
    rng, h, errors = np.random.default_rng(1), 1e-3, {"obstacles": [], "self_collision": []}
    for _ in range(1500):
        q, dq = random_joints(rng), 0.1 * rng.normal(size=7)
        if not 0.004 < safety.world.clearance(q).distance < 0.03:
            continue
        here, ahead, behind = (safety.monitor(q + s * dq, dq) for s in (0, h, -h))
        for name in errors:
            if 0 < len(here[name].error) == len(ahead[name].error) == len(behind[name].error):
                slope = (ahead[name].error - behind[name].error) / (2 * h)
                np.testing.assert_allclose(here[name].jacobian @ dq, here[name].rate, atol=1e-9)
                errors[name].extend(np.abs(slope - here[name].rate))
    for found in errors.values():  # a distance between hulls has kinks, so a few may differ
        assert len(found) >= 10
        assert np.median(found) < 1e-4 and max(found) < 0.02


def test_tip_motion_matches_pinocchio():
    model = pinocchio.buildModelFromUrdf(STOCK_URDF)
    hand = model.frames[model.getFrameId("panda_hand")]
    placement = hand.placement * pinocchio.SE3(np.eye(3), np.array([0, 0, 0.1034]))
    tip = model.addFrame(
        pinocchio.Frame("tip", hand.parentJoint, placement, pinocchio.FrameType.OP_FRAME)
    )
    data, world_axes = model.createData(), pinocchio.LOCAL_WORLD_ALIGNED
    safety, rng = SafetyFilter.from_config("reach3d"), np.random.default_rng(2)
    safety.set_task("probe", {"type": "tracking", "priority": 2, "target": [0, 0, 0]})
    for _ in range(20):
        q, dq = random_joints(rng), rng.normal(size=7)
        full_q, full_dq = np.r_[q, 0, 0], np.r_[dq, 0, 0]
        jacobian = pinocchio.computeFrameJacobian(model, data, full_q, tip, world_axes)
        pinocchio.forwardKinematics(model, data, full_q, full_dq, np.zeros(9))
        drift = pinocchio.getFrameClassicalAcceleration(model, data, tip, world_axes).linear
        frame = pinocchio.updateFramePlacement(model, data, tip)
        turn = pinocchio.Quaternion(frame.rotation).coeffs().tolist()
        safety.set_task("frame", {"type": "orientation", "priority": 2, "quat_xyzw": turn})

        ours = safety.monitor(q, dq)
        np.testing.assert_allclose(ours["probe"].error, frame.translation, atol=1e-8)
        np.testing.assert_allclose(ours["probe"].jacobian, jacobian[:3, :7], atol=1e-8)
        np.testing.assert_allclose(ours["probe"].drift, drift, atol=1e-8)
        np.testing.assert_allclose(ours["frame"].error, 0, atol=1e-8)
