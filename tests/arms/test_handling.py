"""The simulated gripper and objects, against the hand's data and plain mechanics."""

from copy import deepcopy

import numpy as np
import pytest
from handling import contacts, force, go, grasp, hide_objects, hold, poses

from stess_ray.arms.engine import bullet
from stess_ray.clock import CONTROL_DT

CUBE = 0.5, 0, 0.02


@pytest.fixture
def env(make_env):
    env = make_env("pick", trace=True)
    env.reset(seed=0, options={"objects": {"cube": CUBE}})
    return env


def test_the_fingers_have_the_hands_speed_and_finish_each_motion(env):
    infos = hold(env, (0, 0, 0, -0.1), 1) + hold(env, (0, 0, 0, 1), 17)
    gaps = np.concatenate([info["gap"] for info in infos])
    assert len(gaps) == 18 * 22 and gaps.min() < 1e-4 and gaps[-1] == pytest.approx(0.08, abs=1e-4)
    assert np.abs(np.diff(gaps)).max() / CONTROL_DT == pytest.approx(0.1, rel=0.02)


def test_only_friction_holds_an_object(env):
    infos = grasp(env, CUBE) + go(env, np.array([0.5, 0, 0.2]), -1)
    assert poses(infos)[-1, 2] > 0.19 and not contacts(infos)
    assert infos[-1]["force"] == pytest.approx(0.1 * 9.81, rel=0.05)  # its weight, and no grasp
    (cube,) = env.arm._loose
    bullet.changeDynamics(cube, -1, lateralFriction=0.02, physicsClientId=env.arm.client)
    assert poses(hold(env, (0, 0, 0, -1), 8))[-1, 2] < 0.03


def test_the_audit_measures_the_force_on_an_object_that_slides(make_env):
    env = make_env(
        "push", "scene.objects=[{shape: box, name: cube, size: [0.1, 0.1, 0.04], mass: 0.5}]"
    )
    env.reset(seed=0, options={"objects": {"cube": (0.4, 0, 0.02)}, "start": (0.3, 0, 0.02)})
    infos = hold(env, (0.2, 0, 0), 12)
    assert infos[-1]["touches"] and not contacts(infos)
    assert 1 <= force(infos[-3:]) / (0.5 * 9.81) < 1.25  # the table carries its weight and more


def test_the_audit_reports_a_carried_object_that_hits_a_wall(make_env):
    wall = "{shape: box, name: wall, position: [0.6, 0, 0.02], size: [0.003, 0.3, 0.04]}"
    env = make_env("pick", f"scene.obstacles=[{wall}]", trace=True)
    env.reset(seed=0, options={"objects": {"cube": CUBE}})
    infos = grasp(env, (0.49, 0, 0.02)) + hold(env, (0, 0, 0.1, -1), 1)
    hide_objects(env)
    assert not contacts(infos)
    infos = hold(env, (0.3, 0, 0, -1), 6)
    assert next(info["nearest"] for info in infos if info["contacts"]) == ("cube", "wall")


def test_an_episode_does_not_depend_on_the_one_before(env):
    first = poses(grasp(env, CUBE) + hold(env, (1, 1, 1, -1), 3))
    env.reset(seed=0, options={"objects": {"cube": CUBE}})
    assert (poses(grasp(env, CUBE) + hold(env, (1, 1, 1, -1), 3)) == first).all()


def test_a_copy_and_a_new_attachment_keep_the_grasp(env):
    grasp(env, CUBE)
    go(env, np.array([0.5, 0, 0.15]), -1, steps=6)
    copy = deepcopy(env)
    copy.attach({"shape": "sphere", "link": "link4", "position": [0, 0, 0], "radius": 0.02})
    ours, theirs = (poses(hold(one, (0.5, 0, 0, -1), 3))[-1] for one in (env, copy))
    assert theirs == pytest.approx(ours, abs=0.01) and ours[2] > 0.1
