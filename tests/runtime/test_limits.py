"""Sizing by what the process may use, and not by what the machine has."""

import os
import resource
import subprocess
import sys

import psutil
import pytest

from eigenlink.runtime import embedded, limits, roles

MB = 1 << 20
V1 = "4:memory:/jobs/ours\n2:cpu,cpuacct:/docker/unseen\n0::/"


@pytest.mark.parametrize(
    ("memberships", "files"),
    [
        ("0::/", {"memory.max": 900 * MB, "cpu.max": "250000 100000"}),
        (
            "0::/slice/ours",
            {"slice/memory.max": 900 * MB, "slice/ours/memory.max": "max"}
            | {"slice/cpu.max": "max 100000", "slice/ours/cpu.max": "300000 100000"},
        ),
        (
            V1,
            {"memory/jobs/ours/memory.limit_in_bytes": 900 * MB}
            | {"memory/memory.limit_in_bytes": 2**63 - 4096}
            | {"cpu/cpu.cfs_quota_us": 300_000, "cpu/cpu.cfs_period_us": 100_000},
        ),
    ],
    ids=["a container", "a systemd service", "cgroups v1"],
)
def test_a_control_group_sets_the_sizes(memberships, files, tmp_path, monkeypatch):
    for name, text in (files | {"memberships": memberships}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    monkeypatch.setattr(limits, "CGROUPS", tmp_path)
    monkeypatch.setattr(limits, "MEMBERSHIPS", tmp_path / "memberships")
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)

    assert (limits.memory_bytes(), limits.cores()) == (900 * MB, 3)
    assert 200 * MB < embedded.default_maxmemory() < 300 * MB
    assert roles.default_processes() == 2


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces these")
def test_ulimit_and_taskset_set_the_sizes(tmp_path):
    limit = min(1500 * MB, psutil.virtual_memory().total - 1)

    def confine():
        resource.setrlimit(resource.RLIMIT_AS, (limit, limit))
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])

    program = """
import pathlib
from eigenlink.runtime import limits, service
with service.deployment(pathlib.Path("data")) as where:
    print(where.sites.database.info("memory")["maxmemory"], limits.cores())
"""
    done = subprocess.run(
        [sys.executable, "-c", program], cwd=tmp_path, preexec_fn=confine, capture_output=True
    )
    assert done.returncode == 0, done.stderr
    maxmemory, cores = map(int, done.stdout.split())
    assert limit / 8 <= maxmemory < limit / 2
    assert cores == 1
