"""Ranking policy, with no Redis."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from eigenlink.models.ranker import Ranker
from eigenlink.recommend import filter, rerank, retrieve
from eigenlink.recommend.request import Conditions
from tests.models.planted import TOPIC, browsing, log_of, weighted
from tests.recommend.sites import items, ranked, snapshot_of

LOG = browsing()
NUMBERS = st.lists(st.integers(0, LOG.n_items - 1), max_size=30)
TAGS = st.none() | st.lists(st.sampled_from(["k0", "K1", "k2", "odd"]), min_size=1, max_size=2)


@pytest.fixture(scope="module")
def ranker():
    return Ranker.fit(LOG)


@pytest.fixture(scope="module")
def site(ranker):
    entries = {
        n: {"tags": (f"k{n % 3}", *["odd"] * (n % 2)), "hidden": n == 46} for n in range(120)
    }
    return snapshot_of(LOG, ranker, entries)


@given(
    history=NUMBERS,
    exclude=NUMBERS,
    among=st.none() | NUMBERS,
    tags=st.tuples(TAGS, TAGS, TAGS),
    kind=st.sampled_from(["recommended", "similar", "popular", "onboarding"]),
    n=st.integers(1, 130),
    include_seen=st.booleans(),
)
def test_a_list_holds_n_eligible_items_or_all(site, history, exclude, among, tags, **fields):
    every, some, none = ({tag.lower() for tag in each or ()} for each in tags)

    def is_eligible(item):
        own = set(site.catalogue.entry(item).tags)
        has_tags = every <= own and not none & own and (some & own or not some)
        is_seen = item in history and not fields["include_seen"]
        is_named = among is None or item in among
        return has_tags and is_named and not is_seen and item not in (*exclude, 46, 7)

    conditions = Conditions(None, *tags)
    found = ranked(
        site, history, item=7, exclude=exclude, among=among, conditions=conditions, **fields
    )
    eligible = set(filter_items(is_eligible))
    assert set(found.items) <= eligible
    assert len(set(found.items)) == len(found.items) == min(fields["n"], len(eligible))
    assert found.scores == sorted(found.scores, reverse=True)


def filter_items(keep):
    return [item for item in range(LOG.n_items) if keep(item)]


def test_a_filtered_list_stays_personal(site):
    found = items(site, [61, 62], n=4, conditions=Conditions(tag=["k1", "odd"]))
    assert [item // TOPIC for item in found[:2]] == [3, 3]


def test_the_context_item_steers_a_list_unless_the_caller_may_not_name_it(site):
    assert items(site, item=64)[0] == 65
    assert ranked(site, item=46).source == "personal"
    assert ranked(site, item=46, public=True).source == "popular"


def test_a_disliked_item_stays_out_of_a_list_that_includes_seen_ones(site):
    found = items(site, weighted([3, 4], [1, -1]), n=200, include_seen=True)
    assert (3 in found, 4 in found) == (True, False)


def test_a_boost_brings_in_an_item_that_is_no_candidate(ranker):
    assert items(snapshot_of(LOG, ranker, {119: {"boost": 1e6}}), [3, 4])[0] == 119


def test_with_no_model_a_list_is_of_popular_pages_that_have_enough_visitors():
    log = log_of(range(9), [0, 0, 0, 1, 1, 1, 1, 2, 2])
    found = ranked(snapshot_of(log), [2])
    assert (found.source, found.items) == ("popular", [1, 0])


def test_a_stage_grows_by_one_function(site, monkeypatch):
    def only_even(visitor, request, items):
        return items[items % 2 == 0]

    def last_first(snapshot, visitor, request, ranking):
        return ranking.of(ranking.items, ranking.items.astype(float))

    def last_item(snapshot, visitor, request):
        return snapshot.catalogue.numbers(["/118"])

    monkeypatch.setattr(filter, "VISITOR_FILTERS", (*filter.VISITOR_FILTERS, only_even))
    monkeypatch.setattr(rerank, "RERANKERS", (last_first,))
    monkeypatch.setattr(retrieve, "EXTRA_CANDIDATES", (last_item,))
    found = items(site, [3, 4])
    assert (found[0], {item % 2 for item in found}) == (118, {0})
