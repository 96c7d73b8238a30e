"""Cards, templates, several lists on a page, and what a shop records."""

import pytest
from playwright.sync_api import expect

from tests.browser.website import early, open_page, settle, titles, visitor, warnings_of
from tests.service.dashboard.owner import HOSTILE

CARDS = '<eigenlink-list layout="cards" kind="popular" n="4"></eigenlink-list>'
PICTURE = '<svg xmlns="http://www.w3.org/2000/svg" width="900" height="90"/>'


@pytest.fixture
def shop(api, website, page):
    """Twelve products, in order of popularity. The first four are awkward ones."""
    products = [
        {"item": f"sku-{n}", "title": f"Boot {n}", "url": f"/boot/{n}", "image": f"/{n}.svg"}
        | {"attributes": {"price": 1200.5 + n, "currency": "EUR", "sizes": ["S", "M"]}}
        for n in range(12)
    ]
    products[1] |= {"image": "/broken.png", "title": HOSTILE + " very long" * 60 + "W" * 99}
    products[2] |= {
        "image": None,
        "title": "حذاء جلدي",
        "attributes": {},
        "published": "2024-05-06T12:00Z",
    }
    products[3]["attributes"]["currency"] = "no such money"
    api.put(*products)
    api.record(
        [{"user": f"u{user}", "item": f"sku-{n}"} for n in range(12) for user in range(12 - n)]
    )
    page.route("**/*.svg", lambda route: route.fulfill(body=PICTURE, content_type="image/svg+xml"))
    return website


def boxes(page, selector):
    return [each.bounding_box() for each in page.locator(selector).all()]


def test_a_card_shows_its_image_title_and_price_or_date_as_text(shop, page):
    shop.default = f'<html lang="de">{CARDS}'
    open_page(page, shop.url("/"))
    details = page.locator("li > small").all_inner_texts()
    assert details[:3] == ["1.200,50\xa0€", "1.201,50\xa0€", "06.05.2024"]
    assert details[3] == "1,203.5"
    assert titles(page)[1].startswith(HOSTILE)
    expect(page.locator("li img")).to_have_count(2)  # the broken one has gone
    expect(page.locator("li img").first).to_have_attribute("loading", "lazy")
    assert len({round(box["height"]) for box in boxes(page, ".eigenlink-image")}) == 1
    page.get_by_role("link", name="Boot 3").click()
    expect(page).to_have_url(shop.url("/boot/3"))
    settle(page)
    assert shop.history(visitor(page)) == ["/", "sku-3"]
    assert shop.api.get("/v1/stats")["clicked"] == 1


@pytest.mark.parametrize(
    ("layout", "direction", "scheme"),
    [("cards", "ltr", "light"), ("cards", "rtl", "dark"), ("row", "rtl", "light")],
)
def test_cards_fit_a_phone_take_the_pages_style_and_pass_axe(
    shop, page, apps, layout, direction, scheme
):
    shop.default = (
        f'<html lang="en" dir="{direction}" style="color-scheme: {scheme}">'
        "<style>html { font-family: monospace; background: Canvas }</style>"
        "<style>main ol { padding: 3em; list-style: decimal } main img { height: auto }</style>"
        f"<main><h1>Shop</h1>{CARDS.replace('cards', layout)}</main>"
    )
    page.set_viewport_size({"width": 360, "height": 700})
    open_page(page, shop.url("/"))
    first, second, third, _ = boxes(page, "li")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert (first["x"] < second["x"], first["y"] == second["y"]) == (direction == "ltr", True)
    assert (third["y"] == first["y"]) == (layout == "row")
    assert first["height"] < 260
    title = page.locator(".eigenlink-title").first
    expect(title).to_have_css("font-family", "monospace")
    expect(title).to_have_css("color", "rgb(255, 255, 255)" if scheme == "dark" else "rgb(0, 0, 0)")
    page.add_script_tag(path=apps / "node_modules/axe-core/axe.min.js")
    assert page.evaluate("axe.run('eigenlink-list').then((found) => found.violations)") == []


@pytest.mark.parametrize(("size", "shifts"), [("min-height: 14em", False), ("", True)])
def test_a_list_that_has_been_sized_shifts_nothing(shop, page, size, shifts):
    row = CARDS.replace('"cards"', f'"row" style="display: block; {size}"')
    shop.default = f"<h1>Shop</h1>{row}<p>The rest of the page"
    page.route("**/v1/lists*", lambda route: (page.wait_for_timeout(200), route.continue_()))
    open_page(page, shop.url("/"))
    page.wait_for_function("[...document.images].every((image) => image.complete)")
    measure = """new Promise((done) => requestAnimationFrame(() => setTimeout(() => {
      const observer = new PerformanceObserver(() => {});
      observer.observe({ type: "layout-shift", buffered: true });
      done(observer.takeRecords().length);
    }, 100)))"""
    assert bool(page.evaluate(measure)) == shifts


def test_a_template_gives_full_control_and_runs_nothing(shop, page):
    shop.api.put(
        {"item": "sku-0", "attributes": {"badge": "javascript:alert(1)", "code": "window.ran = 1"}}
    )
    shop.default = """<eigenlink-list kind="popular" n="3"><template>
      <a><img data-field="image" alt=""><b data-field="title"></b></a><i data-field="sizes"></i>
      <img data-field="badge"><script data-field="code"></script></template></eigenlink-list>"""
    open_page(page, shop.url("/"))
    first = page.locator("eigenlink-list > ol > li").first
    expect(first.locator("a")).to_have_attribute("href", "/boot/0")
    assert first.inner_text().split() == ["Boot", "0S,", "M"]
    assert [image.get_attribute("src") for image in page.locator("li img").all()] == [
        "/0.svg",
        "/broken.png",
    ]
    assert page.locator("li b").nth(1).inner_text().startswith(HOSTILE)
    assert page.evaluate("window.ran") is None


def test_all_lists_go_in_one_call_with_no_link_twice(shop, page, gate):
    saved = {"name": "home", "kind": "popular", "n": 3, "layout": "row", "heading": "<b>Top"}
    shop.api.call("PUT", "/v1/placements", saved)
    shop.default = f'<eigenlink-list placement="home"></eigenlink-list>{CARDS}'
    open_page(page, shop.url("/"))
    assert [route for _, route, _ in gate.calls if route != "impressions"] == ["lists"]
    first = page.locator("eigenlink-list").first
    expect(first).to_have_attribute("data-layout", "row")
    expect(first.get_by_role("heading")).to_have_text("<b>Top")

    def shown():
        return [link.get_attribute("data-item") for link in page.locator("li a").all()]

    assert shown() == [f"sku-{n}" for n in range(7)]
    page.locator("eigenlink-list").last.evaluate("(list) => list.setAttribute('n', 6)")
    settle(page)
    assert shown() == [f"sku-{n}" for n in range(9)]


def test_one_bad_list_spoils_neither_the_others_nor_the_visit(shop, page):
    shop.default, warnings = (
        f'<eigenlink-list filter="prise < 1"></eigenlink-list>{CARDS}',
        warnings_of(page),
    )
    open_page(page, shop.url("/"))
    assert (len(titles(page)), shop.history(visitor(page))) == (4, ["/"])
    assert any("did you mean 'price'" in text for text in warnings)


def test_links_rotate_by_default_but_not_in_a_chart(shop, page):
    def firsts(kind):
        shop.default = f'<eigenlink-list kind="{kind}" n="3"></eigenlink-list>'
        return {(open_page(page, shop.url("/")), titles(page)[0])[1] for _ in range(8)}

    assert len(firsts("popular")) == 1 < len(firsts("recommended"))


def test_a_shop_records_a_cart_and_an_order_once(shop, page):
    order = {"order": 7, "items": [{"item": "sku-1", "value": "19.90"}, {"item": "sku-2"}]}
    shop.pages = {
        "/boot/1": early(["cart"], ["cart", "sku-2"]),
        "/thanks": early(["purchase", order]),
    }
    for path in "/boot/1", "/thanks", "/thanks":
        open_page(page, shop.url(path))
    assert sorted(shop.history(visitor(page), "cart")) == ["sku-1", "sku-2"]
    assert sorted(shop.history(visitor(page), "purchase")) == ["sku-1", "sku-2"]
    assert shop.api.get("/v1/stats")["public_value"] == 19.9


def test_a_newsletters_link_counts_as_a_click_on_its_list(shop, page):
    token = shop.api.get("/v1/popular", placement="weekly")["list"]
    open_page(page, shop.url(f"/boot/5?eigenlink_list={token}"))
    assert shop.history(visitor(page)) == ["sku-5"]
    clicks = {row["placement"]: row["clicked"] for row in shop.api.get("/v1/stats")["placements"]}
    assert clicks["weekly"] == 1
