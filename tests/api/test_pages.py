"""The rules for URLs, and for which pages are withheld."""

from eigenlink.events import Event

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
    api.site.record(api.site.check([Event("ann", "https://example.org/b")]))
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
