"""The way to Redis: plain commands and our scripts, with failures as the product's own errors."""

import hashlib
import os
import re
import threading
from functools import cache
from importlib.resources import files
from typing import Any

from redis import ConnectionPool, exceptions
from redis.connection import Connection

from eigenlink.errors import (
    ConflictError,
    EigenlinkError,
    FullError,
    NotFoundError,
    OutdatedError,
    UnavailableError,
)

TIMEOUT_SECONDS = 3

Argument = str | bytes | int | float | memoryview

_SCRIPT_ERRORS: dict[str, type[EigenlinkError]] = {
    "NOSITE": NotFoundError,
    "OUTDATED": OutdatedError,
    "LIMIT": ConflictError,
}


class Database:
    """One Redis. A command is never retried, since a write that timed out may have been made.

    Each thread keeps a connection to itself: taking one from redis-py's pool and going through its
    client would cost more than the round trip does.
    """

    def __init__(self, url: str) -> None:
        try:
            self._pool = ConnectionPool.from_url(
                url,
                protocol=2,
                socket_timeout=TIMEOUT_SECONDS,
                socket_connect_timeout=TIMEOUT_SECONDS,
            )
        except ValueError as error:
            raise EigenlinkError(f"REDIS_URL is not a Redis URL: {error}") from None
        self._held = threading.local()

    def call(self, *command: Argument) -> Any:
        """Redis's own reply: bytes, an integer, None or a list of those."""
        try:
            connection = self._connection()
            connection.send_command(*command)
            return connection.read_response()
        except exceptions.NoScriptError:
            raise
        except exceptions.OutOfMemoryError:
            raise FullError("Redis is full: raise its maxmemory, or erase old data") from None
        except exceptions.RedisError as error:
            code, _, cause = str(error).partition(" ")
            if code in _SCRIPT_ERRORS:
                raise _SCRIPT_ERRORS[code](cause) from None
            raise UnavailableError(f"Redis is unavailable: {error}") from error

    def run(self, script: str, key: str, *arguments: Argument) -> Any:
        source, digest = _script(script)
        try:
            return self.call("EVALSHA", digest, 1, key, *arguments)
        except exceptions.NoScriptError:
            return self.call("EVAL", source, 1, key, *arguments)

    def info(self, section: str) -> dict[str, str]:
        lines = self.call("INFO", section).decode().splitlines()
        return dict(line.split(":", 1) for line in lines if ":" in line)

    def _connection(self) -> Connection:
        held: tuple[int, Connection] | None = getattr(self._held, "connection", None)
        if not held or held[0] != os.getpid():
            made = self._pool.connection_class(**self._pool.connection_kwargs)
            held = self._held.connection = (os.getpid(), made)
        connection = held[1]
        try:
            if connection.can_read():  # only a connection that Redis has closed is readable here
                connection.disconnect()
        except exceptions.ConnectionError:
            connection.disconnect()
        return connection


@cache
def _script(name: str) -> tuple[str, str]:
    """A script with the shared parts that it names in `-- uses:` put in, and its SHA-1."""
    folder = files(__package__) / "scripts"
    shebang, _, body = (folder / f"{name}.lua").read_text().partition("\n")
    uses = re.match("-- uses: (.*)", body)
    parts = ["site", *(uses[1].split() if uses else ())]
    source = "\n".join([shebang, *((folder / f"_{part}.lua").read_text() for part in parts), body])
    return source, hashlib.sha1(source.encode()).hexdigest()
