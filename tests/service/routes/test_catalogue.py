"""Listing items, and what their words do."""

from tests.support.traffic import TOPICS, page

WORDS = {
    "jazz": "saxophone trumpet swing improvisation",
    "chess": "gambit endgame bishop opening",
    "birds": "warbler migration plumage nest",
    "bread": "sourdough flour crust oven",
}


def with_words(api):
    api.put(
        *(
            {"item": page(topic, n), "title": f"{WORDS[topic].split()[n % 4]} notes {n}"}
            | {"text": WORDS[topic]}
            for topic in TOPICS
            for n in range(20)
        )
    )


def test_fields_left_out_stay_and_null_clears(api):
    fields = {"title": "T", "text": "words", "image": "/i.png", "tags": ["x"], "boost": 2.5}
    api.put({"item": "a", "published": "2026-01-01"} | fields)
    api.put({"item": "a", "hidden": True, "image": None})
    item = api.get("/v1/items", item="a")
    assert item.items() >= (fields | {"image": None, "published": 1_767_225_600}).items()
    assert (item["hidden"], item["withheld"]) == (True, "it is hidden")


def test_a_bad_row_is_refused_and_the_others_are_kept(api):
    rows = [{"item": "a", "image": "javascript:alert(1)"}, {"item": "b"}, {"item": "c", "tag": []}]
    answer = api.call("PUT", "/v1/items", rows)
    assert (answer["accepted"], [row["index"] for row in answer["rejected"]]) == (1, [0, 2])
    assert api.request("PUT", "/v1/items", rows[:1]).status == 400


def test_all_items_can_be_paged_through(api):
    api.visit("ann", *"abcde")
    api.call("DELETE", "/v1/items", item="c")
    first = api.get("/v1/items", n=3)
    second = api.get("/v1/items", n=3, cursor=first["next"])
    assert [item["item"] for item in first["items"] + second["items"]] == list("abde")
    assert second["next"] is None


def test_a_deleted_item_stays_gone_until_it_is_listed_again(api):
    api.put({"item": "a", "title": "Old", "text": "old words"})
    api.call("DELETE", "/v1/items", item="a")
    api.record([{"user": "ann", "item": "a", "title": "Said"}])
    api.refit()
    assert api.request("GET", "/v1/items", item="a").status == 404
    assert api.links("popular") == api.links("search", q="old") == []
    api.put({"item": "a"})
    assert api.links("popular") == ["a"]
    assert api.get("/v1/items", item="a")["title"] is None


def test_an_event_may_bring_a_title_and_the_catalogues_wins(api):
    api.record([{"user": "ann", "item": "a", "title": "Said", "published": "2026-01-01"}])
    assert api.get("/v1/items", item="a")["title"] == "Said"
    api.put({"item": "a", "title": "Listed"})
    api.record([{"user": "ann", "item": "a", "title": "Said again"}])
    item = api.get("/v1/items", item="a")
    assert (item["title"], item["published"]) == ("Listed", 1_767_225_600)


def test_a_boost_holds_on_the_next_read(fitted):
    first, outsider = fitted.links(user="u0")[0], page("bread", 7)
    fitted.put({"item": outsider, "boost": 1_000_000}, {"item": first, "boost": 0})
    for route in ("recommendations", "popular"):
        items = fitted.links(route, user="u0")
        assert items[0] == outsider
        assert first not in items


def test_an_item_with_words_and_no_visits_reaches_those_whom_it_suits(fitted):
    with_words(fitted)
    fitted.refit()
    fitted.put({"item": "/new", "title": "Sourdough crust from a home oven"})
    assert "/new" in fitted.links(user="u3", n=15)
    assert "/new" not in fitted.links(user="u0", n=15)[:-1]  # the last may go to any new item
    answer = fitted.get("/v1/similar", item="/new", n=5)
    assert answer["source"] == "text"
    assert all("/bread/" in link["item"] for link in answer["items"])


def test_search_finds_words_in_any_script_before_and_after_a_refit(api):
    titles = {"ja": "東京の美味しいラーメン屋", "ru": "История Москвы", "fr": "Crème brûlée facile"}
    api.put(*({"item": item, "title": title} for item, title in titles.items()))
    for _ in range(2):
        for words, item in {"ラーメン": "ja", "москвы": "ru", "creme brulee": "fr"}.items():
            assert api.links("search", q=words) == [item]
        api.refit()
    api.put({"item": "fr", "title": "Tarte Tatin"})
    assert (api.links("search", q="creme"), api.links("search", q="tatin")) == ([], ["fr"])


def test_search_is_personal_where_a_user_is_given(fitted):
    with_words(fitted)
    for user, topic in enumerate(TOPICS):
        assert f"/{topic}/" in fitted.links("search", q="notes", user=f"u{user}")[0]
