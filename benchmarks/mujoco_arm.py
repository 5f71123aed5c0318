"""A Panda in MuJoCo, as a second plant and a second judge for `verify`.

It shares the arm's description with the filter, and the flaws that `simulation` draws. The physics,
the rotors, the dry friction, the torque limits and all distances are MuJoCo's. The joints run at
1 kHz under an impedance controller that is sent the filter's setpoints, as a real Panda's would be.
"""

import math

import mujoco
import numpy as np

from stess_ray.arms.flaws import Flaws
from stess_ray.arms.protocol import Audit, Motion
from stess_ray.clock import CONTROL_DT
from stess_ray.poses import quaternion
from stess_ray.robots.pairs import self_collision_pairs
from stess_ray.robots.solids import Primitive

CYCLES, HORIZON = 5, 0.015  # in a tick, and m up to which distances are measured
ROTORS = np.array([0.61, 0.61, 0.46, 0.46, 0.21, 0.21, 0.21])  # kg m^2, from franka_description
STIFFNESS = np.array([6000, 6000, 6000, 5000, 2500, 2000, 2000])  # N m/rad
DAMPING = np.array([150, 150, 120, 100, 35, 30, 30])  # N m s/rad


def _placed(pose):
    return {"pos": pose[:3, 3], "quat": np.roll(quaternion(pose[:3, :3]), 1)}


def _sized(shape):
    kind = getattr(mujoco.mjtGeom, f"mjGEOM_{shape.shape.upper()}")
    if shape.shape == "box":
        return {"type": kind, "size": np.array(shape.size) / 2}
    return {"type": kind, "size": [shape.radius, getattr(shape, "length", 0) / 2, 0]}


def _build(config, arm):
    """Returns the model, and each geom's name. Only the pairs that are listed can touch."""
    spec, names = mujoco.MjSpec(), {}
    spec.option.timestep = CONTROL_DT / CYCLES
    spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    spec.compiler.balanceinertia = True
    bodies = [spec.worldbody.add_body(**_placed(arm.base))]
    for index, (mount, inertia) in enumerate(zip(arm.mounts, arm.inertias, strict=True)):
        body = bodies[-1].add_body(**_placed(mount), mass=inertia.mass, ipos=inertia.centre)
        body.explicitinertial = True
        body.fullinertia = inertia.tensor[[0, 1, 2, 0, 0, 1], [0, 1, 2, 1, 2, 2]]
        most = arm.max_torque[index]
        body.add_joint(name=f"joint{index}", armature=ROTORS[index], actfrcrange=[-most, most])
        servo = spec.add_actuator(target=f"joint{index}", trntype=mujoco.mjtTrn.mjTRN_JOINT)
        servo.set_to_position(kp=STIFFNESS[index], kv=DAMPING[index])
        bodies.append(body)

    def add(body, name, **shape):
        names[key := str(len(names))] = name
        body.add_geom(name=key, contype=0, conaffinity=0, **shape)
        return key

    def add_solid(part, solid):
        if isinstance(solid, Primitive):
            return add(bodies[part.link], part.name, **_sized(solid.shape), **_placed(solid.pose))
        mesh = spec.add_mesh(name=f"mesh{len(names)}", uservert=solid.ravel())
        return add(
            bodies[part.link], part.name, type=mujoco.mjtGeom.mjGEOM_MESH, meshname=mesh.name
        )

    geoms = [[add_solid(part, solid) for solid in part.solids] for part in arm.parts]
    pairs = [(geoms[near], geoms[far]) for near, far in self_collision_pairs(arm).guarded]
    for name, shape in config.bodies().items():
        pose = {"pos": shape.position, "quat": np.roll(shape.quat_xyzw, 1)}
        key = add(spec.worldbody, name, **_sized(shape), **pose)
        pairs += [([key], own) for part, own in zip(arm.parts, geoms, strict=True) if part.link]
    for ones, others in pairs:
        for one in ones:
            for other in others:
                # Within the gap, a pair is listed but pushes nothing.
                spec.add_pair(geomname1=one, geomname2=other, margin=0, gap=HORIZON)
    model = spec.compile()
    return model, [names[model.geom(index).name] for index in range(model.ngeom)]


class MujocoArm:
    def __init__(self, safety):
        self._safety, self._arm = safety, safety.model
        self._model, self._names = _build(safety.config, self._arm)
        self._believed = self._model.__copy__()
        self._believed.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_CONSTRAINT
        self._data, self._planned = mujoco.MjData(self._model), mujoco.MjData(self._believed)
        self._parts = {part.name for part in self._arm.parts}
        self.move_to(np.array(safety.config.robot.home), np.random.default_rng(0))

    def move_to(self, q, rng):
        model, data = self._model, self._data
        self._flaws = Flaws(self._safety.config.simulation, len(q), rng.spawn(1)[0])
        masses = np.array([inertia.mass for inertia in self._flaws.inertias(self._arm)])
        factors = masses / self._believed.body_mass[2:]
        model.body_mass[2:] = masses
        model.body_inertia[2:] = factors[:, None] * self._believed.body_inertia[2:]
        model.dof_frictionloss = self._flaws.friction
        mujoco.mj_setConst(model, data)
        mujoco.mj_resetData(model, data)
        data.qpos = q
        mujoco.mj_forward(model, data)
        # The controller has had time to take up the weight that it does not know of.
        self._trim = data.qfrc_bias - self._feedforward(q, 0, 0)
        self.q, self.dq = data.qpos.copy(), data.qvel.copy()
        self.sensed = self._flaws.sense(self.q, self.dq)
        self._clear()
        return [self.q]

    def begin_step(self, action, ticks):
        return action, ticks

    def next_state(self):
        return self.sensed

    def apply(self, ddq):
        model, data, (q, dq) = self._model, self._data, self._safety.setpoint
        torques = self._feedforward(q, dq, ddq) + self._trim
        for cycle in range(CYCLES):
            left = CONTROL_DT * (1 - cycle / CYCLES)
            speed = dq - left * ddq
            position = q - left * (dq + speed) / 2 - CONTROL_DT / 2 * speed
            data.ctrl = (
                position + (DAMPING * (speed + ddq * model.opt.timestep) + torques) / STIFFNESS
            )
            mujoco.mj_step(model, data)
            self._look()
        self.q = data.qpos.copy()
        self.dq = data.qvel.copy()
        self.sensed = self._flaws.sense(self.q, self.dq)
        self._torque = max(self._torque, np.abs(data.qfrc_actuator / self._arm.max_torque).max())

    def audit(self):
        motion = Motion(math.nan, self._torque, math.nan)
        audit = Audit(self._contacts, self._least, self._between, motion)
        self._clear()
        return audit

    def close(self):
        pass

    def _feedforward(self, q, dq, ddq):
        planned = self._planned
        planned.qpos, planned.qvel, planned.qacc = q, dq, ddq
        mujoco.mj_inverse(self._believed, planned)
        return planned.qfrc_inverse.copy()

    def _look(self):
        if self._data.ncon:
            contacts = self._data.contact
            nearest = contacts.dist.argmin()
            self._contacts += bool(contacts.dist[nearest] <= 0)
            if contacts.dist[nearest] < self._least:
                names = [self._names[geom] for geom in contacts.geom[nearest]]
                names.sort(key=lambda name: name not in self._parts)
                self._least, self._between = float(contacts.dist[nearest]), tuple(names)

    def _clear(self):
        self._contacts, self._least, self._between, self._torque = 0, HORIZON, ("", ""), 0.0
