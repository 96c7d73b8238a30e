"""The way to Redis: plain commands and our scripts, each sent to the server that holds its key."""

import hashlib
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial
from importlib.resources import files
from pathlib import Path
from time import monotonic
from typing import Any, NamedTuple

from eigenlink.errors import FullError, RewoundError, UnavailableError
from eigenlink.storage.redis.disk import FOLDER_VARIABLE, Disk, DiskSpace
from eigenlink.storage.redis.failures import MovedError, NoScriptError, WritesStoppedError
from eigenlink.storage.redis.server import Argument, Command, Server, TimelinePin, parse_info
from eigenlink.storage.redis.topology import Cluster, OnePrimary
from eigenlink.storage.redis.urls import RedisUrl

__all__ = ["Argument", "Database", "Shard"]

REPLICA_WAIT_MILLIS = 1000
SITES_KEY = "eigenlink:sites"  # name to id: which of a name's spaces is the site

_EVEN_IF_FULL = "#!lua flags=allow-oom\nreturn redis.call(ARGV[1], KEYS[1], unpack(ARGV, 2))"


class Database:
    """All that REDIS_URL names. It connects at first use, and may be shared between threads."""

    def __init__(self, url: str) -> None:
        self.url = RedisUrl.parse(url)
        self.topology = Cluster(self.url) if self.url.kind == "cluster" else OnePrimary(self.url)
        self.disk = Disk(Path(folder) if (folder := os.environ.get(FOLDER_VARIABLE)) else None)
        self._replicated: set[str] = set()

    @property
    def registry(self) -> Shard:
        """The server that holds the list of sites."""
        return Shard(self, SITES_KEY)

    def call(self, *command: Argument) -> Any:
        """Redis's own reply: bytes, an integer, None or a list of those.

        In a cluster the command's first argument, as a key, picks the server.
        """
        return self.send(str(command[1]) if len(command) > 1 else "", command)

    def call_even_if_full(self, command: str, key: str, *arguments: Argument) -> Any:
        """For a write without which the owner of a full Redis could not open it or make room."""
        return self.send(key, ("EVAL", _EVEN_IF_FULL, 1, key, command, *arguments))

    def info(self, section: str) -> dict[str, str]:
        return parse_info(self.call("INFO", section))

    def send(self, key: str, command: Command, pin: TimelinePin | None = None) -> Any:
        try:
            return self.topology.server(key).call(command, pin)
        except MovedError:
            self.topology.discover()
            return self.topology.server(key).call(command, pin)
        except WritesStoppedError:
            if (space := self.disk.space(0)) and space.is_full:
                raise FullError("Redis's disk is full to its end: free some space") from None
            raise

    def replicas_needed(self, key: str) -> int:
        """How many must have a write to this key. A replica that goes away is still needed."""
        if self.url.replicas is not None:
            return self.url.replicas
        if self.topology.server(key).has_replica:
            self._replicated.add(key)
        return int(self.url.kind == "sentinel" or key in self._replicated)


class Shard:
    """The server that holds one site, on the timeline that this object first saw.

    Once Redis has restarted or failed over, every call raises `RewoundError` and sends nothing.
    """

    def __init__(self, database: Database, key: str) -> None:
        self._database, self._key, self._pin = database, key, TimelinePin()
        # While a slot moves, a script would fail halfway, at the first key that has gone. Naming
        # one that never exists has the cluster refuse the script before it starts.
        is_cluster = database.url.kind == "cluster"
        self._keys: Command = (2, key, f"{key}:absent") if is_cluster else (1, key)

    @property
    def server(self) -> Server:
        return self._database.topology.server(self._key)

    def call(self, *command: Argument) -> Any:
        return self._database.send(self._key, command, self._pin)

    def disk_space(self) -> DiskSpace | None:
        return self._database.disk.space(self.server.rewrite_bytes)

    def run(self, script: str, *arguments: Argument) -> Any:
        source, digest, adds_data = _script(script)
        if adds_data:
            server = self.server
            self._database.disk.require_room(server.rewrite_bytes, server.measure_rewrite)
        try:
            return self.call("EVALSHA", digest, *self._keys, *arguments)
        except NoScriptError:
            return self.call("EVAL", source, *self._keys, *arguments)

    def commit(self, script: str, *arguments: Argument) -> Any:
        """Runs a script whose writes will be acknowledged, and so must survive a failover."""
        self.server.replication.check()
        reply = self.run(script, *arguments)
        self.confirm()
        return reply

    @contextmanager
    def confirmed(self) -> Iterator[None]:
        """For a rare change that must survive a failover. With no replica it is not even begun."""
        self.confirm()
        yield
        self.confirm()

    def confirm(self) -> None:
        """Returns once the replicas have all that the primary has now."""
        if not (needed := self._database.replicas_needed(self._key)):
            return
        server, started = self.server, monotonic()
        server.replication.check()
        try:
            self._wait(server, needed)
        except RewoundError as error:  # which would tell the caller that nothing was written
            raise UnavailableError(str(error)) from None
        except UnavailableError as error:
            server.replication.failed(error, started, partial(self._wait, server, needed))
            raise

    def _wait(self, server: Server, needed: int) -> None:
        # WAIT covers only its own connection's writes, and a skipped duplicate has made none.
        write = ("EVAL", _lua_file("confirm"), 1, self._key)
        if (have := server.call(write, self._pin, ("WAIT", needed, REPLICA_WAIT_MILLIS))) < needed:
            server.look_again()  # its replicas may have left it for a new primary
            raise UnavailableError(
                f"Redis has {have} working replicas, and a write needs {needed}: "
                f"bring a replica back, or put replicas={have} in REDIS_URL"
            )


class _Script(NamedTuple):
    source: str
    digest: str
    adds_data: bool  # a full Redis refuses it, and so does a full disk


@cache
def _script(name: str) -> _Script:
    """A script with the shared parts that it names in `-- uses:` put in."""
    shebang, _, body = _lua_file(name).partition("\n")
    uses = re.match("-- uses: (.*)", body)
    parts = ["site", *(uses[1].split() if uses else ())]
    source = "\n".join([shebang, *(_lua_file(f"_{part}") for part in parts), body])
    adds_data = not re.search("allow-oom|no-writes", shebang)
    return _Script(source, hashlib.sha1(source.encode()).hexdigest(), adds_data)


@cache
def _lua_file(name: str) -> str:
    return (files("eigenlink.storage") / "scripts" / f"{name}.lua").read_text()
