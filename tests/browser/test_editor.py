"""The placement editor, as an owner uses it."""

from playwright.sync_api import expect

from tests.support import shop


def test_an_owner_designs_a_placement_and_sees_it_as_they_go(api, tab):
    api.put(*shop.products())
    api.record(shop.traffic(100))
    api.refit()
    tab.get_by_role("link", name="Placements").click()
    tab.get_by_role("link", name="New placement").click()
    cards = tab.locator("#preview .eigenlink-title")
    expect(cards).to_have_count(4)
    tab.get_by_label("Name").fill("product")
    tab.get_by_label("Links", exact=True).select_option(label="Things like this page")
    tab.get_by_label("How many").fill("3")
    tab.get_by_label("On the page").fill("Acme camera 1")
    for field, comparison, value in (
        ("category", "is the same as this page’s", ""),
        ("price", "is over", "lots"),
    ):
        tab.get_by_label("Value").last.fill(value)
        tab.get_by_label("Comparison").last.select_option(comparison)
        tab.get_by_label("Field").last.select_option(label=field)
    expect(tab.locator("#preview")).to_contain_text("Price needs a number")
    tab.get_by_label("Value").nth(1).fill("35")
    tab.get_by_label("Pinned item").fill("Bolt tent 0")
    expect(cards).to_contain_text(["Bolt tent 0", "camera 3", "camera 3"])
    assert api.get("/v1/placements") == {"placements": []}

    tab.get_by_role("button", name="Save placement").click()
    expect(tab.locator("pre")).to_have_text('<eigenlink-list placement="product"></eigenlink-list>')
    saved = api.get("/v1/placements", name="product")
    assert saved["filter"] == "category == current.category and price > 35"
    assert (saved["kind"], saved["layout"], saved["pins"]) == (
        "similar",
        "cards",
        [{"item": "tent-Bolt-0"}],
    )
    expect(tab.get_by_label("Value").nth(1)).to_have_value("35")
    assert api.get("/v1/stats")["shown"] == 0
    assert tab.evaluate("localStorage.length") == 0


def test_the_editor_keeps_what_it_has_no_field_for(api, tab):
    api.put(*shop.products())
    saved = {
        "name": "home",
        "kind": "popular",
        "by": "purchases",
        "days": 7,
        "layout": "row",
        "filter": 'price < 20 or not brand == "Acme"',
        "boosts": [{"filter": "_cost < 1", "factor": 2}],
        "pins": [{"item": "yet to come", "position": 2, "until": "2040-01-01T10:00"}],
    }
    api.call("PUT", "/v1/placements", saved)
    tab.goto("/dashboard/placement?name=home")
    tab.get_by_label("Heading").fill("Top")
    tab.get_by_role("button", name="Save placement").click()
    expect(tab.get_by_role("status")).to_contain_text("Saved")
    assert api.get("/v1/placements", name="home") == saved | {"heading": "Top"}
    tab.get_by_role("button", name="Delete").click()
    expect(tab.get_by_text("You have no placement yet")).to_be_visible()
