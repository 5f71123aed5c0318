"""Keeps a periodic loop on time."""

import gc
import os
import sys
from contextlib import suppress
from pathlib import Path

_PRIORITY = 20  # below libfranka's loop, and below a real-time kernel's interrupt threads


def quicken_python() -> None:
    """Call it once, when all is loaded and compiled."""
    gc.freeze()  # a collection then looks only at what is allocated from here on
    sys.setswitchinterval(0.0005)


def take_priority() -> None:
    with suppress(PermissionError):  # `stess robot check` tells whether the loop needs it
        _schedule(os.SCHED_RR, _PRIORITY)


def drop_priority() -> None:
    _schedule(os.SCHED_OTHER, 0)


def _schedule(policy: int, priority: int) -> None:
    """For all threads, as any of them may hold the interpreter's lock."""
    for thread in Path("/proc/self/task").iterdir():
        with suppress(ProcessLookupError):  # it has just ended
            os.sched_setscheduler(int(thread.name), policy, os.sched_param(priority))
