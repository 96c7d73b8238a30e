"""Items in Redis: their ids by number, and the catalogue's entries and texts."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import msgspec

from eigenlink.items import Entry
from eigenlink.store.space import Space, lua

_PAGE = 2000
_TEXTS_PER_READ = 200
_CLAIM_SECONDS = 30 * 86_400
_decode_entry = msgspec.msgpack.Decoder(Entry).decode


def number_field(id: str | bytes) -> str:
    """An id's field in the hash `numbers`, as the scripts make it."""
    return hashlib.sha1(id.encode() if isinstance(id, str) else id).hexdigest()[:28]


class Items:
    def __init__(self, space: Space) -> None:
        self._space = space

    def ids(self, start: int, stop: int) -> Iterator[str]:
        for first in range(start, stop, _PAGE):
            for id in self._space.read("LRANGE", "ids", first, min(first + _PAGE, stop) - 1):
                yield id.decode()

    def entries_since(self, revision: int) -> Iterator[tuple[int, Entry]]:
        """The entries that have changed after this revision of the catalogue."""
        while changed := self._space.read(
            "ZRANGE", "changed", f"({revision}", "+inf", "BYSCORE", "LIMIT", 0, _PAGE, "WITHSCORES"
        ):
            numbers, revision = changed[::2], int(changed[-1])
            for number, entry in zip(
                numbers, self._space.read("HMGET", "entries", *numbers), strict=True
            ):
                yield int(number), _decode_entry(entry)

    def rewritten_since(self, revision: int, most: int) -> list[int]:
        """The latest items whose words have changed after this revision, oldest first."""
        found = self._space.read(
            "ZRANGE", "rewritten", "+inf", f"({revision}", "BYSCORE", "REV", "LIMIT", 0, most
        )
        return [int(number) for number in reversed(found)]

    def count_rewritten(self, revision: int) -> int:
        return int(self._space.read("ZCOUNT", "rewritten", f"({revision}", "+inf"))

    def texts(self, numbers: Sequence[int]) -> Iterator[str]:
        for start in range(0, len(numbers), _TEXTS_PER_READ):
            for text in self._space.read(
                "HMGET", "texts", *numbers[start : start + _TEXTS_PER_READ]
            ):
                yield (text or b"").decode()

    def change(self, changes: Mapping[str, Mapping[str, Any]]) -> None:
        """Sets fields of these items' entries, and `text`; None clears one. Creates the items."""
        stored = [
            {name: False if value is None else value for name, value in fields.items()}
            | {"rewritten": any(name.endswith(("title", "text", "tags")) for name in fields)}
            for fields in changes.values()
        ]
        self._space.shard.commit("change_items", lua(list(changes), stored))

    def claim(self, claim: str, voices: Sequence[str]) -> int:
        """Notes that these voices make this claim, and says how many do."""
        key = f"claim:{claim}"
        commands = (
            ("SADD", key, *voices[:1000]),
            ("EXPIRE", key, _CLAIM_SECONDS, "NX"),
            ("SCARD", key),
        )
        return int(self._space.write(*commands))

    def drop_claim(self, claim: str) -> None:
        self._space.write(("DEL", f"claim:{claim}"))
