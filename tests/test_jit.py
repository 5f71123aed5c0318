import os
import subprocess
import sys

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
