"""Neighbours, merging, erasure and retention."""

import time
from concurrent.futures import ThreadPoolExecutor

from redis import Redis

from eigenlink.operations.retention import prune
from tests.support.clients import wait_for
from tests.support.traffic import page


def merge(api, source, target):
    return api.call("POST", "/v1/users/merge", {"from": source, "into": target})


def neighbours(api, user, n=10):
    return [found["user"] for found in api.get("/v1/neighbours", user=user, n=n)["users"]]


def mentions(redis_url, site, text):
    """The site's keys that hold this text, in their name or their value."""
    redis = Redis.from_url(redis_url)
    readers = {
        b"string": lambda key: [redis.get(key)],
        b"hash": lambda key: [part for pair in redis.hgetall(key).items() for part in pair],
        b"list": lambda key: redis.lrange(key, 0, -1),
        b"set": redis.smembers,
        b"zset": lambda key: redis.zrange(key, 0, -1),
    }
    return [
        key
        for key in redis.scan_iter(f"{site.store.keyspace.prefix}*", 5000)
        if any(text.encode() in part for part in (key, *readers[redis.type(key)](key)))
    ]


def test_neighbours_are_found_from_the_fit_and_from_a_moment_ago(fitted):
    assert {int(user[1:]) % 4 for user in neighbours(fitted, "u1")} == {1}
    assert "u1" not in neighbours(fitted, "u1", 200)
    fitted.visit("twin", *(event["item"] for event in fitted.events_of("u1")))
    fitted.fold_in()
    nearest = fitted.get("/v1/neighbours", user="u1", n=1)["users"]
    assert [(found["user"], round(found["similarity"], 2)) for found in nearest] == [("twin", 1)]
    assert neighbours(fitted, "nobody") == []


def test_a_merge_moves_every_event_and_is_safe_to_repeat(fitted):
    shared = {"item": page("jazz", 0), "time": 1_767_225_600}
    fitted.record([shared | {"user": "anon"}, shared | {"user": "ann"}])
    fitted.visit("anon", page("jazz", 1))
    assert merge(fitted, "anon", "ann") == {"user": "ann", "moved": 2}
    assert merge(fitted, "anon", "ann")["moved"] == 0
    assert [event["item"] for event in fitted.events_of("ann")] == [page("jazz", n) for n in (0, 1)]
    assert fitted.events_of("anon") == []
    assert page("jazz", 1) not in fitted.links(user="ann", n=200)
    assert fitted.request("POST", "/v1/users/merge", {"from": "ann", "into": "ann"}).status == 400


def test_one_person_on_three_devices_is_one_visitor(api):
    api.record([{"user": user, "item": "/private"} for user in ("phone", "laptop", "ann")])
    merge(api, "phone", "ann")
    assert api.links("popular") == []


def test_no_event_is_lost_to_merges_that_run_meanwhile(served):
    def send(user):
        for n in range(150):
            served.api.visit(user, f"{user}{n}")

    with ThreadPoolExecutor() as pool:
        senders = [pool.submit(send, user) for user in ("anon", "ann")]
        while not all(sender.done() for sender in senders):
            merge(served.api, "anon", "ann")
    merge(served.api, "anon", "ann")
    items = [event["item"] for event in served.api.events_of("ann")]
    assert len(items) == len(set(items)) == served.api.status()["events"] == 300


def test_an_erased_user_is_gone_from_everything_also_after_a_rollback(fitted, redis_url):
    name = "someone@example.org"
    fitted.visit(name, *(event["item"] for event in fitted.events_of("u1")), *["only theirs"] * 300)
    fitted.refit()
    fitted.refit()
    fitted.visit(name, page("chess", 0))
    fitted.fold_in()
    fitted.links(user=name)
    wait_for(lambda: fitted.get("/v1/users", user=name)["cached"]["list"])
    assert name in neighbours(fitted, "u1")
    assert mentions(redis_url, fitted.site, name)

    assert fitted.call("DELETE", "/v1/users", user=name) == {"removed": 307}
    for _ in range(2):
        assert mentions(redis_url, fitted.site, name) == []
        assert fitted.get("/v1/users", user=name)["features"] is None
        assert fitted.get("/v1/recommendations", user=name)["source"] == "popular"
        assert name not in neighbours(fitted, "u1", 200)
        assert "only theirs" not in fitted.links(user="u1", n=200)
        fitted.call("POST", "/v1/models/rollback")


def test_retention_removes_old_visits_and_never_ratings_or_bookmarks(api):
    old = {"user": "ann", "item": "a", "time": time.time() - 40 * 86_400}
    api.record([old, old | {"rating": 4}, old | {"type": "bookmark"}, old | {"user": "gone"}])
    api.visit("ann", "b")
    api.configure(retention_days=30)
    assert prune(api.site) == 2
    assert [event["type"] for event in api.events_of("ann")] == ["rating", "bookmark", "visit"]
    assert api.status()["users"] == 1
