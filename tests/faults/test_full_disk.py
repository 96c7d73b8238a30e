"""A disk that fills, by Eigenlink's own writes or by another program's."""

import shutil
import subprocess
import time
from contextlib import suppress

import pytest

from eigenlink.errors import FullError
from eigenlink.runtime.service import deployment
from eigenlink.storage.backup.file import Backup
from eigenlink.storage.redis import disk
from tests.service.test_monitoring import scrape, total
from tests.support import traffic
from tests.support.clients import wait_for
from tests.support.processes import Served, run
from tests.support.steady import insist, is_refusal, start_fitted, wait_for_workers

EVENT = {"user": "ann", "item": "a"}


@pytest.fixture
def small_disk(tmp_path):
    (folder := tmp_path / "disk").mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=16m", "tmpfs", folder]
    if not shutil.which("mount") or subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("this user may not mount a tmpfs")
    yield folder
    subprocess.run(["umount", "--lazy", folder], check=True)


def fill(folder):
    with suppress(OSError), (folder / "filler").open("ab", buffering=0) as file:
        while True:
            file.write(bytes(1 << 16))
    assert shutil.disk_usage(folder).free == 0


def is_refused_for_the_disk(answer):
    return is_refusal(answer) and "disk is full" in answer.body["detail"]


def test_the_data_is_measured_again_once_the_disk_has_filled_further(tmp_path, monkeypatch):
    monkeypatch.setattr(disk, "_TRUST_SECONDS", 0)
    watched, megabyte = disk.Disk(tmp_path), 10**6
    usages = iter([(100 * megabyte, 0, free * megabyte) for free in (60, 59, 45)])
    monkeypatch.setattr(shutil, "disk_usage", lambda _: next(usages))
    watched.require_room(0, lambda: 20 * megabyte)
    watched.require_room(20 * megabyte, pytest.fail)
    with pytest.raises(FullError, match=r"50\.0 MB needed"):
        watched.require_room(20 * megabyte, lambda: 40 * megabyte)


def test_short_of_space_new_data_is_refused_and_all_else_works(new_site, tmp_path, monkeypatch):
    monkeypatch.setenv(disk.FOLDER_VARIABLE, str(tmp_path))
    monkeypatch.setattr(disk, "_TRUST_SECONDS", 0)
    api = new_site()
    api.record(traffic.visits(users=40))
    assert api.status()["warnings"] == []

    with monkeypatch.context() as short:
        short.setattr(disk.DiskSpace, "needed", 2**60)
        assert is_refused_for_the_disk(api.request("POST", "/v1/events", EVENT))
        assert "disk is full" in api.status()["warnings"][0]
        assert api.links(user="u1")
        api.call("DELETE", "/v1/users", user="u1")
        api.call("DELETE", "/v1/items", item=traffic.page("jazz", 1))
        api.put({"item": traffic.page("jazz", 2), "hidden": True})
        assert not {traffic.page("jazz", n) for n in (1, 2)} & set(api.links("popular", n=200))
        api.configure(retention_days=30)
    api.record([EVENT])


@pytest.mark.trial
def test_another_program_takes_the_whole_disk(small_disk, tmp_path):
    folder = small_disk / "data"
    with Served(folder) as service:
        start_fitted(api := service.api)
        fill(small_disk)

        wait_for(lambda: is_refused_for_the_disk(api.request("POST", "/v1/events", EVENT)))
        api.call("DELETE", "/v1/users", user="u2")
        assert api.get("/v1/recommendations", user="u1")["source"] == "personal"
        samples = scrape(api)
        assert total(samples, "disk_free_bytes") < total(samples, "disk_needed_bytes")
        assert "Warning: Redis's disk is full" in run("status", "--data-dir", folder).stdout
        assert run("backup", tmp_path / "backup", "--data-dir", folder).returncode == 0

        (small_disk / "filler").unlink()
        wait_for_workers(api)
        assert "Redis ended" not in service.output
        assert api.events_of("u2") == []


@pytest.mark.trial
def test_a_start_on_a_disk_with_no_block_left(small_disk, tmp_path):
    """A copy of a folder has no reserved blocks, and here it has no cached model either."""
    with Served(tmp_path / "data") as service:
        start_fitted(service.api)
        events = service.api.status()["events"]
    with deployment(tmp_path / "data") as where:
        where.sites.database.call("SET", "expires-on-the-full-disk", 1, "PX", 500)
    skipped = shutil.ignore_patterns("cache")
    shutil.copytree(tmp_path / "data", folder := small_disk / "data", ignore=skipped)
    fill(small_disk)

    assert run("backup", tmp_path / "backup", "--data-dir", folder).returncode == 0
    assert int(Backup(tmp_path / "backup").start.meta["events"]) == events
    with Served(folder) as service:
        api = service.api
        wait_for(lambda: api.get("/v1/recommendations", user="u1")["source"] == "personal")
        assert is_refused_for_the_disk(api.request("POST", "/v1/events", EVENT))
        assert is_refused_for_the_disk(api.request("DELETE", "/v1/users", user="u2"))
        time.sleep(3)  # for a crash loop to show
        (small_disk / "filler").unlink()
        wait_for_workers(api)
        assert "Redis ended" not in service.output
        assert api.status()["events"] == events + 1


@pytest.mark.trial
def test_events_fill_the_disk_and_retention_empties_it(small_disk):
    acknowledged = 0
    with Served(small_disk / "data") as service:
        api = service.api
        while True:
            batch = [{"user": f"filler-{acknowledged + n}", "item": "a"} for n in range(2000)]
            if is_refused_for_the_disk(answer := api.request("POST", "/v1/events", batch)):
                break
            assert answer.status == 202, answer
            acknowledged += len(batch)
        assert api.status()["events"] == acknowledged
        api.configure(retention_days=1e-6)
        wait_for(lambda: api.status()["events"] == 0, 200)
        api.configure(retention_days=None)
        insist(api, "POST", "/v1/events", EVENT)
        assert "Redis ended" not in service.output
    print(f"full after {acknowledged:,} events, all held; retention then made room")
