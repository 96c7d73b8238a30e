"""deploy/Caddyfile, under the real Caddy on loopback."""

import ssl
from contextlib import contextmanager

from tests.runtime.compose import ROOT
from tests.support.clients import wait_for
from tests.support.processes import Running, free_port, is_listening
from tests.support.tools import tool


@contextmanager
def tls_proxy(service, folder, command=None, env=None):
    """Gives its port, and a TLS context that trusts it."""
    caddy, port = tool("caddy"), free_port()
    config = (ROOT / "deploy/Caddyfile").read_text()
    local = f"{{\ndefault_bind 127.0.0.1\nhttp_port {free_port()}\nhttps_port {port}\n"
    config = config.replace("{\n", local, 1).replace("api:8000", f"127.0.0.1:{service.port}")
    (folder / "Caddyfile").write_text(config)
    homes = dict.fromkeys(("HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME"), str(folder))
    # For this name Caddy is its own certificate authority, and asks no other.
    settings = homes | {"EIGENLINK_DOMAIN": "localhost"} | (env or {})
    with Running(command or [caddy, "run"], settings, folder) as proxy:
        wait_for(lambda: is_listening(port) and "certificate obtained" in proxy.output)
        yield port, ssl.create_default_context(cafile=next(folder.rglob("root.crt")))
