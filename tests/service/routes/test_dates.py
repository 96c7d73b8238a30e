"""Events that are back-filled, dated ahead, or stamped by a wrong clock."""

import time
from contextlib import contextmanager

import pytest

from eigenlink.operations.retention import prune
from eigenlink.replica.site_log import read_site_log
from tests.support import traffic
from tests.support.traffic import page

HOUR, DAY, IN_2014 = 3600, 86_400, 1_400_000_000


def crowd(item, count, name="v", **fields):
    return [{"user": f"{name}{item}{n}", "item": item, **fields} for n in range(count)]


@contextmanager
def clock_ahead(seconds):
    real = time.time_ns
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(time, "time_ns", lambda: real() + seconds * 10**9)
        yield


@pytest.mark.parametrize("date", [IN_2014, time.time() - 200 * DAY], ids=["2014", "lately"])
def test_back_filled_events_do_not_trend(api, date):
    api.record([*crowd("hot", 6), *crowd("warm", 4)])
    api.record(crowd("old", 100, time=date))
    assert api.links("popular") == ["hot", "warm", "old"]
    api.refit()
    assert api.links("popular") == ["hot", "warm", "old"]
    assert api.get("/v1/items", item="old")["visitors"] == 100


def test_back_filled_events_do_not_lead_personal_lists(fitted):
    fitted.record(crowd("old", 100, time=IN_2014))
    fitted.visit("new", page("jazz", 1))
    assert "old" not in fitted.links(user="new") + fitted.links(user="unknown")
    fitted.refit()
    assert "old" not in fitted.links(user="new") + fitted.links(user="unknown")


def test_an_old_log_behaves_as_it_did_when_it_was_live(new_site):
    def lists(start):
        api, events = new_site(), traffic.visits(users=100)
        api.record([event | {"time": start + 60 * n} for n, event in enumerate(events)])
        before = api.links("popular")
        api.refit()
        personal = api.get("/v1/recommendations", user="u1", n=200)["items"]
        api.record(crowd("today", 3))
        api.refit()
        return before, api.links("popular"), {link["item"]: link["score"] for link in personal}

    *popular, scores = lists(int(time.time()) - DAY)
    assert lists(IN_2014) == (*popular, pytest.approx(scores, abs=0.005))


def test_an_event_dated_ahead_affects_no_one_else(api):
    ahead = int(time.time()) + 20 * HOUR
    api.record([{"user": "ann", "item": "early", "time": ahead}])
    api.record(crowd("hot", 40))
    for step in api.site.refresh, api.refit:
        step()
        api.site.refresh()
        assert api.site.counts.now <= time.time()
        assert api.get("/v1/popular")["items"][0] == {"item": "hot", "score": pytest.approx(40.01)}
    assert api.site.catalogue.ids[read_site_log(api.site).log.items[-1]] == "hot"
    assert api.events_of("ann")[0]["time"] == ahead


def test_trends_and_opinions_go_on_after_the_clock_was_a_year_ahead(api):
    with clock_ahead(365 * DAY):
        api.record([*crowd("then", 5), {"user": "ann", "item": "then", "rating": 1}])
        api.refit()
        assert api.links("popular") == ["then"]
    api.record([*crowd("now", 8), {"user": "ann", "item": "then", "rating": 5}])
    assert api.links("popular") == ["now", "then"]
    api.refit()
    assert api.links("popular") == ["now", "then"]
    assert api.links("popular", liked_by="ann") == ["then"]


def test_retention_removes_visits_that_a_wrong_clock_dated_ahead(api):
    api.configure(retention_days=30)
    with clock_ahead(365 * DAY):
        api.visit("ann", "a")
    api.visit("bo", "a")
    assert prune(api.site) == 0
    with clock_ahead(31 * DAY):
        assert prune(api.site) == 2
