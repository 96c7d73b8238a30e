"""Per-user caches, and the one round trip that a read makes."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from eigenlink.domain.records import Head
from eigenlink.storage.keyspace import Keyspace

LIST_SECONDS = 1800
ACTIVE_USERS = 50_000
NO_STREAM = -1

Cache = Literal["list", "folded", "places"]  # as they are named in Redis


class CacheEntry(NamedTuple):
    user: str
    revision: int
    cache: Cache
    value: bytes


class SiteRead(NamedTuple):
    state: bytes  # see `State`
    stream_end: int  # how many entries the stream has ever had
    interactions: int  # and how many interactions
    stream: list[bytes]
    tallies: bytes | None  # only where the stream has dropped entries that the caller has not read
    head: Head
    cached_list: bytes | None
    cached_user: bytes | None
    shown: bytes | None  # see `Traces`


class Caches:
    def __init__(self, keyspace: Keyspace) -> None:
        self._keyspace = keyspace

    def read(self, stream_from: int, user: str = "") -> SiteRead:
        *site, head, cached_list, cached_user, shown = self._keyspace.run("read", stream_from, user)
        return SiteRead._make((*site, Head.read(head), cached_list, cached_user, shown))

    def lists(self, users: Sequence[str]) -> list[bytes | None]:
        keys = (f"{self._keyspace.prefix}list:{user}" for user in users)
        return list(self._keyspace.shard.call("MGET", *keys))

    def embeddings_since(self, after: int) -> Iterator[tuple[int, str, bytes]]:
        """The active users' plain SVD embeddings that were written after this one, oldest first."""
        while found := self._keyspace.read(
            "ZRANGE", "active", f"({after}", "+inf", "BYSCORE", "LIMIT", 0, 2000, "WITHSCORES"
        ):
            users, after = found[::2], int(found[-1])
            embeddings = self._keyspace.read("HMGET", "places", *users)
            for count, user, embedding in zip(found[1::2], users, embeddings, strict=True):
                if embedding:
                    yield int(count), user.decode(), embedding

    def write(self, entries: Sequence[CacheEntry]) -> None:
        parts = (part for entry in entries for part in entry)
        self._keyspace.run("cache", LIST_SECONDS, ACTIVE_USERS, *parts)
