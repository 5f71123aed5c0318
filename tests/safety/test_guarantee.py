"""No stack, and no change between ticks, brings the arm to touch anything."""

import numpy as np
import panda
import pytest

LIMITS = {"type": "joint_limits"}
FAR_GOAL = {"goal": [0, 0, 2]}


def facing_a_wall(make_env, tool="hand"):
    wall = "scene.obstacles=[{shape: box, position: [0.45, 0.42, 0.5], size: [0.6, 0.01, 1]}]"
    off = "filter.tasks.walls=null"
    env = make_env("reach3d", wall, off, "task.max_speed=1.2", f"robot.tool={tool}", trace=True)
    env.reset(seed=0, options=FAR_GOAL)
    return env


@pytest.mark.parametrize("share", [0.01, 0.1, 0.4])
@pytest.mark.parametrize("when", [2, 3, 4])
def test_lowering_the_acceleration_in_motion_keeps_the_proof(make_env, share, when):
    env = facing_a_wall(make_env)
    for _ in range(when):
        env.step([0, 1, 0])
    assert np.abs(env.arm.dq).max() > 0.5
    env.safety.set_task("joint_limits", LIMITS | {"acceleration_share": share})
    infos = [env.step([0, 1, 0])[-1] for _ in range(15)]
    assert min(info["clearance"] for info in infos) > 0.0019

    back = np.vstack([env.step([0, -1, 0])[-1]["q"] for _ in range(30)])[-300:]
    used = np.abs(np.diff(back, 2, axis=0)) / panda.CONTROL_DT**2 / panda.MAX_ACCELERATION
    assert np.ptp(back, axis=0).max() > 0.005 and used.max() <= share + 1e-6


@pytest.mark.parametrize("seed", range(6))
def test_a_stack_that_changes_at_random_never_leads_to_a_contact(make_env, seed):
    env, rng = facing_a_wall(make_env, ["hand", "rod"][seed % 2]), np.random.default_rng(seed)
    least, joints = 1, []
    for step in range(250):
        kp, share, speed = 10 ** rng.uniform([0, -1.3, -1], [4.5, -0.02, -0.02])
        behind = rng.uniform([0.2, 0.45, -0.2], [0.6, 0.8, 0.6]).tolist()
        name, task = [
            ("joint_limits", LIMITS | {"acceleration_share": share, "velocity_share": speed}),
            ("joint_limits", LIMITS | {"kp": kp}),
            ("obstacles", {"type": "obstacles", "priority": int(rng.integers(1, 4)), "kp": kp}),
            ("pull", {"type": "tracking", "priority": 1, "target": behind, "kp": kp}),
            ("pull", None),
        ][rng.integers(5)]
        env.safety.set_task(name, task)
        info = env.step([0, 1 if step % 20 < 12 else -1, 0])[-1]
        least = min(least, info["clearance"])
        joints.append(info["q"])
    assert 0.0019 < least < 0.012
    joints = np.vstack(joints)
    assert ((joints > panda.LOWER) & (joints < panda.UPPER)).all()
    assert (
        np.abs(np.diff(joints, 2, axis=0)) <= panda.MAX_ACCELERATION * panda.CONTROL_DT**2
    ).all()


def with_a_slab_below(make_env, tool, gap):
    """`gap` is in the filter's shapes."""
    settings = [f"robot.tool={tool}", "scene.obstacles=[]", "filter.tasks.obstacles.priority=3"]
    env = make_env("reach3d", *settings)
    x, y, z = env.reset(seed=0, options=FAR_GOAL)[1]["tip"]
    env.add_obstacle(
        {"shape": "box", "name": "slab", "position": [x, y, z - 0.06], "size": [0.2, 0.3, 0.06]}
    )
    rise = env.safety.world.clearance(env.arm.q).distance - gap
    env.move_obstacle("slab", [x, y, z - 0.06 + rise])
    return env, z


@pytest.mark.parametrize("max_error", [0.0002, 0.003, 0.05])
@pytest.mark.parametrize(("tool", "gap"), [("rod", 0.0003), ("hand", 0.0012), ("rod", 0.004)])
def test_a_task_above_the_obstacles_cannot_press_the_gap_shut(make_env, tool, gap, max_error):
    env, z = with_a_slab_below(make_env, tool, gap)
    before = env.arm.audit().clearance
    press = {"type": "projection", "priority": 1, "onto": "plane", "origin": [0, 0, z - 0.1]}
    env.safety.set_task("press", press | {"max_error": max_error})
    least, refused = before, 0
    for step in range(200):
        # Neither may make the filter forget how near the pair has been.
        env.remove_obstacle(
            env.add_obstacle({"shape": "sphere", "position": [1, 1, 1], "radius": 0.1})
        )
        env.move_obstacle("slab")
        info = env.step([0, 0.02 * (-1) ** (step // 10), 0])[-1]
        least, refused = min(least, info["clearance"]), refused + ("no room" in info["status"])
    assert refused > 5
    allowed = gap - 0.99 * min(gap, 0.002)
    assert before - allowed - 5e-6 <= least

    env.safety.set_task("press", None)
    assert [env.step([0, 0, 1]) for _ in range(3)][-1][-1]["tip"][2] > z + 0.05


def test_a_rod_within_half_the_margin_slides_along_a_plate(make_env):
    env = make_env("free", "task.max_speed=0.1")
    x, y, z = env.reset(options={"start": [-0.1, 0, 0.77]})[1]["tip"]
    position = [x, y + 0.0085 + 0.001 + 0.01, z + 0.01]
    env.add_obstacle({"shape": "box", "position": position, "size": [0.3, 0.02, 0.004]})
    infos = [env.step([-1, 1])[-1] for _ in range(6)]
    assert infos[-1]["tip"][0] < x - 0.06
    assert min(info["clearance"] for info in infos) > 0.00099


def test_a_rod_that_is_wedged_within_the_margin_stays_between_and_slides_out(make_env):
    env = make_env("free", "task.max_speed=0.1", "filter.margin=0.01")
    x, y, z = env.reset(options={"start": [-0.1, 0, 0.77]})[1]["tip"]
    for side, gap, height in ((1, 0.0051, 0.01), (-1, 0.006, 0.02), (-1, 0.006, 0.03)):
        position = [x, y + side * (0.0085 + gap + 0.01), z + height]
        env.add_obstacle({"shape": "box", "position": position, "size": [0.05, 0.02, 0.1]})
    infos = [env.step([-1, 0])[-1] for _ in range(8)]
    assert infos[-1]["tip"][0] < x - 0.06 and min(info["clearance"] for info in infos) > 0.0049
