from itertools import combinations

import daqp
import numpy as np
import panda
import pytest
from oracles import FINGERS, HAND, STOCK_LINKS, StockPanda, random_joints
from scipy.spatial import ConvexHull

from stess_ray import SafetyFilter, load_config
from stess_ray.arms.clearance import HORIZON
from stess_ray.arms.engine import bullet
from stess_ray.arms.simulated import SimulatedArm
from stess_ray.experiments.clutter import cluttered_config

BULLET_MARGIN = 0.001
LOOSENESS = 0.0041


def farthest_outside(points, vertices):
    """By projection on the hull's faces. The code that fits the shapes mixes its corners."""
    faces = ConvexHull(points).equations
    normals, heights = faces[:, :3].copy(), -faces[:, 3]
    nearest = [daqp.solve(np.eye(3), -v, normals, heights, primal_tol=1e-9) for v in vertices]
    assert all(flag == 1 for _, _, flag, _ in nearest)
    return np.linalg.norm([x for x, *_ in nearest] - vertices, axis=1).max()


@pytest.mark.parametrize("name", panda.part_names("hand"))
def test_shapes_enclose_every_mesh_vertex_tightly(name):
    config = load_config("reach3d")
    world, stock = SafetyFilter(config).world, StockPanda(config)
    q = random_joints(np.random.default_rng(0))
    stock.pose(q)
    world.clearance(q)
    links = {"hand": [HAND], "fingers": FINGERS}.get(name) or [STOCK_LINKS[name]]
    vertices = np.vstack([stock.vertices(link) for link in links])

    part = world.bodies[world.names.index(name)]
    core = world.state["search"]["points"][part["first_point"] : part["last_point"]]
    core = part["pose"][3] + core @ part["pose"][:3]
    assert farthest_outside(core, vertices) + BULLET_MARGIN <= part["radius"]
    outside = farthest_outside(vertices, core) + part["radius"]
    assert outside - BULLET_MARGIN <= LOOSENESS


@pytest.mark.parametrize("tool", ["hand", "rod"])
@pytest.mark.parametrize("seed", range(3))
def test_model_distance_brackets_pybullets(tool, seed):
    """Culling that missed a near pair would make the model's distance the larger one."""
    config = cluttered_config(seed, 0.5, tool, count=25)
    world, arm, rng = SafetyFilter(config).world, SimulatedArm(config), np.random.default_rng(seed)
    compared = 0
    for _ in range(1500):
        q = random_joints(rng)
        arm.reset(q)
        on_meshes, in_model = arm.audit().clearance, world.clearance(q, HORIZON).distance
        assert in_model <= max(on_meshes, 0) + 1e-4
        if on_meshes > 0.001:
            assert in_model >= on_meshes - 2 * LOOSENESS - BULLET_MARGIN
            compared += on_meshes < HORIZON
    arm.close()
    assert compared > 100


@pytest.mark.parametrize("tool", ["hand", "rod"])
def test_unlisted_pairs_of_links_never_touch(tool):
    arm = SimulatedArm(load_config("reach3d", [f"robot.tool={tool}"]))
    listed = [*panda.self_collision_pairs(tool), ("link5", "link7")]
    unlisted = [
        (near, far)
        for (near, first), (far, second) in combinations(arm.part_names.items(), 2)
        if min(far, 6) > near + 1 and (first, second) not in listed
    ]
    rng = np.random.default_rng(0)
    for _ in range(4000):
        arm.reset(np.clip(1.2 * random_joints(rng), panda.LOWER, panda.UPPER))
        for pair in unlisted:
            touching = bullet.getClosestPoints(
                arm.robot, arm.robot, 0, *pair, physicsClientId=arm.client
            )
            assert not touching, (pair, arm.q)
    arm.close()
