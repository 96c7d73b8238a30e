"""What a list holds, and how soon it changes."""

import pytest

from tests.support import traffic
from tests.support.clients import wait_for
from tests.support.traffic import page, topic_of


def topics(items):
    return {topic_of(item) for item in items}


def test_the_very_next_list_follows_a_newcomers_visit(fitted):
    assert fitted.get("/v1/recommendations", user="new")["source"] == "popular"
    fitted.visit("new", page("jazz", 0))
    answer = fitted.get("/v1/recommendations", user="new")
    items, scores = zip(*((link["item"], link["score"]) for link in answer["items"]), strict=True)
    assert (answer["source"], answer["model"]) == ("personal", fitted.status()["model"])
    assert len(items) == 10
    assert topics(items) == {"jazz"}
    assert page("jazz", 0) not in items
    assert list(scores) == sorted(scores, reverse=True)


@pytest.mark.parametrize("fields", [{}, {"rating": 5}, {"type": "dislike"}])
def test_what_a_user_acts_on_leaves_their_cached_list_with_no_worker(fitted, fields):
    first = fitted.links(user="u0")[0]
    wait_for(lambda: fitted.get("/v1/users", user="u0")["cached"]["list"])
    fitted.record([{"user": "u0", "item": first} | fields])
    assert first not in fitted.links(user="u0", n=200)


def test_a_cached_list_is_the_one_that_was_ranked(fitted):
    ranked = fitted.links(user="u0", n=60)
    wait_for(lambda: fitted.get("/v1/users", user="u0")["cached"]["list"])
    assert fitted.links(user="u0", n=60) == ranked


def test_a_fold_in_caches_features_for_all_and_lists_for_those_who_ask(fitted):
    fitted.links(user="u0")
    wait_for(lambda: fitted.get("/v1/users", user="u0")["cached"]["list"])
    fitted.record([{"user": user, "item": page("bread", 1)} for user in ("u0", "u1")])
    inline = fitted.get("/v1/users", user="u0")
    assert (inline["cached"], fitted.status()["backlog"]) == ({"features": False, "list": False}, 2)
    fitted.fold_in()
    folded = fitted.get("/v1/users", user="u0")
    assert folded["cached"] == {"features": True, "list": True}
    assert folded["features"] == pytest.approx(inline["features"], abs=1e-3)
    assert fitted.get("/v1/users", user="u1")["cached"] == {"features": True, "list": False}


@pytest.mark.parametrize("with_model", [False, True])
def test_a_list_holds_all_that_is_eligible(api, with_model):
    api.visit("ann", *"abcd")
    api.visit("bo", *"abcdef")
    if with_model:
        api.refit()
    assert sorted(api.links(user="ann", n=10)) == ["e", "f"]


@pytest.mark.parametrize(
    "pairs", [[], ["ax"], ["av", "bw", "cx", "dy", "ez"]], ids=["none", "one", "disjoint"]
)
def test_lists_answer_after_a_refit_on_next_to_nothing(api, pairs):
    api.record([{"user": user, "item": item} for user, item in pairs])
    api.refit()
    others = {item for user, item in pairs if user != "a"}
    for method in ("blend", "svd", "neighbours"):
        answer = api.get("/v1/recommendations", user="a", method=method)
        assert {link["item"] for link in answer["items"]} == others
        assert all(isinstance(link["score"], float) for link in answer["items"])
    for route in ("popular", "onboarding", "similar", "search"):
        query = {"similar": {"item": "unknown"}, "search": {"q": "x"}}.get(route, {})
        assert len(api.links(route, **query)) == (0 if route == "search" else len(pairs))


def test_a_history_of_items_that_the_model_does_not_know_gets_a_full_list(fitted):
    fitted.visit("new", "fresh", "fresher")
    assert len(fitted.links(user="new", n=50)) == 50
    assert len(fitted.links(history=["never seen"], n=50)) == 50


def test_a_long_history_is_left_out_whole(api):
    api.record([{"user": "other", "item": f"i{n}"} for n in range(1205)])
    api.record([{"user": "heavy", "item": f"i{n}"} for n in range(1200)])
    api.refit()
    assert sorted(api.links(user="heavy")) == [f"i{n}" for n in range(1200, 1205)]


def test_a_new_page_is_recommended_without_a_refit(fitted):
    for n in range(12):
        fitted.visit(f"reader{n}", page("jazz", 0), page("jazz", "new"))
    fitted.visit("new", page("jazz", 0))
    assert page("jazz", "new") in fitted.links(user="new", n=3)


def test_reloads_do_not_make_a_page_trend(api):
    api.record([{"user": f"v{n}", "item": "read"} for n in range(3)])
    api.visit("keen", *["reloaded"] * 1000)
    api.visit("keen", "reloaded")
    assert api.links("popular") == ["read", "reloaded"]


def test_one_visitor_who_opens_everything_does_not_wash_the_trends_out(api):
    api.record([{"user": f"v{n}", "item": "read"} for n in range(10)])
    api.visit("crawler", *(f"i{n}" for n in range(50_000)))
    for _ in range(2):
        assert api.links("popular")[0] == "read"
        assert api.get("/v1/items", item="i49999")["visitors"] == 1
        api.site.store.jobs.request_recount()
        api.recount()


def test_the_page_being_read_steers_a_list_and_history_stands_in_for_a_user(fitted):
    before = fitted.status()["events"]
    for query in ({"item": page("birds", 1)}, {"history": [page("birds", 1), page("birds", 2)]}):
        items = fitted.links(**query)
        assert topics(items) == {"birds"}
        assert page("birds", 1) not in items
    assert "birds" in topics(fitted.links(user="u0", item=page("birds", 1), n=30))
    assert fitted.status()["events"] == before


def test_include_seen_allows_visited_items_but_not_disliked_ones(fitted):
    fitted.visit("new", page("jazz", 0), page("jazz", 1))
    fitted.record([{"user": "new", "item": page("jazz", 2), "type": "dislike"}])
    items = fitted.links(user="new", include_seen="true", n=200)
    assert len(items) == 79
    assert page("jazz", 2) not in items
    assert page("jazz", 0) in items[:25]


def test_explain_names_the_users_own_items(fitted):
    fitted.visit("new", page("jazz", 0), page("chess", 0))
    for link in fitted.get("/v1/recommendations", user="new", explain="true")["items"]:
        assert link["because"][0] == page(topic_of(link["item"]), 0)


def test_diversity_trades_score_for_variety(fitted):
    history = [page("chess", 0), *(page("jazz", n) for n in range(6))]
    plain, varied = (fitted.links(history=history, n=5, diversity=d) for d in (0, 1))
    assert varied[0] == plain[0]
    assert len(topics(varied)) > len(topics(plain))


def test_similar_items_and_their_fallback(fitted):
    answer = fitted.get("/v1/similar", item=page("chess", 3))
    items = [link["item"] for link in answer["items"]]
    assert (answer["source"], topics(items)) == ("similar", {"chess"})
    assert page("chess", 3) not in fitted.links("similar", item=page("chess", 3), n=200)
    fitted.visit("u0", "newer than the model")
    answer = fitted.get("/v1/similar", item="newer than the model")
    assert (answer["source"], len(answer["items"])) == ("popular", 10)


def test_a_group_gets_what_no_member_hates(api):
    api.record(traffic.ratings())
    rate = [("ann", "jazz", 5), ("ann", "chess", 5), ("ann", "birds", 1), ("ann", "bread", 1)]
    rate += [("bo", "jazz", 5), ("bo", "chess", 1), ("bo", "birds", 5), ("bo", "bread", 1)]
    api.refit()
    api.record([{"user": u, "item": page(t, n), "rating": r} for u, t, r in rate for n in range(4)])
    items = api.links(users=["ann", "bo"], n=5)
    assert topics(items) == {"jazz"}
    assert not {page("jazz", n) for n in range(4)} & set(items)


def test_the_best_rated_are_not_led_by_a_single_five(api):
    api.record([{"user": f"v{n}", "item": "good", "rating": 4 + n % 2} for n in range(30)])
    api.record([{"user": f"v{n}", "item": "poor", "rating": 1 + n % 2} for n in range(40)])
    api.record([{"user": "v0", "item": "lucky", "rating": 5}, {"user": "v0", "item": "unrated"}])
    api.refit()
    assert api.links("popular", by="rating") == ["good", "lucky", "poor", "unrated"]
    assert api.links("popular")[0] == "poor"


@pytest.mark.parametrize("method", ["svd", "neighbours"])
def test_the_thesiss_methods_are_served(fitted, method):
    fitted.visit("new", page("bread", 0), page("bread", 1), page("bread", 2))
    assert topics(fitted.links(user="new", method=method, n=5)) == {"bread"}


def test_a_fixed_share_of_visitors_gets_popular_links(fitted):
    fitted.configure(control_share=0.3)

    def control():
        answers = (fitted.get("/v1/recommendations", user=f"u{n}") for n in range(200))
        return [answer["source"] == "popular" for answer in answers]

    first = control()
    assert 30 < sum(first) < 90
    assert control() == first


def test_only_lists_that_depend_on_no_user_may_be_stored(fitted):
    def policy(path, **query):
        return fitted.request("GET", path, **query).headers["Cache-Control"]

    assert policy("/v1/recommendations", user="u0") == "private, no-store"
    assert policy("/v1/popular", user="u0") == policy("/v1/status") == "private, no-store"
    assert "no-store" not in policy("/v1/popular")
