"""What can't start says why in one line."""

import os
import signal
import socket
import sys

import psutil
import pytest
from click.testing import CliRunner

from eigenlink.cli import main
from eigenlink.runtime.service import Service
from eigenlink.storage.redis.connection import Database
from tests.support.processes import environment, redis_server


@pytest.fixture
def refusal(tmp_path, monkeypatch):
    """Runs a command in this process, which saves a second, and gives the one line it ends with."""
    monkeypatch.setattr(os, "environ", environment(EIGENLINK_DATA_DIR=str(tmp_path / "data")))
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    monkeypatch.setattr(Service, "run", lambda _: pytest.fail("it started"))

    def refuse(*arguments, **env):
        children = set(psutil.Process().children())
        result = CliRunner().invoke(main, arguments, env=env, catch_exceptions=False)
        assert (result.exit_code, result.output.count("\n")) == (1, 1), result.output
        assert set(psutil.Process().children()) <= children
        return result.output

    return refuse


def test_a_busy_port(refusal):
    with socket.create_server(("127.0.0.1", 0)) as other:
        port = str(other.getsockname()[1])
        assert f"port {port} is in use" in refusal("serve", "--port", port)


def test_no_redis_server(refusal, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "executable", str(tmp_path / "python"))
    assert "brew install redis" in refusal("serve", "--port", "0", PATH=str(tmp_path))


def test_a_data_folder_that_is_a_file(refusal, tmp_path):
    (tmp_path / "data").touch()
    assert "choose another --data-dir" in refusal("serve", "--port", "0")


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("EIGENLINK_LOG_LEVEL", "loud"),
        ("EIGENLINK_PROCESSES", "0"),
        ("EIGENLINK_RATE_LIMIT", "nan"),
        ("EIGENLINK_REDIS_MAXMEMORY", "1.5 GB"),
        ("EIGENLINK_REFIT_SECONDS", "4h"),
        ("EIGENLINK_SECRET_KEY", "pässword"),
        ("EIGENLINK_TRUSTED_PROXIES", "127.0.0.1, caddy"),
        ("EIGENLINK_UNSAFE_REDIS", "yes"),
    ],
)
def test_a_bad_setting(refusal, name, value):
    assert f"{name} must be" in refusal("serve", "--port", "0", **{name: value})


def test_a_bad_queue_or_cache_folder(refusal, redis_url, tmp_path):
    (tmp_path / "file").touch()
    wrong = {"EIGENLINK_CACHE_DIR": str(tmp_path / "file"), "EIGENLINK_QUEUE_URL": "queue"}
    for name, value in wrong.items():
        assert name in refusal("worker", REDIS_URL=redis_url, **{name: value})


@pytest.mark.parametrize("role", ["api", "worker"])
def test_one_role_without_a_redis(refusal, role):
    assert "needs REDIS_URL" in refusal(role)


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        (("--maxmemory-policy", "allkeys-lru"), "maxmemory-policy noeviction"),
        (("--appendonly", "no"), "appendonly yes"),
    ],
)
def test_a_redis_that_would_lose_events(refusal, options, advice):
    with redis_server(*options) as url:
        assert advice in refusal("serve", "--port", "0", REDIS_URL=url)
        assert Database(url).call("DBSIZE") == 0
        accepted = {"REDIS_URL": url, "EIGENLINK_UNSAFE_REDIS": "1"}
        assert CliRunner().invoke(main, ["status"], env=accepted).exit_code == 0


def test_a_store_of_a_newer_format_stays_untouched(refusal):
    with redis_server() as url:
        Database(url).call("SET", "eigenlink:format", 99)
        for command in ["serve", "--port", "0"], ["status"], ["sites", "create", "shop"]:
            assert "format 99" in refusal(*command, REDIS_URL=url)
        assert Database(url).info("persistence")["rdb_changes_since_last_save"] == "1"


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        (("--appendfsync", "everysec"), "appendfsync always"),
        (("--no-appendfsync-on-rewrite", "yes"), "no-appendfsync-on-rewrite no"),
    ],
)
def test_a_redis_that_syncs_late_has_a_switch_that_allows_nothing_else(refusal, options, advice):
    with redis_server(*options) as url:
        message = refusal("serve", "--port", "0", REDIS_URL=url)
        assert advice in message
        assert "EIGENLINK_LAZY_FSYNC=1" in message
        accepted = {"REDIS_URL": url, "EIGENLINK_LAZY_FSYNC": "1"}
        assert CliRunner().invoke(main, ["status"], env=accepted).exit_code == 0
        Database(url).call("CONFIG", "SET", "maxmemory-policy", "allkeys-lru")
        assert "noeviction" in refusal("status", **accepted)
