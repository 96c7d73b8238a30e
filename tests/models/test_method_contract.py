"""What every method must do."""

from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from eigenlink.models.baselines.registry import BASELINE, METHODS
from eigenlink.models.baselines.shared import UnsuitableDataError
from eigenlink.models.events import History
from tests.models.planted import counts_of, log_of, log_of_matrix, rank, repacked, tastes, two_camps

RANKERS = [name for name, method in METHODS.items() if method.ranks]
RATERS = [name for name, method in METHODS.items() if method.rates]
CAMPS = two_camps()
LIVE = counts_of(CAMPS)
NEWER = 1000  # an item that no fit has seen
DEGENERATE = {
    "no events": log_of([], []),
    "only a catalogue": log_of([], [], n_items=3),
    "one visit": log_of([0], [0]),
    "one rating": log_of([0], [0], [4]),
    "no overlap": log_of(range(5), range(5), [2, 6, 5, 7, 3]),
    "everyone saw everything": log_of_matrix(np.arange(90).reshape(30, 3) % 4),
}


@cache
def fitted(name):
    return METHODS[name].model.fit(CAMPS)


def check_answers(model, history, live, asked):
    asked = np.array(asked, np.intp)
    if hasattr(model, "scorer"):
        own = rank(model, history, live)
        assert not set(own.items) & set(history.items)
        wider = rank(model, history, live, np.unique(asked))
        assert set(wider.items) >= set(asked)
        for items, scores in (own, wider):
            assert len(set(items)) == len(items) == len(scores)
            assert np.isfinite(scores).all()
            assert (np.diff(scores) <= 0).all()
    if hasattr(model, "predict"):
        ratings, low, high = model.predict(history, asked)
        assert len(ratings) == len(asked)
        assert np.isfinite([ratings, low, high]).all()
        assert ((low <= ratings) & (ratings <= high)).all()


@pytest.mark.parametrize("name", [name for name in RANKERS if name != BASELINE])
@pytest.mark.parametrize("camp", [0, 1])
def test_a_new_user_gets_their_camps_items(name, camp):
    best = rank(fitted(name), History.of(np.arange(camp, 12, 2)), LIVE).items[:8]
    assert (best % 2 == camp).all()
    assert len(best) == 8


@pytest.mark.parametrize("name", [name for name in RATERS if name != BASELINE])
def test_new_users_ratings_are_predicted_better_than_by_the_means(name):
    if name in ("neighbours", "cosine"):  # these find neighbours by visits, so visits must tell
        log, truth = CAMPS, 4.5 - 3 * (np.indices((30, 40)).sum(axis=0) % 2)
    else:
        log, truth = tastes(density=0.6)
    known = log.take(log.users >= 30)

    def error(model):
        misses = []
        for user in range(30):
            history = log.history((log.users == user) & (log.items % 4 != user % 4))
            asked = np.arange(user % 4, log.n_items, 4)
            misses.extend(model.predict(history, asked).ratings - truth[user, asked])
        return np.mean(np.square(misses))

    assert error(METHODS[name].model.fit(known)) < 0.95 * error(METHODS[BASELINE].model.fit(known))


ITEMS = st.integers(0, 44) | st.just(NEWER)


@pytest.mark.parametrize("name", METHODS)
@settings(max_examples=20, deadline=None, derandomize=True)
@given(
    events=st.lists(st.tuples(ITEMS, st.sampled_from([np.nan, 0, 1, 5])), max_size=8),
    asked=st.lists(ITEMS, max_size=4),
)
def test_any_history_gets_a_sound_answer(name, events, asked):
    history = History.of([item for item, _ in events], [rating for _, rating in events])
    check_answers(fitted(name), history, LIVE, asked)


@pytest.mark.parametrize("name", METHODS)
@pytest.mark.parametrize("case", DEGENERATE)
def test_a_degenerate_log_is_fitted_or_refused_with_a_reason(name, case):
    log = DEGENERATE[case]
    if name == "eigentaste" and case != "everyone saw everything":
        with pytest.raises(UnsuitableDataError, match="needs 20 users"):
            METHODS[name].model.fit(log)
        return
    model = repacked(METHODS[name].model.fit(log))
    for history in (History.of([]), History.of([0], [3]), History.of([NEWER], [3])):
        check_answers(model, history, counts_of(log), [0, 1, NEWER])


@pytest.mark.parametrize("name", RATERS)
@pytest.mark.parametrize("value", [3, 0])
def test_equal_ratings_predict_that_rating(name, value):
    model = METHODS[name].model.fit(log_of(CAMPS.users, CAMPS.items, np.full(len(CAMPS), value)))
    for history in (History.of([]), History.of([0, 1], [value, value])):
        assert model.predict(history, np.array([2, 3, NEWER])).ratings == pytest.approx(value)


@pytest.mark.parametrize("name", RATERS)
def test_the_latest_rating_stands(name):
    asked = np.arange(10, 20)
    changed = fitted(name).predict(History.of([0, 1, 2, 0, 0], [1, 2, 4, 5, np.nan]), asked)
    assert np.allclose(changed, fitted(name).predict(History.of([1, 2, 0], [2, 4, 5]), asked))


@pytest.mark.parametrize("name", METHODS)
def test_a_second_fit_answers_the_same_after_packing(name):
    models = fitted(name), repacked(METHODS[name].model.fit(CAMPS))
    history = History.of([0, 2, 5], [5, 4, 1])
    if METHODS[name].ranks:
        np.testing.assert_allclose(*(rank(model, history, LIVE) for model in models), rtol=1e-5)
    if METHODS[name].rates:
        answers = (model.predict(history, np.arange(40)) for model in models)
        np.testing.assert_allclose(*answers, rtol=1e-5)
