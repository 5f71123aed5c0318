"""How smoothly the arm moves, and how it copes with edges, late sensors and keep-outs.

    python benchmarks/motion.py [ROW ...] [--seed N]

Every figure comes from read-back joints, and every distance from PyBullet's meshes.
"""

import argparse
from contextlib import closing

import numpy as np

from stess_ray import SafetyFilter, load_config
from stess_ray.arms.simulated import SimulatedArm
from stess_ray.clock import CONTROL_DT
from stess_ray.config import ConfigError
from stess_ray.envs.arm import ArmEnv
from stess_ray.experiments.clutter import cluttered_config
from stess_ray.experiments.readback import derivatives
from stess_ray.experiments.verify import verify

FIRST_SEED = 4000  # the filter was developed on lower seeds
FAR = {"goal": [0, 0, 3]}
EMPTY = "scene.obstacles=[]"
FREE_ROD = ["robot.tool=rod", "filter.tasks.vertical.enabled=false"]
PAYLOAD = "robot.attached=[{shape: sphere, link: tip, position: [0, 0, 0], radius: 0.02, mass: 5}]"
KEEP_OUTS = {
    "a ball": "{type: projection, onto: point, origin: [0.45, 0.1, 0.3], distance: 0.15}",
    "a post": "{type: projection, onto: line, origin: [0.45, -0.15, 0], distance: 0.05}",
    "a floor for the elbow": "{type: projection, link: link4, onto: plane, origin: [0, 0, 0.55]}",
    "a cone": "{type: alignment, direction: [0, 0, -1], angle: 0.3, relation: '<'}",
    "a joint": "{type: joint_pose, positions: {1: -0.2}}",
}


def opened(config, *overrides):
    return closing(ArmEnv(config, overrides, trace=True))


def drive(env, action, steps):
    infos = [env.step(action)[-1] for _ in range(steps)]
    assert not any(info["contacts"] for info in infos)
    return infos


def positions(infos):
    return np.vstack([info["q"] for info in infos])


def jerk(seed):
    """Random actions, and the speed in the fourth step from rest."""
    cases = [("cylinders",), ("pocket",), ("reach3d",), ("reach3d", "task.max_speed=2")]
    cases += [("reach3d", f"task.control={control}") for control in ("pose", "joints")]
    for case in cases:
        rng, jerks = np.random.default_rng(seed), []
        with opened(*case) as env:
            for episode in range(10):
                infos = [env.reset(seed=seed + episode, options=FAR)[1]]
                for action in rng.uniform(-1, 1, (100, *env.action_space.shape)):
                    infos += drive(env, action, 1)
                jerks.append(np.abs(derivatives(positions(infos))[2]).max(axis=1))
        print(*case, "jerk: p99.9 {:.0f}, most {:.0f}".format(*np.percentile(jerks, [99.9, 100])))
    for preset, speed in (("free", 0.05), ("free", 0.2), ("reach3d", 0.5), ("reach3d", 1)):
        rng, shares = np.random.default_rng(seed), []
        with opened(preset, EMPTY, f"task.max_speed={speed}", "filter.tasks.walls=null") as env:
            start = [-0.15, 0, 0.77] if preset == "free" else [0.45, 0.2, 0.4]
            for _ in range(20):
                env.reset(options=FAR | {"start": start})
                action = rng.normal(0, 1 if preset == "free" else 0.15, env.action_space.shape)
                action[1] -= preset != "free"
                action /= np.linalg.norm(action)
                shares.append(drive(env, action, 4)[-1]["executed_action"] @ action)
        print(f"{preset} at {speed} m/s, fourth step: {min(shares):.1%} to {max(shares):.1%}")


def reversals(env, infos):
    """In the last 2 s: ticks in which an acceleration changes sign by a tenth of its limit."""
    shares = derivatives(positions(infos))[1][-400:] / env.safety.model.chain.max_acceleration
    flips = (shares[1:] * shares[:-1] < 0) & (np.abs(np.diff(shares, axis=0)) > 0.1)
    return flips.any(axis=1).sum()


def edges(seed):
    """One action is held for 12 s."""
    rng = np.random.default_rng(seed)
    cases = {"reach3d": [load_config("reach3d")] * 100}
    cases["a free rod"] = [load_config("reach3d", [*FREE_ROD, "task.start=[0.4,0,0.55]"])] * 30
    cases["clutter"] = [
        cluttered_config(seed + n, 0.5, ("hand", "rod")[n % 5 > 2]) for n in range(50)
    ]
    for name, configs in cases.items():
        counts = []
        for config in configs:
            with opened(config) as env:
                env.reset(seed=seed, options=FAR)
                action = rng.uniform([-0.3, -0.4, -1], [1, 0.4, -0.1])
                counts.append(reversals(env, drive(env, action, 110)))
        shaking = [int(count) for count in counts if count > 2]
        print(f"{name}: {len(shaking)} of {len(counts)} shake, with reversals {shaking}")


def rod(seed):
    """A rod that is free to tilt is pressed on a wall, and then along it."""
    rng, shares = np.random.default_rng(seed), []
    with opened("reach3d", *FREE_ROD, "task.start=random") as env:
        while len(shares) < 40:
            side, along = rng.choice([-1, 1], 2)
            start = rng.uniform([0.44, 0.2, 0.1], [0.54, 0.3, 0.35]) * [1, side, 1]
            try:
                env.reset(seed=seed, options=FAR | {"start": start})
            except ConfigError:
                continue
            before = drive(env, [0, -side, 0], 30)[-1]["tip"]
            after = drive(env, [0.3 * along, -0.3 * side, 0], 10)[-1]["tip"]
            shares.append((after - before)[0] * along / 0.165)
    print(f"slid {min(shares):.0%} at least, median {np.median(shares):.0%}, of 165 mm")


def late(seed):
    """The filter alone, with default settings, on joints that are 10 ms late and noisy."""
    idle, least, strays, rng = [], [], 0, np.random.default_rng(seed)
    for scene in range(20):
        config = cluttered_config(seed + scene, 1.0)
        safety, judge = SafetyFilter(config), SimulatedArm(config)
        q, dq = np.array(config.robot.home), np.zeros(7)
        states, shares = [(q, dq)] * 3, []
        for tick in range(4000):
            if tick % 150 == 0:
                target = rng.choice([one.position for one in config.scene.obstacles])
            toward = target - safety.world.tip(q)[0]
            noisy = states[0] + rng.normal(0, [[2e-4], [1e-2]], (2, 7))
            command = safety.step(*noisy, toward / np.abs(toward).max() * (tick < 3000))
            dq = dq + CONTROL_DT * command.ddq
            q = q + CONTROL_DT * dq
            states = [*states[1:], (q, dq)]
            judge.follow(q)
            shares.append(command.ddq / safety.model.chain.max_acceleration)
            strays += "off its plan" in command.status
        idle.append(np.sqrt(np.mean(np.square(shares[-200:]), axis=0)).max())
        idle.append(np.abs(shares[-200:]).max())
        least.append(judge.audit().clearance)
        judge.close()
    print(
        f"idle: {max(idle[::2]):.1%} of the limit rms and {max(idle[1::2]):.1%} at most; "
        f"least clearance {min(least) * 1000:.1f} mm; {strays} ticks off the plan"
    )


def ball(seed):
    """A tracker places a ball anew in each step, without a velocity and at times with noise."""
    rng, least = np.random.default_rng(seed), []
    with opened("reach3d", EMPTY) as env:
        for _ in range(100):
            start = rng.uniform([0.35, -0.1, 0.3], [0.55, 0.1, 0.45])
            aim = env.reset(options=FAR | {"start": start})[1]["tip"] + [0, 0, rng.uniform(0, 0.2)]
            stride = env.config.task.step_seconds * rng.choice([0.05, 0.1, 0.2, 0.3, 0.3, 0.3])
            noise, radius, bearing = rng.choice([0, 0.002]), *rng.uniform([0.03, -1.7], [0.1, 1.7])
            away = np.array([np.cos(bearing), np.sin(bearing), rng.uniform(-0.3, 0.3)])
            distances = radius + np.arange(0.25, -0.05, -stride)[:, None]
            places = aim + distances * away / np.linalg.norm(away)
            name = env.add_obstacle({"shape": "sphere", "position": places[0], "radius": radius})
            gaps = []
            for place in places:
                env.move_obstacle(name, place + rng.normal(0, noise, 3))
                gaps.append(env.step([0, 0, 0])[-1]["clearance"])
            least.append(min(gaps))
            env.remove_obstacle(name)
    print(f"{np.sum(np.array(least) <= 0)} of 100 hit; least gap {min(least) * 1000:.1f} mm")


def margin(seed):
    """A ball appears within the margin of an idle arm."""
    rng, seconds = np.random.default_rng(seed), []
    with opened("reach3d", EMPTY, "filter.margin=0.01") as env:
        name = env.add_obstacle({"shape": "sphere", "position": [0, 0, 3], "radius": 0.05})
        world = env.safety.world
        for _ in range(40):
            env.move_obstacle(name, [0, 0, 3])
            tip, gap = env.reset(seed=seed, options=FAR)[1]["tip"], rng.uniform(0.0005, 0.005)
            away = rng.uniform([0.2, -1, -1], [1, 1, 0.3])
            away, distance = away / np.linalg.norm(away), 0.3
            for _ in range(30):
                world.move_obstacle(name, tip + distance * away)
                distance -= world.clearance(env.arm.q, 0.05).distance - gap
            env.move_obstacle(name, tip + distance * away)
            env.safety.reset()
            gaps = [world.clearance(q).distance for q in positions(drive(env, [0, 0, 0], 20))]
            seconds.append((np.flatnonzero(np.array(gaps) < 0.0099)[-1] + 1) * CONTROL_DT)
    print(f"out of a 10 mm margin after {np.median(seconds):.2f} s, at most {max(seconds):.2f} s")


def _hostile(label, seed, *overrides):
    result = verify(load_config("reach3d", [f"seed={seed}", *overrides]), 2500)
    print(
        f"{label}: {max(result.depths.values()) * 1000:.2f} mm or mrad into a keep-out;",
        *(f"{kind} {use:.1%}," for kind, use in result.load_uses.items()),
        f"moved {result.travelled / result.commanded:.0%}",
        *result.faults,
    )


def walls(seed):
    for speed in (0.5, 1, 2):
        _hostile(f"walls at {speed} m/s", seed, EMPTY, f"task.max_speed={speed}")
    _hostile("walls, by joints", seed, EMPTY, "task.control=joints", "filter.tasks.vertical=null")
    for name, task in KEEP_OUTS.items():
        task = task.replace("{", "{priority: 3, " + "relation: '>', " * ("relation" not in task), 1)
        fast = "task={control: pose, max_speed: 2, max_spin: 4}"
        _hostile(name, seed, EMPTY, fast, f"filter.tasks={{vertical: null, ours: {task}}}")


def loads(seed):
    free = [EMPTY, "filter.tasks={vertical: null, walls: null}"]
    _hostile("2 m/s", seed, *free, "task={control: pose, max_speed: 2, max_spin: 6}")
    _hostile("joints", seed, *free, "task.control=joints")
    _hostile("5 kg at 2 m/s", seed, EMPTY, PAYLOAD, "task.max_speed=2")
    _hostile("5 kg, by joints", seed, *free, PAYLOAD, "task.control=joints")
    _hostile("half the torque", seed, *free, "robot.max_torque=[43,43,43,43,6,6,6]")


def main():
    rows = {row.__name__: row for row in (jerk, edges, rod, late, ball, margin, walls, loads)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", choices=rows)
    parser.add_argument("--seed", type=int, default=FIRST_SEED)
    options = parser.parse_args()
    for name in options.rows or rows:
        print(f"{name}:", flush=True)
        rows[name](options.seed)


if __name__ == "__main__":
    main()
