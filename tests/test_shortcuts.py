"""What is skipped for speed changes no answer."""

import os
import subprocess
import sys
from contextlib import closing

import numpy as np
import panda
import pytest
from oracles import StockPanda, random_joints

from stess_ray import SafetyFilter, load_config
from stess_ray.arms.simulated import SimulatedArm
from stess_ray.config.shapes import Box, Capsule, Sphere
from stess_ray.experiments.clutter import cluttered_config
from stess_ray.robots import load_model


@pytest.mark.parametrize(("seed", "effort"), [(1, 1), (3, 1), (5, 0)])
def test_an_old_shortlist_gives_the_commands_of_a_new_one(seed, effort):
    config, rng = cluttered_config(seed, 1.0), np.random.default_rng(seed)
    keeping, renewing = SafetyFilter(config), SafetyFilter(config)
    q, dq, blocked = np.array(config.robot.home), np.zeros(7), set()
    ball = {"shape": "sphere", "position": [0.3, 1.0, 0.55], "radius": 0.05}
    for tick in range(900):
        if tick % 60 == 0:
            action = effort * rng.uniform(-1, 1, 3)
        if tick == 300:
            for safety in (keeping, renewing):
                safety.add_obstacle(ball, velocity=(0, -0.4, 0))
        renewing.move_obstacle("table")
        command = keeping.step(q, dq, action)
        np.testing.assert_array_equal(command.ddq, renewing.step(q, dq, action).ddq)
        blocked.update(command.blocked_by)
        dq = dq + panda.CONTROL_DT * command.ddq
        q = q + panda.CONTROL_DT * dq
    assert "obstacles" in blocked


def test_an_obstacle_from_afar_is_seen_at_once_by_filter_and_audit(make_env):
    env = make_env("reach3d")
    tip = env.reset(seed=0)[1]["tip"]
    name = env.add_obstacle({"shape": "sphere", "position": [5, 0, 0.5], "radius": 0.05})
    assert env.step([0, 0, 0])[-1]["contacts"] == 0
    env.move_obstacle(name, tip)
    assert name in env.safety.step(env.arm.q, env.arm.dq, [1, 0, 0]).status
    info = env.step([0, 0, 0])[-1]
    assert info["contacts"] and info["nearest"][1] == name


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


_STARTS_WITH_OTHERS = """
from stess_ray.jit import kernel

@kernel
def double(x):
    return 2 * x

print(flush=True)
input()
print(double(4), sum(double.stats.cache_misses.values()))
"""


def test_one_of_several_processes_compiles_a_kernel(tmp_path):
    script = tmp_path / "actor.py"
    script.write_text(_STARTS_WITH_OTHERS)
    env = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    actors = [subprocess.Popen([sys.executable, script], env=env, **pipes) for _ in range(3)]
    for actor in actors:
        actor.stdout.readline()
    for actor in actors:
        os.write(actor.stdin.fileno(), b"\n")
    assert sorted(actor.communicate()[0] for actor in actors) == [b"8 0\n", b"8 0\n", b"8 1\n"]
