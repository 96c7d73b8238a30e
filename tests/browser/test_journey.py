"""A visitor's way through a site on another origin, and what its owner then sees."""

from playwright.sync_api import expect

from tests.browser.website import Website, early, listening, open_page, settle, titles, visitor
from tests.support.clients import wait_for

HOSTILE = [
    '<img src=x onerror="window.hacked = 1">',
    "</a></script><script>window.hacked = 1</script>",
    "\"'><svg onload=window.hacked=1> {{ 7*7 }} ${7*7} &amp;",
    "\u202eright to left",
]


def test_from_the_first_visit_to_the_dashboard(served, new_context):
    api = served.api
    site = Website(api, f"http://127.0.0.1:{served.port}")
    site.default = """<eigenlink-rating></eigenlink-rating>
        <eigenlink-list n="4" placement="sidebar"></eigenlink-list>"""
    with listening(site) as port:
        site.open_on(port)
        jazz = [f"/jazz/{number}" for number in range(20)]
        api.put(
            *({"item": site.url(path), "title": HOSTILE[n % 4]} for n, path in enumerate(jazz)),
            {"item": "javascript:window.hacked=1", "title": "Win a prize", "boost": 1000},
        )
        site.fill()
        page = new_context().new_page()

        open_page(page, site.url(jazz[0]))
        anonymous = visitor(page)
        assert titles(page)
        assert set(titles(page)) <= set(HOSTILE)
        expect(page.locator("small").first).to_have_text(f"Because you read {HOSTILE[0]}")
        assert page.locator("eigenlink-list :is(img, svg, script)").count() == 0
        assert page.evaluate("window.hacked") is None

        page.get_by_role("radio", name="5/5").click()
        settle(page)
        assert site.ratings(anonymous) == [5]

        site.default += early(("identify", site.token("member")))
        open_page(page, site.url(jazz[1]))
        assert (site.ratings("member"), api.events_of(anonymous)) == ([5], [])

        link = page.locator("eigenlink-list a").first
        target = link.get_attribute("href")
        link.click()
        page.wait_for_url(target)
        settle(page)
        assert site.history("member") == [*jazz[:2], target.removeprefix(site.origin)]

    wait_for(lambda: api.get("/v1/stats")["clicked"] == 1)
    owner = new_context().new_page()
    owner.goto(f"{site.service}/dashboard")
    owner.get_by_label("Secret key").fill(api.key)
    owner.get_by_role("button", name="Sign in").click()
    owner.get_by_role("link", name="Clicks", exact=True).click()
    row = owner.get_by_role("row").filter(has_text="sidebar")
    expect(row.get_by_role("cell").nth(2)).to_have_text("1")
    owner.goto(f"{site.service}/dashboard/visitors?user=member")
    for title in HOSTILE[:2]:
        expect(owner.get_by_role("main")).to_contain_text(title)
    assert owner.evaluate("window.hacked") is None
