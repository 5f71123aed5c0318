"""Random cluttered scenes, made of what safety filters tend to miss."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from stess_ray.arrays import Array
from stess_ray.config import Config, load_config
from stess_ray.robots import RobotModel
from stess_ray.safety import SafetyFilter

_ROOM_AT_HOME = 0.02  # m
_IN_FRONT = (0.1, -0.6, 0.0), (0.8, 0.6, 0.7)
_AT_ELBOW_HEIGHT = (-0.35, -0.45, 0.45), (0.45, 0.45, 0.9)

type Placement = Callable[[np.random.Generator], Array]


def cluttered_config(seed: int, max_speed: float, tool: str = "hand", count: int = 14) -> Config:
    """`reach3d` with `count` groups of obstacles, none of them on the arm at its start.

    Odd seeds drop the walls, and every fourth the vertical tool too, which frees the arm to fold
    onto itself and onto the table.
    """
    overrides = [f"seed={seed}", f"robot.tool={tool}", f"task.max_speed={max_speed}"]
    overrides += ["scene.obstacles=[]"]
    overrides += ["filter.tasks.walls.enabled=false"] * (seed % 2)
    overrides += ["filter.tasks.vertical.enabled=false"] * (seed % 4 == 3)
    config = load_config("reach3d", overrides)
    start = SafetyFilter(config).world.arm_state(config.robot.home).tip
    task = config.task.model_copy(update={"goal": tuple(start.tolist())})
    return with_clutter(config.model_copy(update={"task": task}), seed, count, _around_a_table_arm)


def with_clutter(
    config: Config, seed: int, count: int = 14, draw_place: Placement | None = None
) -> Config:
    """In place of its obstacles. By default, they stand where its links can get to."""
    empty = config.model_copy(update={"scene": config.scene.model_copy(update={"obstacles": ()})})
    world, rng, obstacles = SafetyFilter(empty).world, np.random.default_rng(seed), []
    while count:
        position = draw_place(rng) if draw_place else _at_a_link(world.model, rng)
        group = [world.add_obstacle(obstacle) for obstacle in _random_group(rng, position)]
        near = {pair.body for pair in world.pairs_within(config.robot.home, _ROOM_AT_HOME)}
        if not any(obstacle.name in near for obstacle in group):
            obstacles += group
            count -= 1
        for obstacle in group:
            world.remove_obstacle(str(obstacle.name))
    scene = config.scene.model_copy(update={"obstacles": tuple(obstacles)})
    return config.model_copy(update={"scene": scene})


def _around_a_table_arm(rng: np.random.Generator) -> Array:
    return rng.uniform(*(_AT_ELBOW_HEIGHT if rng.random() < 0.35 else _IN_FRONT))


def _at_a_link(model: RobotModel, rng: np.random.Generator) -> Array:
    lower, upper = np.clip([model.chain.lower, model.chain.upper], -np.pi, np.pi)
    origins = model.link_poses(rng.uniform(lower, upper))[-3:, :3, 3]
    return rng.choice(origins) + rng.normal(0, 0.1, 3)


def _random_group(rng: np.random.Generator, position: Array) -> Iterator[dict[str, Any]]:
    rotation = Rotation.random(rng=rng)
    if rng.random() < 0.3:
        rotation = Rotation.identity()  # parallel faces and axes are the degenerate cases
    kind = str(rng.choice(["sphere", "box", "plate", "wedge", "cylinder", "capsule"]))
    if kind == "sphere":
        yield _placed(position, rotation, shape=kind, radius=rng.uniform(0.003, 0.1))
    elif kind == "box":
        yield _placed(position, rotation, shape=kind, size=rng.uniform(0.02, 0.25, 3).tolist())
    elif kind == "plate":
        size = [*rng.uniform(0.1, 0.4, 2), rng.uniform(0.0005, 0.004)]
        yield _placed(position, rotation, shape="box", size=rng.permutation(size).tolist())
    elif kind == "wedge":
        half_angle = rng.uniform(0.2, 0.7)
        for side in (-1, 1):
            leaf = rotation * Rotation.from_euler("z", side * half_angle)
            centre = position + leaf.apply([0.15, 0, 0])
            yield _placed(centre, leaf, shape="box", size=[0.3, 0.004, 0.25])
    else:
        radius, length = rng.uniform(0.002, 0.06), rng.uniform(0.005, 0.5)
        yield _placed(position, rotation, shape=kind, radius=radius, length=length)


def _placed(position: Array, rotation: Rotation, shape: str, **size: Any) -> dict[str, Any]:
    pose = {"position": position.tolist(), "quat_xyzw": rotation.as_quat().tolist()}
    return {"shape": shape} | pose | size
