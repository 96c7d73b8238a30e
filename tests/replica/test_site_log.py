"""A fit reads a window of a large site's events, and its totals stay exact."""

import random

import numpy as np
import pytest

from eigenlink.models.popularity.counts import FrozenCounts
from eigenlink.replica import site_log
from eigenlink.replica.site_log import read_site_log

START = 1_700_000_000


@pytest.fixture
def events(api):
    """An event a minute, which arrive in no order. Every 50th is a purchase."""
    rng = random.Random(0)
    events = [
        {"user": f"u{rng.randrange(150)}", "item": f"i{rng.randrange(40)}", "time": START + 60 * at}
        | ({} if at % 50 else {"type": "purchase"})
        for at in range(2000)
    ]
    api.record(rng.sample(events, len(events)))
    return events


@pytest.fixture
def shrink(monkeypatch):
    def to(**limits):
        for name, value in ({"BLOCK_EVENTS": 130} | limits).items():
            monkeypatch.setattr(site_log, name, value)

    return to


def test_reading_in_blocks_changes_nothing(api, events, shrink):
    whole = read_site_log(api.site)
    shrink()
    in_blocks = read_site_log(api.site)

    assert whole.totals is None
    np.testing.assert_equal(vars(in_blocks.log), vars(whole.log))
    assert in_blocks.active_users == whole.active_users
    assert whole.active_users[-1] == events[-1]["user"]


def test_the_window_holds_the_latest_events_and_purchases_from_further_back(api, events, shrink):
    shrink(MOST_EVENTS=300, RARE_EVENTS=20, ACTIVE_USERS=5)

    read = read_site_log(api.site)

    minutes = [*range(1000, 1700, 50), *range(1700, 2000)]
    assert read.log.times.tolist() == [START + 60 * at for at in minutes]
    latest = list(dict.fromkeys(event["user"] for event in reversed(events)))
    assert read.active_users == latest[:5][::-1]


def test_totals_count_the_events_before_the_window_too(api, events, shrink):
    exact = FrozenCounts.of(read_site_log(api.site).log)
    shrink(MOST_EVENTS=300)

    read = read_site_log(api.site)
    counts = read.totals.complete(FrozenCounts.of(read.log))

    for name in "visitors", "first_seen", "last_seen":
        np.testing.assert_equal(getattr(counts, name), getattr(exact, name))
    np.testing.assert_equal(vars(counts.calendar), vars(exact.calendar))


def test_a_page_that_was_visited_only_before_the_window_is_still_shown(api, events, shrink):
    api.record([{"user": f"old{n}", "item": "/old", "time": START - 9} for n in range(3)])
    shrink(MOST_EVENTS=300)

    api.refit()

    assert api.get("/v1/models")["models"][0]["events"] < 400
    assert "/old" in api.links("popular", n=100)
