"""An item's url, links, attributes, group, language and availability."""

import pytest

from tests.support.public import public_of

SHOP = "https://shop.example"
BOOT = {
    "item": "B-1",
    "title": "Boot",
    "url": f"{SHOP}/boot",
    "links": ["S-1", f"{SHOP}/care"],
    "attributes": {"price": 49.9, "sale": False, "sizes": ["S"], "none": [], "_cost": 20},
    "group": "boots",
    "language": "pt-BR",
    "available": True,
    "published": 1_700_000_000,
}


def test_every_field_is_read_back(api):
    api.put(BOOT)
    assert BOOT.items() <= api.get("/v1/items", item="B-1").items()


def test_details_keep_private_attributes_from_the_public_key(api):
    api.put(BOOT)
    (secret,) = api.get("/v1/popular", details="true")["items"]
    (public,) = public_of(api).get("/v1/popular", details="true")["items"]
    assert {
        name: value for name, value in BOOT.items() if name != "links"
    }.items() <= secret.items()
    assert "links" not in secret
    assert public["attributes"] == {"price": 49.9, "sale": False, "sizes": ["S"], "none": []}


def test_attributes_are_merged_by_key_and_null_clears(api):
    api.put({"item": "a", "attributes": {"x": 1, "y": 2}}, {"item": "a", "attributes": {"z": 3}})
    api.put({"item": "a", "attributes": {"x": None, "y": False}})
    assert api.get("/v1/items", item="a")["attributes"] == {"y": False, "z": 3}
    api.put({"item": "a", "attributes": None}, {"item": "a", "attributes": {"w": ""}})
    assert api.get("/v1/items", item="a")["attributes"] == {"w": ""}


@pytest.mark.parametrize(
    ("field", "value", "cause"),
    [
        ("url", "javascript:alert(1)", "not an http(s) URL"),
        ("url", "//elsewhere.example/", "not an http(s) URL"),
        ("language", "English (UK)", "BCP 47"),
        ("attributes", {"a": {"b": 1}}, "attributes"),
        ("attributes", {"a": [1]}, "attributes"),
        ("attributes", {f"b{n}": n for n in range(200)}, "the limit is 200"),
        ("links", [""], "links is empty"),
        ("group", "", "group is empty"),
    ],
)
def test_a_bad_field_is_named_and_changes_nothing(api, field, value, cause):
    api.put(BOOT)
    before = api.get("/v1/items", item="B-1")
    answer = api.request("PUT", "/v1/items", {"item": "B-1", "title": "New", field: value})
    assert answer.status == 400
    assert cause in answer.body["detail"]
    assert api.get("/v1/items", item="B-1") == before


@pytest.mark.parametrize("url", [f"{SHOP}/boot", "/boot"])
def test_a_url_means_its_item_in_earlier_and_later_events(api, url):
    api.configure(allowed_origins=[SHOP])
    for user in "abc":
        api.visit(user, f"{SHOP}/boot/")
    api.put(BOOT | {"url": url}, {"item": "S-1"})
    api.visit("a", f"{SHOP}/boot")
    api.visit("d", "https://www.shop.example/boot?utm_source=x")
    api.recount()
    assert [event["item"] for event in api.events_of("a")] == ["B-1", "B-1"]
    assert api.get("/v1/items", item=f"{SHOP}/boot")["visitors"] == 4
    assert api.links("popular") == ["B-1", "S-1"]
    assert api.links(user="b") == api.links("similar", item=f"{SHOP}/boot") == ["S-1"]


def test_a_page_is_an_item_again_when_no_url_names_it(api):
    api.visit("a", f"{SHOP}/boot")
    api.put(BOOT)
    api.put({"item": "B-1", "url": f"{SHOP}/new"})
    assert api.events_of("a")[0]["item"] == f"{SHOP}/boot"
    assert api.get("/v1/items", item=f"{SHOP}/new")["item"] == "B-1"


def test_visits_to_a_deleted_items_page_do_not_bring_it_back(api):
    api.put(BOOT)
    api.call("DELETE", "/v1/items", item="B-1")
    for user in "abc":
        api.visit(user, f"{SHOP}/boot")
    assert api.links("popular") == []


def test_what_is_unavailable_is_in_no_list_and_still_steers(api):
    api.put(
        {"item": "a", "title": "Red wool socks", "available": False},
        {"item": "b", "title": "Garden hose"},
        {"item": "c", "title": "Blue wool socks"},
    )
    api.refit()
    assert "a" not in api.links("popular")
    assert public_of(api).links("similar", item="a") == ["c", "b"]
    api.put({"item": "a", "available": True})
    assert "a" in api.links("popular")
