"""What is allowed in an arm's description, but leaves it less protected than its user may think."""

from collections.abc import Iterator

import numpy as np

from stess_ray.robots.model import RobotModel
from stess_ray.robots.pairs import OVERLAP, self_collision_pairs

_LONG_LINK = 0.05  # m
_LIKE_DEGREES = 20, 360
_LIKE_MILLIMETRES = 50


def doubts(model: RobotModel) -> Iterator[str]:
    parts, joints = model.parts, model.chain.joints
    for (near, far), reason in self_collision_pairs(model).skipped.items():
        if reason == OVERLAP:
            names = f"{parts[near].name} and {parts[far].name}"
            yield f"{names} overlap in nearly every pose, so they are not kept apart."
    spans = np.linalg.norm(model.mounts[1:, :3, 3], axis=1)
    for link, (joint, span) in enumerate(zip(joints, spans, strict=False), start=1):
        if span > _LONG_LINK and all(part.link != link for part in parts):
            yield f"{joint.child} is {span:.2f} m long and has no <collision> to protect it."
    for joint in joints:
        farthest = np.abs(joint.bounds or 0).max()
        if joint.type == "revolute" and _LIKE_DEGREES[0] < farthest <= _LIKE_DEGREES[1]:
            yield f"{joint.name} may turn to {farthest:g}, and a URDF's angles are in radians."
        if joint.type == "prismatic" and farthest >= _LIKE_MILLIMETRES:
            yield f"{joint.name} may slide to {farthest:g}, and a URDF's lengths are in metres."
    free = [joint for joint, most in zip(joints, model.max_torque, strict=True) if most == np.inf]
    if not any(model.chain.description.links[joint.child].inertial for joint in joints):
        yield "The URDF has no <inertial>, so torques are not limited."
    elif free:
        yield (
            f"The torque of {', '.join(joint.name for joint in free)} is not limited, as the URDF "
            "gives no effort that could hold the arm at robot.home."
        )
    if abs(yaw := model.settings.base_yaw) > _LIKE_DEGREES[0]:
        yield f"robot.base_yaw is {yaw:g}, and angles are in radians."
