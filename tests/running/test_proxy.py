"""deploy/Caddyfile, under the real Caddy on loopback."""

import http.client
import json
import ssl
from contextlib import closing

from tests.running.compose import ROOT
from tests.support.clients import wait_for
from tests.support.processes import KEY, Running, Served, free_port, is_listening
from tests.support.tools import tool


def test_the_proxy(tmp_path):
    caddy, port = tool("caddy"), free_port()
    env = {
        "EIGENLINK_TRUSTED_PROXIES": "127.0.0.1",
        "EIGENLINK_PROCESSES": "1",
        "EIGENLINK_RATE_LIMIT": "0.01",
    }
    with Served(tmp_path / "data", env) as service:
        config = (ROOT / "deploy/Caddyfile").read_text()
        local = f"{{\ndefault_bind 127.0.0.1\nhttp_port {free_port()}\nhttps_port {port}\n"
        config = config.replace("{\n", local, 1).replace("api:8000", f"127.0.0.1:{service.port}")
        (tmp_path / "Caddyfile").write_text(config)
        # For this name Caddy is its own certificate authority, and asks no other.
        homes = dict.fromkeys(("HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME"), str(tmp_path))
        with Running([caddy, "run"], homes | {"EIGENLINK_DOMAIN": "localhost"}, tmp_path) as proxy:
            wait_for(lambda: is_listening(port) and "certificate obtained" in proxy.output)
            trust = ssl.create_default_context(cafile=next(tmp_path.rglob("root.crt")))

            def connect():
                made = http.client.HTTPSConnection("localhost", port, timeout=60, context=trust)
                return closing(made)

            def status(path, **headers):
                with connect() as connection:
                    connection.request("GET", path, headers=headers)
                    return connection.getresponse().status

            # The API's one thread is free while a client dawdles over its body.
            body = json.dumps([{"user": "ann", "item": f"i{n}"} for n in range(5000)]).encode()
            with connect() as slow:
                headers = {"Authorization": f"Bearer {KEY}", "Content-Length": len(body)}
                slow.request("POST", "/v1/events", body[:-10], headers)
                assert [status("/readyz") for _ in range(5)] == [200] * 5
                assert b"/v1/events" not in service.api.get("/metrics")
                slow.send(body[-10:])
                assert json.load(slow.getresponse())["accepted"] == 5000

            # A client can't pass for another, and so escape its rate.
            path = f"/v1/popular?key={service.api.get('/v1/settings')['public_key']}"
            claims = ({"X-Forwarded-For": f"127.0.0.{n}"} for n in (2, 3))
            assert [status(path, **claim) for claim in claims] == [200, 429]
