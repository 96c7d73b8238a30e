"""The worked examples of Pryor's thesis, to its four decimals."""

import numpy as np
import pytest
from scipy.sparse import csr_array

from eigenlink.models.baselines.neighbours import (
    FeatureNeighbours,
    RawNeighbours,
    mean_rating,
    vote,
)
from eigenlink.models.baselines.progressive import Progressive
from eigenlink.models.baselines.svd import PlainSvd
from eigenlink.models.cosines import closest, unit_rows
from eigenlink.models.events import History
from eigenlink.models.linalg import truncated_svd
from tests.models.planted import counts_of, log_of, log_of_matrix, rank, ranking, two_camps

THREE = np.array([[5.0, 4, 2, 6], [3, 7, 5, 2], [6, 4, 1, 4]])
SEVEN = np.vstack([THREE, [[3, 6, 4, 1], [5, 7, 3, 2], [6, 6, 4, 4], [6, 4, 3, 3]]])
NEWCOMER = np.array([5.0, 6, 3, 3])
RAW_COSINES = [0.9126, 0.9409, 0.9346, 0.9430, 0.9891, 0.9929, 0.9682]


def to_four_decimals(values):
    return pytest.approx(values, abs=5.01e-5)


def test_singular_values():
    assert truncated_svd(csr_array(THREE), 4)[0] == to_four_decimals([14.4890, 4.9324, 1.6550])
    expected = [22.6915, 6.0735, 2.3796, 1.5961]
    assert truncated_svd(csr_array(SEVEN), 4)[0] == to_four_decimals(expected)


@pytest.mark.parametrize(
    ("ratings", "expected"), [([2], [2, 2.1554, 1.1577, 1.7312]), ([2, 7], [2, 7, 5.3660, 1.0166])]
)
def test_progressive(ratings, expected):
    history = History.of(range(len(ratings)), ratings)
    found = Progressive.fit(log_of_matrix(THREE)).predict(history, np.arange(4))
    assert found.ratings == to_four_decimals(expected)


@pytest.mark.parametrize("gap", [0, 1e-6, 1e-3])
def test_progressive_stays_small_when_two_items_are_twins(gap):
    twins = np.column_stack([SEVEN, SEVEN[:, 0] + gap * np.arange(7)])
    model = Progressive.fit(log_of_matrix(twins))
    found = model.predict(History.of([0, 4], [2, 6]), np.arange(5)).ratings
    assert found[[0, 4]] == pytest.approx([4, 4], abs=0.01)
    assert np.abs(found).max() < 7


def test_folding_in():
    basis = truncated_svd(csr_array(SEVEN), 4)[1]
    assert np.abs(NEWCOMER @ basis) == to_four_decimals([8.8727, 0.2222, 0.2625, 0.3967])


def nearest(users, user, count):
    return closest(unit_rows(users) @ unit_rows(user), count)


@pytest.mark.parametrize(
    ("rank", "order", "cosines"),
    [
        (2, [6, 5, 7, 2, 4, 3, 1], [0.9319, 0.9504, 0.9365, 0.9445, 0.9932, 0.9981, 0.9858]),
        (4, [6, 5, 7, 4, 2, 3, 1], RAW_COSINES),
        (None, [6, 5, 7, 4, 2, 3, 1], RAW_COSINES),
    ],
)
def test_neighbours(rank, order, cosines):
    basis = truncated_svd(csr_array(SEVEN), rank)[1] if rank else np.eye(4)
    users, found = nearest(SEVEN @ basis, NEWCOMER @ basis, 7)
    assert list(users + 1) == order
    assert found[users.argsort()] == to_four_decimals(cosines)


def test_users_who_share_no_item_are_close_on_few_features():
    rows = np.array([[1.0, 1, 0, 0]] * 5 + [[0, 0, 1, 1]] * 4 + [[1, 0, 0, 0]])
    allison, tom = np.array([0.0, 1, 0, 0]), 9
    basis = truncated_svd(csr_array(rows), 2)[1]
    assert tom not in nearest(rows, allison, 10).items
    assert dict(zip(*nearest(rows @ basis, allison @ basis, 10), strict=True))[tom] > 0.99


def test_neighbours_vote_by_their_cosines():
    neighbours = [History.of([0, 1, 1, 2], [5, 1, 4, np.nan]), History.of([1, 3], [1, 2])]
    cosines = np.array([0.9, 0.3])
    items, scores = ranking(vote(History.of([0]), neighbours, cosines), [9])
    assert list(items) == [1, 2, 3, 9]
    assert scores == pytest.approx([1, 0.75, 0.25, 0])
    means = PlainSvd.fit(log_of([0], [0], [3])).means
    found = mean_rating(neighbours, cosines, np.array([1, 3, 2, 9]), means).ratings
    assert found == pytest.approx([(0.9 * 4 + 0.3 * 1) / 1.2, 2, 3, 3])


def test_no_neighbours_give_no_votes_and_the_mean():
    assert not len(vote(History.of([0]), [], np.zeros(0)).candidates)
    means = PlainSvd.fit(log_of([0], [0], [3])).means
    assert mean_rating([], np.zeros(0), np.array([0]), means).ratings == [3]


def test_a_service_with_its_own_index_gets_the_same_lists():
    log, history = two_camps(60, 20), History.of([0, 2, 3, 77])
    histories = [log.history(log.users == user) for user in range(log.n_users)]
    svd = PlainSvd.fit(log)
    users, cosines = nearest(np.array([*map(svd.features, histories)]), svd.features(history), 100)
    served = ranking(vote(history, [histories[user] for user in users], cosines))
    np.testing.assert_allclose(
        served, rank(FeatureNeighbours.fit(log), history, counts_of(log)), 1e-4
    )


def test_with_every_feature_kept_both_cosines_agree():
    log, history = two_camps(60, 20), History.of([0, 2, 3])
    by_features, raw = (
        kind.fit(log).neighbours(history) for kind in (FeatureNeighbours, RawNeighbours)
    )
    assert by_features.scores[:30] == pytest.approx(raw.scores[:30], abs=1e-5)
