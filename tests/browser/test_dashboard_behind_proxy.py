"""An impatient owner in real Chromium, through deploy/Caddyfile, with two API processes."""

import http.client
import re
from contextlib import closing

import pytest
from playwright.sync_api import expect

from tests.support import traffic
from tests.support.clients import HttpClient
from tests.support.processes import KEY, Served
from tests.support.proxy import tls_proxy

LEAKED = "no longer: it has leaked"


def click_twice(tab, name):
    """The second click comes while the first one's answer is still on its way."""
    button = tab.get_by_role("button", name=name)
    button.scroll_into_view_if_needed()
    box, posts, link = button.bounding_box(), [], tab.context.new_cdp_session(tab)
    tab.on("request", lambda sent: sent.method == "POST" and posts.append(sent))
    link.send("Network.enable")
    speeds = {"offline": False, "downloadThroughput": -1, "uploadThroughput": -1}
    link.send("Network.emulateNetworkConditions", speeds | {"latency": 1500})
    for _ in range(2):
        with tab.expect_request(lambda sent: sent.method == "POST"):
            tab.mouse.click(box["x"] + 5, box["y"] + 5, delay=150)
    link.send("Network.emulateNetworkConditions", speeds | {"latency": 0})
    assert len(posts) == 2


def shown_key(tab):
    key = tab.locator(".attention pre")
    expect(key).to_have_text(re.compile("^sk_default_"))
    return key.inner_text()


@pytest.mark.trial
@pytest.mark.parametrize("has_scripts", [True, False])
def test_double_clicks_and_a_lost_answer(tmp_path, new_context, has_scripts):
    with (
        Served(tmp_path / "data", {"EIGENLINK_PROCESSES": "2"}) as service,
        tls_proxy(service, tmp_path) as (port, trust),
    ):
        api = service.api
        api.configure(auto_refit=False)
        api.record(traffic.visits(users=20))
        for _ in range(3):
            api.refit()
        models = [fit["model"] for fit in api.get("/v1/models")["models"]]
        context = new_context(ignore_https_errors=True, java_script_enabled=has_scripts)
        tab = context.new_page()
        tab.goto(f"https://localhost:{port}/dashboard/models")
        tab.get_by_label("Secret key").fill(KEY)
        tab.get_by_role("button", name="Sign in").click()
        expect(tab.get_by_role("heading", name="Models")).to_be_visible()
        assert [cookie["secure"] for cookie in context.cookies()] == [True]

        click_twice(tab, "Go back one")
        expect(tab.get_by_role("status")).to_contain_text("The earlier model serves again")
        assert api.status()["model"] == models[1]

        def open_key_form():
            tab.get_by_role("link", name="Keys").click()
            form = tab.locator("details", has_text="Replace the secret key")
            form.locator("summary").click()
            form.locator("select").select_option(LEAKED)

        open_key_form()
        click_twice(tab, "Make a new secret key")
        second = HttpClient(service.port, shown_key(tab))
        assert [each.request("GET", "/v1/status").status for each in (api, second)] == [401, 200]
        tab.get_by_role("button", name="I have copied it").click()
        expect(tab.get_by_role("status")).to_contain_text("will not be shown again")

        def lose_the_answer(route):
            sent = route.request
            if sent.method != "POST":
                return route.continue_()
            with closing(http.client.HTTPSConnection("localhost", port, context=trust)) as link:
                cookie = "; ".join("{name}={value}".format(**each) for each in context.cookies())
                link.request(
                    "POST", "/dashboard/keys", sent.post_data, sent.headers | {"cookie": cookie}
                )
                link.getresponse().read()
            return route.abort("connectionreset")

        open_key_form()
        tab.route("**/dashboard/keys", lose_the_answer)
        with tab.expect_event("requestfailed"):
            tab.get_by_role("button", name="Make a new secret key").click()
        assert second.request("GET", "/v1/status").status == 401
        tab = context.new_page()
        tab.goto(f"https://localhost:{port}/dashboard")
        tab.get_by_role("link", name="Copy it now").click()
        assert HttpClient(service.port, shown_key(tab)).status()["model"] == models[1]
