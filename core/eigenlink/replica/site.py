"""One process's copy of a site's settings, catalogue, live counts and model."""

import zlib
from functools import lru_cache

import numpy as np

from eigenlink.catalogue.index import Catalogue
from eigenlink.domain.records import RECORD, Head, Records
from eigenlink.domain.settings import Settings
from eigenlink.domain.tokens import Signer
from eigenlink.models.model import Model
from eigenlink.models.popularity.counts import LiveCounts
from eigenlink.models.purchases import Sales
from eigenlink.recommend.shortlists import Shortlists
from eigenlink.recommend.snapshot import Snapshot
from eigenlink.replica.content import ContentUpdater
from eigenlink.replica.decoding import HistoryDecoder, compact
from eigenlink.replica.loading import Loader
from eigenlink.replica.stream import StreamConsumer
from eigenlink.replica.user_index import UserIndex
from eigenlink.storage.caches import NO_STREAM, SiteRead
from eigenlink.storage.config import read_config
from eigenlink.storage.keyspace import State
from eigenlink.storage.orders import SALE
from eigenlink.storage.site import SiteStore

_ARCHIVES_KEPT = 64


class SiteReplica:
    """Every round trip to Redis names the site's state, and whatever has changed is then fetched.

    A replica serves one thread at a time.
    """

    def __init__(self, store: SiteStore, blocking: bool) -> None:
        """A `blocking` replica waits for a new model. Others answer from the last one meanwhile."""
        self.store, self.name, self._blocking = store, store.keyspace.name, blocking
        self.config, self.config_tag = read_config(store.keyspace)
        self.signer = Signer(bytes.fromhex(self.config.secret))
        self.catalogue = Catalogue(self.settings, self.config.read_areas)
        self.decoder = HistoryDecoder(self.config, self.catalogue)
        self.stream = StreamConsumer(store)
        self.user_index = UserIndex(store.caches, blocking)
        self.compact_archive = lru_cache(_ARCHIVES_KEPT)(self._read_compact_archive)
        self.cache_version = 0  # changes with all that a cached list depends on, apart from events
        self._content = ContentUpdater(store.items, blocking)
        self._shortlists = Shortlists()
        self._sales: tuple[int, Records] = 0, np.zeros(0, SALE)  # since this point in the sequence
        self._model = Loader(store.models, Model.load, store.fits.discard)
        self._state, self._state_bytes = State(), b""

    @property
    def settings(self) -> Settings:
        return self.config.settings

    @property
    def counts(self) -> LiveCounts:
        return self.stream.counts

    @property
    def model(self) -> Model | None:
        return self._model.value

    @property
    def model_name(self) -> str | None:
        return self._model.name or None

    def sync(self) -> None:
        """Bring the settings, the keys and the catalogue up to date."""
        self.adopt(self.store.caches.read(NO_STREAM).state)

    def refresh(self, user: str = "") -> SiteRead:
        """Bring everything up to date, and read a user's history and caches on the same trip."""
        while True:
            read = self.store.caches.read(self.stream.position, user)
            self.adopt(read.state)
            if not (
                self.stream.switch(self._state.counts, self._blocking)
                or self._model.follow(self._state.model, self._blocking)
            ):
                break
        self.stream.catch_up(read, self.catalogue)
        self.catalogue.expire()
        versions = f"{self.config_tag} {self._state.reshaped} {self._model.name} {self.stream.name}"
        if (version := zlib.crc32(versions.encode())) != self.cache_version:
            self.cache_version, self._shortlists = version, Shortlists()
        return read

    def snapshot(self) -> Snapshot:
        """The site as of the last refresh, for the pipeline."""
        content = self._content.current(self.model, self.catalogue)
        return Snapshot(
            self.catalogue, self.counts, self.model, content, self._shortlists, self._recent_sales
        )

    def adopt(self, reply: bytes) -> None:
        """Fetch whatever has changed, going by the state that a script has returned."""
        if reply == self._state_bytes:
            return
        state = State.read(reply)
        if state.config_tag != self.config_tag:
            self.config, self.config_tag = read_config(self.store.keyspace)
            self.catalogue = self.catalogue.under(self.settings, self.config.read_areas)
            self.decoder = HistoryDecoder(self.config, self.catalogue)
        catalogue, items = self.catalogue, self.store.items
        # Both are read before either is taken in, so that no item is ever here without its entry.
        ids = list(items.ids(len(catalogue), state.items))
        changed = state.catalogue != catalogue.revision
        entries = list(items.entries_since(catalogue.revision)) if changed else []
        catalogue.update(ids, entries, state.catalogue)
        self.counts.grow(len(catalogue))
        self._state, self._state_bytes = state, reply

    def _recent_sales(self) -> Sales:
        """Only a list of best sellers needs these, so only that pays a round trip for them."""
        fitted = self.model.sequence if self.model else 0
        if self._sales[0] != fitted:
            self._sales = fitted, np.zeros(0, SALE)
        last = int(self._sales[1]["sequence"].max(initial=fitted))
        sales = np.append(self._sales[1], self.store.orders.sales_after(last))
        self._sales, sales = (fitted, sales), sales[sales["item"] < len(self.catalogue)]
        return Sales(self.catalogue.merged(sales["item"].astype(np.intp)), sales["seconds"])

    def _read_compact_archive(self, archive: int, chunks: int) -> Records | None:
        sealed = self.store.histories.sealed(Head(archive=archive, chunks=chunks))
        return None if sealed is None else compact(np.frombuffer(sealed, RECORD))
