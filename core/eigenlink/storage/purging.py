"""Having Redis write its files anew, so that what has been erased is gone from them too."""

import re
import time
from collections.abc import Callable
from functools import partial

from eigenlink.errors import FullError, UnavailableError
from eigenlink.storage.keyspace import Keyspace
from eigenlink.storage.redis.server import Server, TimelinePin, online_replicas, parse_info
from eigenlink.storage.redis.topology import connection

Info = dict[str, str]

_POLL_SECONDS = 0.1
_PATIENCE_SECONDS = 3600
_WRITING = "aof_rewrite_in_progress", "aof_rewrite_scheduled", "rdb_bgsave_in_progress"


def purge_files(keyspace: Keyspace) -> None:
    """Returns once the site's server and its replicas hold nothing erased before the call."""
    primary = keyspace.shard.server
    info = primary.info("replication")
    offset, replicas = int(info.get("master_repl_offset", 0)), online_replicas(info)
    if (disk := keyspace.shard.disk_space()) and not disk.fits_a_rewrite:
        raise FullError("Redis's disk is too full to rewrite its files: free some space")
    # A replica's first copy may have passed through dump.rdb, at either end.
    _rewrite(primary, bool(replicas) or _takes_snapshots(primary))
    for address in replicas:
        replica = Server(partial(connection, keyspace.database.url, address), role="slave")
        _wait(replica, TimelinePin(), lambda info: int(info["slave_repl_offset"]) >= offset)
        _rewrite(replica, True)


def _takes_snapshots(server: Server) -> bool:
    return bool(server.setting("save")) or server.info("persistence").get("rdb_saves") != "0"


def _rewrite(server: Server, has_snapshot: bool) -> None:
    pin = TimelinePin()  # a server that restarts meanwhile would look idle and well
    # A rewrite that is under way may have begun before the erasure.
    has_log = _wait(server, pin, _is_idle).get("aof_enabled") == "1"
    for is_needed, command, outcome in (
        (has_log, "BGREWRITEAOF", "aof_last_bgrewrite_status"),
        (has_snapshot, "BGSAVE", "rdb_last_bgsave_status"),
    ):
        if is_needed:
            _begin(server, pin, command)
            if _wait(server, pin, _is_idle).get(outcome, "ok") != "ok":
                raise UnavailableError(f"Redis's {command} failed: see its log")


def _begin(server: Server, pin: TimelinePin, command: str) -> None:
    while True:
        try:
            server.call((command,), pin)
            return
        except UnavailableError as error:
            if not re.search("already in progress|child process is active", str(error)):
                raise
        _wait(server, pin, _is_idle)  # another process was quicker


def _is_idle(info: Info) -> bool:
    return all(info.get(flag, "0") == "0" for flag in _WRITING)


def _wait(server: Server, pin: TimelinePin, condition: Callable[[Info], bool]) -> Info:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while not condition(info := parse_info(server.call(("INFO",), pin))):
        if time.monotonic() > deadline:
            raise UnavailableError("Redis has not rewritten its files within an hour")
        time.sleep(_POLL_SECONDS)
    return info
