"""`reach3d` among random spheres."""

import numpy as np

from stess_ray import SafetyFilter, load_config
from stess_ray.config.shapes import Sphere

_ROOM_AT_HOME = 0.06  # m, as the peers' capsules are fatter than the arm
WORKSPACE = (0.1, -0.6, 0.05), (0.8, 0.6, 0.8)
ROOM = (-2, -2, 0.05), (2, 2, 2)


def sphere_scene(count, seed, others_in=WORKSPACE):
    """Up to 25 lie where the tip may go. The others are smaller, and lie in the given box."""
    config = load_config("reach3d", ["scene.obstacles=[]"])
    world, rng, spheres = SafetyFilter(config).world, np.random.default_rng(seed), []
    region = config.task.region_low, config.task.region_high
    while len(spheres) < count:
        box, radii = (region, (0.02, 0.05)) if len(spheres) < 25 else (others_in, (0.005, 0.02))
        sphere = Sphere(position=rng.uniform(*box).tolist(), radius=rng.uniform(*radii))
        name = world.add_obstacle(sphere).name
        if world.clearance(config.robot.home, _ROOM_AT_HOME).body != name:
            spheres.append(sphere)
        world.remove_obstacle(name)
    scene = config.scene.model_copy(update={"obstacles": tuple(spheres)})
    return config.model_copy(update={"scene": scene})
