"""What the script records, and that none of it is lost or counted twice."""

import re

from playwright.sync_api import expect

from tests.browser.website import LIST, early, open_page, set_hidden, settle, titles, visitor
from tests.support.clients import wait_for


def test_a_page_view_with_a_list_is_one_round_trip(website, gate, page):
    website.default = f'<div style="height: 300vh"></div>{LIST}'
    website.api.put({"item": website.url("/other"), "title": "Other"})
    open_page(page, website.url("/first"))

    assert [call[:2] for call in gate.calls] == [("POST", "lists")]
    assert re.fullmatch("anon-[0-9a-f]{32}", visitor(page))
    assert website.history(visitor(page)) == ["/first"]
    assert titles(page) == ["Other"]
    assert page.context.cookies() == []

    page.locator("eigenlink-list").scroll_into_view_if_needed()
    wait_for(lambda: website.api.get("/v1/stats")["shown"] == 1)


def test_a_page_is_named_by_its_tags_and_noindex_is_skipped(website, gate, page):
    website.pages = {
        "/print": '<link rel="canonical" href="/article"><meta property="og:title" content=" A  b">'
        '<meta property="article:published_time" content="2024-05-01T00:00:00Z">',
        "/private": f'<meta name="ROBOTS" content="follow, NOINDEX"><a href="{website.elsewhere}" '
        'onclick="return false">out</a>',
        "/odd": '<link rel="canonical" href="javascript:1"><meta name="robots" '
        'content="max-image-preview:none"><meta property="article:published_time" content="soon">',
        "/product": '<meta name="eigenlink:item" content="sku-7">',
    }
    for path in website.pages:
        open_page(page, website.url(f"{path}#top"))
        if path == "/private":
            page.click("a")

    assert website.history(visitor(page)) == ["/article", "/odd", "sku-7"]
    first = gate.bodies("events")[0][0]
    assert (first["title"], first["published"]) == ("A b", 1714521600_000)


def test_a_single_page_app_with_a_canonical_link_that_it_never_updates(website, page):
    website.default = '<link rel="canonical" href="/start">'
    open_page(page, website.url("/start"))
    user = visitor(page)
    page.evaluate("history.pushState(0, '', '/next')")
    wait_for(lambda: website.history(user) == ["/start", "/next"])

    page.clock.install()
    page.evaluate("history.replaceState(0, '', '#part')")
    page.clock.run_for(1000)
    page.evaluate("history.back()")
    wait_for(lambda: len(website.history(user)) > 2)
    assert website.history(user) == ["/start", "/next", "/start"]


def test_time_counts_only_while_the_page_is_visible(website, page):
    page.clock.install()
    open_page(page, website.url("/long"))
    user = visitor(page)
    for is_hidden, seconds in ((False, 1000), (True, 20_000), (False, 500)):
        set_hidden(page, is_hidden)
        page.clock.fast_forward(seconds * 1000)
    page.goto(website.elsewhere)

    def times():
        return [event["seconds"] for event in website.api.events_of(user) if "seconds" in event]

    assert 1500 <= wait_for(lambda: [time for time in times() if time > 1400])[-1] < 1600


def test_outbound_clicks_count_unless_they_are_marked(website, page):
    away = website.elsewhere
    website.default = f"""<a href="{away}/kept"><b>kept</b></a> <a href="{away}/middle">middle</a>
        <nav data-eigenlink="ignore"><a href="{away}/ignored">ignored</a></nav>
        <a href="/inside">inside</a> <a href="mailto:owner@example.org">mail</a>
        <svg><a href="/drawn"><text y="20">drawn</text></a></svg>"""
    open_page(page, website.url("/links"))
    user = visitor(page)
    page.evaluate("() => { onclick = onauxclick = (event) => event.target.matches('b') }")
    for text in ("ignored", "inside", "mail", "drawn"):
        page.get_by_text(text).click()
    page.get_by_text("middle").click(button="middle")
    settle(page)
    page.get_by_text("kept").click()

    wait_for(lambda: len(website.history(user)) > 2)
    assert website.history(user) == ["/links", f"{away}/middle", f"{away}/kept"]


def test_a_click_on_a_list_is_one_visit_and_one_click(website, page):
    website.api.put({"item": website.url("/other/"), "title": "Other"})
    open_page(page, website.url("/first"))
    page.get_by_role("link", name="Other").click()
    page.wait_for_url("**/other/")
    settle(page)
    assert website.history(visitor(page)) == ["/first", "/other/"]
    assert website.api.get("/v1/stats")["clicked"] == 1

    open_page(page, website.url("/other/"))
    assert website.history(visitor(page)) == ["/first", "/other/", "/other/"]


def test_events_outlast_an_outage_and_count_once(website, gate, page):
    website.api.put({"item": website.url("/other"), "title": "Other"})
    website.default = '<eigenlink-list><ol><li><a href="/">Home</a></ol></eigenlink-list>'
    for gate.outage in ("after", "before"):
        page.goto(website.url(f"/{gate.outage}"))
        wait_for(lambda: gate.outage in str(gate.bodies("events")))
        assert titles(page) == ["Home"]

    gate.outage = None
    expect(page.locator("eigenlink-list a")).to_have_text(["Other"])
    assert website.history(visitor(page)) == ["/after", "/before"]


def test_a_refused_list_or_event_does_not_take_the_other_with_it(website, page):
    warnings = []
    page.on("console", lambda message: warnings.append(message.text))
    website.api.put({"item": website.url("/other"), "title": "Other"})
    website.pages = {
        "/bad-list": '<eigenlink-list n="0"></eigenlink-list>',
        "/bad-event": f'<meta name="robots" content="noindex">{LIST}'
        + early(("identify", "bad"), ("record", {"type": "typo"})),
    }
    for path in website.pages:
        open_page(page, website.url(path))

    assert titles(page) == ["Other"]
    assert website.history(visitor(page)) == ["/bad-list"]
    assert any("typo" in text for text in warnings)


def test_tabs_share_one_visitor_and_lose_none_of_each_others_events(website, gate, context):
    gate.outage, website.default = "before", ""
    tabs = [context.new_page() for _ in range(2)]
    for number, tab in enumerate(tabs):
        tab.goto(website.url(f"/{number}"))
        wait_for(lambda: f"/{number}" in str(gate.bodies("events")))  # noqa: B023
    tabs[0].close()
    gate.outage = None
    settle(tabs[1])
    assert website.history(visitor(tabs[1])) == ["/0", "/1"]


def test_a_prerendered_page_counts_once_it_is_shown(website, gate, page):
    # Chromium prerenders nothing for an automated tab, so the test plays its part.
    page.add_init_script(
        "Object.defineProperty(document, 'prerendering', {value: true, writable: true})"
    )
    website.default = LIST + early(("identify", website.token("member")))
    open_page(page, website.url("/ahead"))
    assert (gate.calls, page.evaluate("localStorage.length")) == ([], 0)

    page.evaluate(
        "document.prerendering = false; document.dispatchEvent(new Event('prerenderingchange'))"
    )
    settle(page)
    assert website.history("member") == ["/ahead"]


def test_blocked_storage_leaves_a_visitor_for_one_page(website, gate, page):
    website.api.put({"item": website.url("/other"), "title": "Other"})
    page.add_init_script(
        "Object.defineProperty(window, 'localStorage', {get() { throw Error('denied') }})"
    )
    page.goto(website.url("/first"))
    expect(page.locator("eigenlink-list a")).to_have_text(["Other"])
    assert website.history(gate.bodies("lists")[0]["user"]) == ["/first"]


def test_a_title_that_was_cut_inside_an_emoji_loses_no_visit(website, page):
    website.default = r"<script>document.title = 'Jazz \ud83c'</script>"
    open_page(page, website.url("/first"))
    assert website.history(visitor(page)) == ["/first"]


def test_a_double_click_on_a_link_is_one_visit(website, page):
    website.default = f'<a href="{website.elsewhere}/slow" onclick="return false">slow</a>'
    open_page(page, website.url("/links"))
    page.get_by_role("link").dblclick()
    page.get_by_role("link").click()
    settle(page)
    assert website.history(visitor(page)) == ["/links", f"{website.elsewhere}/slow"]


def test_error_pages_are_not_recorded(website, page):
    website.statuses = {"/missing": 404, "/broken": 500}
    website.pages = {
        "/soft": "<script>document.title = 'Page not found | Jazz'</script>",
        "/article": "<script>document.title = 'What a 404 means | Jazz'</script>",
    }
    for path in (*website.statuses, *website.pages):
        open_page(page, website.url(path))
    assert website.history(visitor(page)) == ["/article"]
