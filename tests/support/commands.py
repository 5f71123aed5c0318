"""Runs `stess` as a user does. Anything that starts Ray runs where only loopback exists."""

import subprocess
import sys

import pytest

from stess_ray import load_policy
from stess_ray.experiments.trained import evaluate_policy
from stess_ray.runs.folder import RunFolder

STESS = [sys.executable, "-m", "stess_ray"]
_NAMESPACES = ["unshare", "-rnpmf", "--mount-proc", "--kill-child"]


def stess(*arguments, cwd=None):
    return subprocess.run([*STESS, *map(str, arguments)], capture_output=True, text=True, cwd=cwd)


def run_isolated(*command):
    isolated = [*_NAMESPACES, "sh", "-c", 'ip link set lo up && "$@"', "sh"]
    try:
        subprocess.run([*isolated, "true"], check=True, capture_output=True)
    except OSError, subprocess.CalledProcessError:
        pytest.skip("Ray is tested in private namespaces, which need Linux's unshare and ip")
    return subprocess.run(
        [*isolated, *map(str, command)], capture_output=True, text=True, timeout=400
    )


def mean_return(run, policy=None):
    """What `stess eval RUN --episodes 1` reports."""
    weights, config = load_policy(run, policy).weights, RunFolder(run).config
    return evaluate_policy(weights, config, 1, 0).figures()["return_mean"]
