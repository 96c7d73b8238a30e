import itertools
import random

import numpy as np
import pytest

from eigenlink.domain.events import Event
from eigenlink.operations import ingest
from eigenlink.operations.sites import rotate_key
from eigenlink.storage.backup import taking as backup_taking
from eigenlink.storage.backup.taking import parts_of
from tests.support import traffic
from tests.support.redises import Fleet

USERS = ("u1", "u2", "long", "ünï:{code}", "late", "nobody")
JAZZ = traffic.page("jazz", 1)


def all_that_shows(api):
    def scored(route, **query):
        answer = api.get(f"/v1/{route}", **query)
        return answer["items"], answer["source"], answer["model"]

    status = api.status()
    return {
        "status": {name: status[name] for name in ("events", "users", "items", "model", "backlog")},
        "settings": api.get("/v1/settings") | {"public_key": None, "signing_secret": None},
        "users": [api.get("/v1/users", user=user) for user in USERS],
        "catalogue": api.get("/v1/items"),
        "lists": [scored("recommendations", user=user, details=True) for user in USERS],
        "others": [scored("popular"), scored("similar", item=JAZZ), scored("search", q="trumpet")],
        "neighbours": api.get("/v1/neighbours", user="u1"),
        "ratings": api.get("/v1/predictions", user="u1", item=JAZZ),
    }


def test_a_restored_site_shows_all_that_the_original_did(api, backups):
    api.configure(event_weights={"share": 4}, min_visitors=2, auto_refit=False)
    api.record(traffic.visits() + traffic.ratings(users=40))
    api.record([{"user": "long", "item": f"note-{n}", "type": "share"} for n in range(700)])
    api.put({"item": JAZZ, "title": "Trumpet", "text": "The trumpet in jazz", "tags": ["brass"]})
    api.put({"item": traffic.page("jazz", 2), "hidden": True})
    api.call("DELETE", "/v1/items", item=traffic.page("jazz", 3))
    api.refit()
    # These are in the feed and the backlog, and in no model or snapshot.
    for user in ("late", "ünï:{code}", "third"):
        api.visit(user, JAZZ, traffic.page("jazz", "new"))
    original = all_that_shows(api)
    assert original["neighbours"]["users"]
    assert traffic.page("jazz", "new") in api.links("popular", n=200)

    backups.take(api)
    copy = backups.copy()

    assert all_that_shows(copy) == original
    assert copy.links("popular", n=200) == api.links("popular", n=200)
    for each in api, copy:
        each.visit("late", "brand-new")
        each.fold_in()
    assert copy.links(user="late") == api.links(user="late")
    copy.refit()
    assert copy.status()["model"] != original["status"]["model"]


def test_going_back_brings_the_keys_back_and_a_running_process_follows(api, backups):
    api.visit("ann", "a")
    public = api.get("/v1/settings")["public_key"]
    backups.take(api)
    api.visit("ann", "b")
    newer = api.with_key(rotate_key(api.sites, api.name, "secret", 0))
    old_space = api.site.store.keyspace

    backups.restore(api, replace=True)

    assert [event["item"] for event in api.events_of("ann")] == ["a"]
    assert api.get("/v1/settings")["public_key"] == public
    assert newer.request("GET", "/v1/status").status == 401
    assert not list(old_space.key_pages())


@pytest.mark.parametrize("seed", range(2))
def test_a_backup_holds_one_moment_whatever_happens_meanwhile(api, backups, monkeypatch, seed):
    monkeypatch.setattr(backup_taking, "_PAGE", 40)
    rng, users = random.Random(seed), [f"u{n}" for n in range(1200)]
    api.record(traffic.visits(users=len(users), each=2))
    api.record([{"user": user, "item": f"i{n}"} for user in users[:5] for n in range(300)])
    before, new_items = dict(api.site.store.histories.scan()), itertools.count()
    counted = api.status()

    def carry_on():
        for _ in range(3):
            some = rng.sample(users, 2) + rng.sample(users[:5], 1)
            source, target, other = rng.sample(some, 3)
            api.visit(source, f"new-{next(new_items)}")
            api.call("POST", "/v1/users/merge", {"from": source, "into": f"{target}x"})
            api.request("POST", "/v1/users/merge", {"from": other, "into": target})
        api.call("DELETE", "/v1/users", user=rng.choice(users))

    backups.take(api, between_parts=carry_on)
    copy = backups.copy()

    assert dict(api.site.store.histories.scan()) != before
    assert dict(copy.site.store.histories.scan()) == before
    assert all(copy.status()[name] == counted[name] for name in ("events", "users", "items"))
    assert not api.site.store.keyspace.read("EXISTS", "frozen")


def test_other_keys_go_along_with_their_expiry(api, backups):
    numbers = [str(n) for n in range(500)]
    pairs = [part for number in numbers for part in (number, f"v{number}")]
    api.site.store.keyspace.write(
        *(("SET", "a:1", b"\xff\0", "EX", 5000), ("HSET", "b", *pairs), ("SADD", "c", *numbers)),
        *(("ZADD", "d", *pairs), ("RPUSH", "e", *numbers), ("EXPIRE", "e", 9000)),
    )

    def held(space):
        return (
            *(space.read("GET", "a:1"), space.read("HMGET", "b", *numbers)),
            *(sorted(space.read("SMEMBERS", "c")), space.read("ZRANGE", "d", 0, -1, "WITHSCORES")),
            space.read("LRANGE", "e", 0, -1),
            [space.read("PEXPIRETIME", key) for key in ("a:1", "b", "e")],
        )

    backups.take(api)
    assert held(backups.copy().site.store.keyspace) == held(api.site.store.keyspace)


def test_only_the_serving_model_goes_along(fitted, backups):
    fitted.refit()
    backups.take(fitted)
    copy = backups.copy()
    assert [fit["status"] for fit in copy.get("/v1/models")["models"]] == ["serving", "retired"]
    assert copy.request("POST", "/v1/models/rollback").status == 409


def test_a_damaged_model_does_not_stop_a_backup(api, backups):
    api.visit("ann", "a")
    api.site.store.keyspace.set(model="gone-00000000")
    backups.take(api)
    status = backups.copy().status()
    assert (status["events"], status["model"]) == (1, None)


def test_a_site_moves_to_another_shard_of_a_cluster(backups, tmp_path):
    with Fleet(tmp_path) as fleet:
        url = fleet.url(*fleet.cluster(), kind="cluster")
        source, target = fleet.api(url, "a"), fleet.api(url, "b")
        assert len({source.sites.get(name).store.keyspace.shard.server for name in "ab"}) == 2
        source.record(traffic.visits(users=20))
        backups.take(source)
        backups.restore(target, replace=True)
        assert target.events_of("u1") == source.events_of("u1") != []


def test_no_part_grows_with_the_site(api):
    api.record([{"user": f"u{n}", "item": f"i{n}"} for n in range(3000)])
    parts = list(parts_of(api.site.store))
    sizes = [len(getattr(part, "records", None) or getattr(part, "items", ())) for part in parts]
    assert sum(sizes) == 6000
    assert max(sizes) <= 200


def test_events_that_get_their_day_during_a_backup_count_once(api, backups):
    site = api.site
    ingest.record(
        site, ingest.check(site, [Event("ann", "a"), Event("ann", "b")])
    )  # as an import does
    backups.take(api, between_parts=lambda: api.get("/v1/stats"))
    assert sum(day["events"] for day in backups.copy().get("/v1/stats")["days"]) == 2


def test_spellings_and_the_streams_special_interactions_go_along(fitted, backups):
    fitted.record([{"user": "crawler", "item": f"note-{n}"} for n in range(5010)])
    fitted.call("DELETE", "/v1/users", user="u1")
    fitted.site.store.items.change({JAZZ: {"spelling": f"{JAZZ}/"}})
    backups.take(fitted)
    original, copy = (each.sites.current(each.name) for each in (fitted, backups.copy()))
    for site in original, copy:
        site.refresh()
    everything = np.arange(len(original.catalogue))
    assert copy.catalogue.entry(copy.catalogue.number(JAZZ)).spelling == f"{JAZZ}/"
    assert (copy.counts.visitors[everything] == original.counts.visitors[everything]).all()
    assert copy.counts.recent_popularity(everything) == pytest.approx(
        original.counts.recent_popularity(everything), 1e-3
    )
    assert copy.store.jobs.counters().rewrites == original.store.jobs.counters().rewrites == 1
