"""Numba decorators whose disk cache notices a change in any file that kernels are built from."""

from collections.abc import Callable
from functools import update_wrapper
from pathlib import Path
from typing import Any, cast

import numba
from filelock import FileLock
from numba.extending import register_jitable

from stess_ray.cache import cache_folder

Record = Any
"""One element of a structured array; kernels read its fields as attributes."""
Records = Any
"""A structured array."""

# No fastmath: it would remove the checks for NaN. Kernels allocate nothing, so they need no
# reference counts either.
_OPTIONS = {"error_model": "numpy", "_nrt": False}


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile and cache a function that Python calls.

    Of processes that start together, one compiles it, while the others wait and then load it.
    """
    users_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(cache_folder())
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


def tick_kernel[**Arguments, Result](
    function: Callable[Arguments, Result],
) -> Callable[Arguments, Result]:
    """A `kernel` whose callers always pass the same types, with arrays that are contiguous.

    Numba looks at the types in the first call only, which saves a microsecond in each later one.
    """
    dispatcher: Any = kernel(function)
    compiled = None

    def call(*arguments: Any) -> Result:
        nonlocal compiled
        compiled = compiled or dispatcher.compile(tuple(map(numba.typeof, arguments)))
        return compiled(*arguments)

    return cast(Callable[Arguments, Result], update_wrapper(call, function))


def jitable[Function: Callable[..., Any]](function: Function) -> Function:
    """Let kernels call a function. Called from Python, it stays plain Python."""
    return register_jitable(no_cfunc_wrapper=True, **_OPTIONS)(function)
