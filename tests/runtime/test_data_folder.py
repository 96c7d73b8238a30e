"""The embedded Redis's files: damaged, left by a killed rewrite, or written by another server."""

import os
import re
import shutil
import subprocess
import sys
import time
from functools import partial

import psutil
import pytest
from click.testing import CliRunner

from eigenlink.cli import main
from eigenlink.domain.events import Event
from eigenlink.errors import EigenlinkError, UnavailableError
from eigenlink.operations import ingest
from eigenlink.operations.sites import create_site, delete_site
from eigenlink.runtime.embedded import own_redis
from eigenlink.runtime.service import deployment
from eigenlink.storage import discarding
from eigenlink.storage.backup.file import write_backup
from eigenlink.storage.backup.taking import parts_of
from eigenlink.storage.purging import purge_files
from eigenlink.storage.redis.connection import Database
from tests.runtime.compose import ROOT
from tests.support.clients import wait_for
from tests.support.processes import (
    Running,
    Served,
    environment,
    is_alive,
    redis_program,
    redis_server,
)
from tests.support.tools import tool

EVENTS = 40


@pytest.fixture(autouse=True)
def _plain_environment(monkeypatch):
    monkeypatch.setattr(os, "environ", environment())


def record(where, user, count=1, name="default"):
    site = where.sites.current(name)
    for number in range(count):
        ingest.record(site, ingest.check(site, [Event(user, f"item-{number}")]))


def events_in(folder):
    with deployment(folder) as where:
        return where.sites.current().store.jobs.counters().events


def holds(folder, text):
    return any(file.is_file() and text.encode() in file.read_bytes() for file in folder.rglob("*"))


def command(*arguments):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


@pytest.fixture
def folder(tmp_path):
    """Half of its events are in the base, and half in the log."""
    with deployment(tmp_path / "data") as where:
        record(where, "ann", EVENTS // 2)
        purge_files(where.sites.current().store.keyspace)
        record(where, "bo", EVENTS // 2)
    return tmp_path / "data"


def the(folder, pattern):
    (file,) = (folder / "appendonlydir").glob(pattern)
    return file


def test_a_torn_last_write_is_dropped_and_reported(folder, capsys):
    log = the(folder, "*.incr.aof")
    os.truncate(log, log.stat().st_size - 7)
    assert events_in(folder) == EVENTS - 1
    assert "half a write" in capsys.readouterr().err
    assert events_in(folder) == EVENTS - 1


@pytest.mark.parametrize(
    ("pattern", "kept"), [("*.incr.aof", 0.25), ("*.incr.aof", 0.9), ("*.base.aof", 0)]
)
def test_a_file_that_is_cut_short_is_refused_untouched(folder, pattern, kept):
    file = the(folder, pattern)
    os.truncate(file, size := int(file.stat().st_size * kept))
    for _ in range(2):
        with pytest.raises(EigenlinkError, match=r"cut short.*eigenlink restore.*redis\.lengths"):
            events_in(folder)
    assert file.stat().st_size == size
    (folder / "redis.lengths").unlink()
    assert events_in(folder) < EVENTS


@pytest.mark.parametrize("lines_left", [None, 0, 1])
def test_a_lost_manifest_is_refused_with_a_command_that_repairs_it(folder, lines_left):
    (folder / "redis.lengths").unlink()  # as in a folder from the first release
    manifest = the(folder, "*.manifest")
    manifest.write_text("".join(manifest.read_text().splitlines(keepends=True)[:lines_left]))
    if lines_left is None:
        manifest.unlink()
    with pytest.raises(EigenlinkError, match="manifest") as refusal:
        events_in(folder)
    subprocess.run(str(refusal.value).partition("run: ")[2], shell=True, check=True)
    assert events_in(folder) == EVENTS


def test_lost_files_and_a_garbled_one_are_refused(folder):
    log = the(folder, "*.incr.aof")
    log.write_bytes(log.read_bytes().replace(b"*1\r\n$5", b"?1\r\n$5", 1))
    with pytest.raises(EigenlinkError, match=r"damaged.*redis-check-aof"):
        events_in(folder)
    log.unlink()
    with pytest.raises(EigenlinkError, match=r"incr\.aof is gone"):
        events_in(folder)
    shutil.rmtree(log.parent)
    with pytest.raises(EigenlinkError, match="are gone"):
        events_in(folder)


def test_a_rewrite_that_is_killed_leaves_nothing_behind(folder):
    with own_redis(folder) as (url, supervisor):
        database = Database(url)
        database.call("CONFIG", "SET", "rdb-key-save-delay", 1_000_000)
        database.call("BGREWRITEAOF")
        wait_for(lambda: list(folder.glob("temp-*")))
        redis = psutil.Process(int(database.info("server")["process_id"]))
        for process in (doomed := [redis, *redis.children()]):
            process.kill()
        wait_for(lambda: not any(map(is_alive, doomed)))
        wait_for(lambda: supervisor.restart_the_dead() or not list(folder.glob("temp-*")))
    assert events_in(folder) == EVENTS


def test_a_deleted_or_replaced_site_leaves_the_disk_with_no_service_running(folder, tmp_path):
    command("backup", tmp_path / "backup", "--data-dir", folder)
    with deployment(folder) as where:
        create_site(where.sites, "shop")
        record(where, "in-the-shop", name="shop")
        record(where, "after-the-backup")
    assert holds(folder, "in-the-shop")
    command("sites", "delete", "shop", "--yes", "--data-dir", folder)
    assert not holds(folder, "in-the-shop")
    assert holds(folder, "after-the-backup")
    command("restore", tmp_path / "backup", "--replace", "--data-dir", folder)
    assert not holds(folder, "after-the-backup")
    assert events_in(folder) == EVENTS


@pytest.mark.trial
def test_the_service_finishes_a_deletion_that_was_cut_off(folder, monkeypatch):
    with deployment(folder) as where:
        create_site(where.sites, "shop")
        record(where, "in-the-shop", name="shop")
        monkeypatch.setattr(discarding, "sweep", lambda *_: None)
        delete_site(where.sites, "shop")
    assert holds(folder, "in-the-shop")
    with Served(folder):
        wait_for(lambda: not holds(folder, "in-the-shop"))


def test_a_history_that_a_backup_held_through_a_purge_is_purged_again(api, tmp_path):
    api.visit("ann", "a")
    store = api.site.store

    def parts():
        for part in parts_of(store):
            api.call("DELETE", "/v1/users", user="ann")
            store.jobs.begin_purge()
            yield part

    write_backup(tmp_path / "backup", parts())
    assert store.jobs.state().upkeep.erased_at == pytest.approx(time.time() * 1000, abs=600_000)


def test_a_command_gives_up_on_a_stalled_redis(folder):
    with own_redis(folder) as (url, _):
        redis = psutil.Process(int(Database(url).info("server")["process_id"]))
        redis.suspend()
        try:
            with pytest.raises(UnavailableError, match="does not answer"):
                events_in(folder)
        finally:
            redis.resume()


def use_server(program, tmp_path, monkeypatch):
    """Has the embedded Redis be this program."""
    (link := tmp_path / "bin/redis-server").parent.mkdir(exist_ok=True)
    link.unlink(missing_ok=True)
    link.symlink_to(program)
    monkeypatch.setattr(sys, "executable", str(link.with_name("python")))


def test_a_folder_from_one_server_opens_in_another(tmp_path, monkeypatch):
    use, folder = partial(use_server, tmp_path=tmp_path, monkeypatch=monkeypatch), tmp_path / "data"
    for count, program in enumerate([tool("valkey-server"), redis_program()] * 2, 1):
        use(program)
        with deployment(folder) as where:
            record(where, f"user-{count}")
            purge_files(where.sites.current().store.keyspace)
        assert events_in(folder) == count


def test_a_binary_base_names_its_server_which_then_converts_it(tmp_path, monkeypatch):
    (folder := tmp_path / "data").mkdir()
    with redis_server("--dir", folder) as url:  # with Redis's defaults, as the first release had
        Database(url).call("SET", "kept", 1)
    base = the(folder, "*.base.rdb")
    readable = base.read_bytes()
    base.write_bytes(re.sub(rb"^\D+\d+", b"REDIS0079", readable))
    with pytest.raises(EigenlinkError, match=r"needs (redis|valkey)-server \d+\.\d+ or later"):
        events_in(folder)

    base.write_bytes(readable)
    with deployment(folder) as where:
        wait_for(lambda: not base.exists())
        assert where.sites.database.call("GET", "kept") == b"1"


@pytest.mark.skipif(sys.platform != "linux", reason="it runs in a Linux container")
def test_composes_redis_refuses_damage_and_clears_a_killed_rewrite(folder):
    start, note = ["sh", ROOT / "deploy/redis/start.sh", folder], folder / "redis.lengths"
    note.unlink()
    (draft := folder / "temp-rewriteaof-7.aof").write_text("ann")
    with Running([*start, redis_program(), "--port", 0, "--unixsocket", "redis.sock"]):
        wait_for(note.exists)
        memory = Database(f"unix://{folder}/redis.sock").info("memory")
    assert 0 < int(memory["maxmemory"]) <= psutil.virtual_memory().total / 2
    assert not draft.exists()

    def refusal():
        return subprocess.run([*start, "true"], capture_output=True, text=True).stderr

    log = the(folder, "*.incr.aof")
    os.truncate(log, log.stat().st_size // 4)
    assert "cut short" in refusal()
    the(folder, "*.manifest").unlink()
    assert "manifest is gone" in refusal()
