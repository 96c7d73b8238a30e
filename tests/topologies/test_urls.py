import pytest

from eigenlink.errors import EigenlinkError
from eigenlink.storage.redis.connection import Database
from eigenlink.storage.redis.urls import RedisUrl
from tests.support.processes import free_port, run
from tests.support.redises import QUOTED_PASSWORD


def test_a_sentinel_url_in_full():
    url = RedisUrl.parse(
        "rediss+sentinel://ann:a%40b@one,[::1]:5000/links/2"
        "?sentinel_password=c&replicas=2&ssl_ca_certs=/ca.pem"
    )
    tls = {"ssl": True, "ssl_ca_certs": "/ca.pem"}
    assert (url.kind, url.service, url.replicas) == ("sentinel", "links", 2)
    assert url.hosts == [("one", 26379), ("::1", 5000)]
    assert url.options == tls | {"username": "ann", "password": "a@b", "db": 2}
    assert url.sentinel_options == tls | {"username": None, "password": "c"}
    assert "a@b" not in repr(url)


def test_a_socket_may_lie_in_any_folder():
    options = RedisUrl.parse("unix://:pw@/my%20data/ann%40work/redis.sock?db=1").options
    assert (options["unix_socket_path"], options["db"]) == ("/my data/ann@work/redis.sock", 1)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("hunter2@localhost", "must start with"),
        ("redis://:hunter2/x@localhost", "percent-encode"),
        ("redis://ann:12#hunter2@localhost", "percent-encode"),
        ("redis://:hunter2", "can't be read"),
        ("redis://:[hunter2@localhost", "can't be read"),
        ("redis://localhost/hunter2", "can't be read"),
        ("redis://localhost?replicas=-1", "can't be read"),
        ("redis://localhost?hunter2=1", "only options"),
        ("redis://:hunter2@localhost?ssl_ca_certs=x", "need rediss"),
        ("redis://:hunter2@one,two", "several hosts"),
        ("redis+sentinel://:hunter2@one", "service"),
        ("redis+cluster://:hunter2@one/1", "only database 0"),
    ],
)
def test_a_bad_url_is_explained_without_its_password(text, cause):
    with pytest.raises(EigenlinkError, match=cause) as caught:
        RedisUrl.parse(text)
    assert "hunter2" not in str(caught.value)
    assert caught.value.__context__ is None


@pytest.mark.parametrize("fleet", [{"tls": True}], indirect=True)
def test_tls_checks_the_certificate_the_host_and_the_password(fleet):
    url = fleet.url(fleet.node())
    assert Database(url).call("PING") == b"PONG"
    for wrong, cause in [
        (url.partition("?")[0], "certificate verify failed"),
        (url.replace("127.0.0.1", "localhost"), "Hostname mismatch"),
        (url.replace(QUOTED_PASSWORD, "hunter2"), "invalid username-password"),
    ]:
        with pytest.raises(EigenlinkError, match=cause) as caught:
            Database(wrong).call("PING")
        assert "hunter2" not in str(caught.value)


def test_a_replica_is_not_mistaken_for_the_primary(fleet):
    _, replica = fleet.replicated(1)
    with pytest.raises(EigenlinkError, match="not the primary"):
        Database(fleet.url(replica)).call("PING")


def test_workers_on_a_cluster_ask_for_a_queue(tmp_path):
    url = f"redis+cluster://:hunter2@127.0.0.1:{free_port()}"
    ended = run("worker", env={"REDIS_URL": url}, cwd=tmp_path)
    assert ended.returncode == 1
    assert "set EIGENLINK_QUEUE_URL" in ended.stderr
    assert "hunter2" not in ended.stderr
