"""A site that format 1 stored with its faults. Release 0.1.0 wrote the files in format-1/.

Its default site holds 322 events: pages under several spellings, with sessions in their ids and
titles on one visitor's word. The sites `own` and `extended` have changed their patterns.
"""

import shutil
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from eigenlink.domain.patterns import DEFAULT_EXCLUDE_PATTERNS
from eigenlink.errors import UnavailableError
from eigenlink.operations.sites import prepare
from eigenlink.replica import Sites
from eigenlink.storage.backup.file import Backup
from eigenlink.storage.backup.restoring import restore
from eigenlink.storage.redis.connection import Database, Shard
from tests.support.clients import LocalClient, api_process
from tests.support.processes import KEY, redis_server

FOLDER = Path(__file__).with_name("format-1")
ORIGIN = "https://example.org"
CAFE, TOPIC, SHARED = (f"{ORIGIN}/{path}" for path in ("caf%C3%A9", "t?id=7", "shared"))


@contextmanager
def stored(kind, tmp_path):
    tmp_path.mkdir(exist_ok=True)
    shutil.copy(FOLDER / kind, tmp_path)
    with redis_server("--dir", str(tmp_path), "--appendonly", "no") as url:
        yield Sites(Database(url), tmp_path / "cache")


def opened(sites):
    api = LocalClient(api_process(sites), KEY, sites, "default")
    api.recount()
    return api


def items_of(api):
    return {row["item"]: (row["title"], row["visitors"]) for row in api.get("/v1/items")["items"]}


@pytest.mark.parametrize("kind", ["dump.rdb", "site.backup"])
def test_an_old_site_keeps_every_event_and_loses_its_leaks(kind, tmp_path):
    with stored(kind, tmp_path) as sites:
        prepare(sites)
        if kind == "site.backup":
            restore(Backup(tmp_path / kind), sites.database, sites.cache, "default")
        api = opened(sites)
        items = items_of(api)
        assert [api.status()[name] for name in ("events", "items")] == [322, len(items)]
        assert sum(len(api.events_of(user)) for user in ("v0", "v1", "v2", "ann", "long")) == 322
        assert {event["item"] for event in api.events_of("long")} == {TOPIC}
        assert (items[CAFE], items[TOPIC], items[f"{ORIGIN}/own"]) == (
            ("Café", 3),
            (None, 4),
            (None, 1),
        )
        assert api.get("/v1/items", item=f"{ORIGIN}/café")["text"] == "Coffee and cake"
        assert (items[SHARED], items["sku-7"][0]) == ((None, 4), "Boot")
        assert items[f"{ORIGIN}/listed"][0] == "Listed"
        assert api.links("search", q="Ann") == []
        preflight = api.request("OPTIONS", "/v1/events", headers={"Origin": ORIGIN})
        assert preflight.headers["Access-Control-Allow-Origin"] == ORIGIN
        jazz, listed = f"{ORIGIN}/index.php?title=Jazz", f"{ORIGIN}/listed"
        assert set(api.links("popular")) == {CAFE, TOPIC, SHARED, jazz, listed, "sku-7"}

        api.record([{"user": "v1", "item": f"{ORIGIN}/caf%c3%a9", "time": 1_767_225_601}])
        assert api.status()["events"] == 322
        api.record([{"user": f"v{n}", "item": SHARED, "title": "Shared"} for n in range(3)])
        api.call("DELETE", "/v1/users", user="ann")
        assert items_of(api)[SHARED] == ("Shared", 3)
        assert not [item for item in items_of(api) if "unsubscribe" in item]


def test_only_patterns_that_the_owner_never_changed_are_replaced(tmp_path):
    with stored("dump.rdb", tmp_path) as sites:
        sites.database.call("CONFIG", "SET", "maxmemory", 1)  # a full Redis is migrated too
        prepare(sites)
        default, own, extended = (
            sites.current(name).settings.exclude_patterns for name in ("default", "own", "extended")
        )
        assert (default, own) == (DEFAULT_EXCLUDE_PATTERNS, ("/", "/home", "/drafts"))
        assert extended == (*DEFAULT_EXCLUDE_PATTERNS, "/drafts")


def test_a_migration_that_is_cut_off_anywhere_ends_the_same(tmp_path, monkeypatch):
    run, left = Shard.run, 0

    def run_until_cut_off(shard, script, *arguments):
        nonlocal left
        if script != "lease" and (left := left - 1) == 0:
            raise UnavailableError("cut off")
        return run(shard, script, *arguments)

    monkeypatch.setattr(Shard, "run", run_until_cut_off)
    outcomes = []
    while left <= 0:
        with stored("dump.rdb", tmp_path / str(len(outcomes))) as sites:
            left = len(outcomes) + 1
            with suppress(UnavailableError):
                prepare(sites)
            was_left, left = left, 0
            prepare(sites)
            api = opened(sites)
            outcomes.append((api.get("/v1/items"), api.events_of("v1"), api.status()["items"]))
            left = was_left
    assert len(outcomes) > 10
    assert all(outcome == outcomes[-1] for outcome in outcomes)
