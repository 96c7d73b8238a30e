"""One site's keys in Redis, and the meta hash that says what state they are in."""

from collections.abc import Iterator
from typing import Any, NamedTuple, Self

import msgspec

from eigenlink.storage.redis.connection import Argument, Database, Shard

_FIELDS_REMEMBERED = 50_000


class State(NamedTuple):
    """What a process compares with its own copy of the site, on every round trip."""

    config_tag: str = ""
    items: int = 0
    catalogue: int = 0  # the revision of its latest change
    model: str = ""
    counts: str = ""
    reshaped: int = 0  # the revision of the last change to more than a price or stock

    @classmethod
    def read(cls, reply: bytes) -> Self:
        config_tag, items, catalogue, model, counts, reshaped = reply.decode().split(" ")
        return cls(config_tag, int(items), int(catalogue), model, counts, int(reshaped))


class Keyspace:
    """The keys of one site. `id` is new each time that a site is created or restored."""

    def __init__(self, database: Database, name: str, id: str) -> None:
        self.database, self.name, self.id = database, name, id
        self.prefix = f"eigenlink:{{{name}}}:{id}:"
        self.shard = Shard(database, self.prefix + "meta")

    def read(self, command: str, key: str, *arguments: Argument) -> Any:
        return self.shard.call(command, self.prefix + key, *arguments)

    def write(self, *commands: tuple[Argument, ...]) -> Any:
        """Runs commands, each a name, a key and arguments, as one. Gives the last one's reply."""
        return self.run("write", *(part for each in commands for part in (len(each), *each)))

    def run(self, script: str, *arguments: Argument) -> Any:
        return self.shard.run(script, *arguments)

    def meta(self, *fields: str) -> list[str]:
        return [(value or b"").decode() for value in self.read("HMGET", "meta", *fields)]

    def counters(self, *fields: str) -> list[int]:
        return [int(value or 0) for value in self.meta(*fields)]

    def swap(self, field: str, was: str, **values: str | int) -> bool:
        """Sets these fields of the meta hash, if `field` is still as it was."""
        pairs = [part for pair in values.items() for part in pair]
        return bool(self.run("swap", field, was, *pairs))

    def set(self, **values: str | int) -> None:
        self.swap("", "", **values)

    def info(self, section: str) -> dict[str, str]:
        """A section of INFO, from the Redis that holds this site."""
        return self.shard.server.info(section)

    def is_nearly_full(self) -> bool:
        """Near its limit Redis refuses some writes and takes others, as its buffers change."""
        memory = self.info("memory")
        return 0 < 0.9 * int(memory.get("maxmemory", 0)) < int(memory["used_memory"])

    def scan(self, key: str, count: int = 1000) -> Iterator[list[tuple[bytes, bytes]]]:
        """A hash's fields and values, a page at a time, with each field once.

        Redis repeats fields if the hash shrinks meanwhile. Those are of the one bucket that the
        cursor is then in (see `dictScan` in its source), so only the latest need be remembered.
        """
        cursor, latest, earlier = None, set[bytes](), set[bytes]()
        while cursor != b"0":
            cursor, flat = self.read("HSCAN", key, cursor or 0, "COUNT", count)
            pairs = zip(flat[::2], flat[1::2], strict=True)
            yield [pair for pair in pairs if pair[0] not in latest and pair[0] not in earlier]
            latest.update(flat[::2])
            if len(latest) > _FIELDS_REMEMBERED:
                latest, earlier = set(), latest

    def key_pages(self) -> Iterator[list[bytes]]:
        """All the site's keys, with their prefix. A key may come twice."""
        cursor = None
        while cursor != b"0":
            scan = ("SCAN", cursor or 0, "MATCH", f"{self.prefix}*", "COUNT", 2000)
            cursor, keys = self.shard.call(*scan)
            if keys:
                yield keys

    def destroy(self) -> None:
        # Without its meta hash the site takes no more writes, so the scan misses nothing.
        self.read("UNLINK", "meta")
        for keys in self.key_pages():
            self.shard.call("UNLINK", *keys)


def lua(*values: object) -> bytes:
    """Values for a script's `cmsgpack.unpack`, which knows text but not MessagePack's bytes."""
    return b"".join(map(msgspec.msgpack.encode, values))
