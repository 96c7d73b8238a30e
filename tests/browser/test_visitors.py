"""Consent, logging in and out, and being forgotten."""

import pytest
from playwright.sync_api import expect

from tests.browser.website import LIST, early, open_page, settle, stored, titles, visitor
from tests.support.clients import wait_for

RATING = "<eigenlink-rating></eigenlink-rating>"


def test_before_consent_lists_follow_the_page_and_nothing_is_kept(website, gate, page):
    website.fill()
    events = website.api.status()["events"]
    website.attributes, website.default = 'data-consent="wait"', LIST + RATING
    website.pages["/jazz/1"] = website.default + early(("identify", website.token("member")))
    open_page(page, website.url("/jazz/1"))
    assert titles(page)[0].startswith("jazz")
    expect(page.locator("eigenlink-rating")).to_be_hidden()
    page.locator("eigenlink-list a").first.click()
    page.wait_for_url(lambda url: url != website.url("/jazz/1"))
    settle(page)

    assert stored(page) == {}
    assert {route for _, route, _ in gate.calls} == {"lists"}
    assert not any({"user", "token", "events"} & set(body) for _, _, body in gate.calls)
    assert website.api.status()["events"] == events

    second = page.url.removeprefix(website.origin)
    page.evaluate("eigenlink.consent(true)")
    expect(page.locator("eigenlink-rating")).to_be_visible()
    settle(page)
    open_page(page, website.url("/third"))
    assert website.history(user := visitor(page)) == [second, "/third"]

    page.evaluate("eigenlink.consent(false)")
    open_page(page, website.url("/fourth"))
    assert (stored(page), website.history(user)) == ({}, [second, "/third"])


def test_an_opt_out_lasts(website, page):
    website.pages["/first"] = LIST + early(("consent", False))
    for path in ("/first", "/second"):
        open_page(page, website.url(path))
    assert list(stored(page).values()) == ["false"]
    assert website.api.status()["events"] == 0


def test_global_privacy_control_outranks_consent(website, page):
    website.api.put({"item": website.url("/other"), "title": "Other"})
    website.attributes = 'data-consent="wait"'
    page.add_init_script("navigator.globalPrivacyControl = true")
    open_page(page, website.url("/first"))
    page.evaluate("(token) => eigenlink.identify(token)", website.token("member"))
    page.evaluate("eigenlink.consent(true); eigenlink.record({type: 'bookmark'})")
    settle(page)
    assert (titles(page), stored(page), website.api.status()["events"]) == (["Other"], {}, 0)


def test_login_merges_once_and_the_token_is_not_stored(website, gate, page):
    token = website.token("mémber?>>")
    open_page(page, website.url("/before"))
    website.default = LIST + early(("identify", token))
    for path in ("/after", "/later"):
        open_page(page, website.url(path))

    assert website.history("mémber?>>") == ["/before", "/after", "/later"]
    assert website.history(visitor(page)) == []
    assert len(gate.bodies("users/merge")) == 1
    assert token.split(".")[2] not in str(page.context.storage_state())
    assert page.evaluate("sessionStorage.length") == 0


def test_an_expired_token_falls_back_to_the_anonymous_id(website, page):
    website.default = LIST + early(("identify", website.token("member", seconds=-60)))
    page.goto(website.url("/first"))
    expect(page.locator("eigenlink-list")).to_have_attribute("data-source", "popular")
    page.evaluate("eigenlink.record({item: '/second'})")
    wait_for(lambda: website.history(visitor(page)) == ["/second"])

    page.evaluate("(token) => eigenlink.identify(token)", website.token("member"))
    wait_for(lambda: sorted(website.history("member")) == ["/first", "/second"])


def test_an_accounts_unsent_events_never_go_to_the_next_person(website, gate, page):
    website.pages["/secret"] = early(("identify", website.token("member")))
    gate.outage = "before"
    page.goto(website.url("/secret"))
    wait_for(lambda: gate.bodies("events"))
    page.goto(website.url("/next"))
    gate.outage = None
    wait_for(lambda: website.history(visitor(page)))
    assert website.history(visitor(page)) == ["/next"]


def test_after_a_reset_no_tab_shows_the_last_person(website, context):
    website.fill()
    website.api.visit("member", website.url("/chess/1"))
    website.default = f'<meta name="robots" content="noindex">{LIST}<eigenlink-rating item="/x">'
    website.default += "</eigenlink-rating>" + early(("identify", website.token("member")))
    one, other = context.new_page(), context.new_page()
    for tab in (one, other):
        open_page(tab, website.url("/account"))
    other.get_by_role("radio").last.check()
    settle(other)
    first = visitor(one)
    expect(other.locator("eigenlink-list")).to_contain_text("Because you read chess 1")

    one.evaluate("eigenlink.reset()")
    for tab in (one, other):
        expect(tab.locator("eigenlink-list")).to_have_attribute("data-source", "popular")
        expect(tab.locator("eigenlink-list")).not_to_contain_text("Because")
    expect(other.get_by_role("radio", checked=True)).to_have_count(0)
    other.evaluate("eigenlink.record({item: '/next'})")
    settle(other)
    assert visitor(other) != first
    assert website.history(visitor(other)) == ["/next"]


def test_a_page_from_the_back_forward_cache_hears_of_a_logout(website, gate, page):
    website.pages = {
        "/mine": early(("identify", website.token("member")))
        + "<script>onpageshow = (e) => e.persisted && eigenlink.record({item: '/cached'})</script>",
        "/logout": early(("reset",)),
    }
    for path in website.pages:
        open_page(page, website.url(path))
    user = visitor(page)
    page.evaluate("history.back()")

    wait_for(lambda: "/cached" in website.history(user))
    assert sorted(website.history(user)) == ["/cached", "/logout", "/mine"]
    assert website.history("member") == ["/mine"]


def test_forget_erases_the_visitor_and_the_account(website, page):
    open_page(page, website.url("/first"))
    website.api.visit("member", "/elsewhere")
    page.evaluate("(token) => eigenlink.identify(token)", website.token("member"))
    wait_for(lambda: len(website.history("member")) == 2)

    assert page.evaluate("eigenlink.forget()") is True
    settle(page)
    assert (stored(page), website.api.status()["users"]) == ({}, 0)


def test_forget_during_an_outage_is_finished_later(website, gate, page):
    open_page(page, website.url("/first"))
    user, gate.outage = visitor(page), "before"
    assert page.evaluate("eigenlink.forget()") is False
    assert website.history(user) == ["/first"]

    gate.outage = None
    open_page(page, website.url("/second"))
    assert website.history(user) == []
    assert user not in str(stored(page))


def test_forget_does_not_claim_an_account_whose_token_has_expired(website, page):
    website.api.visit("member", "/elsewhere")
    website.default = LIST + early(("identify", website.token("member", seconds=-60)))
    page.goto(website.url("/first"))
    expect(page.locator("eigenlink-list")).to_have_attribute("data-source", "popular")
    assert page.evaluate("eigenlink.forget()") is False
    assert website.history("member") == ["/elsewhere"]


def test_an_event_that_names_its_time_holds_up_no_other(website, page):
    bookmark = {"type": "bookmark", "time": 1_700_000_000}
    website.default = LIST + early(("identify", website.token("member")), ("record", bookmark))
    page.goto(website.url("/first"))
    expect(page.locator("eigenlink-list")).to_have_attribute("data-source", "popular")
    assert website.history("member") == website.history("member", "bookmark") == ["/first"]


def test_the_next_persons_consent_does_not_wake_the_last_ones_account(website, context):
    website.attributes = 'data-consent="wait"'
    website.pages["/mine"] = LIST + early(("identify", website.token("member")))
    left_open, tab = context.new_page(), context.new_page()
    open_page(left_open, website.url("/mine"))
    open_page(tab, website.url("/logout"))
    tab.evaluate("eigenlink.reset(); eigenlink.consent(true)")
    settle(tab)
    user = visitor(left_open)
    left_open.evaluate("eigenlink.record({item: '/next'})")
    settle(left_open)
    assert (website.history(user), website.history("member")) == (["/logout", "/next"], [])


def test_forget_after_a_withdrawal_erases_or_says_that_it_could_not(website, page):
    website.default = LIST + early(("identify", website.token("member")))
    open_page(page, website.url("/first"))
    assert page.evaluate("eigenlink.consent(false); eigenlink.forget()") is True
    assert website.api.status()["users"] == 0

    website.default = LIST + early(("consent", True))
    open_page(page, website.url("/second"))
    assert page.evaluate("eigenlink.consent(false); eigenlink.forget()") is True
    assert website.api.status()["users"] == 0

    open_page(page, website.url("/third"))
    user, website.default = visitor(page), LIST
    page.evaluate("eigenlink.consent(false)")
    open_page(page, website.url("/fourth"))
    assert page.evaluate("eigenlink.forget()") is False
    assert website.history(user) == ["/third"]


@pytest.mark.trial
def test_forget_does_not_claim_an_account_that_this_page_has_no_token_for(website, page):
    website.pages["/mine"] = early(("identify", website.token("member")))
    for path in ("/mine", "/settings"):
        open_page(page, website.url(path))
    assert page.evaluate("new Promise((done) => eigenlink.push(['forget', done]))") is False


def test_waiting_for_consent_fails_safe_when_the_browser_clears_its_storage(website, page):
    website.attributes = 'data-consent="wait"'
    for path, is_given in (("/yes", True), ("/no", False)):
        open_page(page, website.url(path))
        page.evaluate("(isGiven) => eigenlink.consent(isGiven)", is_given)
        settle(page)
        page.evaluate("localStorage.clear()")
        open_page(page, website.url("/a-week-later"))
        assert (stored(page), website.api.status()["events"]) == ({}, 1)
