"""Per-user caches, and the one round trip that a read makes."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from eigenlink.store.records import Head
from eigenlink.store.space import Space

LIST_SECONDS = 1800
ACTIVE_USERS = 50_000
NO_FEED = -1

Cache = Literal["list", "folded", "places"]


class CacheEntry(NamedTuple):
    user: str
    revision: int
    cache: Cache
    value: bytes


class Look(NamedTuple):
    state: bytes  # see `State`
    feed_end: int  # how many entries the feed has ever had
    steps_end: int  # and how many steps
    feed: list[bytes]
    tallies: bytes | None  # only where the feed lacks steps that the caller has not read
    head: Head
    cached: bytes | None


class Caches:
    def __init__(self, space: Space) -> None:
        self._space = space

    def look(self, feed_from: int, user: str = "", cache: Cache | Literal[""] = "") -> Look:
        *site, head, cached = self._space.run("look", feed_from, user, cache)
        return Look._make((*site, Head.read(head), cached))

    def lists(self, users: Sequence[str]) -> list[bytes | None]:
        keys = (f"{self._space.prefix}list:{user}" for user in users)
        return list(self._space.shard.call("MGET", *keys))

    def places_since(self, placing: int) -> Iterator[tuple[int, str, bytes]]:
        """The active users who were placed after this one, with their places, oldest first."""
        while found := self._space.read(
            "ZRANGE", "active", f"({placing}", "+inf", "BYSCORE", "LIMIT", 0, 2000, "WITHSCORES"
        ):
            users, placing = found[::2], int(found[-1])
            places = self._space.read("HMGET", "places", *users)
            for count, user, place in zip(found[1::2], users, places, strict=True):
                if place:
                    yield int(count), user.decode(), place

    def write(self, entries: Sequence[CacheEntry]) -> None:
        parts = (part for entry in entries for part in entry)
        self._space.run("cache", LIST_SECONDS, ACTIVE_USERS, *parts)
