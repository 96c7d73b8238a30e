import subprocess
import sys
from datetime import date, datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.sparse import coo_matrix, csr_matrix

from eigenlink import Recommender
from eigenlink.errors import InvalidError

JAZZ, CHESS = ([f"/{topic}/{n}" for n in range(8)] for topic in ("jazz", "chess"))


@pytest.fixture(scope="module")
def frame():
    """Everyone rates the first page of a topic 5, and three others of it about 2."""
    rng = np.random.default_rng(0)
    rows = [
        (user, item, 5 if item.endswith("0") else rng.integers(1, 4))
        for user, topic in enumerate([JAZZ, CHESS] * 30)
        for item in (topic[0], *rng.choice(topic[1:], 3, replace=False).tolist())
    ]
    return pd.DataFrame(rows, columns=["user", "item", "rating"])


@pytest.fixture(scope="module")
def model(frame):
    return Recommender.fit(frame)


def ids(answers):
    return [answer.item for answer in answers]


def test_lists_for_fitted_and_new_users(frame):
    model = Recommender.fit(frame[["user", "item"]])
    unseen = set(JAZZ) - set(frame[frame.user == 0].item)
    assert set(ids(model.recommend(0, 4))) == unseen
    assert model.recommend("0") == model.recommend(0)
    assert set(ids(model.recommend(history=[CHESS[1], "/unknown"], n=5))) < set(CHESS)
    assert set(ids(model.recommend("stranger", 2))) == {JAZZ[0], CHESS[0]}
    assert len(model.recommend(0, 100)) == 12
    assert ids(model.recommend(0, among=[CHESS[3], "/unknown", min(unseen)])) == [
        min(unseen),
        CHESS[3],
    ]
    assert set(ids(model.similar(JAZZ[2], 7))) == set(JAZZ) - {JAZZ[2]}


def test_a_long_list_is_filled_beyond_the_models_candidates():
    model = Recommender.fit({"user": np.arange(500), "item": np.arange(500)})
    assert sorted(ids(model.recommend(0, 600))) == list(range(1, 500))


def test_predictions_and_folding_in(model, frame):
    best, other = model.predict(None, JAZZ[:2], history={JAZZ[3]: 2})
    assert 1 <= other.low < other.rating < 3 < 4.5 < best.rating <= best.high <= 5
    own = dict(frame[frame.user == 0][["item", "rating"]].values)
    assert model.fold_in(0) == pytest.approx(model.fold_in(history=own))
    assert model.fold_in(0).any()


def test_a_matrix_keeps_its_positions_as_ids():
    matrix = csr_matrix([[0, 0, 0, 0], [0, 5, 1, 0], [0, 4, 0, 0]])
    assert ids(Recommender.fit(matrix).recommend(2, 1)) == [2]
    high, low = Recommender.fit(matrix, values="rating").predict(1, [1, 2])
    assert high.rating > low.rating


@pytest.mark.parametrize("zone", [None, "Asia/Tokyo"])
def test_times_order_the_events(zone):
    times = pd.to_datetime(["2026-01-02", "2026-01-01"]).tz_localize(zone)
    frame = pd.DataFrame({"user": "ann", "item": "a", "rating": [2, 5], "time": times})
    assert Recommender.fit(frame).predict("ann", ["a"])[0].rating == pytest.approx(2)


@pytest.mark.parametrize(
    "make",
    [
        dict,
        pl.DataFrame,
        lambda columns: pl.DataFrame(columns).cast({"time": pl.Date}),
        lambda columns: pl.DataFrame(columns).cast({"time": pl.Datetime("ns", "Asia/Tokyo")}),
        lambda columns: columns | {"time": [date(2026, 1, 2), date(2026, 1, 1)]},
    ],
)
def test_other_kinds_of_time_order_the_events(make):
    times = [datetime(2026, 1, 2), datetime(2026, 1, 1)]
    events = make({"user": ["ann"] * 2, "item": ["a"] * 2, "rating": [2, 5], "time": times})
    assert Recommender.fit(events).predict("ann", ["a"])[0].rating == pytest.approx(2)


def test_a_date_in_the_future_changes_no_one_elses_list(frame):
    def fit(last_time):
        return Recommender.fit(frame.assign(time=[*[1.7e9] * (len(frame) - 1), last_time]))

    assert fit(4e9).recommend(0) == fit(1.7e9).recommend(0)


@pytest.mark.parametrize("rating", [0, 1, 10])
def test_ratings_that_never_differ_are_visits(frame, rating):
    visits, same = frame[["user", "item"]], frame.assign(rating=rating)
    assert ids(Recommender.fit(same).recommend(0)) == ids(Recommender.fit(visits).recommend(0))
    assert ids(Recommender.fit(visits[:0]).refit(same).recommend(0, 4))[0] in JAZZ
    assert Recommender.fit(same).predict(0, [CHESS[0]])[0].rating == rating


@pytest.mark.parametrize("values", ["visit", "rating", "weight"])
def test_nan_in_a_matrix_is_no_entry(values):
    matrix = csr_matrix([[4, np.nan, np.nan], [4, 5, np.nan], [np.nan, 5, 3]])
    assert sorted(ids(Recommender.fit(matrix, values=values).recommend(0))) == [1, 2]


def test_an_entry_that_a_matrix_holds_twice_is_not_summed():
    model = Recommender.fit(coo_matrix(([4, 4], ([0, 0], [0, 0]))), values="rating")
    assert model.predict(0, [0])[0].rating == pytest.approx(4)


def test_a_refit_reads_a_matrix_as_the_fit_did():
    model = Recommender.fit(csr_matrix([[5]]), values="rating").refit(csr_matrix([[2]]))
    assert model.predict(0, [0])[0].rating == pytest.approx(2)


def test_a_whole_float_is_that_id(frame, model):
    assert model.recommend(1.0) == model.recommend(np.float32(1)) == model.recommend(1)
    assert Recommender.fit(frame.astype({"user": float})).recommend("1") == model.recommend(1)


def test_a_rating_after_a_dislike_stands():
    columns = {"user": ["ann", "ann", "ann", "bob"], "item": ["a", "a", "b", "c"]}
    model = Recommender.fit(columns | {"weight": [-2, 1, 1, 1], "rating": [None, 5, 5, 1]})
    assert ids(model.similar("b", 1)) == ["a"]


def test_the_last_undated_rating_stands():
    model = Recommender.fit({"user": [1] * 9, "item": ["a"] * 9, "rating": [5] * 8 + [4]})
    assert model.predict(1, ["a"])[0].rating == pytest.approx(4)


def test_a_refit_adds_events_and_leaves_the_old_model_alone(model):
    newer = model.refit({"user": np.repeat(list("abcdef"), 2), "item": [JAZZ[1], "/new"] * 6})
    assert "/new" in ids(newer.recommend(history=[JAZZ[1]], n=5))
    assert "/new" not in ids(model.recommend(n=100))


def test_save_and_load(model, tmp_path):
    model.save(path := tmp_path / "site.model")
    loaded = Recommender.load(path)
    assert loaded.recommend(3) == model.recommend(3)
    assert loaded.predict(3, CHESS) == model.predict(3, CHESS)
    assert len(loaded.refit({"user": [3], "item": ["/new"]}).recommend(n=100)) == 17
    for damaged in (b"", b"user,item\nann,/a\n", path.read_bytes()[:-500]):
        path.write_bytes(damaged)
        with pytest.raises(InvalidError, match="not a whole model"):
            Recommender.load(path)


def test_no_events_give_no_list():
    assert Recommender.fit({"user": [], "item": []}).recommend("ann") == []


@pytest.mark.parametrize(
    ("events", "cause"),
    [
        ([("ann", "a")], "not list"),
        ({"user": [1]}, "column named 'item'"),
        ({"user": [1, 2], "item": [1]}, "item has 1 values"),
        ({"user": [None], "item": [1]}, "every user must be text"),
        ({"user": [1], "item": [np.nan]}, "every item must be text"),
        ({"user": [1], "item": [1], "rating": ["good"]}, "rating must be a number"),
        ({"user": [1], "item": [1], "weight": [np.inf]}, "weight must be finite"),
        ({"user": [1], "item": [1], "time": [1767225600000]}, "Unix seconds"),
    ],
)
def test_bad_events_name_the_cause(events, cause):
    with pytest.raises(InvalidError, match=cause):
        Recommender.fit(events)


def test_bad_questions_name_the_cause(model):
    with pytest.raises(InvalidError, match="list of ids"):
        model.recommend(history=JAZZ[0])
    with pytest.raises(InvalidError, match="at least 1"):
        model.recommend(0, 0)
    with pytest.raises(InvalidError, match="not in the fitted"):
        model.similar("/unknown")
    with pytest.raises(InvalidError, match="no rating"):
        Recommender.fit({"user": [1], "item": [1]}).predict(1, [1])


def test_importing_the_package_does_not_load_numpy():
    check = "import sys, eigenlink; assert 'numpy' not in sys.modules"
    subprocess.run([sys.executable, "-c", check], check=True)
