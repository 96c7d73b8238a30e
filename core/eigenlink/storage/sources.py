"""Each source's state, what it has found at each address, and its queue of pages."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain

import msgspec

from eigenlink.domain.sources import Resource, SourceState, Target, short_hash
from eigenlink.storage.items import Changes, Items
from eigenlink.storage.keyspace import Keyspace
from eigenlink.storage.redis.connection import Argument

_AT_ONCE = 1000
_PARTS = "resources", "queue", "queued", "leaving", "claims"
_encode = msgspec.msgpack.encode
_decode_state, _decode_resource, _decode_target = (
    msgspec.msgpack.Decoder(SourceState).decode,
    msgspec.msgpack.Decoder(Resource).decode,
    msgspec.msgpack.Decoder(Target).decode,
)


class Sources:
    def __init__(self, keyspace: Keyspace) -> None:
        self._keyspace = keyspace

    def states(self) -> dict[str, SourceState]:
        """By URL. A source that has left the settings is here until its items have gone."""
        return {s.url: s for s in map(_decode_state, self._keyspace.read("HVALS", "sources"))}

    def asked(self) -> int:
        return self._keyspace.counters("readings_asked")[0]

    def ask(self) -> None:
        self._keyspace.write(("HINCRBY", "meta", "readings_asked", 1))

    def of(self, url: str) -> SourceStore:
        return SourceStore(self._keyspace, url)


class SourceStore:
    """Writes wait until `save`, which makes them as one. The catalogue's are made at once."""

    def __init__(self, keyspace: Keyspace, url: str) -> None:
        self.id = short_hash(url)
        self._keyspace, self._items = keyspace, Items(keyspace)
        self._keys = {part: f"source:{self.id}:{part}" for part in _PARTS}
        self._commands: list[tuple[Argument, ...]] = []

    def save(self, state: SourceState) -> None:
        commands, self._commands = self._commands, []
        self._keyspace.write(*commands, ("HSET", "sources", self.id, _encode(state)))

    def destroy(self) -> None:
        unlinking = (("UNLINK", key) for key in self._keys.values())
        self._keyspace.write(*unlinking, ("HDEL", "sources", self.id))

    def resources(self, keys: Sequence[str]) -> list[Resource | None]:
        stored = self._read("HMGET", "resources", keys)
        return [_decode_resource(each) if each else None for each in stored]

    def every_resource(self) -> Iterator[list[Resource]]:
        for page in self._keyspace.scan(self._keys["resources"]):
            yield [_decode_resource(stored) for _, stored in page]

    def put_resource(self, key: str, resource: Resource) -> None:
        is_leaving = resource.cause and resource.items
        self._write("HSET", "resources", [key, _encode(resource)])
        self._write("SADD" if is_leaving else "SREM", "leaving", [key])

    def count_leaving(self) -> int:
        """How many pages are skipped now, and still have their items listed."""
        return int(self._keyspace.read("SCARD", self._keys["leaving"]))

    def some_leaving(self) -> list[str]:
        return [
            key.decode() for key in self._keyspace.read("SRANDMEMBER", self._keys["leaving"], 500)
        ]

    def were_queued(self, keys: Sequence[str]) -> list[bool]:
        """In this reading."""
        return list(map(bool, self._read("SMISMEMBER", "queued", keys)))

    def mark_queued(self, keys: Iterable[str]) -> None:
        self._write("SADD", "queued", list(keys))

    def forget_queued(self) -> None:
        self._commands.append(("UNLINK", self._keys["queued"]))

    def push(self, targets: Iterable[Target]) -> None:
        self._write("RPUSH", "queue", list(map(_encode, targets)))

    def next_targets(self, count: int) -> list[Target]:
        """They stay in the queue until `drop_targets`, so that a reading that dies loses none."""
        stored = self._keyspace.read("LRANGE", self._keys["queue"], 0, count - 1)
        return list(map(_decode_target, stored))

    def drop_targets(self, count: int) -> None:
        self._write("LTRIM", "queue", [count, -1])

    def count_waiting(self) -> int:
        return int(self._keyspace.read("LLEN", self._keys["queue"]))

    def claims(self, names: Sequence[str]) -> list[str]:
        return [(each or b"").decode() for each in self._read("HMGET", "claims", names)]

    def put_claims(self, claims: Mapping[str, str]) -> None:
        """Notes which page has a SKU or a title: at once, for the next page to see."""
        if claims:
            self._keyspace.write(("HSET", self._keys["claims"], *chain(*claims.items())))

    def change_items(self, changes: Changes) -> None:
        self._items.change_many({id: {**fields, "by": self.id} for id, fields in changes.items()})

    def listed_items(self) -> Iterator[tuple[str, str | None]]:
        """The id and the `url` of each item that the catalogue has from this source."""
        for number, entry in self._items.entries_since(0):
            if entry.source == self.id:
                yield next(self._items.ids(number, number + 1)), entry.url

    def _read(self, command: str, part: str, keys: Sequence[str]) -> list[bytes | None]:
        pieces = (keys[start : start + _AT_ONCE] for start in range(0, len(keys), _AT_ONCE))
        return [
            each
            for some in pieces
            for each in self._keyspace.read(command, self._keys[part], *some)
        ]

    def _write(self, command: str, part: str, values: Sequence[Argument]) -> None:
        for start in range(0, len(values), _AT_ONCE):
            self._commands.append((command, self._keys[part], *values[start : start + _AT_ONCE]))
