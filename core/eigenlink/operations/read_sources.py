"""The job that keeps the catalogue current with the site's sources.

It holds no replica, so its memory does not grow with the site.
"""

import asyncio
import time
from collections.abc import Callable
from contextlib import aclosing
from itertools import islice

from msgspec.structs import replace

from eigenlink.crawler.addresses import AddressPolicy
from eigenlink.crawler.client import SourceClient
from eigenlink.crawler.ledger import AT_ONCE, BLANK, Ledger
from eigenlink.crawler.reader import SourceReader
from eigenlink.domain.config import Config
from eigenlink.domain.ids import origin_of
from eigenlink.domain.patterns import PagePatterns
from eigenlink.domain.settings import MAX_ORIGINS
from eigenlink.domain.sources import Reading, SourceState
from eigenlink.domain.times import now
from eigenlink.operations.sources import LEASE, source_states
from eigenlink.storage.config import change_config, read_config
from eigenlink.storage.site import SiteStore

TURN_SECONDS = 20  # then other sources and other sites get their turn


def read_if_free(
    store: SiteStore,
    on_lease_lost: Callable[[], None] = lambda: None,
    on_step: Callable[[], object] = lambda: None,
) -> None:
    """Give each source that is due one turn, unless another process is doing so."""
    with store.jobs.lease(LEASE, on_lease_lost) as lease:

        def holds_lease() -> bool:
            on_step()
            return lease.hold()

        if lease.taken:
            _read_due(store, holds_lease)


def _read_due(store: SiteStore, holds_lease: Callable[[], bool]) -> None:
    states, removed = source_states(store)
    for url in removed:
        _remove(store, url, states)
    for state in states:
        if state.is_due(asked := store.sources.asked(), now()) and holds_lease():
            asyncio.run(_take_turn(store, state, asked, holds_lease))


async def _take_turn(
    store: SiteStore, state: SourceState, asked: int, holds_lease: Callable[[], bool]
) -> None:
    settings, source = read_config(store.keyspace)[0].settings, store.sources.of(state.url)
    if not state.reading or (state.is_stalled and state.ticket < asked):
        is_full = state.needs_full_reading(asked, now(), store.jobs.counters().items)
        state.reading = Reading(asked, is_full)
        source.forget_queued()
        source.save(state)
    reading, is_first = state.reading, not state.read_at
    ledger = Ledger(source, state, reading)
    policy = AddressPolicy.for_site(store.keyspace.name)
    async with aclosing(SourceClient(state, policy, time.monotonic() + TURN_SECONDS)) as client:
        patterns = PagePatterns(settings.exclude_patterns, settings.allowed_origins)
        reader = SourceReader(client, ledger, patterns)
        await reader.read(holds_lease)
    if not holds_lease():
        return
    change_config(store.keyspace, lambda old: _with_findings(old, state, reader.has_seen_all))
    if not state.reading:
        if reading.is_full:
            state.catalogue_size = store.jobs.counters().items
        if reading.has_new_urls:
            store.jobs.request_recount()  # visits to those pages now count for their products
        if is_first and reading.changes and settings.auto_refit:
            store.jobs.ask_refit()
    ledger.save()


def _with_findings(config: Config, state: SourceState, has_seen_all: bool) -> Config:
    """A site that moves its visitors to https or to www. must be allowed there too."""
    origins = config.settings.allowed_origins
    if state.origin and origin_of(state.url) in origins and len(origins) < MAX_ORIGINS:
        config = config.with_settings({"allowed_origins": [*origins, state.origin]})
    if has_seen_all and state.url in config.settings.sources:
        return replace(config, area_by_source=config.area_by_source | {state.url: state.area})
    return config


def _remove(store: SiteStore, url: str, others: list[SourceState]) -> None:
    """A source that has left the settings takes its items along. Others may then list them."""
    source = store.sources.of(url)
    listed = source.listed_items()
    while some := list(islice(listed, AT_ONCE)):
        source.change_items({item: BLANK for item, _ in some})
    for at, other in enumerate(others):
        store.sources.of(other.url).destroy()
        others[at] = SourceState(other.url)
    source.destroy()
