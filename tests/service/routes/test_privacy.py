"""What one visitor's page says, and that it exists, reaches nobody else."""

import gzip

import pytest

from eigenlink.domain.events import Event
from eigenlink.operations import ingest
from eigenlink.operations.sites import prepare
from eigenlink.storage.backup.file import Backup, write_backup
from eigenlink.storage.backup.restoring import restore
from eigenlink.storage.backup.taking import parts_of
from tests.support.public import ORIGIN, anon, public_of
from tests.support.traffic import page

SHARED, OWN = f"{ORIGIN}/shared", f"{ORIGIN}/receipt?for=ann%40example.org"


@pytest.fixture
def public(api):
    return public_of(api)


def browse(public, visitor, network, item=SHARED, **fields):
    event, peer = {"user": anon(visitor), "item": item} | fields, f"203.0.{network}.1"
    assert public.request("POST", "/v1/events", event, {"Peer": peer}).status == 202


def say(api, title, *users, item=SHARED):
    api.record([{"user": user, "item": item, "title": title} for user in users])


def title_of(api, item=SHARED):
    return api.get("/v1/items", item=item)["title"]


def erase(api, user):
    api.call("DELETE", "/v1/users", user=user)


def all_items(api):
    return [row["item"] for row in api.get("/v1/items")["items"]]


def test_one_visitor_on_three_networks_gives_a_page_no_title(api, public):
    for n in range(3):
        browse(public, n, n)
        browse(public, 9, n, title="Hello Ann")
    assert public.get("/v1/popular", details="true")["items"][0]["title"] is None
    assert public.links("search", q="Ann") == []


def test_a_title_under_the_public_key_needs_visitors_and_networks(api, public):
    for n in range(40):
        browse(public, n, n % 2, title="Shared")
    assert title_of(api) is None
    browse(public, 0, 2, title="Shared")
    assert title_of(api) == "Shared"


def test_a_title_under_the_secret_key_needs_min_visitors_who_agree(api):
    say(api, "Hello Ann", "ann", "ann", "ann")
    say(api, "Hello Bo", "bo")
    say(api, "Shared", "cy", "di")
    assert (api.links("popular"), title_of(api), api.links("search", q="Ann")) == (
        [SHARED],
        None,
        [],
    )
    say(api, "Shared", "ed")
    say(api, "Hello Ann", "ann")
    assert (title_of(api), api.links("search", q="shared")) == ("Shared", [SHARED])


def test_a_new_title_takes_over_and_one_visitor_cannot_bring_the_old_one_back(api):
    say(api, "Old", "a", "b", "c")
    say(api, "New", "d", "e", "f")
    say(api, "Old", "g")
    assert title_of(api) == "New"


def test_the_back_end_alone_titles_what_is_listed_or_no_page(api):
    api.put({"item": SHARED})
    say(api, "Listed", "ann")
    say(api, "Boot", "ann", item="sku-7")
    assert (title_of(api), title_of(api, "sku-7")) == ("Listed", "Boot")


@pytest.mark.parametrize(
    "leave",
    [
        lambda api: erase(api, "c"),
        lambda api: api.call("DELETE", "/v1/events", user="c", item=SHARED),
        lambda api: api.call("POST", "/v1/users/merge", {"from": "c", "into": "b"}),
    ],
    ids=["erasure", "take-back", "merge"],
)
def test_a_title_goes_with_the_visitors_who_vouched_for_it(fitted, leave):
    fitted.record([{"user": f"v{n}", "item": SHARED} for n in range(3)])
    say(fitted, "Zebra", "a", "b", "c", "d")
    fitted.refit()
    erase(fitted, "d")
    assert fitted.links("search", q="zebra") == [SHARED]
    leave(fitted)
    assert (title_of(fitted), fitted.links("search", q="zebra")) == (None, [])
    say(fitted, "Zebra", "e")
    assert title_of(fitted) == "Zebra"


def test_a_vote_follows_its_visitor_into_an_account(api):
    api.visit("v", SHARED)
    say(api, "Shared", "a", "b", "c")
    api.call("POST", "/v1/users/merge", {"from": "c", "into": "account"})
    assert title_of(api) == "Shared"
    erase(api, "account")
    assert title_of(api) is None


def test_an_unlisted_item_goes_with_its_last_visitor(api, tmp_path):
    api.configure(min_visitors=1)
    say(api, "Ann's receipt", "ann", item=OWN)
    api.visit("ann", *[OWN] * 300, "sku-1", "/both", "/disliked", "/listed", "/hidden")
    api.record(
        [{"user": "bo", "item": "/both"}, {"user": "bo", "item": "/disliked", "type": "dislike"}]
    )
    api.put({"item": "/listed"}, {"item": "/hidden", "hidden": True})
    api.refit()
    erase(api, "ann")
    kept = ["/both", "/disliked", "/listed", "/hidden"]
    assert api.request("GET", "/v1/items", item=OWN).status == 404
    assert (all_items(api), api.status()["items"]) == (kept, 4)
    assert [event["item"] for event in api.events_of("bo")] == kept[:2]

    write_backup(tmp_path / "backup", parts_of(api.site.store))
    assert b"receipt" not in gzip.decompress((tmp_path / "backup").read_bytes().partition(b"\n")[2])
    restore(Backup(tmp_path / "backup"), api.sites.database, api.sites.cache, api.name, True)
    assert (all_items(api), api.status()["items"]) == (kept, 4)
    erase(api, "bo")
    assert all_items(api) == kept[2:]


def test_a_process_that_still_knows_a_forgotten_item_loses_no_event(api):
    api.visit("ann", OWN)
    stale = api.site
    erase(api, "ann")
    ingest.record(stale, ingest.check(stale, [Event("bo", OWN)]))
    assert [event["item"] for event in api.events_of("bo")] == [OWN]
    assert api.get("/v1/items", item=OWN)["visitors"] == 1


def test_a_page_stays_while_any_of_its_spellings_has_a_visitor(api):
    api.visit("ann", f"{SHARED}/")
    api.visit("bo", SHARED)
    api.configure(allowed_origins=[ORIGIN])
    erase(api, "ann")
    assert len(api.events_of("bo")) == len(all_items(api)) == 1
    erase(api, "bo")
    assert all_items(api) == []
    api.visit("cy", SHARED)
    assert all_items(api) == [SHARED]


def test_no_item_is_forgotten_by_tallies_that_have_missed_an_event(api):
    api.visit("ann", OWN)
    api.visit("bo", OWN)
    # As if bo's event had been stored by a process of a release that keeps no tallies.
    missed = ("BITFIELD", "tallies", "INCRBY", "i64", 0, -(2**32) - 1)
    api.site.store.keyspace.write(missed, ("HINCRBY", "meta", "tallied", -1))
    erase(api, "ann")
    assert [event["item"] for event in api.events_of("bo")] == [OWN]
    prepare(api.sites)
    erase(api, "bo")
    assert all_items(api) == []


def test_under_the_public_key_a_private_item_is_answered_as_an_unknown_one(fitted):
    public, draft, excluded = public_of(fitted), f"{ORIGIN}/draft", f"{ORIGIN}/admin/merger"
    fitted.put(*({"item": page("jazz", n), "text": f"trumpet horn {n}"} for n in range(8)))
    fitted.put({"item": draft, "text": "merger trumpet horn", "hidden": True})
    fitted.record([{"user": "u0", "item": OWN, "rating": 5}])
    fitted.record([{"user": f"u{n}", "item": excluded, "rating": 5} for n in range(0, 40, 4)])
    fitted.refit()

    def answers(item):
        for route in ("recommendations", "similar", "popular"):
            for field in ("item", "history", "among", "exclude"):
                query = {"item": page("chess", 0), "n": 200, "explain": "true", field: item}
                answer = public.get(f"/v1/{route}", **query)
                yield answer["items"], answer["source"], answer.get("note")
        yield public.get("/v1/predictions", item=item)["items"][0] | {"item": None}

    unknown = list(answers(f"{ORIGIN}/unknown"))
    for private in (OWN, draft, excluded):
        assert list(answers(private)) == unknown
    assert public.links("search", q="merger") == []
    fitted.put({"item": draft, "hidden": False})
    assert public.links("search", q="merger") == [draft]
