"""Calls that no peer has: resets, evaluations and scene imports, each at several sizes."""

import tempfile
import time
from contextlib import closing
from pathlib import Path

import yaml

from rows.figures import show, spread
from rows.spheres import ROOM, sphere_scene
from stess_ray import load_config
from stess_ray.actors.evaluator import Evaluator
from stess_ray.envs import make_env
from stess_ray.seeds import Stream


def show_call(label, repeats, function, *arguments):
    milliseconds = []
    for _ in range(repeats):
        began = time.process_time()
        function(*arguments)
        milliseconds.append((time.process_time() - began) * 1e3)
    show(label, f"{spread(milliseconds)} ms")


def open_and_close(config):
    make_env(config).close()


def curobo_file(spheres):
    entries = [{"position": list(sphere.position), "radius": sphere.radius} for sphere in spheres]
    return yaml.safe_dump({"sphere": {f"ball{n}": entry for n, entry in enumerate(entries)}})


def moveit_file(spheres):
    objects = [
        "* ball{}\n1\nsphere\n{}\n{} {} {}\n0 0 0 1\n0 0 0 0\n".format(n, s.radius, *s.position)
        for n, s in enumerate(spheres)
    ]
    return "".join(["room\n", *objects, ".\n"])


def run(seed):
    configs = {preset: load_config(preset) for preset in ("cylinders", "pocket", "reach3d")}
    rooms = {count: sphere_scene(count, seed, ROOM) for count in (100, 1000, 10_000)}
    for name, config in (configs | {f"{n} spheres": room for n, room in rooms.items()}).items():
        with closing(make_env(config)) as env:
            env.reset(seed=seed)
            show_call(f"reset, {name}", 50, env.reset)
        show_call(f"make an environment, {name}", 3, open_and_close, config)

    for episodes in (20, 200):
        with closing(Evaluator(configs["pocket"], episodes, seed, Stream.TEST)) as evaluator:
            show_call(f"evaluate {episodes} episodes of pocket", 3, evaluator.straight_line)

    with tempfile.TemporaryDirectory() as folder:
        for name, write in (("curobo.yaml", curobo_file), ("moveit.scene", moveit_file)):
            for count, room in rooms.items():
                path = Path(folder, name)
                path.write_text(write(room.scene.obstacles))
                overrides = ["scene.obstacles=[]", f"scene.file={path}"]
                show_call(f"import {count} spheres, {name}", 3, load_config, "reach3d", overrides)
