"""The rules for URLs, and for which pages are withheld."""

import time

import pytest

from eigenlink.domain.events import Event
from eigenlink.operations import ingest
from eigenlink.operations.retention import prune

ROUTES = [("recommendations", {"user": "u0"}), ("popular", {}), ("onboarding", {})]


def open_by(api, visitors, *pages):
    api.record([{"user": f"v{n}", "item": page} for n in range(visitors) for page in pages])


def test_spellings_of_a_url_are_one_item(api):
    page = "https://example.org/a?id=1"
    spellings = ["HTTPS://Example.ORG:443/a?id=1#top", f"{page}&utm_source=x&fbclid=y"]
    api.visit("ann", page, *spellings, "https://ann:secret@example.org/a?gclid=z&id=1")
    assert {event["item"] for event in api.events_of("ann")} == {page}
    assert api.get("/v1/items", item=spellings[0])["item"] == page
    api.visit("ann", "https://example.org/A?id=1", "http://example.org/a?id=1", f"{page}&id=2")
    assert api.status()["items"] == 4


OWN = ["https://www.example.org/a/", "http://example.org/a", "https://example.org/a/index.html"]


def test_on_the_sites_own_origins_more_spellings_are_one(api):
    api.configure(allowed_origins=["https://example.org"])
    api.record([{"user": f"v{n}", "item": spelling} for n, spelling in enumerate(OWN)])
    assert api.status()["items"] == 1
    assert api.links("popular") == OWN[:1]


def test_spellings_stored_before_the_origin_was_named_become_one(api):
    api.record([{"user": f"v{n}", "item": spelling} for n, spelling in enumerate(OWN)])
    api.put({"item": OWN[1], "title": "A", "hidden": True})
    api.configure(allowed_origins=["https://example.org"])
    api.recount()
    found = api.get("/v1/items", item=OWN[2])
    assert (found["item"], found["title"], found["visitors"]) == (OWN[0], "A", 3)
    assert api.links("popular") == []
    api.put({"item": OWN[2], "hidden": False})
    assert api.links("popular") == OWN[:1]
    assert api.links(user="v2") == []


def test_one_person_is_one_visitor_whatever_the_spellings(api):
    api.visit("bo", OWN[0])
    api.visit("ann", OWN[1])
    api.configure(allowed_origins=["https://example.org"])
    api.recount()
    api.visit("ann", OWN[1])
    assert api.get("/v1/items", item=OWN[0])["visitors"] == 2
    # A second process stores a page, and the first has not heard of it.
    ingest.record(api.site, ingest.check(api.site, [Event("ann", "https://example.org/b")]))
    api.visit("ann", "https://www.example.org/b/")
    assert api.get("/v1/items", item="https://example.org/b")["visitors"] == 1


def test_a_private_link_and_the_login_page_are_never_shown(fitted):
    private, login = "https://example.org/reset?token=abc", "https://example.org/login"
    shared = "https://example.org/draft?v=2"
    fitted.visit("u1", *[private, shared] * 300)
    fitted.record([{"user": f"u{n}", "item": login} for n in range(1, 200)])
    for _ in range(2):
        for route, query in [*ROUTES, ("similar", {"item": fitted.links("popular")[0]})]:
            assert not {private, login, shared} & set(fitted.links(route, n=200, **query))
        assert fitted.links(user="u0", among=[private, login, shared]) == []
        fitted.refit()
    assert "exclude_patterns" in fitted.get("/v1/items", item=login)["withheld"]
    assert "1 of the 3 visitors" in fitted.get("/v1/items", item=shared)["withheld"]


def test_a_page_shows_with_its_third_visitor_and_a_short_list_says_why(api):
    open_by(api, 2, "/a")
    answer = api.get("/v1/popular")
    assert answer["items"] == []
    assert "1 more page is withheld" in answer["note"]
    open_by(api, 3, "/a")
    assert api.links("popular") == ["/a"]
    assert "note" not in api.get("/v1/popular")


def test_a_listed_page_is_not_withheld(api):
    api.put({"item": "/login"}, {"item": "/new"})
    assert set(api.links("popular")) == {"/login", "/new"}


def test_hiding_a_private_page_and_back_does_not_list_it(api):
    open_by(api, 1, "/private")
    api.put({"item": "/private", "hidden": True}, {"item": "/unseen", "hidden": True})
    api.put({"item": "/unseen", "hidden": False})
    api.put({"item": "/private", "hidden": False}, {"item": "/new", "hidden": False})
    assert api.links("popular") == ["/new"]


def test_settings_that_withhold_hold_on_the_next_read(api):
    open_by(api, 3, "/a", "/drafts/b", "plain")
    api.configure(exclude_patterns=["/drafts"])
    assert set(api.links("popular")) == {"/a", "plain"}
    api.configure(min_visitors=4)
    assert api.links("popular") == ["plain"]
    api.configure(catalogue_only=True)
    api.put({"item": "/drafts/b"})
    assert api.links("popular") == ["/drafts/b"]


SESSION = "0123456789abcdef0123456789abcdef"


@pytest.mark.parametrize("origin", ["https://example.org", ""])
@pytest.mark.parametrize(
    "spellings",
    [
        ["/caf%C3%A9", "/caf%c3%a9", "/café"],
        ["/~docs", "/%7Edocs", "/%7edo%63s"],
        ["/Jazz_(music)", "/Jazz_%28music%29", "/Jazz%5F(music)"],
        ["/find?for=a+b", "/find?for=a%20b", "/find?%66or=a+b"],
        ["/t?id=7", f"/t?id=7&PHPSESSID={SESSION}", f"/t?sid={SESSION}&id=7"],
        ["/t?id=7", "/t;jsessionid=0123456789ABCDEF?id=7", "/t?CFID=12&id=7&CFTOKEN=34"],
        ["/t.aspx", f"/(S({SESSION[:24]}))/t.aspx", f"/t.aspx?ASPSESSIONIDQQ={SESSION}"],
    ],
)
def test_encodings_and_sessions_make_no_page_of_their_own(api, origin, spellings):
    api.record([{"user": f"v{n}", "item": origin + path} for n, path in enumerate(spellings)])
    assert (api.status()["items"], api.links("popular")) == (1, [origin + spellings[0]])


def test_what_chooses_a_page_stays(api):
    paths = "/t", "/t?sid=7", "/t?session_id=keynote-of-the-year-2026", "/t;v=2", "/a/b", "/a%2Fb"
    pages = [f"https://example.org{path}" for path in (*paths, "/t?a=1%26b", "/t?a=1&b")]
    open_by(api, 3, *pages)
    assert sorted(api.links("popular")) == sorted(pages)


def test_an_event_counts_once_though_its_page_has_since_been_joined_to_another(api):
    api.visit("bo", OWN[0])
    events = [{"user": "ann", "item": OWN[1], "time": 1_767_225_600 + n} for n in range(300)]
    api.record(events)
    api.configure(allowed_origins=["https://example.org"])
    api.record(events)
    assert len(api.events_of("ann")) == 300


def test_tags_compare_without_regard_to_case_and_keep_their_spelling(api):
    api.put(*({"item": f"/{n}", "tags": [tag]} for n, tag in enumerate(["Jazz", "jazz", "CAFÉ"])))
    assert sorted(api.links("popular", tag="JAZZ")) == ["/0", "/1"]
    assert (
        api.links("popular", not_tag="jazz") == api.links("popular", any_tag="cafe\u0301") == ["/2"]
    )
    assert api.get("/v1/items", item="/0")["tags"] == ["Jazz"]


def test_an_items_age_stands_when_its_early_visits_go(api):
    then = int(time.time()) - 100 * 86_400
    old = [
        {"user": f"old{n}", "item": page, "time": then} for n in range(3) for page in ("/a", "/b")
    ]
    api.record([*old, {"user": "old0", "item": "/private", "time": then}])
    api.record([{"user": "first", "item": "/c", "type": "bookmark", "time": then}])
    open_by(api, 3, "/a", "/c", "/new")
    api.configure(retention_days=30, max_age=10)
    assert prune(api.site) == 7
    api.call("DELETE", "/v1/users", user="first")
    open_by(api, 3, "/b")
    api.refit()
    assert api.links("popular") == ["/new"]
    for page in ("/a", "/b", "/c"):
        found = api.get("/v1/items", item=page)
        assert (found["first_seen"], found["withheld"]) == (
            then,
            "it is 100 days old, and max_age is 10",
        )
    assert api.request("GET", "/v1/items", item="/private").status == 404


def test_every_reason_for_withholding_is_given(api):
    open_by(api, 1, "/drafts/a")
    api.configure(exclude_patterns=["/login", "/drafts"], catalogue_only=True)
    api.put({"item": "/drafts/a", "hidden": True})
    reasons = api.get("/v1/items", item="/drafts/a")["withheld"].split("; ")
    assert reasons[::2] == ["it is hidden", "it matches /drafts in exclude_patterns"]
    assert len(reasons) == 4
