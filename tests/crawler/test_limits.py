"""A reading is polite, it ends, and it stays on the source's own hosts."""

import asyncio
import gzip
import re
import socket
import threading
import time

import pytest

from eigenlink.crawler.addresses import AddressPolicy
from eigenlink.crawler.pace import MOST_AT_ONCE, Pace
from tests.support.clients import in_thread
from tests.support.pages import Reply, Website, articles, page, serving

ALL = set(articles())


@pytest.mark.parametrize(
    ("address", "for_default_site", "for_others"),
    [
        *((each, True, True) for each in ("8.8.8.8", "2001:4860::1", "::ffff:8.8.8.8")),
        *((each, True, False) for each in ("127.0.0.1", "::1", "10.1.2.3", "fd00::1")),
        *((each, True, False) for each in ("100.64.0.1", "::ffff:10.0.0.1", "64:ff9b::a00:1")),
        *((each, False, False) for each in ("169.254.7.7", "fe80::1%eth0", "0.0.0.0", "224.0.0.1")),
        *((each, False, False) for each in ("::ffff:169.254.7.7", "2002:a9fe:707::")),
    ],
)
def test_which_addresses_are_allowed(address, for_default_site, for_others):
    """Only the rule is asked. Nothing connects."""
    allowed = [not AddressPolicy.for_site(name).refusal(address) for name in ("default", "other")]
    assert allowed == [for_default_site, for_others]


def test_the_operator_cannot_allow_link_local_addresses(monkeypatch):
    monkeypatch.setenv("EIGENLINK_SOURCE_NETWORKS", "0.0.0.0/0")
    policy = AddressPolicy.for_site("other")
    assert (policy.refusal("10.0.0.1"), bool(policy.refusal("169.254.7.7"))) == (None, True)


@pytest.fixture
def resolver(monkeypatch):
    """Stands in for DNS: every name is this machine's loopback. Gives the names asked for."""
    names, real = [], socket.getaddrinfo

    def resolve(host, *more, **options):
        names.append(host)
        return real("127.0.0.1", *more, **options)

    monkeypatch.setattr(socket, "getaddrinfo", resolve)
    return names


@pytest.mark.parametrize("host", ["127.0.0.1", "shop.test"])
def test_the_address_that_is_connected_to_is_checked(owner, web, resolver, monkeypatch, host):
    monkeypatch.delenv("EIGENLINK_SOURCE_NETWORKS")
    web.origin = f"http://{host}:{web.server_port}"
    assert "private address" in owner.add()["error"]
    assert web.asked == []


def test_only_the_sources_own_hosts_are_asked(owner, web, resolver):
    with serving(Website(articles())) as other:
        port = web.server_port
        web.origin, away = f"http://shop.test:{port}", f"http://away.test:{other.server_port}"
        web.pages["/out"] = Reply("", 302, {"Location": f"{away}/jazz/0"})
        web.pages["/"] = page(
            "Home", links=["/out", f"{away}/jazz/1", f"http://www.shop.test:{port}/jazz/2"]
        )
        web.pages["/sitemap.xml"] = Reply("", 302, {"Location": f"{away}/sitemap.xml"})
        assert owner.add()["items"] == 1
        assert other.asked == []
        assert {name for name in resolver if name.endswith(".test")} == {
            "shop.test",
            "www.shop.test",
        }
        other.pages["/map.txt"] = f"{web.origin}/jazz/3\n{away}/jazz/3\n"
        web.pages["/robots.txt"] = f"Sitemap: {away}/map.txt"
        assert owner.refresh()["items"] == 2
        assert other.paths() == ["/map.txt"]


def test_an_address_that_leads_to_another_host_is_not_followed(owner, web):
    with serving(Website()) as other:
        web.answer = lambda path: Reply("", 301, {"Location": f"{other.origin}/"})
        assert f"redirects to {other.origin}/" in owner.add()["error"]
        assert other.asked == []


def test_large_and_endless_answers_are_cut_off(owner, web):
    web.pages |= {
        "/large": "<p>" + "x" * (11 << 20),
        "/bomb": Reply(gzip.compress(bytes(200 << 20), 1), 200, {"Content-Encoding": "gzip"}),
        "/loop": Reply("", 301, {"Location": "/loop/"}),
        "/loop/": Reply("", 301, {"Location": "/loop"}),
    }
    web.home()
    causes = {each["cause"]: each["count"] for each in owner.add()["causes"]}
    assert (causes["it is larger than 10 MB"], causes["it redirects more than 5 times"]) == (2, 1)
    assert owner.shown() == ALL


def calendar(path):
    year, month = map(int, re.findall(r"\d+", path)[:2])
    months = (divmod(12 * year + month - 1 + step, 12) for step in (-12, -1, 1, 12))
    return page(f"{year} {month}", links=[f"/events/{y}/{m + 1}" for y, m in months])


def facets(path):
    more = [f"{path}{'&' if '?' in path else '?'}f{n}={v}" for n in range(6) for v in "ab"]
    return page(f"Shop {path}", links=more)


def counter(path):
    number = int(path.rpartition("=")[2])
    return page(f"Week {number}", links=[f"/plan?n={number + step}" for step in (-1, 1)])


@pytest.mark.parametrize(
    ("start", "trap", "most"),
    [
        ("/events/2024/5", calendar, 550),
        ("/shop", facets, 40),
        ("/plan?n=0", counter, 130),
        ("/a/", lambda path: page(path, links=["a/", "b/"]), 60),
        ("/hop/0", lambda path: Reply("", 302, {"Location": f"/hop/{int(path[5:]) + 1}"}), 40),
        (
            "/list",
            lambda path: page("List", links=[f"/list?r={time.time_ns()}{n}" for n in (1, 2)]),
            30,
        ),
    ],
)
def test_endless_links_end(owner, web, start, trap, most):
    web.pages["/"] = page("Home", links=[*ALL, start])
    web.answer = lambda path: web.pages.get(path) or (Reply("", 404) if "." in path else trap(path))
    assert owner.add()["error"] is None
    assert len(web.asked) < most
    assert owner.shown() >= ALL


def test_later_pages_of_an_index_are_followed_but_not_listed(owner, web):
    paths = sorted(ALL)
    for number, path in enumerate(paths, 1):
        index = page(f"Page {number}", links=[path, f"/page/{number + 1}"])
        web.pages["/" if number == 1 else f"/page/{number}"] = index
    owner.add()
    assert owner.shown() == ALL


def test_retry_after_is_obeyed(owner, web):
    web.sitemap(["/jazz/0"])
    replies = iter([Reply("", 429, {"Retry-After": "1"}), web.pages["/jazz/0"]])
    web.answer = lambda path: next(replies) if path == "/jazz/0" else Website.answer(web, path)
    assert owner.add()["items"] == 1
    refused, served = (each.time for each in web.asked if each.path == "/jazz/0")
    assert served - refused >= 1
    web.answer = lambda path: Reply("", 503, {"Retry-After": "7200"})
    assert "left alone for 120 min" in owner.refresh()["error"]
    assert "left alone" in owner.refresh()["error"]
    assert web.asked == []


def test_crawl_delay_is_obeyed(owner, web):
    web.sitemap(sorted(ALL)[:4])
    web.pages["/robots.txt"] = "User-agent: eigenlink\nCrawl-delay: 0.2"
    owner.add()
    times = [each.time for each in web.asked[1:]]
    assert times[-1] - times[0] >= 0.15 * (len(times) - 1) > 0


def test_only_a_few_requests_are_under_way(owner, web):
    web.pages |= articles(30)
    web.sitemap(articles(30))
    running, peaks, lock = set(), [], threading.Lock()

    def answer(path):
        with lock:
            running.add(path)
            peaks.append(len(running))
        time.sleep(0.01)
        running.discard(path)
        return Website.answer(web, path)

    web.answer = answer
    assert owner.add()["items"] == 90
    assert max(peaks) <= MOST_AT_ONCE


def test_fewer_requests_are_made_when_the_site_slows():
    async def peak(pace):
        running, peaks = [], []

        async def request():
            async with pace.slot():
                running.append(1)
                peaks.append(len(running))
                await asyncio.sleep(0)
                running.pop()

        await asyncio.gather(*(request() for _ in range(10)))
        return max(peaks)

    async def peaks():
        pace, found = Pace(float("inf")), []
        for seconds in 0.05, 0.6, 0.05:
            for _ in range(10):
                pace.answered(seconds)
            found.append(await peak(pace))
        return found

    assert in_thread(asyncio.run, peaks()) == [MOST_AT_ONCE, 1, MOST_AT_ONCE]
