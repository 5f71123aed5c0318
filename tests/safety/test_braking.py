"""The braking check alone, against coal's distances along PyBullet's kinematics."""

import coal
import numpy as np
import panda
import pytest
from oracles import StockPanda, coal_distance, coal_hull, coal_obstacle, random_joints

from stess_ray import SafetyFilter, load_config
from stess_ray.config.shapes import Cylinder
from stess_ray.experiments.clutter import cluttered_config
from stess_ray.jit import kernel
from stess_ray.safety.braking_check import task_against_braking
from stess_ray.safety.plan import accept_trial
from stess_ray.safety.plan_monitor import PlanMonitor
from stess_ray.safety.sweep import SAFE

HALF_MARGIN, SAG, PLAY = 0.0025, 0.0005, 0.01
ORACLE_ERROR = 1e-6  # PyBullet's link frames are in single precision


@kernel
def can_stop(states, terms, bodies, pairs):
    """The plan then holds that braking, whatever the verdict."""
    is_safe = task_against_braking(states[0], terms, bodies, pairs) == SAFE
    accept_trial(states[0])
    return is_safe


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
    no_keep_outs = ["filter.tasks={walls: null, elbow: null}"]
    safety = SafetyFilter(load_config(cluttered_config(seed, 1.0, tool, count=6), no_keep_outs))
    safety.world.state["stack"]["has_load_limits"], monitor = False, PlanMonitor(safety.world)
    world, judge, rng = safety.world, Judge(safety), np.random.default_rng(seed)
    verdicts = []
    for _ in range(200):
        q = near_something(world, rng, 10 ** rng.uniform(-3.7, -1.5))
        dq = rng.uniform(-0.8, 0.8, 7) * panda.MAX_VELOCITY * 10 ** rng.uniform(-1.2, 0)
        ddq = rng.uniform(-0.9, 0.9, 7) * panda.MAX_ACCELERATION * 10 ** rng.uniform(-1.5, 0)
        safety.reset()
        safety.prepare(q, dq)
        world.state["trial"]["dq"][:7], world.state["trial"]["ddq"][:7] = dq, ddq
        accepted = can_stop(world.states, safety._terms, world.bodies, world.pairs)

        speeds = np.vstack([dq - panda.CONTROL_DT * ddq, monitor.braking()])
        assert not speeds[-2:].round(12).any()
        assert np.abs(np.diff(speeds, 2, axis=0)).max() <= 400 * panda.CONTROL_DT**2
        assert (np.abs(np.diff(speeds, axis=0)) <= panda.MAX_ACCELERATION * panda.CONTROL_DT).all()
        path = np.vstack([q, q + panda.CONTROL_DT * speeds[1:].cumsum(axis=0)])
        path = path[np.unique(np.linspace(0, len(path) - 1, 30).round().astype(int))]

        start = judge.gaps(q, judge.pairs)
        near = np.flatnonzero(start < 0.01 + 1.3 * np.abs(path - q).sum(axis=1).max())
        pairs = [judge.pairs[index] for index in near]
        least = np.min([judge.gaps(pose, pairs) for pose in path], axis=0)
        is_tight = start[near] < HALF_MARGIN
        in_range = ((path > panda.LOWER) & (path < panda.UPPER)).all()
        if accepted:
            promised = np.where(is_tight, (1 - PLAY) * start[near], HALF_MARGIN - SAG)
            assert in_range and (least >= promised - 2 * ORACLE_ERROR).all()
        has_room = least >= np.where(is_tight, start[near] - ORACLE_ERROR, HALF_MARGIN + SAG)
        verdicts.append((accepted, in_range and has_room.all()))
    accepted, has_room = np.array(verdicts).T
    assert 60 < accepted.sum() < 170
    assert accepted[has_room].mean() > 0.85
