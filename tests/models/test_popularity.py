from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from eigenlink.models.events import History, Log
from eigenlink.models.graph import EDGE, PER_KIND
from eigenlink.models.popularity.counts import FrozenCounts, LiveCounts
from eigenlink.models.popularity.interactions import first_interactions
from eigenlink.models.popularity.transitions import FULL, NEXT
from tests.models.planted import counts_of, log_of, repacked

EVENTS = st.lists(
    st.tuples(st.integers(0, 9), st.integers(0, 29), st.sampled_from([1, 1, 1, 3, -1])), max_size=80
)


def log_from(events):
    users, items, weights = np.array(events, int).reshape(-1, 3).T
    log = log_of(users, items, n_items=30, times=100 + np.arange(len(users)))
    return replace(log, weights=weights.astype(np.float32))


def transitions_from(counts, item):
    found = Counter()
    for other, kind, count in counts.transitions.leaving([item])[0].tolist():
        found[other, kind] += count
    return found


def assert_same(one, other, n_items):
    items = np.arange(n_items)
    one.grow(n_items)
    assert (one.clock, one.now) == (other.clock, other.now)
    for name in ("visitors", "first_seen", "last_seen"):
        assert getattr(one, name)[items].tolist() == getattr(other, name)[items].tolist()
    assert np.allclose(one.decayed(items), other.decayed(items))
    assert all(
        transitions_from(one, item) == transitions_from(other, item) for item in range(n_items)
    )


@settings(derandomize=True, deadline=None)
@given(EVENTS)
def test_interactions_are_first_events_with_what_came_before(events):
    expected, paths = [], {}
    for at, (user, item, weight) in enumerate(events):
        path = paths.setdefault(user, [])
        if weight < 0:
            continue
        if item not in path:
            expected.append((item, 100 + at, [*path[::-1], -1, -1, -1, -1][:4]))
        if path[-1:] != [item]:
            path.append(item)
    interactions = first_interactions(log_from(events)).tolist()
    assert [(item, time, list(before)) for item, time, before in interactions] == expected


@settings(derandomize=True, deadline=None, max_examples=50)
@given(EVENTS, st.integers(0, 80))
def test_adding_to_a_stored_snapshot_equals_counting_anew(events, cut):
    log = log_from(events)
    interactions, early = first_interactions(log), LiveCounts(FrozenCounts.empty())
    early.add(interactions[:cut])
    counts = LiveCounts(repacked(early.frozen()))
    counts.add(interactions[cut:])
    assert_same(counts, counts_of(log), 30)


@pytest.mark.parametrize("batch", [1, 150, 10_000])
def test_batches_of_any_size_count_alike(batch):
    rng = np.random.default_rng(0)
    log = log_of(rng.integers(400, size=3000), rng.zipf(1.3, 3000) % 60, times=1 + np.arange(3000))
    interactions, counts = first_interactions(log), LiveCounts(FrozenCounts.empty())
    for start in range(0, len(interactions), batch):
        counts.add(interactions[start : start + batch])
    assert_same(counts, counts_of(log), 60)
    assert_same(LiveCounts(counts.frozen()), counts, 60)
    assert counts.visitors.argmax() in counts.trending()


def test_a_hubs_transitions_stay_bounded_and_keep_the_most_used():
    users = np.arange(3000)
    following = np.where(users % 10, users + 2, 1)
    counts = LiveCounts(FrozenCounts.empty())
    for interaction in first_interactions(
        log_of(users.repeat(2), np.c_[0 * users, following].ravel())
    ):
        counts.add(interaction[None])
    assert len(counts.transitions.leaving([0])[0]) <= FULL // EDGE.itemsize
    stored = transitions_from(LiveCounts(counts.frozen()), 0)
    assert (len(stored), stored[1, NEXT]) == (PER_KIND, 300)


def test_reloads_make_no_trend():
    counts = counts_of(log_of([0, 1, *[2] * 1000], [0, 0, *[1] * 1000]))
    assert counts.recent_popularity(np.arange(2)).tolist() == [2, 1]


def test_recent_popularity_is_visitors_on_a_small_site_and_fades_on_a_busy_one():
    small = counts_of(log_of(np.arange(2001), [0] * 1001 + [1] * 1000))
    busy = counts_of(log_of(np.arange(30_000), [0] * 20_000 + [1] * 10_000))
    assert small.recent_popularity(np.arange(2)).argmax() == 0
    assert busy.recent_popularity(np.arange(2)).argmax() == 1


def test_withdrawing_stops_at_nothing():
    counts = counts_of(log_of([0, 1, 0], [0, 0, 1]))
    counts.withdraw(np.array([0, 1, 1, 99]))
    assert counts.visitors[:2].tolist() == counts.recent_popularity(np.arange(2)).tolist() == [1, 0]
    assert not counts.decayed(np.array([1])).any()


@pytest.mark.parametrize("batch", [1, 300])
def test_back_filled_interactions_count_visitors_and_move_no_trend(batch):
    counts = counts_of(log_of(np.arange(30), np.arange(30) % 3, n_items=4, times=[1.7e9] * 30))
    before, old = (
        counts.decayed(np.arange(3)),
        first_interactions(log_of(range(300), [3] * 300, times=[1.4e9] * 300)),
    )
    for start in range(0, len(old), batch):
        counts.add(old[start : start + batch])
    assert counts.visitors[3] == 300
    assert counts.decayed(np.arange(3)) == pytest.approx(before)
    assert counts.decayed(np.array([3])).max() < 0.1
    assert counts.recent_popularity(np.array([3]))[0] < 0.01


def test_counting_in_parts_changes_nothing(monkeypatch):
    rng = np.random.default_rng(0)
    times = 1.7e9 + np.sort(rng.integers(0, 500 * 86_400, 5000))
    events = History.of(rng.zipf(1.3, 5000) % 300)._replace(times=times)
    log = Log(rng.integers(0, 400, 5000), *events, 400, 300)
    whole = FrozenCounts.of(log)
    monkeypatch.setattr("eigenlink.models.graph.EDGES_AT_ONCE", 700)
    monkeypatch.setattr("eigenlink.models.popularity.windows.VISITS_AT_ONCE", 600)
    monkeypatch.setattr("eigenlink.models.popularity.counts.AT_ONCE", 500)

    parts = FrozenCounts.of(log)

    np.testing.assert_equal(vars(parts.transitions), vars(whole.transitions))
    np.testing.assert_equal(vars(parts.calendar), vars(whole.calendar))
    np.testing.assert_allclose(parts.log_counts, whole.log_counts)
