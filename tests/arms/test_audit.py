"""The audit's least clearance, against PyBullet asked about every pair at every tick."""

from contextlib import closing
from itertools import islice

import numpy as np
import panda
import pytest
from oracles import StockPanda, random_joints

from stess_ray import load_config
from stess_ray.arms.clearance import HORIZON, ClearanceMeter
from stess_ray.arms.engine import bullet
from stess_ray.arms.simulated import SimulatedArm
from stess_ray.config.shapes import Box, Capsule, Sphere
from stess_ray.envs.arm import ArmEnv
from stess_ray.experiments.clutter import cluttered_config
from stess_ray.experiments.hostile import HostilePolicy
from stess_ray.experiments.training import train
from stess_ray.robots import load_model


def every_pair(arm, tool):
    links, client = (
        {name: link for link, name in arm.part_names.items()},
        {"physicsClientId": arm.client},
    )
    points = []
    for index in range(1, bullet.getNumBodies(**client)):
        body = bullet.getBodyUniqueId(index, **client)
        found = bullet.getClosestPoints(arm.robot, body, HORIZON, **client)
        points += [point for point in found if point[3] >= 0]
    for pair in panda.self_collision_pairs(tool):
        near, far = (links[name] for name in pair)
        points += bullet.getClosestPoints(arm.robot, arm.robot, HORIZON, near, far, **client)
    return min((point[8] for point in points), default=HORIZON)


@pytest.mark.parametrize("ball_speed", [0, 0.3])
@pytest.mark.parametrize(
    ("seed", "tool", "control"),
    [(0, "hand", "tip"), (3, "hand", "joints"), (5, "rod", "tip"), (7, "rod", "pose")],
)
def test_a_step_reports_the_least_of_all_its_ticks(seed, tool, control, ball_speed):
    with closing(ArmEnv(cluttered_config(seed, 1.0, tool), [f"task.control={control}"])) as env:
        ticks, apply, between_steps = [], env.arm.apply, 0

        def apply_and_measure(ddq):
            apply(ddq)
            ticks.append(every_pair(env.arm, tool))

        env.arm.apply = apply_and_measure
        env.reset(seed=0)
        env.add_obstacle(
            {"shape": "sphere", "position": [0.2, 1, 0.9], "radius": 0.04}, [0, -ball_speed, 0]
        )
        for action in islice(HostilePolicy(env, np.random.default_rng(seed)).actions(), 80):
            clearance = env.step(action)[-1]["clearance"]
            assert max(clearance, 0) == pytest.approx(max(min(ticks[-22:]), 0), abs=2e-5)
            between_steps += clearance < min(ticks[-23:][::22]) - 1e-4
    assert between_steps >= 2


@pytest.mark.parametrize("tool", ["hand", "rod"])
def test_a_twin_that_follows_another_arm_reports_the_least_of_all_its_poses(tool):
    rng, near = np.random.default_rng(0), 0
    with closing(SimulatedArm(cluttered_config(1, 1.0, tool, count=3))) as twin:
        for _ in range(150):
            twin.reset(start := random_joints(rng))
            gaps = []
            for q in np.linspace(start, start + rng.normal(0, 0.2, 7), 12):
                twin.follow(q)
                gaps.append(every_pair(twin, tool))
            audit = twin.audit()
            assert max(audit.clearance, 0) == pytest.approx(max(min(gaps), 0), abs=2e-5)
            assert audit.contacts == (min(gaps) <= 0)
            near += 0 < min(gaps) < gaps[-1]
    assert near > 5


def test_looking_back_at_earlier_ticks_leaves_the_motion_as_it_was(monkeypatch):
    def positions():
        with closing(ArmEnv(cluttered_config(2, 1.0), trace=True)) as env:
            env.reset(seed=0)
            actions = islice(HostilePolicy(env, np.random.default_rng(0)).actions(), 60)
            return np.vstack([env.step(action)[-1]["q"] for action in actions])

    looking_back = positions()
    monkeypatch.setattr(ClearanceMeter, "settle", lambda meter: meter.waiting.clear())
    assert np.array_equal(looking_back, positions())


def test_an_obstacle_stops_an_arm_that_runs_into_it():
    with closing(SimulatedArm(load_config("reach3d", ["scene.obstacles=[]"]))) as arm:
        arm.place_obstacle("wall", Box(position=(0.4, 2, 0.5), size=(0.4, 0.1, 0.4)), (0, 0, 0))
        arm.place_obstacle("wall", Box(position=(0.4, 0.3, 0.5), size=(0.4, 0.1, 0.4)), (0, 0, 0))
        arm.reset(arm.q, np.eye(7)[0])
        for _ in range(150):
            arm.apply(np.zeros(7))
        audit = arm.audit()
    assert audit.contacts and audit.between[1] == "wall" and audit.clearance > -0.005


def test_an_episode_that_the_budget_cuts_short_counts(tmp_path):
    class GrazesOnce(ArmEnv):
        def step(self, action):
            *result, info = super().step(action)
            return *result, info | {"clearance": 0.0007}

    config = load_config("free", ["train.steps=3", "task.max_steps=9"])
    with closing(GrazesOnce(config)) as env:
        summary = train(config, tmp_path, env=env)
    assert (summary.episodes, summary.least_clearance) == (0, 0.0007)


@pytest.mark.parametrize(
    ("obstacle", "velocity"),
    [
        (Box(position=(5, 0, 0.55), size=(9.5, 0.1, 0.1)), (0, 0, 0)),
        (Capsule(position=(0.3, 0, 5.5), radius=0.05, length=10), (0, 0, 0)),
        (Sphere(position=(3.3, 0, 0.55), radius=3), (0, 0, 0)),
        (Sphere(position=(2.3, 0, 0.55), radius=0.1), (-2, 0, 0)),
    ],
)
def test_the_audit_sees_what_reaches_in_from_afar(obstacle, velocity):
    with closing(SimulatedArm(load_config("reach3d", ["scene.obstacles=[]"]))) as arm:
        arm.place_obstacle("far", Sphere(position=(9, 9, 9), radius=1), (0, 0, 0))
        arm.remove_obstacle("far")
        arm.place_obstacle("it", obstacle, velocity)
        for _ in range(200):
            arm.apply(np.zeros(7))
        assert arm.audit().contacts


def test_no_tip_passes_the_reach_beyond_which_obstacles_get_no_body():
    config, rng = load_config("reach3d", ["robot.tool=rod"]), np.random.default_rng(0)
    tips = StockPanda(config).tips([random_joints(rng) for _ in range(3000)])
    assert 1.2 < np.linalg.norm(tips, axis=1).max() < load_model(config).reach
