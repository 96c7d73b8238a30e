"""The ways in which a page may load the script."""

import pytest
from playwright.sync_api import expect

from tests.browser.website import LIST, early, open_page, settle, stored, visitor


def test_the_page_does_not_wait_for_the_script_and_its_calls_do(website, page):
    held = []
    page.route("**/eigenlink.js", lambda route: held.append(route))
    website.attributes = 'data-consent="wait"'
    website.default = early(("consent", True), ("typo", 1), ("identify", website.token("member")))
    website.default += (
        "<p></p><script type=module>document.querySelector('p').append('Up')</script>"
    )
    page.goto(website.url("/first"), wait_until="domcontentloaded")
    expect(page.get_by_text("Up")).to_be_visible()

    while not held:
        page.wait_for_timeout(20)
    held[0].continue_()
    settle(page)
    page.evaluate("eigenlink.push(null, [], ['record', {type: 'bookmark'}])")
    settle(page)
    assert website.history("member") == website.history("member", "bookmark") == ["/first"]


def test_a_deferred_tag_allows_direct_calls(website, page):
    website.tag = website.tag.replace("async", "defer")
    identify = f"eigenlink.identify('{website.token('member')}')"
    website.default = f"{LIST}<script type=module>{identify}</script>"
    open_page(page, website.url("/first"))
    assert website.history("member") == ["/first"]


@pytest.mark.trial
def test_a_refusal_in_the_pages_own_deferred_script_comes_in_time(website, gate, page):
    website.tag = website.tag.replace("async", "defer")
    website.default = """<script type=module>
        window.storedBefore = localStorage.length; eigenlink.consent(false)</script>"""
    open_page(page, website.url("/first"))
    assert (page.evaluate("storedBefore"), gate.calls) == (0, [])


def test_the_options_may_stand_in_the_url(website, page):
    website.tag = '<script src="{script}?key={key}&consent=wait" async></script>'
    open_page(page, website.url("/first"))
    assert stored(page) == {}
    page.evaluate("eigenlink.consent(true)")
    settle(page)
    assert website.history(visitor(page)) == ["/first"]
