"""The arm avoids an object that no file declares, from what a depth camera sees.

python examples/depth_camera.py
"""

from pathlib import Path

import gymnasium
import numpy as np
import pybullet
import pybullet_data

WIDTH, HEIGHT, OPENING, NEAR, FAR = 240, 180, 50, 0.1, 4.0
FOCUS = HEIGHT / 2 / np.tan(np.radians(OPENING / 2))
# PyBullet samples each pixel at its lower left corner.
INTRINSICS = FOCUS, FOCUS, WIDTH / 2, HEIGHT / 2 - 1
EYE, LOOKS_AT, DUCK = (1.1, -0.7, 0.9), (0.45, 0.1, 0.2), (0.5, 0.25, 0.0)


class Lab:
    """Stands for the real cell: the arm, a large rubber duck, and a camera that sees both."""

    def __init__(self):
        data, self.client = Path(pybullet_data.getDataPath()), pybullet.connect(pybullet.DIRECT)
        fixed = {"useFixedBase": True, "physicsClientId": self.client}
        pybullet.loadURDF(str(data / "plane.urdf"), **fixed)
        self.arm = pybullet.loadURDF(str(data / "franka_panda/panda.urdf"), **fixed)
        upright = pybullet.getQuaternionFromEuler((np.pi / 2, 0, 0))
        shape = {
            "fileName": str(data / "duck.obj"),
            "meshScale": [0.2] * 3,
            "physicsClientId": self.client,
        }
        solid = pybullet.createCollisionShape(
            pybullet.GEOM_MESH, flags=pybullet.GEOM_FORCE_CONCAVE_TRIMESH, **shape
        )
        visible = pybullet.createVisualShape(pybullet.GEOM_MESH, **shape)
        self.duck = pybullet.createMultiBody(
            0, solid, visible, DUCK, upright, physicsClientId=self.client
        )
        self.view = pybullet.computeViewMatrix(EYE, LOOKS_AT, (0, 0, 1))
        # OpenGL's camera looks along -z with y up, and ours along +z with y down.
        self.camera_pose = np.linalg.inv(np.reshape(self.view, (4, 4)).T) * (1, -1, -1, 1)

    def gap_to_duck(self, q):
        """Also moves the arm there."""
        for joint, position in enumerate(q):
            pybullet.resetJointState(self.arm, joint, position, 0, self.client)
        points = pybullet.getClosestPoints(self.arm, self.duck, 0.02, physicsClientId=self.client)
        return min((point[8] for point in points), default=0.02)

    def depth(self):
        lens = pybullet.computeProjectionMatrixFOV(OPENING, WIDTH / HEIGHT, NEAR, FAR)
        buffer = pybullet.getCameraImage(
            WIDTH, HEIGHT, self.view, lens, physicsClientId=self.client
        )[3]
        return FAR * NEAR / (FAR - (FAR - NEAR) * np.reshape(buffer, (HEIGHT, WIDTH)))


def charge(steps, looks=True):
    """Drives the hand at the duck, and returns the least gap between the two."""
    empty = ["scene.obstacles=[]", "task.start=[0.5, -0.2, 0.2]", "task.goal=[0.3, -0.3, 0.6]"]
    env = gymnasium.make("stess_ray:Stess-v0", config="reach3d", overrides=empty, trace=True)
    lab, info = Lab(), env.reset(seed=0)[1]
    gaps = [lab.gap_to_duck(info["q"][-1])]
    for _ in range(steps):
        if looks:
            env.unwrapped.set_depth("camera", lab.depth(), INTRINSICS, lab.camera_pose)
        way = np.add(DUCK, (0, 0, 0.12)) - info["tip"]
        info = env.step(way / np.abs(way).max())[-1]
        gaps += map(lab.gap_to_duck, info["q"])
    env.close()
    pybullet.disconnect(lab.client)
    return min(gaps)


if __name__ == "__main__":
    print(f"Without the camera, the least gap to the duck is {charge(40, False) * 1000:.1f} mm.")
    print(f"With the camera, it is {charge(40) * 1000:.1f} mm.")
