"""A Redis whose provider limits what its users may do."""

import pytest

from eigenlink.errors import EigenlinkError
from eigenlink.runtime.service import deployment
from eigenlink.storage.purging import purge_files
from eigenlink.storage.redis import checks
from eigenlink.storage.redis.connection import Database
from eigenlink.storage.redis.failures import GRANTS
from eigenlink.storage.redis.server import Server
from tests.support.processes import Served
from tests.support.steady import start_fitted


def user_of(node, rules):
    node.call("ACL", "SETUSER", "ann", "reset", "on", ">pw", *rules.split())
    return f"redis://ann:pw@127.0.0.1:{node.port}"


@pytest.fixture
def open_on(monkeypatch, tmp_path):
    def opened(url):
        monkeypatch.setenv("REDIS_URL", url)
        monkeypatch.setenv("EIGENLINK_CACHE_DIR", str(tmp_path / "cache"))
        with deployment(tmp_path) as where:
            return where.sites.current()

    return opened


@pytest.mark.parametrize(
    ("rules", "cause"),
    [("~* +@all -info", "info"), ("~* +@all -@scripting", "eval"), ("~other:* +@all", "key")],
)
def test_a_forbidden_command_or_key_is_named_with_what_to_grant(fleet, open_on, rules, cause):
    with pytest.raises(EigenlinkError, match=f"forbids.*{cause}") as refusal:
        open_on(user_of(fleet.node(), rules))
    assert GRANTS in str(refusal.value)


@pytest.mark.trial
def test_what_the_message_grants_is_enough_even_with_no_config_command(fleet):
    node = fleet.node()
    url = user_of(node, f"{GRANTS} -config")
    env = {"REDIS_URL": url, "EIGENLINK_CACHE_DIR": str(fleet.folder / "cache")}
    with Served(fleet.folder, env) as service:
        start_fitted(service.api)
        purge_files(fleet.api(url).site.store.keyspace)
        assert "hides its settings" in service.output
        assert "restarting" not in service.output


def test_an_empty_reply_to_config_get_stops_nothing(fleet, open_on, monkeypatch):
    call = Server.call

    def ask_for_no_such_setting(server, command, *more):
        hidden = command[:2] == ("CONFIG", "GET")
        return call(server, ("CONFIG", "GET", "hidden") if hidden else command, *more)

    monkeypatch.setattr(Server, "call", ask_for_no_such_setting)
    space = open_on(fleet.url(fleet.node())).store.keyspace
    assert checks.hides_its_sync_setting(space.database)
    assert not checks.syncs_lazily(space.database)
    purge_files(space)


@pytest.mark.parametrize("fleet", [{"tls": True}], indirect=True)
def test_a_self_signed_certificate_is_refused_with_the_remedy(fleet, open_on):
    url = fleet.url(fleet.node()).partition("?")[0]
    with pytest.raises(EigenlinkError, match="ssl_ca_certs=FILE"):
        open_on(url)
    assert open_on(f"{url}?ssl_ca_certs={fleet.certificate}").name == "default"
    unchecked = f"{url.replace('127.0.0.1', 'localhost')}?ssl_cert_reqs=none"
    assert Database(unchecked).call("PING") == b"PONG"


def test_the_disk_of_a_redis_on_this_host_is_found(fleet, open_on):
    node = fleet.node()
    assert open_on(fleet.url(node)).store.keyspace.database.disk.folder == node.folder.resolve()
