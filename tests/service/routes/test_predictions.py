import pytest

from tests.support import traffic
from tests.support.traffic import page, topic_of

T = 1_767_225_600


def predict(api, user, *items, **fields):
    return api.call("POST", "/v1/predictions", {"user": user, "items": items} | fields)["items"]


@pytest.fixture(scope="module")
def rated(new_site):
    api = new_site()
    api.record(traffic.ratings())
    api.refit()
    return api


def rate_like_a_chess_player(api, user):
    scores = {"chess": 5, "jazz": 1, "birds": 2, "bread": 1}
    api.record(
        [{"user": user, "item": page(t, n), "rating": r} for t, r in scores.items() for n in (0, 1)]
    )


@pytest.mark.parametrize("method", ["blend", "svd"])
def test_a_newcomers_ratings_shape_the_next_prediction(rated, method):
    rate_like_a_chess_player(rated, method)
    rows = predict(rated, method, page("jazz", 5), page("chess", 5), method=method)
    assert [row["item"] for row in rows] == [page("jazz", 5), page("chess", 5)]
    assert rows[0]["rating"] < rows[1]["rating"]
    assert all(1 <= row["low"] <= row["rating"] <= row["high"] <= 5 for row in rows)
    assert {row["source"] for row in rows} == {"personal"}


def test_the_neighbours_method_follows_those_who_visit_the_same_pages(api):
    api.record([event | {"rating": 3} for event in traffic.visits()])
    api.record([{"user": f"u{n}", "item": "divisive", "rating": 1 + n % 4} for n in range(200)])
    api.refit()
    for user, topic in enumerate(traffic.TOPICS):
        api.visit(topic, *(page(topic, n) for n in range(6)))
        (row,) = predict(api, topic, "divisive", method="neighbours")
        assert row["rating"] == pytest.approx(1 + user, abs=0.5)


def test_cached_factors_give_the_same_predictions(rated):
    rate_like_a_chess_player(rated, "cached")
    inline = predict(rated, "cached", page("chess", 5))
    rated.fold_in()
    assert rated.get("/v1/users", user="cached")["cached"]["features"]
    assert rated.get("/v1/predictions", user="cached", item=page("chess", 5))["items"] == inline
    assert inline[0]["rating"] > 3.5


def test_without_items_the_best_unrated_are_given(rated):
    rate_like_a_chess_player(rated, "browser")
    items = rated.links("predictions", user="browser", n=8)
    assert {topic_of(item) for item in items} == {"chess"}
    assert not {page("chess", 0), page("chess", 1)} & set(items)


def test_an_unknown_user_or_item_falls_back_and_says_so(rated):
    rows = predict(rated, "nobody", page("jazz", 1), "nothing")
    assert [row["source"] for row in rows] == ["popular", "unrated-item"]
    assert all(1 <= row["rating"] <= 5 for row in rows)
    assert predict(rated, "nobody") == []


def test_a_site_without_ratings_gets_a_labelled_fallback(fitted):
    (row,) = predict(fitted, "u0", page("jazz", 1))
    assert (row["rating"], row["source"]) == (3, "no-ratings")
    assert len(fitted.links("predictions", user="u0")) == 10


@pytest.mark.parametrize(("scale", "rating"), [([1, 5], 3), ([0, 10], 0)])
def test_where_every_rating_is_the_same_so_is_every_prediction(api, scale, rating):
    api.configure(rating_scale=scale)
    api.record([event | {"rating": rating} for event in traffic.ratings(users=20)])
    api.refit()
    for user in ("u0", "nobody"):
        assert {row["rating"] for row in predict(api, user, page("jazz", 1), "new")} == {rating}


@pytest.mark.parametrize(
    ("events", "standing"),
    [
        ([{"rating": 2, "time": T + 10}, {"rating": 5, "time": T}], 2),
        ([{"rating": 2, "time": T + 0.9}, {"rating": 5, "time": T + 0.1}], 2),
        ([{"rating": 5, "time": T}, {"rating": 1, "time": T}], 1),
        ([{"rating": 4}, {"rating": 5}, {"rating": 4}], 4),
    ],
)
def test_the_latest_rating_stands(rated, events, standing):
    user, item, other = str(events), page("chess", 0), page("chess", 1)
    rated.record([{"user": user, "item": item} | fields for fields in events])
    rated.record([{"user": f"only {user}", "item": item, "rating": standing}])
    assert rated.events_of(user)[-1]["rating"] == standing
    assert predict(rated, user, other) == predict(rated, f"only {user}", other)
