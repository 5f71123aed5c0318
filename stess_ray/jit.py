"""Numba decorators whose disk cache notices a change in any file that kernels are built from."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
import platformdirs
from filelock import FileLock
from numba.extending import register_jitable

Record = Any
"""One element of a structured array; kernels read its fields as attributes."""
Records = Any
"""A structured array."""

# No fastmath: it would remove the checks for NaN. Kernels allocate nothing, so they need no
# reference counts either.
_OPTIONS = {"error_model": "numpy", "_nrt": False}


CACHE_ROOT: str = numba.config.CACHE_DIR or platformdirs.user_cache_dir("stess_ray")


def _cache_folder() -> str:
    """Numba watches only a kernel's own file, so the folder is named after all of them."""
    package = Path(__file__).parent
    files = [Path(__file__), package / "panda.py", package / "arms/clearance.py"]
    files += sorted([*package.glob("safety/*.*"), *package.glob("scene/*.*")])
    digest = hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()
    return str(Path(CACHE_ROOT, digest[:16]))


_CACHE_FOLDER = _cache_folder()


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile and cache a function that Python calls.

    Of processes that start together, one compiles it, while the others wait and then load it.
    """
    users_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, _CACHE_FOLDER
    try:
        dispatcher = numba.njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:  # nowhere to write a cache
        return numba.njit(**_OPTIONS)(function)
    finally:
        numba.config.CACHE_DIR = users_folder
    load_or_compile = dispatcher.compile

    def compile_in_turn(signature: Any) -> Any:
        with FileLock(Path(dispatcher.stats.cache_path, f"{function.__name__}.lock")):
            return load_or_compile(signature)

    dispatcher.compile = compile_in_turn
    return dispatcher


def jitable[Function: Callable[..., Any]](function: Function) -> Function:
    """Let kernels call a function. Called from Python, it stays plain Python."""
    return register_jitable(no_cfunc_wrapper=True, **_OPTIONS)(function)
