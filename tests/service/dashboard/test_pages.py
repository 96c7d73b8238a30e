import re
import time

import numpy as np
import pytest
from msgspec.structs import replace

from eigenlink.demo.directory import LINKS, is_demo
from eigenlink.domain.fits import Fit, HoldoutScores
from eigenlink.models.tsne import tsne, ward_clusters
from eigenlink.operations.back_fill_stats import write_day
from eigenlink.operations.status import status_of
from eigenlink.storage.fits import Fits
from eigenlink.storage.histories import Histories
from eigenlink.storage.keyspace import Keyspace
from eigenlink_service.dashboard.views import health, setup
from eigenlink_service.dashboard.wiring import PAGES
from tests.service.dashboard.owner import words
from tests.support.traffic import TOPICS, page


@pytest.mark.parametrize("items", [0, 1, 3])
def test_every_page_opens_on_a_nearly_empty_site(api, owner, items):
    if items:
        api.visit("ann", *map(str, range(items)))
        api.refit()
    for path in PAGES:
        if items or path != "/item":
            query = {"item": "0", "user": "ann"} if items else {}
            assert "Sign out" in owner.read(path[1:], **query)


def test_looking_counts_no_list_as_shown(fitted, owner):
    for path in PAGES:
        owner.read(path[1:], item=page("jazz", 1), user="u0")
    assert fitted.get("/v1/stats")["shown"] == 0


def test_the_checklist_turns_green_and_gives_way_to_the_overview(api, owner, public):
    assert owner.read().count("(done)") == 0
    assert f'data-key="{public.key}" data-consent="wait"' in owner.read()
    public.request("POST", "/v1/events", {}, {"Origin": "https://blog.example"})
    assert "https://blog.example was turned away" in owner.read()
    owner.post("origins", origin=" Example.org/about?x=1 ")
    assert api.get("/v1/settings")["allowed_origins"] == ["https://example.org"]
    assert owner.read().count("(done)") == 1
    api.visit("ann", "a", "b")
    assert owner.read().count("(done)") == 3
    api.refit()
    assert owner.read("setup").count("(done)") == 4
    assert "Most visited lately" in owner.read()


def test_the_snippet_names_a_rating_scale_that_is_not_the_default(api, owner):
    assert "data-scale" not in owner.read("setup")
    api.configure(rating_scale=[0, 10])
    assert 'data-scale="0 10"' in owner.read("setup")


def test_the_days_until_memory_is_full(fitted, owner, monkeypatch):
    for days_ago in range(1, 8):
        write_day(fitted.site, days_ago, 10, [], 80_000_000 - days_ago * 1_000_000)
    memory = {"used_memory": "80000000", "maxmemory": "100000000"}
    monkeypatch.setattr(Keyspace, "info", lambda self, section: memory)
    text = owner.read()
    assert "grows by 1 MB a day. At that rate it is full in 20 days" in text
    assert "Memory is running out" in text


def test_clicks_say_what_can_be_told(api, owner):
    assert "Compare on 10%" in owner.read("clicks")
    owner.post("settings", control_share="50")
    assert "Too little data to tell" in owner.read("clicks")
    write_day(api.site, 1, 0, [(f"u{n}", "side", True) for n in range(500)])
    text = owner.read("clicks", days=7)
    assert "No clear difference" in text
    assert "side 500 500 100%" in text


def test_models_are_refitted_rolled_back_and_explained(fitted, owner):
    first = fitted.status()["model"]
    owner.post("models/refit")
    assert "A refit is running" in owner.read("models")
    fitted.refit()
    assert fitted.status()["model"] != first
    owner.post("models/rollback")
    assert fitted.status()["model"] == first
    fit = Fit("refused", time.time(), reason="It is worse.", holdout=HoldoutScores(0.3, 0.2, 100))
    fitted.site.store.fits.add(fit)
    assert re.search("Discarded Worse It is worse.* The first model", owner.read("models"))
    assert "It is worse. The last good one serves" in owner.read()


def test_a_visitor_is_shown_as_the_api_sees_them_and_erased(fitted, owner):
    text = owner.read("visitors", user="u0")
    offered, done = text.split("What they did")
    assert fitted.links(user="u0")[0].removeprefix("https://") + " because of" in offered
    assert all(event["item"].removeprefix("https://") in done for event in fitted.events_of("u0"))
    owner.post("visitors/erase", {"user": "u0"})
    assert fitted.events_of("u0") == []
    assert "Nothing is held" in owner.read("visitors", user="u0")


def test_a_long_history_is_counted_without_being_read(api, owner, monkeypatch):
    api.record([{"user": "ann", "item": n % 50} for n in range(2345)])
    assert "2,345 events held" in owner.read("visitors", user="ann")
    monkeypatch.delattr(Histories, "sealed")
    assert "2,345" in owner.read("visitors")


def test_items_are_found_hidden_and_boosted(fitted, owner):
    item = page("jazz", 3)
    fitted.put({"item": item, "title": "Modal Scales"})
    assert "jazz/3" in owner.read("items", q="scales JAZZ")
    assert "No item matches" in owner.read("items", q="scales chess")
    assert "/dashboard/item?" in owner.get("items", q=f"{item}?utm_source=x").location
    owner.post("item/adjust", {"item": item}, boost="1000")
    assert fitted.links("popular")[0] == item
    owner.post("item/adjust", {"item": item}, hidden="true")
    assert item not in fitted.links("popular", n=200)
    assert "No list shows this item It is hidden" in owner.read("item", item=item)
    assert owner.read("items", withheld=1).count("example.org") == 1


def test_hiding_a_private_page_and_back_does_not_publish_it(api, owner):
    item = {"item": "/private\nlink"}
    api.visit("ann", item["item"])
    for hidden in ("true", "false"):
        assert owner.post("item/adjust", item, hidden=hidden).status_code == 303
    assert api.links("popular") == []
    assert "1 of the 3 visitors" in owner.read("item", **item)
    owner.post("item/list", item)
    assert api.links("popular") == [item["item"]]


def test_settings_are_saved_whole_or_not_at_all(api, owner):
    form = {
        "rating_scale": "-1 to 1",
        "event_weights": "buy = 5\r\nshare=2.5",
        "control_share": "7",
        "auto_refit": "",
        "catalogue_only": ["", "on"],
        "max_age": "",
    }
    before = api.get("/v1/settings")
    refused = owner.post("settings", **form, retention_days="soon")
    assert "'soon' will not do. Give a number of days" in words(refused)
    assert "share=2.5" in refused.text
    assert api.get("/v1/settings") == before
    owner.post("settings", **form)
    assert api.get("/v1/settings") == before | {
        "rating_scale": [-1, 1],
        "event_weights": {"buy": 5, "share": 2.5},
        "control_share": 0.07,
        "auto_refit": False,
        "catalogue_only": True,
    }


def test_the_map_keeps_topics_apart(fitted, owner):
    dots = re.findall(r'%2F(\w+)%2F\d+".*?\n.*?cx="(\d+)" cy="(\d+)"', owner.get("map").text)
    assert len(dots) == 20 * len(TOPICS)
    topics, points = np.array(dots)[:, 0], np.array(dots)[:, 1:].astype(int)
    nearest = np.linalg.norm(points - points[:, None], axis=2).argsort()[:, 1]
    assert (topics[nearest] == topics).mean() > 0.9


@pytest.mark.parametrize("count", [0, 1, 2, 3, 40])
def test_items_that_are_all_alike_can_be_laid_out(count):
    vectors = np.full((count, 4), 0.5)
    points = tsne(vectors)
    assert points.shape == (count, 2)
    assert ((points >= 0) & (points <= 1)).all()
    assert (np.linalg.norm(points - points[:, None], axis=2) + np.eye(count) > 0.015).all()
    assert not ward_clusters(vectors, 1).any()


def test_a_tight_cluster_is_spread_so_that_each_item_can_be_clicked():
    vectors = np.eye(20).repeat(15, axis=0) + np.random.default_rng(0).normal(0, 0.01, (300, 20))
    points = tsne(vectors)
    assert (np.linalg.norm(points - points[:, None], axis=2) + np.eye(300)).min() > 0.012


def test_a_search_for_part_of_an_address_or_a_deleted_one_is_a_search(api, owner):
    api.visit("ann", page("jazz", 1), page("chess", 1))
    api.call("DELETE", "/v1/items", item=page("chess", 1))
    assert "example.org/jazz/1" in owner.read("items", q="https://")
    assert "No item matches" in owner.read("items", q=page("chess", 1))
    assert owner.get("items", q=page("jazz", 1)).location.startswith("/dashboard/item?")


@pytest.mark.parametrize("clicked", [False, True])
def test_the_chart_of_a_share_ends_at_a_whole(api, owner, clicked):
    write_day(api.site, 1, 1, [("ann", "side", clicked)])
    assert "Share that were clicked 100% 50% 0" in owner.read("clicks")


def test_the_overview_opens_as_its_model_is_discarded(fitted, owner, monkeypatch):
    monkeypatch.setattr(Fits, "recent", lambda self: [Fit("damaged", time.time(), reason="Bad")])
    assert "Model None" in owner.read()


def test_strangers_cannot_make_a_site_pass_for_the_demo(api, public):
    browser = {
        "User-Agent": "Mozilla/5.0 (X11; Linux x86_64; rv:130.0) Gecko/20100101 Firefox/130.0"
    }
    events = [{"user": "anon-" + "0" * 32, "item": item} for item in LINKS]
    for some in (events[:100], events[100:]):
        assert public.request("POST", "/v1/events", some, browser).body["accepted"] == len(some)
    assert not is_demo(api.sites.current(api.name))


def test_an_id_is_found_despite_what_was_pasted_along_with_it(api, owner):
    api.visit("ann", "sku-1", "https://example.org/café")
    api.visit("bo ", "a")
    api.visit("bo", "a", "b", "c")
    for typed, held in (("ann ", 2), ("\tann\u00a0\u200b", 2), ("bo ", 1), (" bo", 3)):
        assert re.search(f"{held} events? held", owner.read("visitors", user=typed))
    assert "Items like it" in owner.read("item", item="sku-1 ")
    assert "example.org/caf" in owner.read("items", q="café ")


def test_the_statuss_warnings_head_the_overview_and_the_checklist(fitted, owner, monkeypatch):
    def warned(store):
        return replace(status_of(store), warnings=["The disk is full."])

    for view in (health, setup):
        monkeypatch.setattr(view, "status_of", warned)
    assert "The disk is full. Events" in owner.read()
    assert "The disk is full. Give your site" in owner.read("setup")


def test_sales_are_shown_by_placement_and_by_who_reported_them(api, owner):
    api.put({"item": "a"})
    assert "Sales" not in owner.read("clicks")
    token = api.get("/v1/popular", placement="cart")["list"]
    api.record([{"user": "u", "item": "a", "list": token}])
    api.record([{"user": "u", "item": "a", "type": "purchase", "value": 1234.5}])
    text = owner.read("clicks")
    assert "as reported by your back end 1 item bought for 1,234.50" in text
    assert "cart 1 1,234.50" in text
    assert "browsers" not in text


def test_sources_are_added_and_removed(api, owner):
    assert "not a web address" in words(owner.post("sources", address="ftp://site.test"))
    owner.post("sources", address=" site.test/feed ")
    assert "Reading https://site.test/feed" in owner.read("sources")
    assert api.get("/v1/settings")["allowed_origins"] == ["https://site.test"]
    owner.send(owner.fill("sources", "Remove"))
    assert api.get("/v1/sources") == {"reading": False, "sources": []}
