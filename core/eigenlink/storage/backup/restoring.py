"""Writing a backup into a keyspace that nobody sees, and then making that keyspace the site."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec
import numpy as np

from eigenlink.domain.config import Config
from eigenlink.domain.items import Entry
from eigenlink.domain.keys import DEFAULT_SITE, Keys, new_key
from eigenlink.domain.records import RECORD
from eigenlink.domain.settings import Settings
from eigenlink.errors import ConflictError, EigenlinkError, NotFoundError
from eigenlink.storage import sites
from eigenlink.storage.backup import file
from eigenlink.storage.backup.taking import INTERACTION_BYTES
from eigenlink.storage.caches import CacheEntry
from eigenlink.storage.config import read_config
from eigenlink.storage.discarding import discarded_unless_in_use, sweep
from eigenlink.storage.histories import Rewrite
from eigenlink.storage.items import number_field
from eigenlink.storage.keyspace import Keyspace
from eigenlink.storage.migrations import migrate
from eigenlink.storage.redis.connection import Argument, Database
from eigenlink.storage.site import SiteStore

# Fields of the meta hash that tell how the new keyspace was filled, and not the old one.
_MADE_ANEW = {
    *("config", "config_tag", "events", "tallied", "archives", "placings", "erased_at", "purging")
}
_FORGOTTEN = msgspec.msgpack.encode(Entry(deleted=True, forgotten=True))


def restore(
    backup: file.Backup,
    database: Database,
    cache: Path,
    name: str,
    replace: bool = False,
    on_part: Callable[[file.Part], None] = lambda part: None,
) -> None:
    """Makes the backup the site of this name. On any failure, the site stays as it was."""
    config = _config_for(name, backup.start, _displaced(database, name, replace))
    with _staged(database, cache, name, config) as store:
        filling = _Filling(store, backup.start.meta)
        for part in backup.parts():
            filling.add(part)
            on_part(part)
        filling.finish()
        migrate(store)
        store.keyspace.shard.confirm()
        # Asked again, as the site may have been made or used meanwhile.
        if old := _displaced(database, name, replace):
            with discarded_unless_in_use(old, cache), database.registry.confirmed():
                sites.replace_site(store.keyspace)
        else:
            with database.registry.confirmed():
                sites.open_site(store.keyspace)


def _displaced(database: Database, name: str, replace: bool) -> Keyspace | None:
    try:
        old = sites.find_site(database, name)
    except NotFoundError:
        return None
    is_untouched = not any(old.counters("sequence", "items"))
    if replace or (
        name == DEFAULT_SITE and is_untouched and read_config(old)[0].settings == Settings()
    ):
        return old
    raise ConflictError(
        f"the site {name} exists, with {old.counters('events')[0]:,} events: "
        "give --replace to overwrite it, or --site with another name"
    )


def _config_for(name: str, start: file.Start, old: Keyspace | None) -> Config:
    """Under another name it is another site, which the original's keys and tokens can't open."""
    config = msgspec.json.decode(start.meta["config"], type=Config)
    if name == start.site and config.keys.secret_digest:
        return config
    own = read_config(old)[0] if old else Config(Keys("", new_key("public", name)))
    if name == start.site:  # it was only ever used from the command line
        keys = msgspec.structs.replace(own.keys, public=config.keys.public)
        return msgspec.structs.replace(config, keys=keys)
    return msgspec.structs.replace(
        config,
        keys=own.keys,
        signing_secret=own.signing_secret,
        retired_signing_secrets=own.retired_signing_secrets,
    )


@contextmanager
def _staged(database: Database, cache: Path, name: str, config: Config) -> Iterator[SiteStore]:
    with suppress(EigenlinkError):
        sweep(database, cache)  # what a killed restore has left may hold the room that we need
    store = SiteStore(sites.new_keyspace(database, name, config), cache)
    with suppress(NotFoundError), discarded_unless_in_use(store.keyspace, cache):
        yield store
        return
    raise ConflictError(f"another command removed the site {name} during the restore")


class _Filling:
    def __init__(self, store: SiteStore, meta: dict[str, str]) -> None:
        self._store, self._keyspace, self._meta = store, store.keyspace, meta
        self._interactions, self._catalogue = 0, int(meta["catalogue"])
        self._is_forgotten = np.zeros(int(meta["items"]), bool)
        self._keyspace.set(revision=meta["revision"])

    def add(self, part: file.Part) -> None:
        match part:
            case file.Interactions(entries):
                self._interactions += sum(map(len, entries)) // INTERACTION_BYTES
                self._keyspace.write(("LPUSH", "feed", *entries))
            case file.Chunk(key, data):
                self._keyspace.write(("RPUSH", key, data))
            case file.CataloguePage(first, items):
                self._keyspace.write(*self._item_commands(first, items))
            case file.Users(records):
                self._add_histories(records)
            case file.UserIndexPage(embeddings):
                heads = self._store.histories.heads([user for user, _ in embeddings])
                rows = zip(embeddings, heads, strict=True)
                self._store.caches.write(
                    [CacheEntry(user, head.revision, "places", at) for (user, at), head in rows]
                )
            case file.Plain(command, key, values, expires):
                expiry = [("PEXPIREAT", key, expires)] if expires >= 0 else []
                self._keyspace.write((command, key, *values), *expiry)

    def finish(self) -> None:
        meta = self._meta
        (revision,) = self._keyspace.counters("revision")
        kept = {name: value for name, value in meta.items() if name not in _MADE_ANEW}
        moved = {
            "format": meta.get("format", 1),
            "forgotten": int(self._is_forgotten.sum()),
            "revision": revision,
            # Whether a refit is due depends on the distance between the two.
            "tried_revision": int(meta.get("tried_revision", 0)) + revision - int(meta["revision"]),
            "catalogue": self._catalogue,
            "steps_dropped": int(meta["steps"]) - self._interactions,
        }
        self._keyspace.write(("HDEL", "meta", "erased_at"), ("HSET", "meta", *_flat(kept | moved)))

    def _add_histories(self, packed: dict[str, bytes]) -> None:
        # A rewrite may pass Redis's memory limit, so that erasure can. This write may not.
        self._keyspace.write(("HINCRBY", "meta", "events", 0))
        histories = [np.frombuffer(records, RECORD) for records in packed.values()]
        if self._is_forgotten.any():  # one that went while the backup ran takes its events along
            histories = [each[~self._is_forgotten[each["item"]]] for each in histories]
        self._store.histories.rewrite(list(packed), lambda old: Rewrite(histories))

    def _item_commands(
        self, first: int, items: Sequence[file.StoredItem]
    ) -> Iterator[tuple[Argument, ...]]:
        for number, item in enumerate(items, first):
            yield "RPUSH", "ids", item.id
            if not item.id:
                self._is_forgotten[number] = True
                self._catalogue += 1
                yield "HSET", "entries", number, _FORGOTTEN
                yield "ZADD", "changed", self._catalogue, number
                continue
            yield "HSET", "numbers", number_field(item.id), number
            if item.changed and item.entry:
                self._catalogue = max(self._catalogue, item.changed)
                yield "HSET", "entries", number, item.entry
                yield "ZADD", "changed", item.changed, number
                if item.text is not None:
                    yield "HSET", "texts", number, item.text
                if item.rewritten:
                    yield "ZADD", "rewritten", item.rewritten, number


def _flat(fields: dict[str, str | int]) -> Iterable[Argument]:
    return (part for pair in fields.items() for part in pair)
