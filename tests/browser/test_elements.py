"""The list, the rating and the prompt, as a visitor meets them."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.website import LIST, open_page, settle, titles, visitor, warnings_of
from tests.support.clients import wait_for


def test_attributes_are_the_apis_filters(website, page):
    tagged = {"a": ["x"], "b": ["x", "long reads"], "c": ["y"], "d": ["x"]}
    website.api.put(*({"item": f"/{n}", "title": n, "tags": tags} for n, tags in tagged.items()))
    website.default = """
        <eigenlink-list kind="popular" tag="x" not-tag="z, long reads" exclude="/d /e" max-age="9"
          diversity="0.1" include-seen><h2>Ours</h2></eigenlink-list>
        <eigenlink-list kind="search" q="nothing"><h2>Empty</h2></eigenlink-list>"""
    open_page(page, website.url("/first"))
    assert titles(page) == ["a"]
    expect(page.get_by_role("heading")).to_have_text(["Ours"])

    page.locator("eigenlink-list").first.evaluate("(list) => list.setAttribute('tag', 'y')")
    expect(page.locator("eigenlink-list a")).to_have_text(["c"])


def test_only_web_links_are_shown(website, page):
    ids = ["javascript:alert(1)", " javascript:alert(1)", "data:text/html,x", "196", "/kept"]
    website.api.put(*({"item": item} for item in ids))
    website.default = '<eigenlink-list n="10"></eigenlink-list>'
    open_page(page, website.url("/first"))
    assert titles(page) == ["/kept"]


def test_the_sites_styles_win_and_a_strict_policy_is_enough(website, page):
    website.api.put({"item": "/other", "title": "Other"})
    website.headers["Content-Security-Policy"] = (
        f"default-src {website.service}; img-src data:; style-src 'nonce-n'; "
        "require-trusted-types-for 'script'"
    )
    website.default = f"<style nonce=n>li {{ margin: 7px }} a {{ color: #010203 }}</style>{LIST}"
    page.goto(website.url("/first"))
    expect(page.locator("li")).to_have_css("margin", "7px")
    expect(page.locator("a")).to_have_css("color", "rgb(1, 2, 3)")
    expect(page.locator("ol")).to_have_css("padding", "0px")


def test_rating_by_click_and_key_on_the_sites_scale(website, page):
    website.api.configure(rating_scale=[0, 100])
    website.attributes = 'data-scale="0 100"'
    website.default = "<eigenlink-rating></eigenlink-rating>"
    open_page(page, website.url("/first"))
    group = page.get_by_role("group", name="Rate this page")
    for key in ("Tab", "5", "ArrowLeft", "Enter"):
        page.keyboard.press(key)
    group.get_by_role("radio", name="1/5").click()
    expect(group.get_by_role("status")).to_have_text("Thank you")
    settle(page)
    assert website.ratings(visitor(page)) == [100, 75, 0]

    page.reload()
    expect(page.get_by_role("radio", checked=True)).to_have_accessible_name("1/5")


def test_the_prompt_asks_about_the_last_link_once(website, page):
    away, title = website.elsewhere, "<img src=x> $& {}"
    website.default = f"""<eigenlink-prompt></eigenlink-prompt><a href="{away}/other">Other</a>
        <a href="{away}/good">{title.replace("<", "&lt;")}</a>"""
    prompt = page.get_by_role("group")

    def leave_and_return(name):
        page.get_by_role("link", name=name).click()
        page.wait_for_url(f"{away}/*")
        open_page(page, website.url("/links"))
        expect(prompt).to_have_accessible_name(f"What did you think of {name}?")

    open_page(page, website.url("/links"))
    expect(prompt).to_have_count(0)
    leave_and_return(title)
    words = prompt.get_by_role("button").all_inner_texts()
    assert (len(words), words[0], words[-2:]) == (8, "Outstanding", ["Very poor", "Skip"])
    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_text("Thank you")).to_be_focused()
    assert wait_for(lambda: website.ratings(visitor(page))) == [4.33]
    assert website.history(visitor(page), "rating") == [f"{away}/good"]

    leave_and_return("Other")
    prompt.get_by_role("button", name="Skip").click()
    open_page(page, website.url("/links"))
    expect(prompt).to_have_count(0)
    assert website.ratings(visitor(page)) == [4.33]


def test_a_rating_adds_no_field_to_a_form_around_it(website, page):
    website.default = '<form><input name="q"><eigenlink-rating></eigenlink-rating></form>'
    open_page(page, website.url("/first"))
    for star in (4, 1):
        page.get_by_role("radio").nth(star).check()
    expect(page.get_by_role("radio", checked=True)).to_have_count(1)
    assert page.evaluate("[...new FormData(document.forms[0]).keys()]") == ["q"]


def test_arrow_keys_over_the_stars_are_one_rating(website, page):
    website.default = "<eigenlink-rating></eigenlink-rating>"
    page.clock.install(time=0)
    open_page(page, website.url("/first"))
    user = visitor(page)
    page.clock.pause_at(3600)
    for key in ("Tab", "ArrowRight", "ArrowRight", "ArrowRight"):
        page.keyboard.press(key)
        page.clock.run_for(700)
    page.clock.resume()
    expect(page.get_by_role("status")).to_have_text("Thank you")
    assert website.ratings(user) == [4]

    page.keyboard.press("ArrowLeft")
    page.goto(website.elsewhere)
    assert wait_for(lambda: website.ratings(user)[1:]) == [3]


def test_a_prompt_in_two_tabs_takes_one_answer(website, context):
    website.default = f"""<eigenlink-prompt></eigenlink-prompt>
        <a href="{website.elsewhere}/good" onclick="return false">Good</a>"""
    one, other, asleep = tabs = [context.new_page() for _ in range(3)]
    asleep.add_init_script("addEventListener('storage', (e) => e.stopImmediatePropagation(), true)")
    open_page(one, website.url("/links"))
    one.get_by_role("link").click()
    for tab in tabs:
        open_page(tab, website.url("/links"))
        expect(tab.get_by_role("group")).to_be_visible()

    one.get_by_role("button", name="Outstanding").click()
    expect(one.get_by_text("Thank you")).to_be_visible()
    expect(other.get_by_role("group")).to_have_count(0)
    asleep.get_by_role("button", name="Very poor").click()
    settle(asleep)
    assert website.ratings(visitor(one)) == [5]


def test_a_refused_rating_gets_no_thanks_and_is_not_remembered(website, page):
    warnings = warnings_of(page)
    website.attributes = 'data-scale="10 50"'
    website.default = f"""{LIST}<eigenlink-rating></eigenlink-rating><eigenlink-prompt>
        </eigenlink-prompt><a href="{website.elsewhere}/good" onclick="return false">Good</a>"""
    open_page(page, website.url("/first"))
    page.get_by_role("link").click()
    open_page(page, website.url("/first"))
    page.get_by_role("radio").last.click()
    page.get_by_role("button", name="Outstanding").click()
    settle(page)

    expect(page.get_by_role("radio", checked=True)).to_have_count(0)
    expect(page.get_by_text("Thank you")).to_have_count(0)
    assert any("outside this site's scale" in text for text in warnings)
    assert not any(":rated:" in name for name in page.evaluate("Object.keys(localStorage)"))


def test_the_console_says_why_a_list_is_empty(website, page):
    warnings = warnings_of(page)
    for path in ("/first", "/second"):
        open_page(page, website.url(path))
    website.api.visit("ann", website.url("/rare"))
    open_page(page, website.url("/third"))
    assert any("min_visitors" in text for text in warnings)

    website.api.put({"item": "sku-7"})
    open_page(page, website.url("/fourth"))
    assert any("no link" in text for text in warnings)


def test_stars_show_in_a_browser_that_lacks_newer_features(website, page):
    """Chromium plays an older browser: the features are deleted, and the CSS for them spoiled."""

    def as_an_old_browser_reads_it(route):
        response = route.fetch()
        script, spoiled = re.subn(r'(?<=[☆★]") ?/|:has(?=\()', ":unknown", response.text())
        assert spoiled == 4
        route.fulfill(response=response, body=script)

    page.route("**/eigenlink.js", as_an_old_browser_reads_it)
    page.add_init_script(
        """delete String.prototype.toWellFormed; delete AbortSignal.timeout;
        delete Document.prototype.adoptedStyleSheets; delete Element.prototype.ariaLabel;
        delete Element.prototype.role; delete Array.prototype.findLast"""
    )
    website.default = "<eigenlink-rating></eigenlink-rating>"
    open_page(page, website.url("/first"))
    page.get_by_role("radio", name="3/5").click()
    expect(page.get_by_role("status")).to_have_text("Thank you")
    drawn = "(labels) => labels.map((label) => getComputedStyle(label, '::before').content[1])"
    assert "".join(page.locator("label").evaluate_all(drawn)) == "★★★☆☆"


@pytest.mark.trial
def test_the_elements_work_inside_a_shadow_root(website, page):
    website.api.put({"item": "/other", "title": "Other"})
    website.default = f'<div><template shadowrootmode="open">{LIST}</template></div>'
    page.goto(website.url("/first"))
    expect(page.get_by_role("link")).to_have_text(["Other"])
    expect(page.locator("ol")).to_have_css("padding", "0px")
