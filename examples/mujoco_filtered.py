"""The filter around a KUKA iiwa in MuJoCo. Both read the same URDF.

python examples/mujoco_filtered.py       # needs `pip install mujoco`
"""

from pathlib import Path

import gymnasium
import mujoco
import numpy as np
import pybullet_data

import stess_ray

URDF = Path(pybullet_data.getDataPath(), "kuka_iiwa/model.urdf")
HOME, BALL, RADIUS = [0, 0.4, 0, -1.4, 0, 1.2, 0], [0.5, 0.3, 0.4], 0.12
STEP_SECONDS, KP, KV = 0.01, 20_000, 400
SETTINGS = [
    f"robot.urdf={URDF}",
    f"robot.home={HOME}",
    "robot={tip: {link: lbr_iiwa_link_7}, max_acceleration: 5, max_velocity: 1.3}",
    f"scene.obstacles=[{{shape: sphere, name: ball, position: {BALL}, radius: {RADIUS}}}]",
    "task.control=joints",
]


class Iiwa(gymnasium.Env):
    """Stands for your own environment. An action holds the targets of the joints' servos."""

    observation_space = action_space = gymnasium.spaces.Box(-10, 10, (7,), np.float64)

    def __init__(self):
        spec = mujoco.MjSpec.from_file(str(URDF))
        spec.option.timestep, spec.option.integrator = (
            0.002,
            mujoco.mjtIntegrator.mjINT_IMPLICITFAST,
        )
        spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_PLANE, size=[2, 2, 1])
        spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_SPHERE, size=[RADIUS, 0, 0], pos=BALL)
        spec.add_exclude(bodyname1="world", bodyname2="lbr_iiwa_link_1")  # it sits on the base
        for joint in spec.joints:
            joint.actfrclimited = mujoco.mjtLimited.mjLIMITED_FALSE
            servo = spec.add_actuator(target=joint.name, trntype=mujoco.mjtTrn.mjTRN_JOINT)
            servo.set_to_position(kp=KP, kv=KV)
        self.model = spec.compile()
        self.data = mujoco.MjData(self.model)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        mujoco.mj_resetData(self.model, self.data)
        self.data.qpos = HOME
        return self.data.qpos.copy(), {}

    def step(self, action):
        self.data.ctrl = action
        mujoco.mj_step(self.model, self.data, round(STEP_SECONDS / self.model.opt.timestep))
        return self.data.qpos.copy(), 0.0, False, False, {"contacts": self.data.ncon}


def make_env(*overrides):
    off = ["filter.tasks={walls: null, vertical: null}"]
    return stess_ray.Filtered(
        Iiwa(),
        "reach3d",
        [*SETTINGS, *off, *overrides],
        step_seconds=STEP_SECONDS,
        read_joints=lambda env: env.data.qpos,
        # A servo that aims this far ahead of the step's middle has no lag at a steady speed.
        to_action=lambda env, q, dq: q + dq * (KV / KP - STEP_SECONDS / 2),
    )


def explore(env, episodes):
    """Each episode holds one random action for three seconds. Yields every step's info."""
    for seed in range(episodes):
        env.reset(seed=seed)
        action = np.random.default_rng(seed).uniform(-1, 1, 7)
        for _ in range(300):
            *_, truncated, info = env.step(action)
            yield info
            if truncated:
                break


if __name__ == "__main__":
    infos = list(explore(make_env(), 30))
    print(
        f"{len(infos)} steps, {sum('obstacles' in i['blocked_by'] for i in infos)} held back by "
        f"an obstacle, {sum(i['contacts'] > 0 for i in infos)} with a contact. The arm kept within "
        f"{max(i['tracking_error'] for i in infos) * 1000:.1f} mm of the plan."
    )
