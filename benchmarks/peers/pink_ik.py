"""pink's differential inverse kinematics for the Panda among spheres, with a collision barrier."""

import coal
import numpy as np
import pink
import pinocchio as pin
from pink.barriers import SelfCollisionBarrier

from peers.capsules import CAPSULES
from peers.simulators import STOCK_URDF
from stess_ray.clock import CONTROL_DT

_NEAREST_PAIRS = 4  # each costs a row in Python


def _geometry(config):
    geometry = pin.GeometryModel()

    def add(joint, rotation, position, shape):
        placement, name = pin.SE3(rotation, np.array(position)), str(geometry.ngeoms)
        return geometry.addGeometryObject(pin.GeometryObject(name, joint, placement, shape))

    spheres = [add(0, np.eye(3), s.position, coal.Sphere(s.radius)) for s in config.scene.obstacles]
    for link, start, end, radius in CAPSULES:
        turn = pin.Quaternion.FromTwoVectors(np.array([0.0, 0.0, 1.0]), end - start).matrix()
        part = add(link, turn, (start + end) / 2, coal.Capsule(radius, np.linalg.norm(end - start)))
        for sphere in spheres:
            geometry.addCollisionPair(pin.CollisionPair(part, sphere))
    return geometry


def pink_filter(config):
    whole = pin.buildModelFromUrdf(STOCK_URDF)
    model = pin.buildReducedModel(whole, [8, 9], pin.neutral(whole))
    home, tip = np.array(config.robot.home), "panda_grasptarget"
    arm = pink.Configuration(model, model.createData(), home, collision_model=_geometry(config))
    task = pink.FrameTask(tip, position_cost=1.0, orientation_cost=[1.0, 1.0, 0.0])
    down = arm.get_transform_frame_to_world(tip).rotation.copy()
    barriers = [SelfCollisionBarrier(_NEAREST_PAIRS, 10.0, 0.0, config.filter.margin)]
    dt = CONTROL_DT

    def step(q, dq, action):
        arm.update(q)
        position = arm.get_transform_frame_to_world(tip).translation
        task.set_target(pin.SE3(down, position + dt * config.task.max_speed * action))
        return (pink.solve_ik(arm, [task], dt, "daqp", 1e-3, barriers=barriers) - dq) / dt

    return step
