"""Which address a visitor has behind proxies, and the warning when visitors share one."""

import pytest

from eigenlink_service.http.clients import Clients

ORIGIN = "https://example.org"
PAGE = f"{ORIGIN}/page"


def visit(api, number, peer="127.0.0.1", forwarded=None):
    public = api.with_key(api.get("/v1/settings")["public_key"])
    headers = {"Peer": peer} | ({"X-Forwarded-For": forwarded} if forwarded else {})
    event = {"user": f"anon-{number:032x}", "item": PAGE}
    return public.request("POST", "/v1/events", event, headers).status


def warnings_of(api):
    api.get("/v1/stats")  # which waits for the writes in the background
    return [text for text in api.status()["warnings"] if "EIGENLINK_TRUSTED_PROXIES" in text]


@pytest.mark.parametrize(
    ("proxies", "peer", "header", "value", "address"),
    [
        ("", "127.0.0.1", "X_FORWARDED_FOR", "192.0.2.1", "192.0.2.1/32"),
        ("", "::1", "X_FORWARDED_FOR", "203.0.113.9, 192.0.2.1", "192.0.2.1/32"),
        ("", "::ffff:127.0.0.1", "X_FORWARDED_FOR", "192.0.2.1:4711", "192.0.2.1/32"),
        ("", "127.0.0.1", "X_FORWARDED_FOR", "[2001:db8::1]:4711", "2001:db8::/64"),
        ("", "127.0.0.1", "X_FORWARDED_FOR", "2001:db8::1", "2001:db8::/64"),
        ("", "127.0.0.1", "X_REAL_IP", "192.0.2.1", "192.0.2.1/32"),
        ("", "127.0.0.1", "FORWARDED", 'for=_a, by=_b;For="[2001:db8::1]:80"', "2001:db8::/64"),
        ("10.0.0.0/8", "127.0.0.1", "X_FORWARDED_FOR", "192.0.2.1:1, 10.0.0.1:2", "192.0.2.1/32"),
        ("127.0.0.1", "127.0.0.1", "X_FORWARDED_FOR", "192.0.2.1, 127.0.0.1", "192.0.2.1/32"),
        # None of these is believed.
        ("", "127.0.0.1", "X_FORWARDED_FOR", "192.0.2.1, 127.0.0.1", "127.0.0.1/32"),
        ("", "127.0.0.1", "X_FORWARDED_FOR", "192.0.2.1, unknown", "127.0.0.1/32"),
        ("", "127.0.0.2", "X_FORWARDED_FOR", "192.0.2.1", "127.0.0.2/32"),
        ("", "10.0.0.1", "X_REAL_IP", "192.0.2.1", "10.0.0.1/32"),
        ("none", "127.0.0.1", "X_FORWARDED_FOR", "192.0.2.1", "127.0.0.1/32"),
    ],
)
def test_a_visitors_address(proxies, peer, header, value, address):
    clients = Clients.from_environment({"EIGENLINK_TRUSTED_PROXIES": proxies})
    assert clients.of({"REMOTE_ADDR": peer, f"HTTP_{header}": value}).address == address


def test_a_proxy_on_the_same_machine_needs_no_setting(api):
    api.configure(allowed_origins=[ORIGIN])
    for n in range(12):
        visit(api, n, forwarded=f"198.51.{n}.1:{4000 + n}")
    assert (api.links("popular"), warnings_of(api)) == ([PAGE], [])


@pytest.mark.parametrize(("peer", "appended"), [("192.0.2.1", ""), ("127.0.0.1", ", 192.0.2.1")])
def test_a_made_up_address_does_not_escape_the_rate_limit(new_site, peer, appended):
    api = new_site(EIGENLINK_RATE_LIMIT="0.01")
    assert [visit(api, n, peer, f"198.51.{n}.1{appended}") for n in range(2)] == [202, 429]


def test_the_status_says_when_visitors_share_an_address_until_that_is_mended(api):
    for n in [0, 1, 2, 3, 4] * 5:  # the owner, in a few browsers
        visit(api, n, "192.0.2.1")
    assert warnings_of(api) == []
    for n in range(5, 15):
        visit(api, n, "192.0.2.1")
    (warning,) = warnings_of(api)
    assert "share one address" in warning
    stored = api.site.store.keyspace.read("ZRANGE", "arrivals", 0, -1)
    assert {len(part) for row in stored for part in row.split()} == {4}  # hex digits
    for n in range(15, 20):
        visit(api, n, f"198.51.{n}.1")
    assert warnings_of(api) == []


@pytest.mark.parametrize("edges", [1, 3])
def test_a_proxy_that_is_not_trusted_is_noticed_by_the_third_visitor(api, edges):
    for n in range(3):
        assert warnings_of(api) == []
        visit(api, n, f"10.0.{n % edges}.1", f"198.51.{n}.1")
    assert len(warnings_of(api)) == 1
