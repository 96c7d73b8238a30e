"""`only_seen`, `user` with `history`, and the kinds of popular list."""

import time

import pytest

from tests.support.traffic import page, topic_of

DAY = 86_400


def test_only_seen_gives_the_items_with_such_an_event(fitted):
    fitted.configure(event_weights={"purchase": 5})
    jazz = [page("jazz", n) for n in range(4)]
    fitted.visit("ann", *jazz[:3])
    fitted.record([{"user": "ann", "item": item, "type": "purchase"} for item in jazz[2:]])
    assert set(fitted.links(user="ann", only_seen="purchase")) == set(jazz[2:])
    assert set(fitted.links(user="ann", only_seen="visit", item=jazz[0])) == set(jazz[1:3])
    assert fitted.links(user="ann", only_seen="purchase", among=jazz[:3]) == jazz[2:3]
    assert fitted.links(history=jazz[:1], only_seen="visit") == jazz[:1]
    assert fitted.links(user="stranger", only_seen="purchase") == []


def test_a_history_follows_the_stored_user_and_is_not_stored(fitted):
    fitted.visit("ann", page("jazz", 0))
    named = [page("chess", n) for n in range(3)]
    found = fitted.links(user="ann", history=named, n=200)
    assert topic_of(found[0]) == "chess"
    assert not {page("jazz", 0), *named} & set(found)
    assert len(fitted.events_of("ann")) == 1
    assert topic_of(fitted.links(user="ann", n=200)[0]) == "jazz"


def test_days_counts_the_visitors_of_those_days(api):
    api.put(*({"item": item} for item in ("/old", "/week", "/today")))
    visits = [("/old", 20, 9), ("/week", 5, 6), ("/today", 0.1, 3)]
    api.record(
        [
            {"user": f"u{n}", "item": item, "time": time.time() - age * DAY}
            for item, age, visitors in visits
            for n in range(visitors)
        ]
    )
    for _ in "live", "refitted":
        leaders = [api.links("popular", days=days)[0] for days in (1, 7, 30)]
        assert leaders == ["/today", "/week", "/old"]
        api.refit()


def test_by_published_gives_the_newest(api):
    dates = {"/b": "2020-02-01", "/a": "2020-03-01", "/c": "2020-01-01"}
    api.put(*({"item": item, "published": date} for item, date in dates.items()), {"item": "/d"})
    assert api.links("popular", by="published") == ["/a", "/b", "/c", "/d"]
    assert api.get("/v1/popular", by="published")["source"] == "published"


@pytest.mark.parametrize(
    ("route", "query", "cause"),
    [
        ("recommendations", {"user": "u", "only_seen": "buy"}, "no event type 'buy'"),
        ("recommendations", {"users": "u", "only_seen": "visit"}, "only_seen"),
        ("popular", {"days": 0}, "days"),
        ("popular", {"days": 367}, "366"),
        ("popular", {"days": 7, "by": "rating"}, "max_age"),
    ],
)
def test_a_wrong_query_names_its_cause(api, route, query, cause):
    answer = api.request("GET", f"/v1/{route}", **query)
    assert answer.status == 400
    assert cause in str(answer.body)
