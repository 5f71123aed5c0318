"""Imports PyBullet without the banner that its C code prints."""

import os
import sys

sys.stderr.flush()
_stderr = os.dup(2)
with open(os.devnull, "w") as _nowhere:  # noqa: PTH123
    os.dup2(_nowhere.fileno(), 2)
    try:
        import pybullet as bullet
    finally:
        os.dup2(_stderr, 2)
        os.close(_stderr)

__all__ = ["bullet"]
