"""The memory and cores that this process may use. The machine may have far more."""

import math
import os
import resource
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

CGROUPS, MEMBERSHIPS = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")


def memory_bytes() -> int:
    """The least of the machine's memory, a container's or service's limit, and `ulimit`'s."""
    limits = [psutil.virtual_memory().total]
    limits += (resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA))
    for group in _control_groups("memory"):
        for name in "memory.max", "memory.high", "memory.limit_in_bytes":
            limits += _numbers(group / name)
    return min(limit for limit in limits if limit > 0)


def cores() -> int:
    """The least of the cores that we may run on, and any quota of CPU time, rounded up."""
    has_affinity = hasattr(os, "sched_getaffinity")  # macOS has none
    limits = [len(os.sched_getaffinity(0)) if has_affinity else os.cpu_count() or 1]
    for group in _control_groups("cpu"):
        match _numbers(group / "cpu.max") or [
            *_numbers(group / "cpu.cfs_quota_us"),
            *_numbers(group / "cpu.cfs_period_us"),
        ]:
            case [quota, period] if quota > 0:
                limits.append(math.ceil(quota / period))
    return min(limits)


def _control_groups(controller: str) -> Iterator[Path]:
    """Our group's folder and those above it, whose limits bind too, in cgroups v1 and v2."""
    with suppress(OSError):
        for line in MEMBERSHIPS.read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            if not controllers or controller in controllers.split(","):
                root, group = CGROUPS / (controllers and controller), Path(path.lstrip("/"))
                yield from (root / each for each in (group, *group.parents))


def _numbers(file: Path) -> list[int]:
    """None if the file is absent, or says "max"."""
    try:
        return [int(word) for word in file.read_text().split()]
    except OSError, ValueError:
        return []
