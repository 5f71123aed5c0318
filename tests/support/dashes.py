"""An actor that dashes at an obstacle, and is killed or frozen on the way."""

import os
import signal
import subprocess
import sys
from contextlib import closing, suppress
from functools import cache

import numpy as np
from rehearsed_robot import stands

from stess_ray import load_config
from stess_ray.arms.franka.faults import RobotError
from stess_ray.envs.franka import FrankaEnv

# These gains leave the slowing down to the last moment, at 1 m/s per axis.
TRACK = (
    "scene.obstacles=[{shape: box, name: wall, position: [0.5, 0.35, 0.6], size: [0.6, 0.02, 0.5]},"
    " {shape: sphere, name: ball, position: [0.5, 0.27, 0.15], radius: 0.08}]",
    "filter.tasks.obstacles={kp: 2500, kd: 100}",
    "filter.tasks.walls.z=[-1, 1]",
    *("task.max_speed=1", "task.start=[0.5, -0.35, 0.45]", "task.goal=[0.3, -0.4, 0.65]"),
    "franka.ramp_seconds=1",
)
DASHES = {"wall": (0, 1, 0), "ball": (0, 1, -0.45), "table": (0, 0.7, -1)}
CONFIRM = "hand at 0 0 0 yaw 0"


@cache
def dry_run(target):
    """In simulation: the start pose, the kinematics, and how far the tip keeps its top speed."""
    from stess_ray.envs.arm import ArmEnv
    from stess_ray.envs.franka.rules import tightened

    with closing(ArmEnv(tightened(load_config("reach3d", TRACK)), trace=True)) as env:
        start = env.reset(seed=0)[1]["q"][-1]
        path = np.concatenate([env.step(DASHES[target])[4]["q"] for _ in range(12)])

    def travelled(q):
        return np.linalg.norm(env.safety.world.tip(q)[0] - env.config.task.start)

    distances = np.array([travelled(q) for q in path])
    speeds = np.diff(distances)
    return start, travelled, distances[np.flatnonzero(speeds > 0.95 * speeds.max())[-1]]


def trial(robot, target, number, early, whom="both", overrides=()):
    """Send the signal `early` metres before the arm would begin to slow down by itself.

    `whom` is `actor`, or `both` it and its control process. Returns the tip's speed at the
    signal, and the robot's report once it stands.
    """
    start, travelled, last_at_speed = dry_run(target)
    robot.restore(start)
    command = [sys.executable, __file__, target, *overrides]
    actor = subprocess.Popen(command, stdout=subprocess.PIPE, env=os.environ | robot.environment)
    control = int(actor.stdout.readline())
    victims = {"both": [control, actor.pid], "actor": [actor.pid]}[whom]
    try:
        report = robot.wait_for(lambda now: travelled(now["q"]) > last_at_speed - early, 20)
        for victim in victims:
            os.kill(victim, number)
        return report["tip_speed"], robot.wait_for(stands, 20)
    finally:
        with suppress(ProcessLookupError):
            os.kill(control, signal.SIGKILL)
        actor.kill()
        actor.communicate()  # until both have let go of its output


def _dash(target, *overrides):
    env = FrankaEnv("reach3d", [*TRACK, *overrides], confirm=CONFIRM)
    env.reset(seed=0)
    for _ in range(5):  # the first second is at reduced speed
        env.step((0, 0, 0))
    print(env.process.pid, flush=True)
    with suppress(RobotError):  # its control process is killed first
        while True:
            env.step(DASHES[target])


if __name__ == "__main__":
    _dash(*sys.argv[1:])
