"""Reading a site as it was at one moment, while it goes on serving.

Events that arrive later are left out by their sequence numbers. A merge or an erasure first sets
the old history aside in the hash `frozen`, which is read last and overrides what was read before.
"""

import secrets
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from itertools import islice
from typing import Any

import msgspec
import numpy as np
from msgspec.structs import replace

from eigenlink.domain.fits import Fit
from eigenlink.domain.records import RECORD, Head
from eigenlink.domain.times import now
from eigenlink.errors import EigenlinkError, FullError, UnavailableError
from eigenlink.storage.backup import file
from eigenlink.storage.blobs import CHUNK_BYTES, DamagedError
from eigenlink.storage.keyspace import Keyspace
from eigenlink.storage.redis.failures import WritesStoppedError
from eigenlink.storage.site import SiteStore

INTERACTION_BYTES = 24
_PAGE = 200
_FROZEN_SECONDS = 600  # since the last part, so that a killed backup leaves nothing for long

# Every other family of keys is copied as it is.
_NOT_COPIED = {
    # These have parts of their own,
    *("meta", "heads", "archive", "seen", "feed", "model", "counts", "places", "active"),
    *("ids", "numbers", "entries", "texts", "changed", "rewritten", "tallies"),
    *("orders", "order_lines"),
    # and these are caches, or last a few days at most.
    *("list", "folded", "id", "marks", "lease", "frozen", "arrivals", "shown"),
    # A restored site reads its sources again.
    *("sources", "source"),
}


def parts_of(store: SiteStore) -> Iterator[file.Part]:
    try:
        store.keyspace.swap("sequence", "never")  # writes nothing, but fails if no write could work
    except FullError, WritesStoppedError:
        return _parts_without_writing(store)
    return _parts_of_frozen(store)


def _parts_without_writing(store: SiteStore) -> Iterator[file.Part]:
    """For a Redis that takes no writes, and so can neither freeze a history nor change one."""
    meta = _fields(store.keyspace.read("HGETALL", "meta"))
    yield from _parts(store, meta)
    if store.keyspace.meta("rewrites") != [meta.get("rewrites", "")]:
        raise UnavailableError("the site changed during the backup: run it again")


def _parts_of_frozen(store: SiteStore) -> Iterator[file.Part]:
    keyspace, token = store.keyspace, secrets.token_hex(8)
    with _turn(store) as stack:
        with suppress(FullError):  # days are copied last, so what they lack now could count twice
            store.stats.count_events()
        meta = _fields(keyspace.run("freeze", token, _FROZEN_SECONDS, "begin"))
        stack.callback(_thaw, keyspace, token)
        for part in _parts(store, meta):
            if not keyspace.run("freeze", token, _FROZEN_SECONDS):
                raise UnavailableError("the backup stood still for too long: run it again")
            yield part


def _fields(flat: list[bytes]) -> dict[str, str]:
    return {
        name.decode(): value.decode() for name, value in zip(flat[::2], flat[1::2], strict=True)
    }


def _turn(store: SiteStore) -> ExitStack:
    """Waits until no other backup of the site is under way."""
    while True:
        with ExitStack() as stack:
            if stack.enter_context(store.jobs.lease("backup")).taken:
                return stack.pop_all()
        time.sleep(0.1)


def _thaw(keyspace: Keyspace, token: str) -> None:
    with suppress(EigenlinkError):
        keyspace.run("freeze", token, 0)


def _parts(store: SiteStore, meta: dict[str, str]) -> Iterator[file.Part]:
    keyspace, blobs = store.keyspace, {}
    # Opened first, as a refit may soon drop them. One that is damaged is rebuilt after a restore.
    for kind, stored in ("model", store.models), ("counts", store.counts):
        try:
            if meta[kind]:
                blobs[f"{kind}:{meta[kind]}"] = stored.open(meta[kind])
        except DamagedError:
            meta |= {kind: "", "tried_at" if kind == "model" else "counted_steps": "0"}
    meta["fits"] = _with_one_model(meta.get("fits", "[]"), meta["model"])
    yield file.Start(keyspace.name, now(), meta)
    yield from _stream(keyspace, meta)
    for key, data in blobs.items():
        for start in range(0, len(data), CHUNK_BYTES):
            yield file.Chunk(key, data[start : start + CHUNK_BYTES])
    yield from _catalogue(store, int(meta["items"]))
    yield from _batches(_histories(store), int(meta["sequence"]))
    for key, page in store.orders.pages_until(int(meta["sequence"])):
        if page:
            yield file.Plain("HSET", key, [part for pair in page for part in pair], -1)
    embeddings = ((user, embedding) for _, user, embedding in store.caches.embeddings_since(0))
    while some := list(islice(embeddings, _PAGE)):
        yield file.UserIndexPage(some)
    keys = (
        key.decode().removeprefix(keyspace.prefix) for page in keyspace.key_pages() for key in page
    )
    for key in {key for key in keys if key.partition(":")[0] not in _NOT_COPIED}:
        yield from _plain(keyspace, key)
    yield file.End()


def _with_one_model(stored: str, model: str) -> str:
    fits = [
        replace(f, status="retired") if f.status in ("serving", "kept") and f.model != model else f
        for f in msgspec.json.decode(stored, type=list[Fit])
    ]
    return msgspec.json.encode(fits).decode()


def _stream(keyspace: Keyspace, meta: dict[str, str]) -> Iterator[file.Interactions]:
    """The interactions since the checkpoint. Any that are dropped meanwhile are counted again."""
    end, wanted = int(meta["feed_end"]), int(meta["steps"]) - int(meta.get("counted_steps", 0))
    while wanted > 0 and (entries := keyspace.run("stream_before", end, 50)):
        end, wanted = end - len(entries), wanted - sum(map(len, entries)) // INTERACTION_BYTES
        yield file.Interactions(entries[::-1])


def _catalogue(store: SiteStore, count: int) -> Iterator[file.CataloguePage]:
    for first in range(0, count, _PAGE):
        numbers = range(first, min(first + _PAGE, count))
        # In this order, no revision is read without the entry that it announces.
        rewritten, changed = (
            [int(score or 0) for score in store.keyspace.read("ZMSCORE", key, *numbers)]
            for key in ("rewritten", "changed")
        )
        entries, texts = (
            store.keyspace.read("HMGET", key, *numbers) for key in ("entries", "texts")
        )
        ids = store.items.ids(first, numbers.stop)
        rows = zip(ids, entries, texts, changed, rewritten, strict=True)
        yield file.CataloguePage(first, [file.StoredItem(*row) for row in rows])


def _histories(store: SiteStore) -> Iterator[tuple[str, bytes]]:
    for page in store.keyspace.scan("heads"):
        for name, stored in page:
            user, head = name.decode(), Head.read(stored)
            yield (
                user,
                store.histories.read(user).records.tobytes() if head.archive else head.packed,
            )
    for page in store.keyspace.scan("frozen", _PAGE):
        yield from ((name.decode(), packed) for name, packed in page if name)


def _batches(histories: Iterable[tuple[str, bytes]], last_sequence: int) -> Iterator[file.Users]:
    batch: dict[str, bytes] = {}
    size = 0
    for user, packed in histories:
        records = np.frombuffer(packed, RECORD)
        later = records["sequence"] > last_sequence
        batch[user], size = records[~later].tobytes() if later.any() else packed, size + len(packed)
        if len(batch) == _PAGE or size >= CHUNK_BYTES:
            yield file.Users(batch)
            batch, size = {}, 0
    yield file.Users(batch)


def _plain(keyspace: Keyspace, key: str) -> Iterator[file.Plain]:
    kind, expires = keyspace.read("TYPE", key).decode(), keyspace.read("PEXPIRETIME", key)
    if kind == "string" and (value := keyspace.read("GET", key)) is not None:
        yield file.Plain("SET", key, [value], expires)
    elif kind == "list":
        for start in range(0, keyspace.read("LLEN", key), _PAGE):
            if values := keyspace.read("LRANGE", key, start, start + _PAGE - 1):
                yield file.Plain("RPUSH", key, values, expires)
    elif kind in ("hash", "set", "zset"):
        command: Any = {"hash": "HSET", "set": "SADD", "zset": "ZADD"}[kind]
        cursor = None
        while cursor != b"0":
            cursor, values = keyspace.read(f"{command[0]}SCAN", key, cursor or 0, "COUNT", _PAGE)
            if values:  # ZADD takes a score before its member
                yield file.Plain(command, key, values[::-1] if kind == "zset" else values, expires)
