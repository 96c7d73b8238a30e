"""The script in real React Router and Vue apps, and in Firefox."""

import json
import subprocess

import pytest
from playwright.sync_api import expect

from tests.browser.website import early, settle, titles, visitor
from tests.support.clients import wait_for
from tests.support.tools import tool


def serve_app(website, apps, entry):
    options = "--bundle", "--minify", "--jsx=automatic", "--log-level=error"
    bundle = subprocess.check_output(
        [apps / "node_modules/.bin/esbuild", entry, *options], cwd=apps
    )
    website.fill()
    website.default = f'<div id="app"></div><script>{bundle.decode()}</script>'


@pytest.mark.parametrize("entry", ["react.jsx", "vue.js"])
def test_an_apps_routes_are_visits_and_its_list_follows_them(website, page, apps, entry):
    serve_app(website, apps, entry)
    page.goto(website.url("/jazz/1"))
    expect(page.locator("li a")).to_have_count(4)
    user = visitor(page)
    page.get_by_role("link", name="Next").click()
    expect(page).to_have_title("jazz 2")
    wait_for(lambda: len(website.history(user)) == 2)
    settle(page)
    assert [title.split()[0] for title in titles(page)] == ["jazz"] * 4
    assert not {"jazz 1", "jazz 2"} & set(titles(page))
    page.go_back()
    wait_for(lambda: len(website.history(user)) == 3)
    assert website.history(user) == ["/jazz/1", "/jazz/2", "/jazz/1"]


@pytest.fixture
def firefox():
    from selenium import webdriver

    options = webdriver.FirefoxOptions()
    options.binary_location = tool("firefox-esr")
    options.add_argument("-headless")
    with webdriver.Firefox(options, webdriver.FirefoxService(tool("geckodriver"))) as driver:
        driver.implicitly_wait(30)
        yield driver


def find(driver, selector):
    return driver.find_elements("css selector", selector)


def visitor_in(driver):
    read = "return Object.entries(localStorage).find(([name]) => name.endsWith(':id'))?.[1]"
    return json.loads(wait_for(lambda: driver.execute_script(read)))


@pytest.mark.trial
def test_a_visitors_way_in_firefox(website, gate, firefox):
    website.fill()
    rows = (f'<eigenlink-list layout="{each}" n="3"></eigenlink-list>' for each in ("cards", "row"))
    website.default = "".join(rows) + "<eigenlink-rating></eigenlink-rating>"
    website.pages["/thanks"] = early(
        ["identify", website.token("ann")], ["purchase", {"order": 1, "items": ["x"]}]
    )
    firefox.get(website.url("/jazz/1"))
    links = find(firefox, "li a")
    assert len({link.text for link in links}) == 6
    assert links[0].rect["y"] == links[1].rect["y"] < links[3].rect["y"]
    user, opened = visitor_in(firefox), links[0].get_attribute("href").removeprefix(website.origin)
    links[0].click()
    wait_for(lambda: firefox.current_url.endswith(opened))
    find(firefox, "eigenlink-rating input")[3].click()
    wait_for(lambda: website.ratings(user) == [4])
    assert website.history(user) == ["/jazz/1", opened]
    assert website.api.get("/v1/stats")["clicked"] == 1

    gate.outage = "after"
    firefox.get(website.url("/bread/1"))
    wait_for(lambda: "/bread/1" in str(gate.bodies("events")))
    gate.outage = None
    firefox.get(website.url("/thanks"))
    wait_for(lambda: website.history("ann", "purchase") and len(website.history("ann")) == 4)
    assert website.history("ann") == ["/jazz/1", opened, "/bread/1", "/thanks"]


@pytest.mark.trial
@pytest.mark.parametrize("entry", ["react.jsx", "vue.js"])
def test_an_app_in_firefox(website, apps, firefox, entry):
    serve_app(website, apps, entry)
    firefox.get(website.url("/jazz/1"))
    assert len(find(firefox, "li a")) == 4
    firefox.find_element("link text", "Next").click()
    wait_for(lambda: website.history(visitor_in(firefox)) == ["/jazz/1", "/jazz/2"])
