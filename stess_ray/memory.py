"""Refuses a size that does not fit in memory, before any of it is taken."""

import resource
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

from stess_ray.config import ConfigError

_CGROUPS = Path("/sys/fs/cgroup")


def require_memory(key: str, needed: float, in_this_process: bool = True) -> None:
    """`needed` is in bytes, and `key` is the setting that decides it."""
    free = min(psutil.virtual_memory().available, *_cgroup_limits(), float("inf"))
    addresses, _ = resource.getrlimit(resource.RLIMIT_AS)
    if in_this_process and addresses != resource.RLIM_INFINITY:
        free = min(free, addresses - psutil.Process().memory_info().vms)
    if needed > free:
        raise ConfigError(
            f"{key}: this needs {needed / 1e9:,.1f} GB of memory, and {free / 1e9:,.1f} GB are "
            "free; choose a smaller value"
        )


def _cgroup_limits() -> Iterator[int]:
    """Those of a container or a Slurm job, which the machine's own figures do not show."""
    with suppress(OSError):
        group = Path(Path("/proc/self/cgroup").read_text().rpartition(":/")[2].strip())
        for folder in (group, *group.parents):
            with suppress(OSError, ValueError):  # no limit reads `max`
                yield int((_CGROUPS / folder / "memory.max").read_text())
