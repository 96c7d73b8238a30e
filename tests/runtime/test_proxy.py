"""deploy/Caddyfile, under the real Caddy on loopback, started as Compose starts it."""

import http.client
import json
import socket
from contextlib import closing

import pytest

from tests.runtime.compose import resolved
from tests.support.processes import KEY, Served
from tests.support.proxy import tls_proxy

CDN = "127.0.9.1"
ORIGIN = "https://example.org"
EVENT = b'{"user": "ann", "item": "a"}'


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    """It trusts no proxy by name, and lets each address make one request under the public key."""
    env = {"EIGENLINK_PROCESSES": "1", "EIGENLINK_RATE_LIMIT": "0.01"}
    with Served(tmp_path_factory.mktemp("service") / "data", env) as served:
        yield served


@pytest.fixture(scope="module")
def connect(service, tmp_path_factory):
    """Opens a connection to the proxy from a given loopback address."""
    settings = {"EIGENLINK_DOMAIN": "localhost", "EIGENLINK_TRUSTED_PROXIES": f"127.0.8.0/24,{CDN}"}
    container = resolved("deploy/compose.tls.yml", **settings)["services"]["proxy"]
    command = [word.replace("$$", "$").replace("/etc/caddy/", "") for word in container["command"]]
    folder = tmp_path_factory.mktemp("proxy")
    with tls_proxy(service, folder, command, container["environment"]) as (port, trust):

        def connect(source="127.0.0.1"):
            with socket.socket() as probe:
                try:
                    probe.bind((source, 0))
                except OSError:
                    pytest.skip(f"{source} is no address of this machine")
            options = {"timeout": 60, "context": trust, "source_address": (source, 0)}
            return closing(http.client.HTTPSConnection("localhost", port, **options))

        yield connect


@pytest.fixture(scope="module")
def visit(service, connect):
    key = service.api.configure(allowed_origins=[ORIGIN])["public_key"]

    def visit(source, forwarded, page="page", number=0):
        event = json.dumps({"user": f"anon-{number:032x}", "item": f"{ORIGIN}/{page}"})
        with connect(source) as connection:
            connection.request(
                "POST", f"/v1/events?key={key}", event, {"X-Forwarded-For": forwarded}
            )
            return connection.getresponse().status

    return visit


def test_others_are_answered_while_a_client_dawdles_over_its_body(connect):
    with connect() as slow, connect() as other:
        headers = {"Authorization": f"Bearer {KEY}", "Content-Length": len(EVENT)}
        slow.request("POST", "/v1/events", EVENT[:-10], headers)
        other.request("GET", "/readyz")
        assert other.getresponse().status == 200
        slow.send(EVENT[-10:])
        assert json.load(slow.getresponse())["accepted"] == 1


@pytest.mark.parametrize("manner", ["sized", "chunked", "asking first"])
@pytest.mark.parametrize(
    ("key", "size", "status"),
    [("wrong", 4_500_000, 401), (KEY, 40_000_000, 413), (KEY, 32 << 20, 202)],
)
def test_a_large_body_gets_the_apis_answer(connect, key, size, status, manner):
    body, headers = EVENT.ljust(size), {"Authorization": f"Bearer {key}"}
    if manner == "asking first":
        headers["Expect"] = "100-continue"
    with connect() as connection:
        connection.request("POST", "/v1/events", [body] if manner == "chunked" else body, headers)
        response = connection.getresponse()
        assert (response.status, json.load(response).get("status", 202)) == (status, status)


def test_a_client_cannot_pass_for_another_and_so_escape_its_rate(visit):
    assert [visit("127.0.0.1", f"192.0.2.{n}") for n in (1, 2)] == [202, 429]
    assert [visit(CDN, f"192.0.2.{n}, 203.0.113.1") for n in (3, 4)] == [202, 429]


def test_visitors_keep_their_networks_directly_and_behind_a_cdn(service, visit):
    for n, address in enumerate(["198.51.1.1:4711", "2001:db8:1::1", "[2001:db8:2::1]:4711"]):
        assert visit(CDN, address, "behind", n) == 202
        assert visit(f"127.0.{n + 1}.1", address, "direct", n) == 202
    assert {f"{ORIGIN}/behind", f"{ORIGIN}/direct"} <= set(service.api.links("popular"))
