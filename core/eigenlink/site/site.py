"""One site in one process."""

import hashlib
import zlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import lru_cache, partial
from typing import Any, Literal, NamedTuple

import numpy as np

from eigenlink.errors import InvalidError, OutdatedError, UnavailableError
from eigenlink.events import Batch, Event, Rejection, Remark, check_events
from eigenlink.models.events import Bools, History, Ints
from eigenlink.models.live import Live
from eigenlink.models.packing import unpack
from eigenlink.settings import Settings
from eigenlink.site.catalogue import Catalogue
from eigenlink.site.counts import Follower
from eigenlink.site.loading import Loader
from eigenlink.site.model import Model
from eigenlink.site.neighbours import NeighbourIndex
from eigenlink.site.pools import Pools
from eigenlink.site.reading import Reader, SiteLog, digest
from eigenlink.site.remarks import Confirmations
from eigenlink.site.words import Words
from eigenlink.store.caches import NO_FEED, Cache, Look
from eigenlink.store.config import change_config, read_config
from eigenlink.store.histories import Appended, Quota, Resolved
from eigenlink.store.records import RECORD, Head, Records
from eigenlink.store.site import SiteStore
from eigenlink.store.space import State

_DIGESTS_KEPT = 64

# Searches and outbound links are counted apart, so that they never keep a new article out.
NEW_ITEMS, UNSHOWABLE_ITEMS = Quota("items", 20_000), Quota("unshowable", 200_000)
_OVER_QUOTA = (
    f"the public key has added its {NEW_ITEMS.items:,} new items for the day, or its "
    f"{UNSHOWABLE_ITEMS.items:,} excluded and outbound pages"
)


class Recorded(NamedTuple):
    """Of a batch's events, those that had not been stored before."""

    events: int
    remarks: list[Remark]
    refused: list[Rejection]  # those that were not stored, as their new items are over a quota


class Site:
    """The store, and this process's copy of the settings, catalogue, live counts and model.

    Every round trip to Redis says what state the site is in, and whatever has changed is fetched
    before the call returns. For one thread at a time.
    """

    def __init__(self, store: SiteStore, patient: bool = True) -> None:
        """A patient site waits for a new model; an API process answers from the last meanwhile."""
        self.store, self.name, self._patient = store, store.space.name, patient
        self.config, self._config_tag = read_config(store.space)
        self.secret = bytes.fromhex(self.config.secret)
        self.catalogue = Catalogue(self.settings)
        self.reader = Reader(self.config, self.catalogue)
        self.confirmations = Confirmations(store.items, self.catalogue, self.secret)
        self.counts = Follower(store)
        self.words = Words(store.items, blocking=patient)
        self.pools = Pools()
        self.neighbours = NeighbourIndex(store.caches, blocking=patient)
        self.stamp = 0  # changes with all that a cached list depends on, but for events
        self._model = Loader(store.models, partial(unpack, Model), store.fits.discard)
        self._state, self._state_bytes = State(), b""
        self._digest = lru_cache(_DIGESTS_KEPT)(self._read_digest)

    @property
    def settings(self) -> Settings:
        return self.config.settings

    @property
    def live(self) -> Live:
        return self.counts.live

    @property
    def model(self) -> Model | None:
        return self._model.value

    @property
    def model_name(self) -> str | None:
        return self._model.name or None

    def sync(self) -> None:
        """Brings the settings, keys and catalogue up to date."""
        self._adopt(self.store.caches.look(NO_FEED).state)

    def look(self, user: str = "", cache: Cache | Literal[""] = "") -> Look:
        """Brings everything up to date, and gets a user's head and cache entry on the same trip."""
        while True:
            look = self.store.caches.look(self.counts.feed_end, user, cache)
            self._adopt(look.state)
            if not (
                self.counts.switch(self._state.counts, self._patient)
                or self._model.follow(self._state.model, self._patient)
            ):
                break
        self.counts.catch_up(look, self.catalogue)
        self.catalogue.expire()
        versions = (
            f"{self._config_tag} {self._state.catalogue} {self._model.name} {self.counts.name}"
        )
        self.stamp = zlib.crc32(versions.encode())
        return look

    def is_shown(self, items: Ints) -> Bools:
        """Which of these items a list may hold, as of the last look."""
        return self.live.visitors.take(items) >= self.catalogue.needs.take(items)

    def history(self, user: str, head: Head) -> History:
        records = self._records(user, head)
        return self.reader.history(records)

    def histories(self, users: Sequence[str], heads: Sequence[Head] | None = None) -> list[History]:
        """Heads that are given must have been read before the last look."""
        if heads is None:
            heads = self.store.histories.heads(users)
            self._cover_new_items()
        records = list(map(self._records, users, heads))
        return self.reader.histories(records)

    def read_log(self, last_sequence: int | None = None) -> SiteLog:
        """All the site's events, or those that had arrived by a point in its sequence."""
        if last_sequence is None:
            last_sequence = self.store.work.progress().sequence
        self.sync()
        return self.reader.log(self.store.histories, last_sequence)

    def check(self, events: Sequence[Event | InvalidError], public: bool = False) -> Batch:
        return check_events(events, self.settings, self.config.types, public)

    def record(self, batch: Batch, network: str = "") -> Recorded:
        """Stores a checked batch durably.

        Raises `OutdatedError`, having stored nothing, if the settings changed since `check`.
        `network` is where a batch under the public key came from.
        """
        if not batch.size:
            return Recorded(0, [], [])
        state, skipped, refused = self._append(batch)
        # The events are safe now, and a page says its title again on the next visit.
        with suppress(UnavailableError):
            self._adopt(state)
            self.confirmations.learn(batch, network)
        not_new = {*skipped, *refused}
        return Recorded(
            batch.size - len(not_new),
            [remark for remark in batch.remarks if remark.row not in not_new],
            [Rejection(batch.index_of(row), _OVER_QUOTA) for row in refused],
        )

    def change_settings(self, changes: Mapping[str, Any]) -> None:
        before = self.settings
        change_config(self.store.space, lambda config: config.with_settings(changes))
        self.sync()
        if self.settings.retention_days != before.retention_days:
            self.store.work.note(pruned_at=0)
        fitted_by = "rating_scale", "event_weights", "exclude_patterns", "allowed_origins"
        if any(getattr(self.settings, name) != getattr(before, name) for name in fitted_by):
            self.store.work.note(tried_revision=0)  # the next hourly refit finds a change
        if self.catalogue.has_aliases and self.settings.allowed_origins != before.allowed_origins:
            self.store.work.note(counted_steps=-1)  # pages that are now one share their visitors

    def sign(self, message: bytes) -> bytes:
        """Eight bytes that only this site can make from the message."""
        return hashlib.blake2b(message, digest_size=8, key=self.secret).digest()

    def _records(self, user: str, head: Head) -> Records:
        """The history that this head ends, with its sealed part cut down to what matters."""
        while head.archive:
            if (sealed := self._digest(head.archive, head.chunks)) is not None:
                return np.frombuffer(sealed.tobytes() + head.packed, RECORD)
            head = self.store.histories.heads([user])[0]
            self._cover_new_items()
        return head.records

    def _append(self, batch: Batch) -> Appended:
        config_tag = self._config_tag
        if batch.public:
            self._doubt(batch.items)
        while True:
            items, state = self.catalogue.resolve(batch.items), self._state
            if str in map(type, items):
                self.sync()  # another process may have just stored another spelling of the page
                if self._state != state:
                    items = self.catalogue.resolve(batch.items)
            aliases, revision = self.catalogue.aliases_of(items), self.catalogue.revision
            try:
                resolved = Resolved(items, aliases, revision, self._quota_of)
                return self.store.histories.append(batch, resolved, config_tag)
            except OutdatedError:
                self.sync()  # if it was only that an item has been forgotten, the batch still holds
                if self._config_tag != config_tag or self.catalogue.revision == revision:
                    raise

    def _quota_of(self, item: str) -> Quota:
        is_unshowable = self.catalogue.is_foreign(item) or self.catalogue.patterns.covers(item)
        return UNSHOWABLE_ITEMS if is_unshowable else NEW_ITEMS

    def _doubt(self, items: Sequence[str]) -> None:
        """Makes strangers of the items that visits under the public key could get shown."""

        def is_settled(item: str) -> bool:
            number = self.catalogue.number(item)
            return number is not None and (
                number in self.catalogue.strangers
                or (
                    number < len(self.live.visitors)
                    and self.live.visitors[number] >= self.catalogue.floors[number]
                )
            )

        if unsettled := [item for item in set(items) if not is_settled(item)]:
            self.look()
            numbers = self.catalogue.numbers(item for item in unsettled if not is_settled(item))
            members = (each for n in numbers.tolist() for each in self.catalogue.members(n))
            self.store.items.change_many({number: {"stranger": True} for number in members})

    def _cover_new_items(self) -> None:
        """A history read after the look may hold newer items. The model stays the request's own."""
        self.sync()
        self.live.grow(len(self.catalogue))

    def _adopt(self, reply: bytes) -> None:
        if reply == self._state_bytes:
            return
        state = State.read(reply)
        if state.config_tag != self._config_tag:
            self.config, self._config_tag = read_config(self.store.space)
            self.catalogue = self.catalogue.under(self.settings)
            self.reader = Reader(self.config, self.catalogue)
            self.confirmations = Confirmations(self.store.items, self.catalogue, self.secret)
        catalogue, items = self.catalogue, self.store.items
        # Both are read before either is taken in, so that no item is ever here without its entry.
        ids = list(items.ids(len(catalogue), state.items))
        changed = state.catalogue != catalogue.revision
        entries = list(items.entries_since(catalogue.revision)) if changed else []
        catalogue.update(ids, entries, state.catalogue)
        self._state, self._state_bytes = state, reply

    def _read_digest(self, archive: int, chunks: int) -> Records | None:
        sealed = self.store.histories.sealed(Head(archive=archive, chunks=chunks))
        return None if sealed is None else digest(np.frombuffer(sealed, RECORD))
