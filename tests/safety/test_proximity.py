"""The shortlist of near pairs changes no answer."""

import numpy as np
import panda
import pytest

from stess_ray import SafetyFilter
from stess_ray.experiments.clutter import cluttered_config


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
