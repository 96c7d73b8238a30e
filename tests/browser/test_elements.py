"""The list, the rating and the prompt, as a visitor meets them."""

from playwright.sync_api import expect

from tests.browser.website import LIST, open_page, settle, titles, visitor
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
    for key in ("Tab", "5", "ArrowLeft"):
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
