"""Adding sources, asking for a reading, and saying how far it has got."""

import msgspec

from eigenlink.domain.ids import origin_of
from eigenlink.domain.settings import source_url
from eigenlink.domain.sources import SourceKind, SourceState
from eigenlink.domain.times import as_seconds, now
from eigenlink.operations.settings import change_settings
from eigenlink.replica import SiteReplica
from eigenlink.storage.config import read_config
from eigenlink.storage.site import SiteStore

LEASE = "sources"


class SkippedPages(msgspec.Struct):
    cause: str
    count: int
    examples: list[str]


class SourceStatus(msgspec.Struct):
    url: str
    read_at: float | None  # when a reading last came to its end
    items: int
    skipped: int
    error: str | None
    kind: SourceKind | None
    reading: bool
    read: int  # pages, in the reading that is under way
    waiting: int
    causes: list[SkippedPages]


class SourcesStatus(msgspec.Struct):
    reading: bool
    sources: list[SourceStatus]


def add_source(site: SiteReplica, url: str) -> str:
    """Make a URL a source and its origin an allowed one, and have it read. Gives its usual form."""
    url, settings = source_url(url), site.settings
    origins = [*settings.allowed_origins, origin_of(url)]
    change_settings(site, {"sources": [*settings.sources, url], "allowed_origins": origins})
    if url in settings.sources:
        ask_reading(site)
    return url


def ask_reading(site: SiteReplica) -> None:
    site.store.sources.ask()


def sources_status(site: SiteReplica) -> SourcesStatus:
    store = site.store
    asked, (states, removed) = store.sources.asked(), source_states(store)
    sources = [_status(store, state, asked) for state in states]
    return SourcesStatus(bool(removed) or any(source.reading for source in sources), sources)


def source_states(store: SiteStore) -> tuple[list[SourceState], list[str]]:
    """The state of each source in the settings, and the URLs of those that have left them."""
    stored, urls = store.sources.states(), read_config(store.keyspace)[0].settings.sources
    removed = [url for url in stored if url not in urls]
    return [stored.get(url) or SourceState(url) for url in urls], removed


def is_reading_due(store: SiteStore) -> bool:
    states, removed = source_states(store)
    asked = store.sources.asked() if states else 0
    return bool(removed) or any(state.is_due(asked, now()) for state in states)


def _status(store: SiteStore, state: SourceState, asked: int) -> SourceStatus:
    skips = sorted((state.skips | state.unusable).items(), key=lambda pair: -pair[1].count)
    return SourceStatus(
        url=state.url,
        read_at=as_seconds(state.read_at) or None,
        items=state.items,
        skipped=sum(each.count for _, each in skips),
        error=state.error,
        kind=state.kind,
        reading=state.is_busy(asked),
        read=state.reading.pages if state.reading else 0,
        waiting=store.sources.of(state.url).count_waiting() if state.reading else 0,
        causes=[SkippedPages(cause, each.count, each.examples) for cause, each in skips],
    )
