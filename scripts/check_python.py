"""Says, before make installs anything, whether this Python and this system will do.

It is written for any Python 3, so that an old one gets the message and not a syntax error.
"""

import importlib.util
import platform
import shutil
import sys

USE_ANOTHER = "With a Python 3.11 (from uv, pyenv or conda, say): make train PYTHON=python3.11"
version, system, machine = platform.python_version(), platform.system(), platform.machine()

if sys.version_info < (3, 11):  # noqa: UP036
    sys.exit("stess_ray needs Python 3.11 or later, and this is " + version + ".\n" + USE_ANOTHER)
if system not in ("Linux", "Darwin"):
    sys.exit("stess_ray does not run on " + system + ". On Windows, use it inside WSL 2.")
if not importlib.util.find_spec("ensurepip"):
    sys.exit("This Python cannot make a venv. On Debian or Ubuntu: apt install python3-venv")

if (sys.version_info[:2], system, machine) != ((3, 11), "Linux", "x86_64"):
    print("stess_ray is tested with Python 3.11 on x86_64 Linux.")
    print("This is Python " + version + " on " + machine + " " + system + ".")
    print("PyBullet has no wheel for it, so pip compiles PyBullet, which takes several minutes.")
    if system == "Darwin":
        print("If that fails, as it can with a recent Clang, conda-forge has a built pybullet.")
    if not shutil.which("c++"):
        sys.exit("That needs a C++ compiler (build-essential, or Xcode's tools).\n" + USE_ANOTHER)
