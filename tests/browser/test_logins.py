"""What crosses a login or a logout: old tokens, and events that wait."""

from contextlib import closing

import pytest

from tests.browser.website import LIST, early, open_page, settle, stored, visitor
from tests.support.clients import wait_for

IDENTIFY = "(token) => eigenlink.identify(token)"


@pytest.fixture(scope="module")
def browser(launch):
    """It has no back/forward cache, as when that is full, so Back uses the HTTP cache."""
    with closing(launch()) as launched:
        yield launched


def log_out_and_go_back(website, page):
    website.pages["/logout"] = early(("reset",))
    open_page(page, website.url("/logout"))
    website.pages |= {"/mine": "The site now knows nobody", "/token": ""}
    page.go_back()
    assert page.evaluate("performance.getEntriesByType('navigation')[0].type") == "back_forward"
    assert "nobody" not in page.content()


def test_back_after_a_logout_identifies_nobody_and_a_new_login_does(website, page):
    old = website.token("member")
    website.pages["/mine"] = LIST + early(("identify", old))
    open_page(page, website.url("/mine"))
    log_out_and_go_back(website, page)
    settle(page)
    assert website.history("member") == ["/mine"]
    assert website.history(visitor(page)) == ["/logout", "/mine"]

    website.pages["/again"] = early(("identify", old))
    open_page(page, website.url("/again"))
    assert website.history("member") == ["/mine"]

    # It expires before the old one, as it would if the site's clock had been put back.
    website.pages["/new"] = early(("identify", website.token("member", seconds=300)))
    open_page(page, website.url("/new"))
    assert website.history("member") == ["/mine", "/logout", "/mine", "/again", "/new"]


@pytest.mark.parametrize("is_fetched", [False, pytest.param(True, marks=pytest.mark.trial)])
def test_a_cached_token_that_the_script_never_noted_identifies_nobody(website, page, is_fetched):
    token = website.token("member")
    fetching = """<script>fetch('/token').then((answer) => answer.text()).then((text) => {
        (window.eigenlink ||= []).push(['identify', text.split('|')[1]]); window.given = true
        })</script>"""
    giving = fetching if is_fetched else early(("identify", token)) + "<script>given = 1</script>"
    website.attributes = 'data-consent="wait"'
    website.pages = {"/mine": LIST + giving, "/token": f"|{token}|"}
    open_page(page, website.url("/mine"))
    page.wait_for_function("window.given")
    log_out_and_go_back(website, page)
    page.wait_for_function("window.given")
    assert stored(page) == {}

    page.evaluate("eigenlink.consent(true)")
    settle(page)
    assert (website.history(visitor(page)), website.history("member")) == (["/mine"], [])

    page.wait_for_function("performance.now() > 1500")  # nobody logs in faster
    page.evaluate(IDENTIFY, website.token("next"))
    settle(page)
    assert website.history("next") == ["/mine"]


@pytest.mark.trial
def test_a_page_that_waited_for_the_script_through_a_logout_identifies_nobody(website, context):
    held, slow = [], context.new_page()
    slow.route("**/eigenlink.js", lambda route: held.append(route))
    website.pages = {
        "/mine": early(("identify", website.token("member"))),
        "/logout": early(("reset",)),
    }
    slow.goto(website.url("/mine"), wait_until="domcontentloaded")
    open_page(context.new_page(), website.url("/logout"))
    held[0].continue_()
    settle(slow)
    assert (website.history(visitor(slow)), website.history("member")) == (["/logout", "/mine"], [])


@pytest.mark.trial
def test_a_cached_page_continues_a_login(website, page):
    website.pages["/mine"] = early(("identify", website.token("member")))
    website.default = early(("identify", website.token("member", seconds=601)))
    for path in ("/mine", "/other"):
        open_page(page, website.url(path))
    page.go_back()
    settle(page)
    assert website.history("member") == ["/mine", "/other", "/mine"]


def test_events_whose_answer_was_lost_count_once_across_a_login(website, gate, page):
    website.api.put({"item": website.url("/member"), "title": "Members"})
    website.pages["/member"] = early(("identify", website.token("member")))
    page.clock.install()
    open_page(page, website.url("/read"))
    user, gate.outage = visitor(page), "after"
    page.evaluate("eigenlink.record({type: 'bookmark'})")
    wait_for(lambda: website.history(user, "bookmark"))
    page.clock.fast_forward(4000)
    page.get_by_role("link", name="Members").click()
    page.wait_for_url("**/member")
    wait_for(lambda: website.history(user, "dwell"))
    gate.outage = None
    settle(page)

    events = [(e["type"], e["item"].rpartition("/")[2]) for e in website.api.events_of("member")]
    assert sorted(event for event in events if event != ("dwell", "member")) == [
        ("bookmark", "read"), ("dwell", "read"), ("visit", "member"), ("visit", "read"),
    ]  # fmt: skip
    assert website.api.events_of(user) == []


@pytest.mark.parametrize("leaves_the_page", [False, pytest.param(True, marks=pytest.mark.trial)])
def test_events_that_wait_at_a_logout_reach_the_account(website, gate, page, leaves_the_page):
    gate.outage, website.default = "before", ""
    page.goto(website.url("/before"))
    website.pages["/mine"] = early(("identify", website.token("member")))
    page.goto(website.url("/mine"))
    page.evaluate("eigenlink.reset(); eigenlink.record({item: '/next'})")
    if leaves_the_page:
        page.goto(website.elsewhere)
        gate.outage = None
        # The token went with the page, so they wait for the account's next login.
        website.pages["/login"] = early(("identify", website.token("member", seconds=601)))
        website.pages["/other"] = early(("identify", website.token("other")))
        page.goto(website.url("/other"))
        wait_for(lambda: len(website.history("other")) == 2)
        assert website.history("other") == ["/next", "/other"]
        page.goto(website.url("/login"))
    else:
        gate.outage = None
        settle(page)
        assert website.history(visitor(page)) == ["/next"]
    wait_for(lambda: "/before" in website.history("member"))
    assert [item for item in website.history("member") if item != "/login"] == ["/before", "/mine"]


@pytest.mark.trial
def test_a_logout_leaves_nothing_of_the_account_in_the_browser(website, page):
    website.pages = {
        "/mine": early(("identify", website.token("member"))),
        "/logout": early(("reset",)),
    }
    page.clock.install()
    open_page(page, website.url("/mine"))
    page.clock.fast_forward(4000)
    open_page(page, website.url("/logout"))
    assert wait_for(lambda: website.history("member", "dwell")) == ["/mine"]
    assert not any(word in str(stored(page)) for word in ("member", "mine"))
