"""Seen items compete by the chance of a return, and "popular" follows the site's pace."""

import numpy as np
import pytest

from eigenlink.models.ranker import Ranker
from tests.models.planted import browsing, log_of
from tests.recommend.sites import items, ranked, snapshot_of


def fitted(users, opened, seconds_apart=1):
    log = log_of(users, opened, times=1e9 + seconds_apart * np.arange(len(users)))
    return snapshot_of(log, Ranker.fit(log))


@pytest.mark.parametrize("chance", [0, 0.3, 0.8])
def test_a_return_is_scored_by_its_real_chance(chance):
    rng = np.random.default_rng(0)
    visits = (rng.integers(100, size=(3000, 1)) + rng.integers(1, 9, (3000, 3)).cumsum(1)) % 100
    returning = rng.random(len(visits)) < chance
    visits[returning, 2] = visits[returning, 0]
    site = fitted(np.arange(len(visits)).repeat(3), visits.ravel())
    lists = [ranked(site, [n, n + 4], n=100, include_seen=True) for n in range(30)]
    scores = [found.scores[found.items.index(n)] for n, found in enumerate(lists)]
    assert np.mean(scores) == pytest.approx(chance, abs=0.1)


def test_the_page_being_read_is_left_out_beside_seen_ones():
    log = browsing()
    found = items(snapshot_of(log, Ranker.fit(log)), [3, 4], item=4, n=200, include_seen=True)
    assert (3 in found, 4 in found) == (True, False)


def test_a_news_site_gives_a_first_visitor_this_weeks_articles():
    rng, days = np.random.default_rng(0), np.arange(48).repeat(100)
    ages = np.minimum(rng.geometric(0.5, len(days)) - 1, days)
    # Early articles were few, so each of them has more readers than any of this week's.
    articles = 10 * (days - ages) + rng.integers(np.where(days - ages < 20, 1, 10))
    site = fitted(np.arange(len(days)), articles, seconds_apart=864)
    assert min(items(site)) // 10 >= 41


def test_a_steady_site_is_not_turned_over_by_a_short_burst():
    chances = 1 / np.arange(1, 101)
    steady = np.random.default_rng(0).choice(100, 6000, p=chances / chances.sum())
    site = fitted(np.arange(6020), np.append(steady, [99] * 20))
    assert items(site, n=3) == [0, 1, 2]
