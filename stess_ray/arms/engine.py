"""Imports PyBullet without the banner that its C code prints."""

import ctypes
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def silenced(descriptor: int) -> Iterator[None]:
    """Discard what C code writes to stdout (1) or stderr (2)."""
    sys.stdout.flush()
    sys.stderr.flush()
    original = os.dup(descriptor)
    with open(os.devnull, "w") as nowhere:  # noqa: PTH123
        os.dup2(nowhere.fileno(), descriptor)
    try:
        yield
    finally:
        if os.name == "posix":
            ctypes.CDLL(None).fflush(None)  # or what C has buffered would still appear
        os.dup2(original, descriptor)
        os.close(original)


with silenced(2):
    import pybullet as bullet

MOVING, FIXED, LOOSE = 1, 2, 4
"""Collision groups. Two bodies collide if the mask of either has the other's group."""

__all__ = ["FIXED", "LOOSE", "MOVING", "bullet", "silenced"]
