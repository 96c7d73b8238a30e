import re
import subprocess

import pytest

from eigenlink.storage.redis.connection import Database
from tests.runtime.compose import ROOT, Project, resolved
from tests.support import traffic
from tests.support.clients import wait_for
from tests.support.processes import KEY
from tests.support.tools import tool

TLS, REPLICATED = "deploy/compose.tls.yml", "deploy/compose.replicated.yml"


def test_the_image_is_sound_and_not_run_as_root():
    dockerfile = ROOT / "deploy/Dockerfile"
    subprocess.run([tool("hadolint"), dockerfile], check=True)
    text, ignored = dockerfile.read_text(), (ROOT / ".dockerignore").read_text()
    assert re.search(r"^USER [1-9]", text.rpartition("\nFROM ")[2], re.MULTILINE)
    for copied in " ".join(re.findall(r"^COPY (?!--from)(.*) \S+$", text, re.MULTILINE)).split():
        assert (ROOT / copied).exists()
        assert f"!{copied.partition('/')[0]}\n" in ignored


def test_only_the_proxy_is_open_to_the_network():
    project = resolved(TLS, REPLICATED, EIGENLINK_DOMAIN="localhost")
    services = project["services"]
    published = {(n, p.get("host_ip")) for n, s in services.items() for p in s.get("ports", ())}
    assert published == {("proxy", None), ("api", "127.0.0.1")}
    (network,) = services["proxy"]["networks"].keys() & services["api"]["networks"].keys()
    assert {n for n, s in services.items() if network in s["networks"]} == {"proxy", "api"}
    subnet = project["networks"][network]["ipam"]["config"][0]["subnet"]
    assert services["api"]["environment"]["EIGENLINK_TRUSTED_PROXIES"] == subnet


def test_the_proxys_ports_are_on_a_network_with_ipv6():
    """Otherwise Docker relays IPv6 visitors over IPv4, all from one address."""
    project = resolved(TLS, EIGENLINK_DOMAIN="localhost")
    networks = [project["networks"][name] for name in project["services"]["proxy"]["networks"]]
    (outward,) = (network for network in networks if not network.get("internal"))
    assert outward["enable_ipv6"] is True


def test_compose_up(tmp_path):
    with Project(tmp_path) as project:
        project.up("redis")
        project.up("api", "worker")
        api = project.client(re.search(r"sk_default_\w+", project.running["api"].output)[0])
        api.record(traffic.visits(users=40))
        wait_for(lambda: api.status()["model"])
        wait_for(lambda: api.get("/v1/recommendations", user="u1")["source"] == "personal")
        assert len(list(tmp_path.glob("cache/default-*/model"))) == 1

        redis = Database(f"redis://127.0.0.1:{project.ports['redis']}")
        assert redis.call("CONFIG", "GET", "appendfsync")[1] == b"always"
        project.running["redis"].kill_tree()
        project.up("redis")
        wait_for(lambda: api.request("GET", "/v1/status").body.get("events") == 240)


@pytest.mark.trial
def test_the_replicated_set_up_fails_over_and_keeps_its_new_roles(tmp_path):
    with Project(tmp_path, REPLICATED, EIGENLINK_SECRET_KEY=KEY) as project:
        nodes, sentinels = ["redis", "replica-1", "replica-2"], [f"sentinel-{n}" for n in "123"]
        for name in sentinels:  # so that the test need not wait as long
            command = project.services[name]["command"]
            command[-1] = command[-1].replace("eigenlink 5000", "eigenlink 1000")
            command[-1] = command[-1].replace("eigenlink 30000", "eigenlink 3000")

        def role(name):
            done = subprocess.run(
                [tool("redis-cli"), "-p", str(project.ports[name]), "role"], capture_output=True
            )
            return done.stdout.split()

        project.up(*nodes)
        wait_for(lambda: all(b"connected" in role(name) for name in nodes[1:]))
        project.up(*sentinels)
        project.up("api")
        api = project.client(KEY)

        def accepts(item):
            event = {"user": "ann", "item": item, "id": item}
            return api.request("POST", "/v1/events", event).status == 202

        wait_for(lambda: accepts("before"))
        project.running["redis"].kill_tree()
        wait_for(lambda: accepts("after"))
        assert [event["item"] for event in api.events_of("ann")] == ["before", "after"]

        (primary,) = (name for name in nodes[1:] if role(name)[0] == b"master")
        for name in *sentinels, primary:
            project.running[name].stop()
        project.up(primary)
        assert role(primary)[0] == b"master"
