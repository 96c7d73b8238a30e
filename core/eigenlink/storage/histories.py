"""Users' histories: the truth, from which all else can be rebuilt."""

import hashlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from eigenlink.domain.events import IN_ORDER, KNOWN, UNDATED, Batch
from eigenlink.domain.records import RECORD, ROW, Head, Records, identities, whole_history
from eigenlink.domain.times import now
from eigenlink.errors import UnavailableError
from eigenlink.storage.items import number_field
from eigenlink.storage.keyspace import Keyspace, lua
from eigenlink.storage.tallies import tally_changes

_NEW = 1 << 31  # an item number from here on is a place in the call's list of unknown ids
_CHUNKS_PER_READ = 256  # 1 MB
_USERS_PER_READ = 1000
_ATTEMPTS = 50
_ATTEMPTS_BEFORE_OVERWRITING = 3
_ITEMS_PER_SCRIPT = 1000


class Stored(NamedTuple):
    """A whole history, in order of arrival."""

    revision: int
    records: Records


class Appended(NamedTuple):
    state: bytes
    skipped: list[int]  # the rows that had been stored before
    refused: list[int]  # the rows whose new items are over their quota
    superseded: dict[int, str]  # browsers' reports of these orders: each one's sequence and user


class Quota(NamedTuple):
    """How many items of one kind the public key may add in a day."""

    name: str
    items: int


class Resolved(NamedTuple):
    """A batch's items, as one revision of the catalogue knows them."""

    items: Sequence[int | str]  # each one's number, or else its id
    aliases: Mapping[int, list[int]]
    revision: int
    quota_of: Callable[[str], Quota]


class Rewrite(NamedTuple):
    histories: list[Records]
    interactions: bytes = b""  # for the stream
    orphans: Sequence[list[int]] = ()  # pages to forget if no event is left, as their numbers


class Histories:
    def __init__(self, keyspace: Keyspace) -> None:
        self._keyspace = keyspace

    def append(self, batch: Batch, resolved: Resolved, config_tag: str) -> Appended:
        """Stores a batch in one script, unless the settings or the items' numbers are outdated."""
        items, aliases, revision, quota_of = resolved
        places: dict[str, int] = {}
        numbers = [places.setdefault(n, _NEW + len(places)) if type(n) is str else n for n in items]
        table, unknown = np.array(numbers, np.uint32), list(places)
        rows = np.frombuffer(bytearray(batch.rows), ROW)
        rows["item"] = table[rows["item"]]
        if batch.orders:
            rows["flags"][list(batch.orders)] |= IN_ORDER
        # A browser's ids are its own, so that it can't use up anyone else's.
        retry_ids = {
            row: _digest(f"{batch.users[rows['user'][row]] if batch.public else ''}\0{id}")
            for row, id in batch.ids.items()
        }
        searched: dict[int, str] = {}
        quotas = batch.public and list(map(quota_of, unknown))
        for _ in range(_ATTEMPTS):
            details = lua(batch.users, unknown, aliases, retry_ids, searched, revision, quotas)
            details += lua(
                dict.fromkeys(batch.dislike_types, True), batch.orders, batch.purchase_type
            )
            state, skipped, refused, superseded, to_search = self._keyspace.shard.commit(
                "ingest", config_tag, rows.tobytes(), details
            )
            if not to_search:
                return Appended(
                    state, skipped, refused, {at: user.decode() for user, at in superseded}
                )
            self._number(rows, unknown)
            for user in to_search:
                searched[user] = self._mark_known(rows, user, batch.users[user], aliases)
        raise UnavailableError("a history keeps changing under this request")

    def heads(self, users: Sequence[str]) -> list[Head]:
        return [
            Head.read(stored)
            for start in range(0, len(users), _USERS_PER_READ)
            for stored in self._keyspace.read(
                "HMGET", "heads", *users[start : start + _USERS_PER_READ]
            )
        ]

    def sealed(self, head: Head) -> bytes | None:
        """The records before this head, or None if the history has been rewritten since."""
        chunks: list[bytes] = []
        for start in range(0, head.chunks, _CHUNKS_PER_READ):
            last = min(start + _CHUNKS_PER_READ, head.chunks) - 1
            chunks += self._keyspace.read("LRANGE", f"archive:{head.archive}", start, last)
        return b"".join(chunks) if len(chunks) == head.chunks else None

    def read(self, user: str) -> Stored:
        return self.read_many([user])[0]

    def read_many(self, users: Sequence[str]) -> list[Stored]:
        wholes = map(self._whole, users, self.heads(users), strict=True)
        return [Stored(head.revision, np.frombuffer(head.packed, RECORD)) for head in wholes]

    def scan(self) -> Iterator[tuple[str, bytes]]:
        """Every user once, with all their records, packed."""
        for page in self._keyspace.scan("heads"):
            for name, stored in page:
                user, packed = name.decode(), whole_history(stored)
                yield user, packed or self._whole(user, Head.read(stored)).packed

    def rewrite(
        self,
        users: Sequence[str],
        change: Callable[[list[Records]], Rewrite],
        overwrite: bool = False,
    ) -> None:
        """Replaces these users' histories as one step, and has the old purged from Redis's files.

        `change` is called again if an event arrives meanwhile. With `overwrite`, a user whose
        events keep arriving loses those too.
        """
        for attempt in range(_ATTEMPTS):
            revisions, old = zip(*self.read_many(users), strict=True) if users else ((), ())
            new, interactions, orphans = change(list(old))
            packed = [records.tobytes() for records in new]
            if packed == [records.tobytes() for records in old]:
                self._keyspace.shard.confirm()  # an earlier try may have reached the primary alone
                return
            items = lua(tally_changes(old, new), orphans)
            if overwrite and attempt >= _ATTEMPTS_BEFORE_OVERWRITING:
                # What is overwritten is not known, and a tally may be too high but never too low.
                revisions, items = ("",) * len(users), lua({}, [])
            parts = (part for row in zip(users, revisions, packed, strict=True) for part in row)
            if self._keyspace.shard.commit("rewrite", interactions, now(), items, *parts):
                return
        raise UnavailableError("a history keeps changing under this request")

    def forget_unused(self, numbers: Sequence[int]) -> None:
        """Forgets those of these items that have no event, and that the owner has not touched."""
        for start in range(0, len(numbers), _ITEMS_PER_SCRIPT):
            orphans = [[number] for number in numbers[start : start + _ITEMS_PER_SCRIPT]]
            self._keyspace.shard.commit("rewrite", b"", now(), lua({}, orphans))

    def page(
        self, cursor: int, start: str, count: int
    ) -> tuple[list[tuple[str, Head]], tuple[int, str] | None]:
        """Some users, and the next one's place: a step of HSCAN, and a name in it."""
        rows = [
            (int(at), user, head)
            for at, flat in self._keyspace.run("scan_users", cursor, count)
            for user, head in sorted(zip(map(bytes.decode, flat[::2]), flat[1::2], strict=True))
            if int(at) != cursor or user >= start
        ]
        users = [(user, Head.read(head)) for _, user, head in rows[:count]]
        return users, rows[count][:2] if rows[count:] else None

    def some_users(self, count: int) -> list[str]:
        return [user.decode() for user in self._keyspace.read("HRANDFIELD", "heads", count)]

    def count(self) -> int:
        return int(self._keyspace.read("HLEN", "heads"))

    def _whole(self, user: str, head: Head) -> Head:
        """The head with its sealed records put in front."""
        while (sealed := self.sealed(head)) is None:
            head = self.heads([user])[0]
        return head._replace(packed=sealed + head.packed) if sealed else head

    def _number(self, rows: Records, unknown: list[str]) -> None:
        """Gives rows the numbers that their items have got since this process last looked."""
        if unknown:
            found = self._keyspace.read("HMGET", "numbers", *map(number_field, unknown))
            table = np.array([int(n or _NEW + k) for k, n in enumerate(found)], np.uint32)
            pending = rows["item"] >= _NEW
            rows["item"][pending] = table[rows["item"][pending] - _NEW]

    def _mark_known(
        self, rows: Records, position: int, user: str, aliases: Mapping[int, list[int]]
    ) -> str:
        """Marks the user's dated rows that their history holds, and says how far it was read."""
        head = self._whole(user, self.heads([user])[0])
        mine = np.flatnonzero(
            (rows["user"] == position) & (rows["flags"] & (UNDATED | IN_ORDER) == 0)
        )
        nearby = head.records[np.isin(head.records["seconds"], rows["seconds"][mine])]
        for first, others in aliases.items():
            nearby["item"][np.isin(nearby["item"], others)] = first
        rows["note"][mine[np.isin(identities(rows[mine]), identities(nearby))]] = KNOWN
        return f"{head.archive}:{head.chunks}"


def _digest(text: str) -> str:
    return hashlib.blake2b(text.encode(), digest_size=12).hexdigest()
