"""What goes wrong changes nothing."""

import os
import stat

import pytest

from eigenlink.errors import ConflictError, EigenlinkError, FullError, InvalidError
from eigenlink.operations.settings import change_settings
from eigenlink.operations.sites import prepare
from eigenlink.replica import Sites
from eigenlink.storage import discarding
from eigenlink.storage.backup.file import Backup, Chunk, Users, write_backup
from eigenlink.storage.backup.restoring import restore
from eigenlink.storage.redis.connection import Database
from eigenlink.storage.sites import FORMAT
from tests.support import traffic
from tests.support.processes import redis_server


@pytest.fixture
def saved(api, backups):
    api.record(traffic.visits(users=20))
    backups.take(api)
    return backups.path.read_bytes()


@pytest.fixture
def elsewhere(tmp_path):
    """Another Redis, as a first start leaves it."""
    with redis_server() as url:
        sites = Sites(Database(url), tmp_path / "cache")
        prepare(sites)
        yield sites


def restore_default(backups, sites, **options):
    restore(Backup(backups.path), sites.database, sites.cache, "default", **options)


def keys_of(sites):
    return sorted(sites.database.call("KEYS", "*"))


def test_a_file_that_is_cut_off_anywhere_is_refused(saved, backups):
    for end in [*range(0, len(saved), 7), len(saved) - 1]:
        backups.path.write_bytes(saved[:end])
        with pytest.raises(InvalidError, match=r"site\.backup is "):
            Backup(backups.path)


def test_a_flipped_bit_is_refused_or_changes_no_data(saved, backups):
    parts = list(Backup(backups.path).parts())
    for at in range(0, len(saved), 3):
        backups.path.write_bytes(saved[:at] + bytes([saved[at] ^ 1]) + saved[at + 1 :])
        try:
            opened = Backup(backups.path)
        except InvalidError:
            continue
        assert list(opened.parts()) == parts  # the bit was in gzip's header, say


def test_a_newer_format_is_refused(saved, backups):
    backups.path.write_bytes(saved.replace(b"format %d" % FORMAT, b"format 12", 1))
    with pytest.raises(InvalidError, match=r"format 12.*upgrade"):
        Backup(backups.path)


def test_a_failed_backup_leaves_the_last_one(api, saved, backups):
    assert stat.S_IMODE(backups.path.stat().st_mode) == 0o600
    with pytest.raises(EigenlinkError):
        backups.take(api, between_parts=api.site.store.keyspace.destroy)
    assert backups.path.read_bytes() == saved
    assert list(backups.path.parent.iterdir()) == [backups.path]


def test_a_backup_removes_a_killed_ones_draft_and_spares_a_running_ones(backups):
    (killed := backups.path.with_name(".eigenlink-killed")).mkdir()
    (killed / "backup").write_text("ann's history")

    def beside_another_backup():
        yield Chunk("large enough to reach the disk", os.urandom(100_000))
        write_backup(backups.path.with_name("other"), [])

    write_backup(backups.path, beside_another_backup())
    assert {file.name for file in backups.path.parent.iterdir()} == {"site.backup", "other"}


def test_a_site_is_not_overwritten_unasked(api, saved, backups, new_site):
    for target in api, new_site():
        with pytest.raises(ConflictError, match="--replace"):
            backups.restore(target)


@pytest.mark.parametrize(
    "touch",
    [
        lambda site: change_settings(site, {"min_visitors": 1}),
        lambda site: site.store.items.change({"a": {"title": "A"}}),
    ],
)
def test_a_default_site_that_is_touched_during_the_restore_stays(saved, backups, elsewhere, touch):
    site = elsewhere.current()
    with pytest.raises(ConflictError, match="--replace"):
        restore_default(backups, elsewhere, on_part=lambda part: touch(site))
    assert all(site.store.keyspace.id in key.decode() for key in keys_of(elsewhere) if b"{" in key)


def test_a_redis_that_fills_up_keeps_nothing_of_the_backup(saved, backups, elsewhere):
    before = keys_of(elsewhere)

    def fill_up(part):
        if isinstance(part, Users):
            elsewhere.database.call("CONFIG", "SET", "maxmemory", 1)

    with pytest.raises(FullError):
        restore_default(backups, elsewhere, on_part=fill_up)
    assert keys_of(elsewhere) == before


def test_the_next_restore_clears_what_a_killed_one_left(saved, backups, elsewhere, monkeypatch):
    with monkeypatch.context() as killed:
        killed.setattr(discarding, "sweep", lambda *_: None)
        with pytest.raises(ZeroDivisionError):
            restore_default(backups, elsewhere, on_part=lambda part: 1 / 0)
    assert sum(key.endswith(b":meta") for key in keys_of(elsewhere)) == 2

    restore_default(backups, elsewhere)

    assert sum(key.endswith(b":meta") for key in keys_of(elsewhere)) == 1
    assert elsewhere.current().store.jobs.counters().events == 120
