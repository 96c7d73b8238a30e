from dataclasses import replace

import numpy as np
import pytest

from eigenlink.models.content import NO_CONTENT
from eigenlink.models.events import History
from eigenlink.models.interface import Ranking
from eigenlink.models.model import Model
from eigenlink.models.packing import pack
from eigenlink.models.popularity.interactions import first_interactions
from eigenlink.models.ranker import Holdout, Ranker
from eigenlink.models.ranker.holdout import HoldoutSplit, order_matters
from eigenlink.models.ranker.profile import UserProfile
from eigenlink.models.ranker.similarity import SimilarItems, Similarity
from tests.models.planted import (
    TOPIC,
    TOPICS,
    browsing,
    counts_of,
    log_of,
    rank,
    ranking,
    repacked,
    weighted,
)

pytestmark = pytest.mark.filterwarnings("error")


def similarity(model, counts):
    return Similarity(model, counts, NO_CONTENT)


def followed_by(first, second):
    users = np.append(first.users, second.users + first.n_users)
    return log_of(users, np.append(first.items, second.items), times=1e9 + np.arange(len(users)))


@pytest.fixture(scope="module")
def log():
    return browsing()


@pytest.fixture(scope="module")
def model(log):
    return repacked(Ranker.fit(log))


@pytest.fixture
def live(log):
    return counts_of(log)


@pytest.fixture(scope="module", params=["learned", "starting"])
def either(request, model):
    return model if request.param == "learned" else replace(model, mlp=Model.untrained().ranker.mlp)


def test_lists_stay_in_the_topic_and_lead_with_the_next_page(either, live):
    items, scores = rank(either, History.of([41, 45]), live)
    assert items[0] == 46
    assert set(items[:10] // TOPIC) == {2}
    assert not {41, 45} & set(items)
    assert len(set(items)) == len(items)
    assert (np.diff(scores) <= 0).all()
    assert scores.min() > 0
    assert scores.sum() == pytest.approx(1)


def test_the_holdout_figure_is_far_above_popularity(model):
    assert model.holdout.ndcg > 0.6 > 0.15 > model.holdout.popular
    assert model.rejection_reason() is None


def test_a_fit_is_repeatable(model, log):
    assert b"".join(pack(Ranker.fit(log))) == b"".join(pack(model))


def test_also_adds_seen_and_unknown_items_and_changes_no_order(model, live):
    history = History.of([3, 4])
    plain = rank(model, history, live).items.tolist()
    wider = rank(model, history, live, np.array([3, 5, 5, 9000])).items.tolist()
    assert wider[-1] == 9000
    assert sorted(wider) == sorted([*plain, 3, 9000])
    assert [item for item in wider if item in plain][:15] == plain[:15]


def test_all_of_a_long_history_is_left_out(model, live):
    history = History.of([*range(100), *[100, 101] * 3000])
    assert set(rank(model, history, live).items) <= set(range(102, 120))


@pytest.mark.parametrize("follow", [0.6, 0], ids=["ordered", "unordered"])
def test_an_item_newer_than_the_model_is_found_from_live_counts(follow):
    log = browsing(follow=follow)
    if not follow:
        log = log.take(np.random.default_rng(0).permutation(len(log)))
    model, live = Ranker.fit(log), counts_of(log)
    assert model.is_ordered == bool(follow)
    live.add(
        first_interactions(
            log_of(np.arange(20).repeat(2), [7, 500] * 20, times=[log.times.max()] * 40)
        )
    )
    assert not model.embeddings.knows(500)
    assert 500 in rank(model, History.of([7]), live).items[:5]
    assert 7 in rank(model, History.of([500]), live).items[:5]
    assert ranking(SimilarItems(similarity(model, live), 500)).items[0] == 7
    assert similarity(model, live).reasons(History.of([90, 7]), np.array([500])) == [[7]]


def test_opinions_move_similar_items_on_a_site_that_had_none(either, live):
    def share(history):
        items, scores = rank(either, history, live, np.arange(TOPIC * TOPICS))
        return scores[(items // TOPIC == 0) & (items != 5)].sum()

    visited, absent = share(History.of([5, 50])), share(History.of([50]))
    for liking in (History.of([5, 50], [5, np.nan]), weighted([5, 50], [3, 1])):
        assert share(liking) > 1.05 * visited
    for dislike in (History.of([5, 50], [1, np.nan]), weighted([5, 5, 50], [1, -1, 1])):
        assert share(dislike) < 0.8 * absent < visited
    assert 0 not in rank(either, weighted([5], [-1]), live).items[:10] // TOPIC


def test_the_last_rating_or_dislike_stands():
    history = History.of([1, 1, 2, 2, 3, 3, 3], [5, 1, 1, 5, np.nan, np.nan, np.nan])
    profile = UserProfile.of(history._replace(weights=np.array([1, 1, 1, 1, -1, 2, 1])), (1, 5))
    assert (profile.items.tolist(), profile.opinions) == ([2], {3: -1, 2: 1, 1: -1})


def test_the_fit_and_the_fold_in_follow_the_last_opinion():
    log = log_of([0, 0, 0, 0, 0, 1], [0, 0, 1, 1, 2, 2], [np.nan, 5, 5, np.nan, np.nan, np.nan])
    log = replace(log, weights=np.array([-2, 1, 1, -2, 1, 1], np.float32))
    model = Ranker.fit(log)
    assert (model.embeddings.knows(0), model.embeddings.knows(1)) == (True, False)
    assert model.fold_in(weighted([2, 2], [-2, 3])).vector.any()
    assert not model.fold_in(weighted([2, 2], [3, -2])).vector.any()


def test_an_event_of_little_weight_counts_for_little(model, live):
    def share(history):
        items, scores = rank(model, history, live)
        return scores[items // TOPIC == 0].sum()

    assert share(weighted([5, 50], [0.1, 1])) < 0.8 * share(History.of([5, 50]))
    assert share(weighted([5, 5, 50], [1, 0.1, 1])) == pytest.approx(share(History.of([5, 50])))


def test_similar_items_are_of_the_topic_and_not_a_hub(log):
    everyone = np.arange(log.n_users)
    order = np.append(log.users, everyone).argsort(kind="stable")
    users, items = np.append(log.users, everyone), np.append(log.items, 0 * everyone + 200)
    with_hub = log_of(users[order], items[order])
    found = ranking(
        SimilarItems(similarity(Ranker.fit(with_hub), counts_of(with_hub)), 25), [70]
    ).items
    assert set(found[:8] // TOPIC) == {1}
    assert 25 not in found
    assert 70 in found


def test_reasons_are_the_users_items_of_that_topic(model, live):
    found = similarity(model, live).reasons(History.of([3, 44, 45]), np.array([46, 4, 110, 3]))
    assert found == [[45, 44], [3], [], []]


def test_diversity_brings_in_other_topics(model, live):
    plain = rank(model, History.of([3, 44, 45]), live)
    varied = similarity(model, live).diversified(plain, 1, 6)
    assert varied.items[0] == plain.items[0]
    assert dict(zip(*varied, strict=True)) == dict(zip(*plain, strict=True))

    # The model's own order of unrelated items is a matter of rounding, so this one is set by hand.
    items = np.append(np.arange(6), TOPIC * np.arange(1, TOPICS))
    one_topic = Ranking(items, np.linspace(1, 0, len(items)))
    assert len(set(similarity(model, live).diversified(one_topic, 1, 6).items[:6] // TOPIC)) >= 3


def test_folding_in_is_a_sum_over_distinct_items(model):
    histories = [History.of([1]), History.of([2]), History.of([1, 2, 1, 999]), History.of([])]
    one, two, both, none = (model.fold_in(history).vector for history in histories)
    assert both == pytest.approx(one + two, abs=1e-6)
    assert one.any()
    assert not none.any()
    assert np.linalg.norm(model.embeddings.directions(np.array([1, 999])), axis=1) == pytest.approx(
        [1, 0]
    )


def test_a_routine_refit_keeps_the_mlp_and_learns_new_items(model, log):
    grown = followed_by(log, log_of(np.arange(10).repeat(2), [7, 500] * 10))
    refitted = Ranker.fit(grown, model, retrain=False)
    assert refitted.mlp is model.mlp
    assert refitted.embeddings.knows(500)
    assert not refitted.embeddings.knows(499)


@pytest.mark.trial
def test_changed_traffic_is_compared_on_new_events_and_accepted(log):
    changed = followed_by(browsing(2400), browsing(500, stride=7, seed=1))
    newer = np.arange(len(changed)) >= 12_000
    refitted = Ranker.fit(changed, Ranker.fit(log), newer=newer)
    assert refitted.holdout.events >= 500
    assert refitted.holdout.ndcg > refitted.holdout.serving > refitted.holdout.popular
    assert refitted.rejection_reason() is None


def test_few_new_events_are_no_ground_for_comparing(model, log):
    assert Ranker.fit(log, model, newer=np.arange(len(log)) > 3900).holdout.serving is None


@pytest.mark.parametrize(
    ("holdout", "refused"),
    [
        (Holdout(0.2, 0.1, 800, serving=0.4), True),
        (Holdout(0.37, 0.1, 800, serving=0.4), False),
        (Holdout(0.005, 0.0, 500, serving=0.01), False),
        (Holdout(0.2, 0.1, 800, serving=0.4, missed=0.3), False),
    ],
    ids=["clearly worse", "a little worse", "within noise", "the serving model is outdated"],
)
def test_only_a_clearly_worse_fit_is_refused(model, holdout, refused):
    assert (replace(model, holdout=holdout).rejection_reason() is not None) == refused


def test_a_fit_that_is_not_finite_is_refused(model):
    broken = replace(model.mlp, linear=model.mlp.linear * np.nan)
    assert "not finite" in replace(model, mlp=broken).rejection_reason()


def test_order_is_told_from_a_shuffle(log):
    assert order_matters(log)
    assert not order_matters(log.take(np.random.default_rng(1).permutation(len(log))))


def test_a_crawler_does_not_do_the_teaching(log):
    split = HoldoutSplit.of(followed_by(log, log_of([0] * 50_000, range(50_000))))
    assert np.bincount(split.log.users[split.hidden]).max() <= 210


@pytest.mark.parametrize(
    "log",
    [
        log_of([], []),
        log_of([], [], n_items=3),
        log_of([0], [0]),
        log_of(range(5), range(5)),
        log_of([0, 0, 1], [0, 1, 0], [3, 3, 3]),
        log_of([0] * 1500, range(1500)),
        log_of(range(1500), [0] * 1500),
        replace(log_of([0, 1], [0, 1]), weights=np.full(2, -1, np.float32)),
    ],
    ids=["empty", "catalogue", "one", "strangers", "all 3", "one user", "one item", "dislikes"],
)
def test_degenerate_logs_fit_and_answer(log):
    model, live = repacked(Ranker.fit(log, Ranker.fit(log))), counts_of(log)
    assert model.rejection_reason() is None
    for history in (History.of([]), History.of([0]), History.of([9999], [4]), weighted([0], [-1])):
        items, scores = plain = rank(model, history, live, np.array([1, 7000]))
        assert {1, 7000} <= set(items)
        assert (scores > 0).all()
        assert len(similarity(model, live).reasons(history, items[:2])) == 2
        assert len(similarity(model, live).diversified(plain, 0.5, 10).items) == len(items)
        assert np.isfinite(model.fold_in(history).vector).all()
    assert 0 not in SimilarItems(similarity(model, live), 0).candidates


def test_a_user_who_has_seen_four_of_six_gets_the_other_two():
    log = log_of([0, 0, 0, 0, 1, 2], range(6))
    assert sorted(rank(Ranker.fit(log), History.of(range(4)), counts_of(log)).items) == [4, 5]
