"""Obstacles that are placed anew without a velocity, as from a tracker."""

import numpy as np
import pytest

from stess_ray import SafetyFilter

EMPTY = ("reach3d", "scene.obstacles=[]", "task.max_steps=1000")
FAR_GOAL = [0.7, 0.4, 0.1]


def chase(env, seed, speed, noise=0.0, every=1):
    """A ball passes through where the idle hand is. Returns the least clearance."""
    rng, seconds = np.random.default_rng(seed), env.config.task.step_seconds
    start = rng.uniform([0.35, -0.1, 0.3], [0.55, 0.1, 0.45])
    env.reset(seed=0, options={"goal": FAR_GOAL, "start": start})
    bearing, radius = rng.uniform(-1.7, 1.7), rng.uniform(0.03, 0.1)
    outward = np.array([np.cos(bearing), np.sin(bearing), 0])
    first = start + np.array([0, 0, rng.uniform(0.03, 0.2)]) + (0.25 + radius) * outward
    env.add_obstacle({"shape": "sphere", "name": "ball", "position": [*first], "radius": radius})
    clearances = []
    for step in range(round(0.3 / speed / seconds)):
        if step % every == 0:
            seen = first - outward * speed * seconds * step + rng.normal(0, noise, 3)
            env.move_obstacle("ball", seen)
        clearances.append(env.step([0, 0, 0])[-1]["clearance"])
    env.remove_obstacle("ball")
    return min(clearances)


@pytest.mark.parametrize(
    ("speed", "noise", "ticks", "every"),
    [(0.05, 0, 22, 1), (0.3, 0, 22, 1), (0.3, 0.002, 22, 1), (0.2, 0, 22, 2), (0.3, 0.001, 2, 1)],
)
def test_the_arm_yields_to_a_tracked_ball(make_env, monkeypatch, speed, noise, ticks, every):
    env = make_env(*EMPTY, f"task.ticks_per_step={ticks}")
    assert min(chase(env, seed, speed, noise, every) for seed in range(3)) > 0.004
    monkeypatch.setattr("stess_ray.safety.world.follow", lambda *_: None)
    assert min(chase(env, seed, speed, noise, every) for seed in range(3)) < 0.002


def idle_motion(placements, ticks=150):
    """How far an idle arm moves, beyond what it does by itself. A ball is placed at these ticks."""
    ends = []
    for given in (placements, {}):
        safety = SafetyFilter.from_config("reach3d", ["scene.obstacles=[]"])
        ball = {"shape": "sphere", "name": "ball", "position": [0.31, 0.6, 0.55], "radius": 0.05}
        safety.add_obstacle(ball)
        q, dq = np.array(safety.config.robot.home), np.zeros(7)
        for tick in range(ticks):
            for y in given.get(tick, ()):
                safety.reset() if y is None else safety.move_obstacle("ball", [0.31, y, 0.55])
            dq += safety.step(q, dq).ddq * safety.control_dt
            q += dq * safety.control_dt
        ends.append(q)
    return np.abs(ends[0] - ends[1]).max()


@pytest.mark.parametrize(
    "placements",
    [
        {10: [0.2]},
        {10: [0.24, 0.2]},
        {0: [0.24], 210: [0.2]},
        {0: [0.6], 22: [0.2]},
        {0: [0.24], 22: [None, 0.2]},
        {0: [0.2], 22: [0.2], 44: [0.2]},
    ],
    ids=["once", "twice at once", "after a pause", "too fast", "after a reset", "in one place"],
)
def test_arranging_a_scene_is_not_taken_for_motion(placements):
    assert idle_motion(placements, 300) < 1e-9


def test_the_arm_stops_yielding_when_the_tracker_falls_silent():
    approach = {0: [0.24], 22: [0.2]}
    soon, later = idle_motion(approach, 150), idle_motion(approach, 170)
    assert soon > 0.05 and later == pytest.approx(soon, abs=0.01)


def test_the_arm_follows_a_ball_that_recedes_no_nearer_than_the_margin(make_env):
    env = make_env(*EMPTY)
    env.reset(seed=0, options={"goal": FAR_GOAL})
    env.add_obstacle({"shape": "box", "name": "it", "position": [0.4, 0.7, 0.5], "size": [1, 1, 1]})
    for step in range(25):
        env.move_obstacle("it", [0.4, 0.7 + 0.005 * step, 0.5])
        info = env.step([0, 1, 0])[-1]
        assert info["clearance"] > 0.0045
    assert info["clearance"] < 0.04
