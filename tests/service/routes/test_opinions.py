"""Of a user's ratings, dislikes and bookmarks of an item, the last one stands on every route."""

import pytest

from tests.support.traffic import page

DISLIKE, BOOKMARK, FIVE, ONE = (
    {"type": "dislike"},
    {"type": "bookmark"},
    {"rating": 5},
    {"rating": 1},
)
ITEM = page("jazz", 2)


def say(api, *opinions, item=ITEM):
    for opinion in opinions:
        api.record([{"user": "ann", "item": item, **opinion}])


@pytest.mark.parametrize(
    ("opinions", "is_liked", "is_disliked"),
    [
        ((DISLIKE, FIVE), True, False),
        ((DISLIKE, BOOKMARK), True, False),
        ((ONE, BOOKMARK), True, False),
        ((DISLIKE, {"rating": 3}), False, False),
        ((FIVE, DISLIKE), False, True),
        ((BOOKMARK, DISLIKE, {}), False, True),
    ],
)
def test_lists_follow_the_last_opinion(fitted, opinions, is_liked, is_disliked):
    say(fitted, *opinions)
    assert fitted.links("popular", liked_by="ann") == [ITEM] * is_liked
    assert (ITEM not in fitted.links(user="ann", include_seen=True, n=200)) == is_disliked
    assert (fitted.links(user="ann")[0].split("/")[3] == "jazz") or is_disliked


def test_a_dislike_that_is_taken_back_leaves_the_opinion_before_it(fitted):
    say(fitted, FIVE, DISLIKE)
    fitted.call("DELETE", "/v1/events", user="ann", item=ITEM, type="dislike")
    assert fitted.links("popular", liked_by="ann") == [ITEM]


def test_predictions_follow_the_last_opinion(api):
    say(api, FIVE, DISLIKE, item="withdrawn")
    say(api, DISLIKE, FIVE, item="rated")
    say(api, DISLIKE, BOOKMARK, item="kept")
    api.refit()
    asked = api.call("POST", "/v1/predictions", {"user": "ann", "items": ["withdrawn", "rated"]})
    assert [each["source"] for each in asked["items"]] == ["unrated-item", "personal"]
    best = api.call("POST", "/v1/predictions", {"user": "ann"})
    assert [each["item"] for each in best["items"]] == ["kept"]


@pytest.mark.parametrize("later", [{}, FIVE, BOOKMARK])
def test_a_visitor_counts_once_whether_or_not_a_dislike_came_first(api, later):
    def visitors():
        return api.get("/v1/items", item=ITEM)["visitors"]

    say(api, DISLIKE)
    assert visitors() == 0
    say(api, later, later)
    assert visitors() == 1
    api.refit()
    assert visitors() == 1
    api.call("DELETE", "/v1/events", user="ann", item=ITEM, type="dislike")
    api.visit("bo", ITEM)
    assert visitors() == 2
    api.call("DELETE", "/v1/users", user="ann")
    assert visitors() == 1
