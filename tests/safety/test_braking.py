"""The braking check alone, against coal's distances along PyBullet's kinematics."""

import coal
import numpy as np
import panda
import pytest
from oracles import StockPanda, coal_distance, coal_hull, coal_obstacle, random_joints

from stess_ray import SafetyFilter
from stess_ray.config.shapes import Cylinder
from stess_ray.experiments.clutter import cluttered_config
from stess_ray.jit import kernel
from stess_ray.safety.braking import SAFE, task_against_braking

HALF_MARGIN, SAG, PLAY = 0.0025, 0.0005, 0.01
ORACLE_ERROR = 1e-6  # PyBullet's link frames are in single precision


@kernel
def can_stop(states, bodies, pairs):
    return task_against_braking(states[0], bodies, pairs) == SAFE


class Judge:
    """The filter's shapes, placed and measured by others."""

    def __init__(self, safety):
        world, config = safety.world, safety.config
        self.stock, self.parts = StockPanda(config), {}
        for name, part in zip(panda.part_names(config.robot.tool), world.bodies, strict=False):
            core = world.state["search"]["points"][part["first_point"] : part["last_point"]]
            rod = Cylinder(position=(0, 0, 0), radius=0.0085, length=0.3)
            shape = coal_obstacle(rod)[0] if name == "rod" else coal_hull(core)
            self.parts[name] = shape, part["link"] - 1, part["local"].copy(), part["radius"]
        self.obstacles = {name: coal_obstacle(body) for name, body in config.bodies().items()}
        self.pairs = [(body, part) for body in self.obstacles for part in list(self.parts)[1:]]
        self.pairs += panda.self_collision_pairs(config.robot.tool)

    def gaps(self, q, pairs):
        self.stock.pose(q)
        placed, radii = dict(self.obstacles), dict.fromkeys(self.obstacles, 0)
        for name, (shape, link, local, radii[name]) in self.parts.items():
            position, rotation = self.stock.frame(link) if link >= 0 else (np.zeros(3), np.eye(3))
            placed[name] = (
                shape,
                coal.Transform3s(rotation @ local[:3].T, position + rotation @ local[3]),
            )
        gaps = [coal_distance(placed[a], placed[b]) - radii[a] - radii[b] for a, b in pairs]
        return np.array(gaps)


def stopping_point(q, dq):
    """After one tick at `dq`, and then the hardest braking that keeps the direction."""
    limit = 0.95 * panda.MAX_ACCELERATION * panda.CONTROL_DT
    while dq.any():
        q = q + panda.CONTROL_DT * dq
        dq = dq * max(1 - 1 / np.abs(dq / limit).max(), 0)
    return q


def near_something(world, rng, gap):
    """By bisection between a free pose and one that is not."""
    poses = (random_joints(rng) for _ in range(10_000))
    free, blocked = (
        next(q for q in poses if (world.clearance(q).distance > gap) == is_free)
        for is_free in (True, False)
    )
    for _ in range(25):
        middle = (free + blocked) / 2
        free, blocked = (
            (middle, blocked) if world.clearance(middle).distance > gap else (free, middle)
        )
    return free


@pytest.mark.parametrize(("seed", "tool"), [(0, "hand"), (1, "rod"), (2, "hand"), (3, "rod")])
def test_it_accepts_only_motions_that_keep_their_gaps_and_nearly_all_of_those(seed, tool):
    safety = SafetyFilter(cluttered_config(seed, 1.0, tool, count=6))
    world, judge, rng = safety.world, Judge(safety), np.random.default_rng(seed)
    verdicts = []
    for _ in range(200):
        q = near_something(world, rng, 10 ** rng.uniform(-3.7, -1.5))
        dq = rng.uniform(-1, 1, 7) * panda.MAX_VELOCITY * 10 ** rng.uniform(-1.2, 0)
        safety.reset()
        safety.prepare(q, dq)
        world.state["command"]["next_dq"][:7] = dq
        accepted, stop = can_stop(world.states, world.bodies, world.pairs), stopping_point(q, dq)

        start = judge.gaps(q, judge.pairs)
        near = np.flatnonzero(start < 0.01 + 1.3 * np.abs(stop - q).sum())
        pairs = [judge.pairs[index] for index in near]
        least = np.min([judge.gaps(pose, pairs) for pose in np.linspace(q, stop, 25)], axis=0)
        is_tight = start[near] < HALF_MARGIN
        in_range = ((stop > panda.LOWER) & (stop < panda.UPPER)).all()
        if accepted:
            promised = np.where(is_tight, (1 - PLAY) * start[near], HALF_MARGIN - SAG)
            assert in_range and (least >= promised - 2 * ORACLE_ERROR).all()
        has_room = least >= np.where(is_tight, start[near] - ORACLE_ERROR, HALF_MARGIN + SAG)
        verdicts.append((accepted, in_range and has_room.all()))
    accepted, has_room = np.array(verdicts).T
    assert 60 < accepted.sum() < 170
    assert accepted[has_room].mean() > 0.85
