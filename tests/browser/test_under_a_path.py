"""An owner and a visitor in real Chromium, through the Caddyfile that the manual gives a path."""

from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from tests.browser.website import LIST, open_page, titles
from tests.support.clients import wait_for
from tests.support.processes import KEY, Served
from tests.support.server_page import page_proxy
from tests.support.tools import tool


@contextmanager
def under_a_path(folder, **env):
    with (
        Served(folder / "data", {"EIGENLINK_PROCESSES": "1"} | env) as service,
        page_proxy(tool("caddy"), "/eigenlink", service.port, folder) as (origin, _, _),
    ):
        service.api.configure(allowed_origins=[origin])
        yield service, origin


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """The service's address, with its dashboard opened."""
    folder = tmp_path_factory.mktemp("opened")
    with under_a_path(folder, EIGENLINK_DASHBOARD_UNDER_PATH="1") as (service, origin):
        service.api.put({"item": "jazz", "title": "Jazz"})
        yield f"{origin}/eigenlink"


@pytest.fixture
def tab(new_context, home):
    """A request that fails, or that leaves the path, fails the test."""
    tab, answers = new_context(ignore_https_errors=True).new_page(), []
    tab.on("response", lambda answer: answers.append((answer.url, answer.status)))
    yield tab
    assert [each for each in answers if not each[0].startswith(f"{home}/") or each[1] > 403] == []


def sign_in(tab, address):
    tab.goto(address)
    tab.get_by_label("Secret key").fill(KEY)
    tab.get_by_role("button", name="Sign in").click()
    expect(tab.get_by_role("button", name="Sign out")).to_be_visible()


def test_by_default_the_owner_uses_a_tunnel_and_visitors_get_links(tmp_path, new_context):
    with under_a_path(tmp_path) as (service, origin):
        tab = new_context(ignore_https_errors=True).new_page()
        assert tab.goto(f"{origin}/eigenlink/dashboard").status == 403
        expect(tab.get_by_role("alert")).to_contain_text("SSH tunnel")

        sign_in(tab, f"http://localhost:{service.port}/dashboard/setup")
        tab.get_by_text("Visitors reach Eigenlink at another address").click()
        tab.get_by_label("public address").fill(f"{origin}/eigenlink")
        tab.get_by_role("button", name="Use this address").click()
        expect(snippet := tab.locator("pre").first).to_contain_text("/eigenlink/eigenlink.js")
        (tmp_path / "html/article.html").write_text(snippet.inner_text() + LIST)

        service.api.put({"item": f"{origin}/jazz", "title": "Jazz"})
        service.api.visit("ann", f"{origin}/jazz")
        wait_for(lambda: service.api.links("popular"))
        open_page(tab, f"{origin}/article.html")
        assert titles(tab) == ["Jazz"]
        wait_for(lambda: service.api.status()["users"] == 2)
        assert tab.evaluate("eigenlink.forget()") is True


@pytest.mark.trial
def test_an_opened_dashboard_keeps_to_its_path(tab, home):
    sign_in(tab, f"{home}/dashboard/items?q=jazz")
    assert tab.url.startswith(f"{home}/dashboard/item")
    (cookie,) = tab.context.cookies()
    assert (cookie["path"], cookie["secure"]) == ("/eigenlink/dashboard", True)
    menu = tab.get_by_role("navigation", name="Dashboard")
    for name in menu.locator("a[href*=dashboard]").all_inner_texts():
        menu.get_by_role("link", name=name).click()
        expect(menu.locator("[aria-current=page]")).to_have_text(name)
        targets = tab.eval_on_selector_all(
            "[href], form", "all => all.map((e) => e.getAttribute('href') ?? e.action)"
        )
        assert [t for t in targets if not t.startswith(("/eigenlink/", f"{home}/", "#"))] == []
    tab.goto(f"{home}/dashboard/models")
    tab.get_by_role("button", name="Refit").click()
    expect(tab.get_by_role("status")).to_contain_text("A refit has been asked for")
    tab.get_by_role("button", name="Sign out").click()
    expect(tab.get_by_label("Secret key")).to_be_visible()
    assert tab.context.cookies() == []


def test_a_form_from_an_ended_session_leads_back_to_its_page(tab, home):
    sign_in(tab, f"{home}/dashboard/models")
    tab.context.clear_cookies()
    tab.get_by_role("button", name="Refit").click()
    tab.get_by_label("Secret key").fill(KEY)
    tab.get_by_role("button", name="Sign in").click()
    expect(tab).to_have_url(f"{home}/dashboard/models")


def test_the_snippet_names_the_path(tab, home):
    sign_in(tab, f"{home}/dashboard/setup")
    assert f'src="{home}/eigenlink.js"' in tab.locator("pre").first.inner_text()


@pytest.mark.trial
def test_the_api_can_be_tried_from_its_docs(new_context, home):
    tab = new_context(ignore_https_errors=True).new_page()
    tab.goto(f"{home}/docs")
    route = tab.locator(".opblock", has_text="/readyz")
    route.locator(".opblock-summary-control").click()
    with tab.expect_response("**/readyz") as answer:
        route.get_by_role("button", name="Execute").click()
    assert (answer.value.url, answer.value.status) == (f"{home}/readyz", 200)
