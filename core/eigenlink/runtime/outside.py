"""A Redis that the owner brings: waiting for it, checking it, and finding its disk."""

import os
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil

from eigenlink.errors import UnavailableError
from eigenlink.storage.redis import checks
from eigenlink.storage.redis.connection import Database
from eigenlink.storage.redis.failures import DeniedError


def connect(url: str, wait: float) -> Database:
    """Waits so many seconds for it to answer, and refuses one that would lose events."""
    database, deadline = Database(url), time.monotonic() + wait
    while True:
        try:
            database.call("DBSIZE")  # not PING, which fails on a full disk though reads work
            break
        except DeniedError:
            raise
        except UnavailableError as error:
            if time.monotonic() >= deadline:
                raise UnavailableError(f"{str(error).rstrip('.')}; check REDIS_URL") from None
            time.sleep(0.2)
    checks.check_version(database)
    checks.check_permissions(database)
    if not _is_on(checks.ALLOW_ANY_LOSS):
        checks.check_durability(database, _is_on(checks.ALLOW_LAZY_FSYNC))
    return database


def warn_if_durability_is_unknown(database: Database) -> None:
    is_accepted = _is_on(checks.ALLOW_ANY_LOSS) or _is_on(checks.ALLOW_LAZY_FSYNC)
    if not is_accepted and checks.hides_its_sync_setting(database):
        print(
            "eigenlink: this Redis hides its settings. Without `appendfsync always`, a crash can "
            "lose acknowledged events: ask its provider, or grant +config|get.",
            file=sys.stderr,
        )


def local_folder(database: Database) -> Path | None:
    """Where it keeps its files, if it is a process on this host."""
    hosts = {host for host, _ in database.url.hosts}
    if database.url.kind == "server" and hosts <= {"localhost", "127.0.0.1", "::1"}:
        (server,) = database.topology.servers()
        # A local port may lead to a container or a tunnel, whose paths are not ours.
        with suppress(psutil.Error, KeyError):
            name = psutil.Process(int(server.info("server")["process_id"])).name()
            if name.startswith(("redis", "valkey")) and (folder := server.setting("dir")):
                return Path(folder)
    return None


def _is_on(switch: str) -> bool:
    return os.environ.get(switch) == "1"
