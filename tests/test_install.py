"""scripts/install.sh, with a stand-in for uv, and what it has installed here."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from stess_ray.arms.engine import bullet

ROOT = Path(__file__).parents[1]


def test_this_is_the_python_that_the_project_names_and_pybullet_has_numpy():
    assert sys.version.startswith((ROOT / ".python-version").read_text().strip() + ".")
    assert bullet.isNumpyEnabled()


@pytest.mark.parametrize(
    ("cached", "compiler", "status", "said"),
    [
        (False, "no-such-c++", 1, "needs a C++ compiler"),
        (False, "true", 0, "Compiling"),
        (True, "no-such-c++", 0, "Installing"),
    ],
)
def test_it_says_when_it_compiles_and_needs_a_compiler_only_then(
    tmp_path, cached, compiler, status, said
):
    (tmp_path / "uv").write_text(f"#!/bin/bash\n[[ $CXX != false ]] || exit {int(not cached)}")
    (tmp_path / "uv").chmod(0o755)
    result = subprocess.run(
        [ROOT / "scripts/install.sh", tmp_path / "venv", "user"],
        env=os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}", "CXX": compiler},
        capture_output=True,
        text=True,
    )
    assert result.returncode == status and len(result.stderr.splitlines()) == status
    assert said in result.stdout + result.stderr
    assert ("Compiling" in result.stdout) == (said == "Compiling")
