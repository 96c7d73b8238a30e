"""The Settings and Set-up pages, and what they tell an owner who has read no docs."""

import html
import time

import pytest

from tests.service.dashboard.owner import Owner, form_in, words
from tests.support.traffic import page

SAVE = "Save settings"


def test_a_stale_tab_changes_only_what_was_edited_in_it(api, owner):
    api.configure(exclude_patterns=["/a", "/b"], event_weights={"buy": 5, "share": 2})
    form = owner.fill(
        "settings",
        SAVE,
        max_age="30",
        exclude_patterns="/b\n/c",
        event_weights="buy = 6\nshare = 2",
    )
    meanwhile = api.configure(
        min_visitors=7,
        auto_refit=False,
        allowed_origins=["https://example.org"],
        exclude_patterns=["/a", "/b", "/private"],
        event_weights={"buy": 5, "share": 3},
    )
    owner.send(form)
    assert api.get("/v1/settings") == meanwhile | {
        "max_age": 30,
        "exclude_patterns": ["/b", "/private", "/c"],
        "event_weights": {"buy": 6, "share": 3},
    }


def test_the_owners_patterns_stand_apart_from_the_built_in_ones(api, owner):
    built_in = api.get("/v1/settings")["exclude_patterns"]
    assert owner.fill("settings", SAVE).fields["exclude_patterns"] == ""
    owner.send(owner.fill("settings", SAVE, exclude_patterns="/staff"))
    assert api.get("/v1/settings")["exclude_patterns"] == [*built_in, "/staff"]
    owner.send(owner.fill("settings", SAVE, built_in_patterns="\n".join(built_in[1:])))
    assert api.get("/v1/settings")["exclude_patterns"] == [*built_in[1:], "/staff"]


def test_a_corrected_form_still_changes_only_what_was_edited(api, owner):
    form = owner.fill("settings", SAVE, max_age="soon")
    meanwhile = api.configure(min_visitors=7)
    owner.send(form_in(owner.send(form), SAVE, max_age="9"))
    assert api.get("/v1/settings") == meanwhile | {"max_age": 9}


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        ("event_weights", "buy = 1\nadd to cart = 2", "'add to cart = 2' will not do"),
        ("event_weights", "buy = 500", "between -100 and 100"),
        ("event_weights", "buy", "such as share = 3"),
        ("allowed_origins", "*.example.org", "such as https://example.org"),
        ("exclude_patterns", "/" * 301, "at most 300 characters"),
        ("exclude_patterns", "\n".join(f"/{n}" for n in range(999)), "up to 250 patterns"),
        ("min_visitors", "2.5", "a whole number"),
        ("min_visitors", "", "An empty field will not do"),
        ("max_age", "0", "above 0"),
        ("retention_days", "nan", "a number of days"),
        ("control_share", "150", "a percentage from 0 to 100"),
        ("rating_scale", "1-5", "such as 1 to 5"),
        ("rating_scale", "5 to 1", "the lowest rating and then the highest"),
    ],
    ids=lambda value: value[:20],
)
def test_a_wrong_value_is_explained_in_plain_words(api, owner, name, text, said):
    before = api.get("/v1/settings")
    answer = owner.send(owner.fill("settings", SAVE, catalogue_only="on", **{name: text}))
    assert (answer.status_code, api.get("/v1/settings")) == (400, before)
    assert said in words(answer)
    assert not any(jargon in words(answer) for jargon in ("Expected", "regex", "$."))


def test_a_shorter_retention_says_how_much_it_deletes_and_asks_first(api, owner):
    days_ago = (0, 1, 4, 5, 6)
    api.record([{"user": "ann", "item": n, "time": time.time() - n * 86_400} for n in days_ago])
    api.record([{"user": "ann", "item": "kept", "rating": 5, "time": 1e9}])
    question = owner.send(owner.fill("settings", SAVE, retention_days="3", min_visitors="5"))
    assert "deletes 3 of your 6 events" in words(question)
    assert form_in(owner.send(form_in(question, "No, go back")), SAVE).fields["min_visitors"] == "5"
    assert api.get("/v1/settings")["retention_days"] is None
    owner.send(form_in(question, "Save, and delete 3 events"))
    assert api.get("/v1/settings").items() >= {"retention_days": 3, "min_visitors": 5}.items()
    assert "Saved" in words(owner.send(owner.fill("settings", SAVE, retention_days="4.5")))


def test_a_pattern_over_listed_pages_says_so_and_offers_to_hide_or_unlist_them(api, owner):
    api.put(*({"item": page("staff", n)} for n in range(4)), {"item": page("jazz", 1)})
    answer = owner.send(owner.fill("settings", SAVE, exclude_patterns="/staff"))
    assert "4 matching pages are in your catalogue, and still shown" in words(answer)
    assert "It matches /staff" in owner.read("item", item=page("staff", 0))
    for button, left in (("Unlist", [1, 2, 3]), ("Hide<", [2, 3]), ("Hide all 2", [])):
        answer = owner.send(form_in(answer, button))
        assert set(api.links("popular")) == {page("jazz", 1), *(page("staff", n) for n in left)}
    assert "4 matching pages are kept out" in words(answer)


def test_a_pattern_that_matches_nothing_says_why(api, owner):
    answer = owner.send(owner.fill("settings", SAVE, exclude_patterns="staff\n^/a\n/stafff"))
    assert words(answer).count("can never match") == 2
    assert "/stafff It matches none of the pages seen so far" in words(answer)
    assert "staff can never match: it must start with /" in owner.read("settings")


def test_every_reason_why_an_item_is_withheld_comes_with_a_way_to_mend_it(api, owner):
    item = page("staff", 1)
    api.record([{"user": "ann", "item": item, "time": time.time() - 40 * 86_400}])
    api.configure(max_age=30, exclude_patterns=["/staff"], catalogue_only=True)
    shown = owner.get("item", item=item)
    for reason, setting in (
        ("40 days old", "max_age"),
        ("matches /staff", "exclude_patterns"),
        ("is not listed", "catalogue_only"),
        ("1 of the 3 visitors", "min_visitors"),
    ):
        assert reason in words(shown)
        assert reason in api.get("/v1/items", item=item)["withheld"]
        assert f'href="/dashboard/settings#{setting}"' in shown.text
    listed = owner.send(form_in(shown, "Add to catalogue"))
    assert "No list shows this item It is 40 days old" in words(listed)
    assert "example.org/staff/1" in owner.read("items", withheld=1)
    owner.send(form_in(listed, "Unlist it"))
    assert not api.get("/v1/items", item=item)["listed"]


@pytest.mark.parametrize(
    ("signed_in_at", "origin", "is_usable"),
    [
        ("http://localhost:8000", "https://example.org", False),
        ("http://127.0.0.1:8000", "http://example.org", False),
        ("https://[::1]", "https://example.org", False),
        ("https://192.168.1.5", "https://example.org", False),
        ("https://api:8000", "https://example.org", False),
        ("http://links.example.org", "https://example.org", False),
        ("https://links.example.org", "https://example.org", True),
        ("http://localhost:8000", "http://localhost:3000", True),
    ],
)
def test_the_snippet_never_points_where_visitors_cannot_reach(api, signed_in_at, origin, is_usable):
    api.configure(allowed_origins=[origin])
    client = api.app.test_client()
    client.post(f"{signed_in_at}/dashboard/sign-in", data={"key": api.key})
    text = html.unescape(client.get(f"{signed_in_at}/dashboard/setup").text)
    assert (f'src="{signed_in_at}/eigenlink.js"' in text) == is_usable
    assert ("at what address do visitors reach" in text) != is_usable


def test_the_public_address_is_asked_for_once(api, owner):
    refused = owner.send(owner.fill("setup", "Use this address", address="no such place"))
    assert "is not a web address" in words(refused)
    owner.send(owner.fill("setup", "Use this address", address=" links.example.org/dashboard/keys"))
    text = Owner(api.app, api.key).read("setup")
    assert '<script src="https://links.example.org/eigenlink.js" data-key=' in text
    assert "at what address" not in text
