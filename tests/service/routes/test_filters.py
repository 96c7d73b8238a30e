"""Filters and paging, on every kind of list."""

import random
import time

import pytest

from tests.support import traffic
from tests.support.traffic import TOPICS, page, topic_of

KINDS = {
    "recommendations": {"user": "u0"},
    "similar": {"item": page("jazz", 0)},
    "popular": {},
    "onboarding": {},
    "search": {"q": "guide"},
}
PAGES = [(topic, number) for topic in TOPICS for number in range(20)]
every_kind = pytest.mark.parametrize("kind", KINDS)


def listed(api):
    api.record(traffic.visits())
    api.put(
        *(
            {
                "item": page(topic, number),
                "title": f"A guide to {topic}, part {number}",
                "tags": [topic, "odd" if number % 2 else "even"],
                "published": time.time() - 86_400 * (number + 0.5),
            }
            for topic, number in PAGES
        )
    )
    api.refit()
    return api


@pytest.fixture(scope="module")
def shared(new_site):
    return listed(new_site())


def links(api, kind, **query):
    return api.links(kind, **{"user": "u0", "n": 200} | KINDS[kind] | query)


@every_kind
@pytest.mark.parametrize(
    ("query", "passes"),
    [
        ({"tag": ["chess", "odd"]}, lambda topic, n: topic == "chess" and n % 2),
        ({"any_tag": ["chess", "birds"]}, lambda topic, n: topic in ("chess", "birds")),
        ({"not_tag": ["jazz", "odd"]}, lambda topic, n: topic != "jazz" and n % 2 == 0),
        ({"tag": "unknown"}, lambda topic, n: False),
        ({"max_age": 3}, lambda topic, n: n < 3),
        ({"exclude": [page("chess", 1), "unknown"]}, lambda topic, n: (topic, n) != ("chess", 1)),
        ({"among": [page("bread", 1), "unknown"]}, lambda topic, n: (topic, n) == ("bread", 1)),
    ],
)
def test_a_filter_gives_exactly_what_passes(shared, kind, query, passes):
    expected = set(links(shared, kind)) & {page(*each) for each in PAGES if passes(*each)}
    found = links(shared, kind, **query)
    assert (set(found), len(found)) == (expected, len(expected))
    assert len(links(shared, kind)) >= 73


@every_kind
def test_details_and_post(shared, kind):
    body = KINDS[kind] | {"user": "u0", "details": True, "tag": ["birds", "odd"], "n": 1}
    (link,) = shared.call("POST", f"/v1/{kind}", body)["items"]
    assert link["title"].startswith("A guide to birds")
    assert (link["tags"], link["image"]) == (["birds", "odd"], None)


@every_kind
def test_pages_join_into_the_whole_list(shared, kind):
    found, query = [], {"user": "u0", "n": 30} | KINDS[kind]
    while (answer := shared.get(f"/v1/{kind}", **query))["items"]:
        found += [link["item"] for link in answer["items"]]
        query["cursor"] = answer["next"]
    assert found == links(shared, kind)
    assert answer["next"] is None


def test_paging_while_events_arrive_has_no_repeat_or_gap_and_ends_at_500(api):
    api.record([{"user": f"v{n % 50}", "item": f"i{n}"} for n in range(600)])
    api.visit("ann", "i0")
    api.refit()
    found, query, rng = [], {"user": "ann", "n": 70}, random.Random(0)
    while (answer := api.get("/v1/recommendations", **query))["items"]:
        found += [link["item"] for link in answer["items"]]
        query["cursor"] = answer["next"]
        api.record([{"user": f"w{n}", "item": f"i{rng.randrange(600)}"} for n in range(200)])
    assert len(found) == len(set(found)) == 500


def test_a_cursor_is_only_good_as_it_was_given_and_on_its_own_site(shared, api):
    cursor = shared.get("/v1/popular")["next"]
    for site, given in ((api, cursor), (shared, cursor[:-4]), (shared, "é")):
        assert "cursor" in site.request("GET", "/v1/popular", cursor=given).body["detail"]


@pytest.mark.parametrize("change", ["hidden", "expires", "deleted"])
def test_an_item_goes_from_every_kind_of_list_at_once_and_lists_stay_full(api, change):
    listed(api)
    gone = {links(api, kind, n=10)[0] for kind in KINDS}
    for item in gone:
        if change == "deleted":
            api.call("DELETE", "/v1/items", item=item)
        else:
            api.put({"item": item, change: True if change == "hidden" else time.time() + 0.3})
    api.links("popular")
    time.sleep(0.3 if change == "expires" else 0)
    api.record([{"user": f"late{n}", "item": item} for n in range(5) for item in gone])
    for kind in KINDS:
        assert len(links(api, kind, n=10)) == 10
        assert not gone & set(links(api, kind))


@pytest.mark.trial
def test_lists_stay_full_and_personal_under_a_filter_that_passes_one_in_a_hundred(api):
    api.record(traffic.visits(users=1600, pages=500, each=12))
    rare = [page(topic, number) for topic in TOPICS for number in range(5)]
    api.put(*({"item": item, "tags": ["rare"]} for item in rare))
    api.refit()
    own = 0
    for user in range(8):
        items = api.links(user=f"u{user}", tag="rare", n=15)
        assert len(items) == 15
        assert set(items) <= set(rare)
        own += [topic_of(item) for item in items[:3]].count(TOPICS[user % 4])
    assert own >= 20  # of 24; by chance it would be 6


def test_liked_by_keeps_what_those_users_liked(fitted):
    events = [("bread", {"rating": 5}), ("chess", {"type": "bookmark"}), ("birds", {"rating": 2})]
    fitted.record([{"user": "friend", "item": page(t, 1)} | fields for t, fields in events])
    fitted.visit("friend", page("bread", 2))
    liked = fitted.links(user="u0", liked_by=["friend", "unknown"])
    assert set(liked) == {page("bread", 1), page("chess", 1)}


def test_max_age_is_a_setting_too_and_counts_from_the_first_visit(api):
    api.record([{"user": "a", "item": "old", "time": time.time() - 10 * 86_400}])
    api.visit("b", "old", "new")
    api.configure(max_age=5)
    assert api.links("popular") == ["new"]
    assert len(api.links("popular", max_age=11)) == 2
