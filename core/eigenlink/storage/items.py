"""Items in Redis: their ids by number, and the catalogue's entries, texts and links."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

import msgspec

from eigenlink.domain.attributes import Kind
from eigenlink.domain.items import Entry
from eigenlink.storage.keyspace import Keyspace, lua

_PAGE = 2000
_TEXTS_PER_READ = 200
_ITEMS_PER_SCRIPT = 1000
_KINDS: dict[str, Kind] = {
    "number": "number",
    "string": "text",
    "boolean": "boolean",
    "table": "list",
}
_STORED_NAMES = dict(zip(Entry.__struct_fields__, Entry.__struct_encode_fields__, strict=True))
_decode_entry = msgspec.msgpack.Decoder(Entry).decode
_decode_links = msgspec.json.Decoder(list[str]).decode

Changes = Mapping[Any, Mapping[str, Any]]  # by an item's number or id


def number_field(id: str | bytes) -> str:
    """An id's field in the hash `numbers`, as the scripts make it."""
    return hashlib.sha1(id.encode() if isinstance(id, str) else id).hexdigest()[:28]


class Items:
    def __init__(self, keyspace: Keyspace) -> None:
        self._keyspace = keyspace

    def ids(self, start: int, stop: int) -> Iterator[str]:
        for first in range(start, stop, _PAGE):
            for id in self._keyspace.read("LRANGE", "ids", first, min(first + _PAGE, stop) - 1):
                yield id.decode()

    def entries_since(self, revision: int) -> Iterator[tuple[int, Entry]]:
        """The entries that have changed after this revision of the catalogue."""
        while changed := self._keyspace.read(
            "ZRANGE", "changed", f"({revision}", "+inf", "BYSCORE", "LIMIT", 0, _PAGE, "WITHSCORES"
        ):
            numbers, revision = changed[::2], int(changed[-1])
            for number, entry in zip(
                numbers, self._keyspace.read("HMGET", "entries", *numbers), strict=True
            ):
                yield int(number), _decode_entry(entry)

    def rewritten_between(self, after: int, last: int, most: int) -> dict[int, int]:
        """The latest items whose words changed in these revisions, oldest first, and when."""
        span = last, f"({after}", "BYSCORE", "REV", "LIMIT", 0, most
        found = [*map(int, self._keyspace.read("ZRANGE", "rewritten", *span, "WITHSCORES"))]
        return dict(zip(found[-2::-2], found[::-2], strict=True))

    def count_rewritten(self, revision: int) -> int:
        return int(self._keyspace.read("ZCOUNT", "rewritten", f"({revision}", "+inf"))

    def attribute_kinds(self) -> Iterator[tuple[str, Kind]]:
        """Every attribute that an item has ever had, with each kind of value."""
        for stored in self._keyspace.read("SMEMBERS", "attributes"):
            lua_type, _, name = stored.decode().partition(" ")
            yield name, _KINDS[lua_type]

    def texts(self, numbers: Sequence[int]) -> Iterator[str]:
        return self._values("texts", numbers, _TEXTS_PER_READ)

    def links(self, numbers: Sequence[int]) -> Iterator[list[str]]:
        stored = self._values("links", numbers, _TEXTS_PER_READ)
        return (_decode_links(each) if each else [] for each in stored)

    def votes(self, numbers: Sequence[int]) -> Iterator[str]:
        return self._values("votes", numbers, _PAGE)

    def change(self, changes: Changes, withdrawing: bool = False) -> bool:
        """Sets fields of these items' entries, and `text`, `links` and `votes`; None clears one.

        An item is given by its number, or by its id, which creates it. Attributes are merged by
        key. A change `by` a source leaves the owner's edits alone. One that
        is `withdrawing` something is taken even by a Redis that is full. False, with nothing
        written, if an item's votes are no longer those in its `votes_seen`.
        """
        stored = list(map(_for_script, changes.values()))
        script = "withdraw_items" if withdrawing else "change_items"
        return bool(self._keyspace.shard.commit(script, lua(list(changes), stored)))

    def change_many(self, changes: Changes, withdrawing: bool = False) -> None:
        """As `change`, in several steps, so that Redis answers others in between."""
        rows = iter(changes.items())
        while some := dict(islice(rows, _ITEMS_PER_SCRIPT)):
            self.change(some, withdrawing)

    def rename(self, number: int, id: str) -> None:
        """No process may hold a copy of the catalogue, as none would hear of this."""
        self._keyspace.run("rename_item", number, id)

    def _values(self, key: str, numbers: Sequence[int], page: int) -> Iterator[str]:
        for start in range(0, len(numbers), page):
            for value in self._keyspace.read("HMGET", key, *numbers[start : start + page]):
                yield (value or b"").decode()


def _for_script(fields: Mapping[str, Any]) -> dict[str, Any]:
    """Lua's tables can't hold a null, so false clears a field."""
    stored: dict[str, Any] = {
        _STORED_NAMES.get(name, name): False if value is None else value
        for name, value in fields.items()
    }
    if "links" in fields:
        stored["links"] = bool(fields["links"]) and msgspec.json.encode(fields["links"]).decode()
    if attributes := fields.get("attributes"):
        stored["attributes"] = {k: value for k, value in attributes.items() if value is not None}
        stored["cleared_attributes"] = [k for k, value in attributes.items() if value is None]
    return stored
