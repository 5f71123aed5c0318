"""Numba decorators whose disk cache notices a change in any file that kernels are built from."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, update_wrapper
from pathlib import Path
from typing import Any, cast

import numba
from filelock import FileLock
from llvmlite import ir
from numba.extending import intrinsic, register_jitable

from stess_ray.cache import cache_folder

Record = Any
"""One element of a structured array; kernels read its fields as attributes."""
Records = Any
"""A structured array."""

# No fastmath: it would remove the checks for NaN. Kernels allocate nothing, so they need no
# reference counts either.
_OPTIONS = {"error_model": "numpy", "_nrt": False}


@contextmanager
def _our_cache() -> Iterator[None]:
    users_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(cache_folder())
    try:
        yield
    finally:
        numba.config.CACHE_DIR = users_folder


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile and cache a function that Python calls.

    Of processes that start together, one compiles it, while the others wait and then load it.
    """
    try:
        with _our_cache():
            dispatcher = numba.njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:  # nowhere to write a cache
        return numba.njit(**_OPTIONS)(function)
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


@intrinsic
def _pointer(_: Any, address: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.inttoptr(arguments[0], context.get_value_type(signature.return_type))

    return numba.types.voidptr(address), generate


@register_jitable(_nrt=True)  # only then may a function return an array, even one that it borrows
def array_at(address: int, shape: Any, dtype: Any) -> Any:
    """In kernels. A record cannot hold an array of any length, but it can hold its address."""
    return numba.carray(_pointer(address), shape, dtype)


@cache
def compiled_apart(function: Callable[..., float], *arguments: Any) -> Any:
    """Compile a function for these Numba types. Kernels reach it by `call_at` and its `address`.

    A `jitable` function is compiled again into each caller, even for users who never get to it.
    """
    signature = numba.float64(*arguments)
    try:
        with _our_cache():
            return numba.cfunc(signature, cache=True, **_OPTIONS)(function)
    except RuntimeError:  # nowhere to write a cache
        return numba.cfunc(signature, **_OPTIONS)(function)


@intrinsic
def call_at(_: Any, address: Any, arguments: Any) -> Any:
    """In kernels. Nothing checks that the tuple of arguments has the types that were compiled."""

    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        values = [builder.extract_value(given[1], index) for index in range(len(arguments))]
        kind = ir.FunctionType(ir.DoubleType(), [value.type for value in values])
        return builder.call(builder.inttoptr(given[0], kind.as_pointer()), values)

    return numba.float64(address, arguments), generate
