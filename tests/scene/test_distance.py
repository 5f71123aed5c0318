"""The distance routine, against coal."""

import coal
import numpy as np
import pytest
from oracles import coal_distance, coal_hull, coal_obstacle
from scipy.spatial.transform import Rotation

from stess_ray.config.shapes import Box, Capsule, Cylinder, Sphere
from stess_ray.jit import kernel
from stess_ray.scene.bodies import BODY, HULL, pack_obstacle
from stess_ray.scene.distance import SEARCH, separation
from stess_ray.scene.vectors import load_pose, relative

SHAPES = ["sphere", "box", "cylinder", "capsule"]


@kernel
def measure(searches, bodies, end, axis, enough):
    frame = load_pose(bodies[0].pose)
    poses = relative(frame, load_pose(bodies[1].pose)), relative(frame, load_pose(end))
    return separation(searches[0], bodies[0], bodies[1], poses, axis, enough)


def random_rotation(rng):
    """Parallel faces and edges are the degenerate cases."""
    return (
        Rotation.random(rng=rng)
        if rng.random() < 0.6
        else Rotation.create_group("O")[int(rng.integers(24))]
    )


def random_obstacle(shape, rng):
    radius, length, *size = 10 ** rng.uniform(-3, -0.4, 5)
    pose = {"position": rng.normal(0, 0.12, 3), "quat_xyzw": random_rotation(rng).as_quat()}
    pose = {key: tuple(value) for key, value in pose.items()}
    if shape in ("sphere", "box"):
        return Sphere(radius=radius, **pose) if shape == "sphere" else Box(size=size, **pose)
    return {"cylinder": Cylinder, "capsule": Capsule}[shape](radius=radius, length=length, **pose)


def check(searches, bodies, end, expected, rng):
    """From any first axis. Returns whether the cores were apart."""
    axis, radii = Rotation.random(rng=rng).as_matrix()[0].copy(), bodies["radius"].sum()
    enough = rng.uniform(0, 0.1)
    early = measure(searches, bodies, end, axis.copy(), enough)
    found = measure(searches, bodies, end, axis, np.inf)
    if expected < 1e-5 - radii:
        assert found <= 1e-5 - radii
        return False
    assert expected - 2e-6 - 2e-4 * abs(expected) <= found <= expected + 1e-7
    assert searches["at_most"][0] >= expected - 1e-6
    assert min(enough, found - 2e-6 - 2e-4 * abs(found)) <= early <= expected + 1e-7
    return True


@pytest.mark.parametrize("moving", SHAPES)
@pytest.mark.parametrize("fixed", SHAPES)
def test_primitives(fixed, moving):
    rng, searches, apart = np.random.default_rng(0), np.zeros(1, SEARCH), 0
    for _ in range(300):
        pair = random_obstacle(fixed, rng), random_obstacle(moving, rng)
        bodies = np.concatenate([pack_obstacle(one) for one in pair], dtype=BODY)
        expected = coal_distance(*map(coal_obstacle, pair))
        if expected > 0:  # each library has its own idea of a depth
            apart += check(searches, bodies, bodies["pose"][1].copy(), expected, rng)
        else:
            axis = np.array([0.0, 0, 1])
            assert measure(searches, bodies, bodies["pose"][1].copy(), axis, np.inf) <= 1e-7
    assert apart > 150


@pytest.mark.parametrize("sweep", [0, 0.001, 0.1])
@pytest.mark.parametrize("fixed", SHAPES)
def test_hulls_at_rest_and_swept_from_touching_to_far(fixed, sweep):
    rng, searches, near = np.random.default_rng(1), np.zeros(1, SEARCH), 0
    for _ in range(150):
        obstacle, points = random_obstacle(fixed, rng), rng.normal(0, 0.03, (30, 3))
        start = np.vstack([random_rotation(rng).as_matrix(), [0.5, 0, 0]])
        turn = Rotation.from_rotvec(rng.normal(0, 3 * sweep, 3)).as_matrix()
        end = np.vstack([start[:3] @ turn, start[3] + rng.normal(0, sweep, 3)])
        hull = coal_hull(np.vstack([pose[3] + points @ pose[:3] for pose in (start, end)]))
        wanted, shift = 10 ** rng.uniform(-4, -1), np.zeros(3)
        for _ in range(10):
            expected = coal_distance(coal_obstacle(obstacle), (hull, coal.Transform3s(shift)))
            placed, toward = shift, obstacle.position - start[3] - shift
            shift = shift + toward / np.linalg.norm(toward) * (expected - wanted)
        if expected <= 0:
            continue
        start[3], end[3] = start[3] + placed, end[3] + placed
        bodies = np.concatenate([pack_obstacle(obstacle), np.zeros(1, BODY)], dtype=BODY)
        searches["points"][0, :30] = points
        bodies["core"][1], bodies["last_point"][1], bodies["pose"][1] = HULL, 30, start
        near += check(searches, bodies, end, expected, rng) and expected < 0.003
    assert near > 20
