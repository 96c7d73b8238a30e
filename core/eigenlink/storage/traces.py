"""What is kept of a visitor beside their history: the links that they were shown, and clicked.

Both are bounded, expire, and go with an erasure.
"""

import threading
from collections.abc import Sequence
from typing import NamedTuple

import msgspec

from eigenlink.storage.keyspace import Keyspace

SECONDS = 7 * 86_400
SHOWN_BYTES, CLICKS = 4 * 400, 200
_MOST_UNSENT = 5000  # users; more means that Redis is not taking them


class Click(NamedTuple):
    item: int
    time: int  # in milliseconds
    placement: str


_decode_click = msgspec.msgpack.Decoder(Click).decode


class Traces:
    def __init__(self, keyspace: Keyspace) -> None:
        self._keyspace, self._lock = keyspace, threading.Lock()
        self._unsent: dict[str, tuple[bytes, bool]] = {}

    def unsent(self, user: str) -> bytes:
        return self._unsent.get(user, (b"", False))[0]

    def add_shown(self, user: str, packed: bytes, has_history: bool) -> None:
        with self._lock:
            if packed and len(self._unsent) < _MOST_UNSENT:
                self._unsent[user] = (self.unsent(user) + packed)[-SHOWN_BYTES:], has_history

    def send_shown(self) -> None:
        with self._lock:
            rows, self._unsent = self._unsent, {}
        parts = [part for user, (packed, has) in rows.items() for part in (user, packed, int(has))]
        if parts:
            self._keyspace.run("note_shown", SECONDS, SHOWN_BYTES, *parts)

    def add_clicks(self, user: str, clicks: Sequence[Click]) -> None:
        key, packed = f"clicks:{user}", map(msgspec.msgpack.encode, clicks[-CLICKS:])
        self._keyspace.write(
            ("RPUSH", key, *packed), ("LTRIM", key, -CLICKS, -1), ("EXPIRE", key, SECONDS)
        )

    def clicks(self, user: str) -> list[Click]:
        return list(map(_decode_click, self._keyspace.read("LRANGE", f"clicks:{user}", 0, -1)))

    def users_with_clicks(self, users: Sequence[str]) -> list[str]:
        """One round trip settles the usual case of an import, where none has any."""
        keys = [f"{self._keyspace.prefix}clicks:{user}" for user in users]
        if not keys or not self._keyspace.shard.call("EXISTS", *keys):
            return []
        half = len(users) // 2
        return (
            self.users_with_clicks(users[:half]) + self.users_with_clicks(users[half:])
            if half
            else [*users]
        )

    def copy_clicks(self, source: str, target: str) -> None:
        if clicks := self.clicks(source):
            self.add_clicks(target, clicks)

    def erase(self, user: str) -> None:
        with self._lock:
            self._unsent.pop(user, None)
        self._keyspace.shard.call(
            "UNLINK", *(f"{self._keyspace.prefix}{key}:{user}" for key in ("shown", "clicks"))
        )
