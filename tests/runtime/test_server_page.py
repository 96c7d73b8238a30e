"""Runs the commands and files of docs/start/4-deploy.md."""

import http.client
import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from tests.runtime.compose import ROOT
from tests.support.clients import HttpClient, wait_for
from tests.support.processes import EIGENLINK, Running, free_port, is_alive
from tests.support.server_page import (
    CADDIES,
    CADDYFILES,
    COMMANDS,
    INSTALL,
    UPGRADE,
    page_proxy,
    systemctl,
)
from tests.support.tools import tool

UNIT = (ROOT / "deploy/eigenlink.service").read_text()
VISITS = "user,item\nann,jazz\nann,blues\nbo,jazz\n"
READY = INSTALL.splitlines()[-2] + "\n"
# These need root or the network, so only the trial runs them.
PRIVILEGED = re.compile(r"^(apt-get|useradd|git|UV_\S+|\.venv/bin/pip|journalctl) .*\n", re.M)
RUNUSER = '#!/bin/sh\n[ "$1 $2 $3" = "-u eigenlink --" ] && shift 3 && exec "$@"\n'


def importing(file):
    assert "import https://example.org\n" in COMMANDS
    return COMMANDS.replace("https://example.org", str(file))


class Server:
    """A server's files under one folder."""

    def __init__(self, root):
        self.root, self.port = root, free_port()
        for folder in "etc/systemd/system", "usr/local/bin", "opt/eigenlink/.venv/bin":
            (root / folder).mkdir(parents=True)
        (root / "opt/eigenlink/.venv/bin/eigenlink").symlink_to(EIGENLINK)
        for file in shutil.copytree(ROOT / "deploy", root / "opt/eigenlink/deploy").glob("eigen*"):
            file.write_text(self.moved(file.read_text()))
        (root / "usr/local/bin/runuser").write_text(RUNUSER)
        (root / "usr/local/bin/runuser").chmod(0o755)
        (root / "visits.csv").write_text(VISITS)

    def moved(self, text):
        text = text.replace("8000", str(self.port))
        return re.sub(r"(?<![\w/])/(etc|opt|usr/local|var)/", rf"{self.root}\g<0>", text)

    def shell(self, commands):
        script = systemctl(self.moved(UNIT)) + self.moved(PRIVILEGED.sub("", commands))
        env = {"PATH": f"{self.root}/usr/local/bin:{os.environ['PATH']}:{Path(EIGENLINK).parent}"}
        return Running([tool("bash"), "-ec", script], env, self.root)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """It has been installed, given visits and upgraded, and it runs."""
    tool("curl"), tool("openssl")
    server = Server(tmp_path_factory.mktemp("server"))
    commands = INSTALL + importing("$OLDPWD/visits.csv") + UPGRADE + READY + "echo THE END; wait"
    with server.shell(commands) as shell:
        wait_for(lambda: shell.process.poll() is not None or "THE END" in shell.output, 180)
        assert shell.process.poll() is None
        server.output = shell.output
        server.key = re.search("EIGENLINK_SECRET_KEY=(.*)", server.output)[1]
        processes = shell.tree()
        yield server
    assert [each for each in processes if is_alive(each)] == []


def test_imported_visits_outlast_an_upgrade(server):
    assert HttpClient(server.port, server.key).status()["events"] == 3
    assert (server.root / "var/lib/eigenlink/before-upgrade.backup").exists()
    assert "restarting" not in server.output


def test_the_key_is_private_and_in_no_log(server):
    assert (server.root / "etc/eigenlink.env").stat().st_mode & 0o777 == 0o600
    assert len(server.key) == 48
    assert server.output.count(server.key) == 1


def test_systemd_accepts_the_unit_and_finds_it_hardened(server):
    unit, analyze = server.root / "etc/systemd/system/eigenlink.service", tool("systemd-analyze")
    verified = subprocess.run([analyze, "verify", unit], capture_output=True, text=True)
    assert verified.returncode == 0
    assert "eigenlink" not in verified.stderr  # a misspelt setting is only a warning
    rated = [analyze, "security", "--offline=true", "--threshold=20", unit]
    assert subprocess.run(rated, capture_output=True).returncode == 0


@pytest.mark.parametrize("prefix", CADDYFILES)
@pytest.mark.parametrize("caddy", CADDIES)
def test_it_is_served_over_https(server, tmp_path, caddy, prefix):
    with page_proxy(tool(caddy), prefix, server.port, tmp_path) as (origin, trust, _):

        def ask(path, body=None, **headers):
            host = origin.removeprefix("https://")
            with closing(http.client.HTTPSConnection(host, context=trust, timeout=60)) as link:
                link.request("POST" if body else "GET", path, body, headers)
                return (response := link.getresponse()).status, response.read()

        status = ask(f"{prefix}/v1/status", Authorization=f"Bearer {server.key}")
        assert json.loads(status[1])["events"] == 3
        assert ask(f"{prefix}/eigenlink.js")[0] == 200
        large = b" " * 4_500_000
        assert ask(f"{prefix}/v1/events", large, Authorization="Bearer wrong")[0] == 401
        for page in "/dashboard", "/docs":
            assert ask(prefix + page)[0] == (403 if prefix else 200)
        if prefix:
            assert ask(f"{prefix}/dashboard", **{"X-Forwarded-Prefix": "/"})[0] == 403
            assert ask("/") == (200, b"The owner's site")


@pytest.mark.parametrize("caddy", CADDIES)
@pytest.mark.trial
def test_caddy_logs_no_token_while_the_service_is_down(tmp_path, caddy):
    with page_proxy(tool(caddy), "", free_port(), tmp_path) as (origin, trust, proxy):
        host = origin.removeprefix("https://")
        with closing(http.client.HTTPSConnection(host, context=trust, timeout=60)) as link:
            link.request("GET", "/v1/recommendations?token=private", headers={"X-Key": "private"})
            assert link.getresponse().status == 502
        wait_for(lambda: "/v1/recommendations" in proxy.output)
        assert "private" not in proxy.output


@pytest.mark.trial
def test_the_page_works_on_an_empty_debian(tmp_path):
    """Its packages, user and commands are real. It installs what is committed."""
    if os.geteuid():
        pytest.skip("a chroot needs root")
    root, port = tmp_path / "debian", str(free_port())
    # Its mounts and its processes end with it.
    apart = [tool("unshare"), "--mount", "--pid", "--fork", "--kill-child"]
    base = ["--variant=minbase", "--include=systemd,ca-certificates", "bookworm", root]
    subprocess.run([*apart, tool("debootstrap"), *base], check=True, stdout=subprocess.DEVNULL)
    (root / "usr/sbin/policy-rc.d").write_text("#!/bin/sh\nexit 101\n")  # nothing is started
    (root / "usr/sbin/policy-rc.d").chmod(0o755)
    shutil.copy("/etc/ssl/certs/ca-certificates.crt", root / "host.crt")  # for a mirror of PyPI
    subprocess.run([tool("git"), "clone", "--no-local", ROOT, root / "source"], check=True)
    subprocess.run(["git", "checkout", "-B", "release"], cwd=root / "source", check=True)
    # uv finds this Python, and so downloads none.
    shutil.copytree(Path(sys.base_prefix).resolve(), root / "opt/found", symlinks=True)
    (root / "tmp/visits.csv").write_text(VISITS)

    as_user = "setpriv --reuid eigenlink --regid eigenlink --clear-groups --no-new-privs"
    script = systemctl(UNIT, f"env HOME=/var/lib/eigenlink {as_user}")
    state = "install -d -o eigenlink -g eigenlink -m 700 /var/lib/eigenlink\n"  # StateDirectory
    script += INSTALL.replace("REPOSITORY", "/source").replace("git clone", state + "git clone")
    script += "cd /root\n" + importing("/tmp/visits.csv") + UPGRADE + READY
    script += "systemd-analyze verify eigenlink.service\n"
    for config in CADDYFILES.values():  # `adapt` only reads it, and so asks for no certificate
        script += f"echo '{config}' > /etc/caddy/Caddyfile\n"
        script += "runuser -u caddy -- caddy adapt --config /etc/caddy/Caddyfile\n"
    script += "eigenlink status --json\n"
    env = ["PATH=/usr/local/bin:/usr/sbin:/usr/bin:/opt/found/bin", "HOME=/root"]
    env += ["PIP_CERT=/host.crt", "SSL_CERT_FILE=/host.crt"]
    inside = ["env", "-i", *env, "DEBIAN_FRONTEND=noninteractive", "bash", "-ec"]
    command = [*apart, f"--mount-proc={root}/proc", "chroot", root, *inside]
    with Running([*command, script.replace("8000", port)]) as shell:
        try:
            assert shell.process.wait(1200) == 0
        finally:
            shell.kill_tree()
        assert '"events": 3' in shell.output
        assert "restarting" not in shell.output
    assert {file.stat().st_uid for file in (root / "var/lib/eigenlink").rglob("*")} == {
        (root / "var/lib/eigenlink").stat().st_uid
    }
    shutil.rmtree(root)
