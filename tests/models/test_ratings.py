import numpy as np
import pytest

from eigenlink.models.events import History
from eigenlink.models.onboarding import Onboarding
from eigenlink.models.ratings import RatingModel, posterior
from tests.models.planted import log_of, log_of_matrix, repacked, tastes, two_camps

LOG, TRUTH = tastes()


@pytest.fixture(scope="module")
def model():
    return repacked(RatingModel.fit(LOG))


def test_hidden_ratings_are_predicted_near_the_noise_and_inside_their_intervals(model):
    hidden = np.ones(TRUTH.shape, bool)
    hidden[LOG.users, LOG.items] = False
    histories = (LOG.history(LOG.users == user) for user in range(LOG.n_users))
    ratings, low, high = np.stack([model.predict(each, np.arange(80)) for each in histories], 1)
    assert np.std((ratings - TRUTH)[hidden]) < 0.6
    # The intervals are made for real errors, whose tails are heavier: of normal ones they hold 77%.
    assert 0.73 < ((low <= TRUTH) & (high >= TRUTH))[hidden].mean() < 0.81


def test_intervals_narrow_with_what_is_known(model):
    def width(given, item):
        found = model.predict(History.of(range(given), TRUTH[0, :given]), np.array([item]))
        return (found.high - found.low)[0]

    assert width(40, 70) < width(0, 70)
    assert width(40, 70) < width(40, 999)


def test_factors_survive_a_cache(model):
    history = History.of([3, 4], [5, 1])
    cached = np.frombuffer(model.fold_in(history).tobytes(), np.float32)
    asked = np.arange(80)
    assert np.array_equal(model.predict_from(cached, asked), model.predict(history, asked))
    items, scores = model.best(cached, 5)
    ratings = model.predict(history, asked).ratings
    assert list(items) == list(np.argsort(-ratings)[:5])
    assert scores == pytest.approx(ratings[items], abs=1e-5)


def test_visits_alone_tell_a_users_camp():
    even, odd = RatingModel.fit(two_camps()).predict(
        History.of(range(0, 20, 2)), np.array([30, 31])
    )[0]
    assert even > 4
    assert odd < 2.5


def test_six_users_are_enough_to_show_two_tastes():
    model = RatingModel.fit(log_of_matrix(np.where(np.indices((6, 6)).sum(axis=0) % 2, 1, 5)))
    liked, disliked = model.predict(History.of([0, 1], [5, 1]), np.array([2, 3])).ratings
    assert liked > 4
    assert disliked < 2


def test_a_site_without_ratings_says_so():
    model = RatingModel.fit(log_of([0, 1], [0, 1]))
    assert not model.rated
    assert not model.knows(np.arange(3)).any()
    assert np.isnan(model.item_scores).all()
    assert not len(model.best(model.fold_in(History.of([0], [5])), 3).items)


def test_only_the_latest_rating_is_fitted_and_zero_is_a_rating():
    model = RatingModel.fit(log_of([0, 0, 0, 1], [1, 1, 1, 2], [9, 0, np.nan, np.nan]))
    assert model.rated
    assert list(model.knows(np.arange(5))) == [False, True, False, False, False]
    assert list(model.predict(History.of([]), np.arange(2)).ratings) == [0, 0]


def test_equal_ratings_are_predicted_exactly():
    model = RatingModel.fit(log_of(LOG.users, LOG.items, np.full(len(LOG), 3.5)))
    assert (np.array(model.predict(History.of([0], [3.5]), np.arange(90))) == 3.5).all()


def test_one_five_is_not_the_best_rated():
    matrix = np.full((30, 4), np.nan)
    matrix[0, 0], matrix[:, 1], matrix[:, 2] = 5, np.tile([4, 5], 15), np.tile([3, 4], 15)
    log = log_of_matrix(matrix)
    scores = RatingModel.fit(log_of(log.users, log.items, log.ratings, n_items=4)).item_scores
    assert scores[1] > scores[0] > scores[2]
    assert np.isnan(scores[3])


def test_many_small_inverses_agree_with_lapack():
    roots = np.random.default_rng(0).normal(size=(100, 17, 30))
    matrices = roots @ roots.transpose(0, 2, 1)
    found = posterior._inverses(matrices.T.copy())
    np.testing.assert_allclose(found.T, np.linalg.inv(matrices), atol=1e-10)


def ask(log, count, seed=0):
    onboarding = repacked(Onboarding.fit(log, RatingModel.fit(log)))
    return onboarding.ask(count, np.random.default_rng(seed)).items


def test_onboarding_prefers_divisive_and_widely_rated_items():
    matrix = np.full((60, 3), np.nan)
    matrix[:, 0], matrix[:, 1], matrix[:2, 2] = 4, np.tile([1, 5], 30), [1, 5]
    assert list(ask(log_of_matrix(matrix), 3)) == [1, 0, 2]


def test_onboarding_without_ratings_spans_the_audiences():
    cells = [
        (user, item) for user in range(50) for item in (range(4) if user < 30 else range(4, 8))
    ]
    first, second = ask(log_of(*zip(*cells, strict=True)), 2)
    assert first < 4 <= second


def test_onboarding_draws_every_fifth_item_at_random(model):
    onboarding = Onboarding.fit(LOG, model)
    lists = np.array([onboarding.ask(10, np.random.default_rng(seed)).items for seed in range(5)])
    assert [len(set(place)) > 1 for place in lists.T] == [False, False, False, False, True] * 2
    for count in (1, 10, 79, 80, 90, 300):
        items = onboarding.ask(count, np.random.default_rng(0)).items
        assert len(set(items)) == len(items) == min(count, 80)


def test_onboarding_on_an_empty_site():
    assert not len(ask(log_of([], []), 10))


def test_onboarding_teaches_more_than_random_items(model):
    onboarding, rng = Onboarding.fit(LOG, model), np.random.default_rng(0)

    def error(choose):
        misses = []
        for truth in TRUTH:
            items = choose()
            found = model.predict(History.of(items, truth[items]), np.arange(80)).ratings
            misses.append(np.delete(found - truth, items))
        return np.std(misses)

    assert error(lambda: onboarding.ask(10, rng).items) < error(lambda: rng.permutation(80)[:10])
