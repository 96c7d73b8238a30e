"""The commands and files of docs/start/4-deploy.md, to run on loopback and without systemd."""

import re
import ssl
from configparser import ConfigParser
from contextlib import contextmanager

from tests.runtime.compose import ROOT
from tests.support.clients import wait_for
from tests.support.processes import Running, free_port, is_listening

PAGE = (ROOT / "docs/start/4-deploy.md").read_text()
INSTALL, COMMANDS, UPGRADE = re.findall(r"```sh\n(.*?)```", PAGE, re.DOTALL)
CADDYFILES = dict(
    zip(["", "/eigenlink"], re.findall(r"```caddyfile\n(.*?)```", PAGE, re.DOTALL), strict=True)
)
CADDIES = "caddy", "caddy-debian"  # the newest, and Debian 12's

# Caddy is its own certificate authority, asks no other, and listens only on loopback.
_LOCAL_OPTIONS = """
{{
admin off
local_certs
skip_install_trust
auto_https disable_redirects
default_bind 127.0.0.1
http_port {}
https_port {}
"""


def systemctl(unit, as_user=""):
    """A shell function that starts and stops the unit as systemd would, but with no sandbox."""
    parser = ConfigParser(interpolation=None)
    parser.read_string(unit)
    service = parser["Service"]
    return f"""
    systemctl() {{
        case "$*" in
        "enable --now eigenlink" | "start eigenlink")
            (
                cd /; umask {service["UMask"]}; set -a
                {service["Environment"]}; . {service["EnvironmentFile"]}
                exec {as_user} {service["ExecStart"]}
            ) &
            service=$! ;;
        "stop eigenlink") kill $service; wait $service ;;
        "disable --now redis-server" | daemon-reload | "reload caddy") ;;
        *) return 1 ;;
        esac
    }}
    trap 'kill $service; wait $service' EXIT
    """


@contextmanager
def page_proxy(caddy, prefix, service_port, folder):
    """The page's Caddyfile for this prefix. Gives its address, a TLS context and its process."""
    port, shared = free_port(), (ROOT / "deploy/eigenlink.caddy").read_text()
    assert shared.count("\n{\n") == 1
    shared = shared.replace("\n{\n", _LOCAL_OPTIONS.format(free_port(), port))
    (folder / "eigenlink.caddy").write_text(shared.replace(":8000", f":{service_port}"))
    config = re.sub(r"(links\.)?example\.org", "localhost", CADDYFILES[prefix])
    config = config.replace("/opt/eigenlink/deploy", str(folder))
    (folder / "Caddyfile").write_text(config.replace("/var/www/html", str(folder / "html")))
    (folder / "html").mkdir()
    (folder / "html/index.html").write_text("The owner's site")
    homes = dict.fromkeys(("HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME"), str(folder))
    with Running([caddy, "run"], homes, folder) as proxy:
        wait_for(lambda: proxy.process.poll() or "certificate obtained" in proxy.output)
        assert is_listening(port)
        trust = ssl.create_default_context(cafile=next(folder.rglob("root.crt")))
        yield f"https://localhost:{port}", trust, proxy
