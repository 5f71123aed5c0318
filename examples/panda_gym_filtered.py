"""The filter around panda-gym, with a post on its table that random actions would hit.

python examples/panda_gym_filtered.py       # needs `pip install panda-gym`
"""

import gymnasium
import numpy as np

import stess_ray

POST, SIZE = [0.0, 0.15, 0.15], [0.04, 0.04, 0.3]
SETTINGS = [
    "robot.base_position=[-0.6, 0, 0]",
    f"scene.obstacles=[{{shape: box, name: post, position: {POST}, size: {SIZE}}}]",
    "filter.tasks.walls={x: [-0.3, 0.15], y: [-0.3, 0.3], z: [0, 0.4]}",
    "filter.tasks.joint_limits.velocity_share=0.4",  # panda-gym moves a joint by 1.1 rad/s at most
]


def read_joints(env):
    return [env.robot.get_joint_angle(joint) for joint in range(7)]


def to_action(env, q, dq):
    """An action of 1 sets a target 0.05 rad ahead. Each of 20 substeps goes a tenth of the way."""
    return (q - read_joints(env)) / (0.05 * (1 - 0.9**20))


def make_env(*overrides):
    env = gymnasium.make("panda_gym:PandaReachJoints-v3")
    env.unwrapped.sim.create_box("post", np.array(SIZE) / 2, 0, POST)
    adapters = {"read_joints": read_joints, "to_action": to_action}
    return stess_ray.Filtered(
        env, "reach3d", [*SETTINGS, *overrides], step_seconds=0.04, **adapters
    )


def explore(env, episodes):
    """Each episode holds one random action. Yields every step's info, and the contacts after it."""
    for seed in range(episodes):
        env.reset(seed=seed)
        action, over = np.random.default_rng(seed).uniform(-1, 1, 3), False
        while not over:
            _, _, terminated, truncated, info = env.step(action)
            points = env.unwrapped.sim.physics_client.getContactPoints()
            over = terminated or truncated
            yield info, sum(point[8] < 0 and point[3] >= 0 for point in points)


if __name__ == "__main__":
    infos, contacts = zip(*explore(make_env(), 50), strict=True)
    print(
        f"{len(infos)} steps, {sum('obstacles' in i['blocked_by'] for i in infos)} held back by "
        f"an obstacle, {sum(map(bool, contacts))} with a contact. The arm kept within "
        f"{max(i['tracking_error'] for i in infos) * 1000:.1f} mm of the plan."
    )
