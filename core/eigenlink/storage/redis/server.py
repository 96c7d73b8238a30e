"""One Redis server, and a process's connections to it."""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from time import monotonic
from typing import Any

from hiredis import pack_command
from redis import exceptions
from redis.connection import AbstractConnection

from eigenlink.errors import RewoundError, UnavailableError
from eigenlink.storage.redis.breaker import Breaker
from eigenlink.storage.redis.failures import refusal, unreachable

Argument = str | bytes | int | float | memoryview
Command = tuple[Argument, ...]

_BUSY_SECONDS = 0.01  # a connection that was used so lately is taken to be open
_SURVEY_SECONDS = 5  # how often a connection asks again what its server is


@dataclass(slots=True)
class TimelinePin:
    """Ties a reader to the timeline that it first read from.

    A timeline ends when its server restarts or a replica is promoted. The next one may lack the
    last writes, and then gives their item numbers and revisions out again.
    """

    timeline: str = ""


@dataclass(slots=True)
class _Link:
    connection: AbstractConnection
    timeline: str = ""
    used_at: float = 0
    surveyed_at: float = 0


class Server:
    """A command is never sent twice, since a write that timed out may have been made.

    The pool is a plain list: redis-py's pool and client would cost more than the round trip does.
    """

    def __init__(
        self,
        connection: Callable[[], AbstractConnection],
        on_failure: Callable[[], None] = lambda: None,
        role: str = "master",
    ) -> None:
        self.timeline = ""
        self.has_replica = False
        self.rewrite_bytes = 0
        self.replication = Breaker()  # open while the replicas don't confirm
        self._connection, self._on_failure, self._role = connection, on_failure, role
        self._idle: list[_Link] = []
        self._pid = os.getpid()
        self._breaker = Breaker()

    def call(
        self, command: Command, pin: TimelinePin | None = None, then: Command | None = None
    ) -> Any:
        """Redis's own reply to a command or, with `then`, to that one on the same connection."""
        self._breaker.check()
        started = monotonic()
        try:
            link = self._take(started)
            if pin and pin.timeline and pin.timeline != link.timeline:
                self._idle.append(link)
                raise RewoundError("Redis has restarted or failed over; try again")
            try:
                reply = _ask(link, command)
                if then:
                    reply = _ask(link, then)
            except exceptions.ResponseError as error:
                # A demoted primary says READONLY: the next connection looks for the new one.
                if not isinstance(error, exceptions.ReadOnlyError):
                    self._idle.append(link)
                raise
        except exceptions.ResponseError as error:
            raise refusal(error) from None
        except exceptions.RedisError as error:
            failure = self._lost(error)
            self._breaker.failed(failure, started, self._reconnect)
            raise failure from None
        if pin:
            pin.timeline = link.timeline
        link.used_at = started
        self._idle.append(link)
        return reply

    def info(self, section: str) -> dict[str, str]:
        return parse_info(self.call(("INFO", section)))

    def measure_rewrite(self) -> int:
        self.rewrite_bytes = rewrite_bytes(self.info("default"))
        return self.rewrite_bytes

    def setting(self, name: str) -> str | None:
        """None if the server hides it, as managed ones do, by an error or by an empty reply."""
        with suppress(UnavailableError):
            match self.call(("CONFIG", "GET", name)):
                case [_, bytes(value)]:
                    return os.fsdecode(value)
        return None

    def look_again(self) -> None:
        """Drops the connections, as another server may have taken this one's place."""
        self._idle = []
        self._on_failure()

    def _take(self, now: float) -> _Link:
        if self._pid != os.getpid():
            self._idle, self._pid = [], os.getpid()
        while True:
            try:
                link = self._idle.pop()
            except IndexError:
                return self._connect()
            try:
                # Only a connection that Redis has closed is readable here.
                if link.timeline == self.timeline and (
                    now - link.used_at < _BUSY_SECONDS or not link.connection.can_read()
                ):
                    return link if now - link.surveyed_at < _SURVEY_SECONDS else self._survey(link)
            except exceptions.ConnectionError:
                pass
            link.connection.disconnect()

    def _connect(self) -> _Link:
        link = _Link(self._connection())
        link.connection.connect()
        return self._survey(link)

    def _survey(self, link: _Link) -> _Link:
        info = parse_info(_ask(link, ("INFO",)))
        if "role" not in info:
            raise exceptions.ConnectionError("this is a sentinel, so use redis+sentinel://")
        if info["role"] != self._role:
            raise exceptions.ConnectionError("this server is not the primary")
        # The second replication id is new on each promotion, which a server may see twice.
        self.timeline = link.timeline = f"{info.get('run_id')} {info.get('master_replid2')}"
        self.has_replica = bool(online_replicas(info))
        self.rewrite_bytes = rewrite_bytes(info)
        link.surveyed_at = monotonic()
        return link

    def _reconnect(self) -> None:
        try:
            self._idle.append(self._connect())
        except exceptions.RedisError as error:
            raise self._lost(error) from None

    def _lost(self, error: exceptions.RedisError) -> UnavailableError:
        self.look_again()
        return unreachable(error)


def parse_info(reply: bytes) -> dict[str, str]:
    lines = reply.decode(errors="replace").splitlines()
    return dict(line.split(":", 1) for line in lines if ":" in line)


def rewrite_bytes(info: dict[str, str]) -> int:
    """About the size of a rewritten append-only file: at most the data's, or the present file's."""
    return min(int(info.get("used_memory", 0)), int(info.get("aof_current_size", 0)))


def online_replicas(info: dict[str, str]) -> list[tuple[str, int]]:
    """The addresses of the replicas that follow a primary, from its INFO."""
    lines = (info.get(f"slave{n}", "") for n in range(int(info.get("connected_slaves", 0))))
    replicas = (dict(part.split("=", 1) for part in line.split(",")) for line in lines if line)
    return [(each["ip"], int(each["port"])) for each in replicas if each["state"] == "online"]


def _ask(link: _Link, command: Command) -> Any:
    packed = pack_command(command)  # type: ignore[arg-type]  # its stub allows one part only
    link.connection.send_packed_command([packed], check_health=False)
    return link.connection.read_response()
