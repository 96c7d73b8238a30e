"""`eigenlink demo`."""

import json
import re
import subprocess

import pytest
from playwright.sync_api import expect

from eigenlink.demo import SWITCH, filling
from eigenlink.demo.directory import LINKS, TOPICS
from eigenlink.domain.events import Event
from eigenlink.operations import ingest
from eigenlink.operations.sites import prepare
from eigenlink.replica import Sites
from eigenlink.storage.redis.connection import Database
from tests.browser.website import listening, open_page, settle, visitor
from tests.support.clients import api_process, wait_for
from tests.support.processes import Served, redis_server, run


def is_ready(demo):
    assert demo.process.poll() is None, demo.output
    return "Ctrl-C" in demo.output


def topics_shown(page):
    settle(page)
    links = page.locator("aside li a").all()
    return [LINKS[link.get_attribute("href")].topic for link in links]


@pytest.mark.trial
def test_three_clicks_change_the_links_and_a_second_run_keeps_them(tmp_path, page):
    with Served(tmp_path / "demo", role="demo") as demo:
        wait_for(lambda: is_ready(demo))
        curl = re.search("^curl .*", demo.output, re.MULTILINE)[0]
        answer = subprocess.run(curl, shell=True, capture_output=True, check=True).stdout
        assert json.loads(answer)["items"][0]["tags"] == [TOPICS[0].name]

        home = re.search(r"The directory +(\S+)", demo.output)[1]
        page.goto(home)
        expect(page.get_by_text("are all generated")).to_be_visible()
        assert topics_shown(page).count("Chess") <= 2
        for number in range(3):
            page.locator(".Chess li a").nth(number).click()
            expect(page.get_by_role("heading", name="More like this")).to_be_visible()
            settle(page)
            page.goto(home)
        assert topics_shown(page).count("Chess") >= 4
        expect(page.get_by_role("group", name="What did you think of")).to_be_visible()
        user = visitor(page)
        assert [event["type"] for event in demo.api.events_of(user)].count("visit") == 3

        stats = demo.api.get("/v1/stats")
        assert stats["lift"]["verdict"] == "better"
        assert demo.api.get("/v1/settings")["control_share"] == 0
        page.get_by_role("link", name="Owner’s dashboard").click()
        page.get_by_role("link", name="Clicks", exact=True).click()
        expect(page.get_by_text(filling.FOR_YOU).first).to_be_visible()
        events = demo.api.status()["events"]

    with Served(tmp_path / "demo", role="demo") as again:  # on another port
        wait_for(lambda: is_ready(again))
        assert events <= again.api.status()["events"] <= events + 1  # a last dwell
        assert LINKS[again.api.links(user=user)[0]].topic == "Chess"
        assert again.api.get("/v1/stats")["lift"] == stats["lift"]


def test_the_prompt_and_the_confirmation_are_in_view_and_every_address_is_a_page(own_redis, page):
    _, sites = own_redis
    filling.add_traffic(sites.current(), [])
    page.set_viewport_size({"width": 400, "height": 600})
    with listening(api_process(sites, {SWITCH: "1"})) as port:
        home = f"http://127.0.0.1:{port}/demo/"
        assert page.goto(f"{home}nothing").status == 404
        expect(page.get_by_role("heading", name="Page not found")).to_be_visible()
        open_page(page, f"{home}jazz/")
        expect(page.get_by_role("heading", level=1)).to_have_text("Jazz")

        page.locator(".content li a").last.click()
        expect(page.get_by_role("radio")).to_have_count(5)
        page.evaluate("history.back()")
        expect(page.get_by_role("button", name="Very good")).to_be_in_viewport(ratio=1)
        assert page.evaluate("scrollY") > 300

        page.locator(".content li a").first.click()
        expect(page.get_by_role("radio")).to_have_count(5)
        page.locator("aside button").dispatch_event("click")
        expect(page.get_by_text("You are forgotten")).to_be_visible()
        assert sites.current().store.histories.count() == 0


def test_only_the_demo_serves_its_pages(api):
    for path in ("/demo/", "/demo/dashboard", "/demo/static/demo.css"):
        assert api.request("GET", path).status == 404


@pytest.fixture
def own_redis(tmp_path):
    """The demo uses the default site, so it can't share a Redis with other tests."""
    with redis_server() as url:
        sites = Sites(Database(url), tmp_path)
        prepare(sites)
        yield url, sites


def test_it_refuses_a_site_with_real_events(own_redis, tmp_path):
    url, sites = own_redis
    site = sites.current()
    ingest.record(site, ingest.check(site, [Event("u1", "/real")]))
    refused = run("demo", "--port", 0, env={"REDIS_URL": url}, cwd=tmp_path)
    assert (refused.returncode, refused.stdout) == (1, "")
    assert "the demo would mix generated ones in" in refused.stderr
    assert sites.current().catalogue.ids == ["/real"]


def test_only_this_machine_is_signed_in_and_only_to_generated_data(own_redis):
    _, sites = own_redis
    site, client = sites.current(), api_process(sites, {SWITCH: "1"}).test_client(use_cookies=False)

    def is_signed_in(peer="127.0.0.1", **headers):
        answer = client.get("/demo/dashboard", headers=headers, environ_base={"REMOTE_ADDR": peer})
        assert answer.location == "/dashboard"
        return "Set-Cookie" in answer.headers

    assert not is_signed_in()
    filling.add_traffic(site, [])
    assert is_signed_in()
    assert is_signed_in("::1", Host="[::1]:8000")
    assert not is_signed_in("192.0.2.7")
    assert not is_signed_in(Host="localhost.example.org")
    assert not is_signed_in(**{"X-Forwarded-For": "192.0.2.7"})
