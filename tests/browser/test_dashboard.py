"""The dashboard in real Chromium, with hostile titles and ids."""

from urllib.parse import urlencode

from playwright.sync_api import expect

from eigenlink_service.dashboard.wiring import PAGES
from tests.service.dashboard.owner import HOSTILE
from tests.support import traffic
from tests.support.pages import Website, articles, serving

SCRIPT_ITEM = "javascript:alert(1)//" + HOSTILE


def test_the_first_run_turns_green_by_itself(api, tab, monkeypatch):
    monkeypatch.setenv("EIGENLINK_SOURCE_NETWORKS", "127.0.0.1")
    with serving(Website(articles())) as web:
        web.sitemap([*articles(), "/missing"])
        tab.get_by_label("Your site’s address").fill(web.origin)
        tab.get_by_role("button", name="Read my site").click()
        expect(tab.get_by_role("progressbar", name="Pages read")).to_be_visible()
        api.read_sources()
    expect(tab.locator(".steps .done")).to_contain_text("12 items from")
    tab.get_by_text("2 left out").click()
    expect(tab.get_by_text("It is missing (404 or 410).")).to_be_visible()
    api.refit()
    expect(tab.locator(".steps .links li")).to_have_count(5)
    tab.get_by_text("Visitors reach Eigenlink at another address").click()
    tab.get_by_label("Eigenlink’s public address").fill("links.example.org")
    tab.get_by_role("button", name="Use this address").click()
    expect(tab.get_by_role("status")).to_contain_text("points at that address")
    tab.get_by_label("Yes, wait for consent").check()
    key = api.get("/v1/settings")["public_key"]
    expect(tab.locator("pre:visible").first).to_have_text(
        f'<script src="https://links.example.org/eigenlink.js" data-key="{key}" '
        'data-consent="wait" async></script>'
    )
    api.visit("ann", "a", "b")
    expect(tab.locator(".steps .done")).to_have_count(4)


def test_hostile_text_stays_text_and_fits_a_phone(api, tab):
    api.record(traffic.visits(users=60, pages=8, each=4))
    api.record([{"user": f"u{n}", "item": SCRIPT_ITEM} for n in range(0, 60, 2)])
    api.visit(HOSTILE, SCRIPT_ITEM, traffic.page("jazz", 1))
    api.put({"item": SCRIPT_ITEM, "title": HOSTILE + "W" * 300, "tags": [HOSTILE], "text": HOSTILE})
    api.get("/v1/popular", placement=HOSTILE[:64])
    api.request("POST", "/v1/events", {"user": "ann", "item": "a", HOSTILE: 1})
    api.refit()
    tab.set_viewport_size({"width": 360, "height": 700})
    query = urlencode({"item": SCRIPT_ITEM, "user": HOSTILE, "q": "<img"})
    for path in PAGES:
        assert tab.goto(f"/dashboard{path}?{query}").ok
        assert tab.locator("main img, main script, [href^='javascript']").count() == 0
        assert tab.evaluate("document.documentElement.scrollWidth") == 360, path
        if path in ("", "/clicks", "/visitors", "/items", "/item", "/map"):
            assert HOSTILE[:40] in tab.locator("main").inner_text()

    tab.set_viewport_size({"width": 1200, "height": 800})
    tab.goto("/dashboard/map")
    tab.locator("svg a", has_text="<img").locator("circle").dispatch_event("click")
    tab.get_by_role("heading", name="<img").get_by_role("link").click()
    tab.get_by_role("button", name="Hide it").click()
    expect(tab.get_by_text("No list shows this item")).to_be_visible()
    assert api.get("/v1/items", item=SCRIPT_ITEM)["hidden"]


def test_saving_untouched_settings_changes_nothing(api, tab):
    before = api.configure(control_share=0.07, max_age=1.5, event_weights={"buy": 5})
    tab.goto("/dashboard/settings")
    tab.get_by_role("button", name="Save settings").click()
    expect(tab.get_by_role("status")).to_contain_text("Saved")
    assert api.get("/v1/settings") == before


def test_the_api_can_be_tried_from_its_docs(api, tab):
    api.put({"item": "a", "title": HOSTILE})
    tab.goto("/docs")
    operations = sum(map(len, api.get("/openapi.json")["paths"].values()))
    expect(tab.locator(".opblock")).to_have_count(operations)
    tab.get_by_role("button", name="Authorize").click()
    secret = tab.locator(".auth-container", has_text="secretKey")
    secret.locator("input").fill(api.key)
    secret.locator("button[type=submit]").click()
    secret.get_by_role("button", name="Close").click()
    route = tab.locator("#operations-items-get_items")
    route.locator(".opblock-summary-control").click()
    route.get_by_role("button", name="Execute").click()
    expect(route.locator(".live-responses-table")).to_contain_text(HOSTILE[:20])
