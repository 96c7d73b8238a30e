"""Bringing a site that an earlier release stored up to this release's format.

Each step may be cut off and run again, and the site's format is raised only after the last.
All of them work on a Redis that is full.
"""

import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import reduce
from itertools import islice
from typing import Any

import msgspec
import numpy as np

from eigenlink.domain.config import Config
from eigenlink.domain.ids import is_page, item_id, page_key
from eigenlink.domain.items import Entry
from eigenlink.domain.patterns import DEFAULT_EXCLUDE_PATTERNS
from eigenlink.domain.records import RECORD, Records
from eigenlink.errors import InvalidError
from eigenlink.storage.config import change_config, read_config
from eigenlink.storage.histories import Rewrite
from eigenlink.storage.items import Changes
from eigenlink.storage.origins import index_origins
from eigenlink.storage.site import SiteStore
from eigenlink.storage.sites import FORMAT
from eigenlink.storage.tallies import tallies_of

_USERS_PER_PAGE = 200

_FORMAT_1_SECTIONS = (
    *("home", "register", "auth", "oauth", "reset", "account", "accounts", "my-account"),
    *("settings", "cart", "checkout", "admin", "administrator", "search"),
    *("legal", "privacy", "terms", "cookies", "imprint", "impressum"),
)
_FORMAT_1_PATTERNS = {
    *("/", "/index.html", "/index.php"),
    *(f"{start}/{section}" for section in _FORMAT_1_SECTIONS for start in ("", "/[a-z][a-z]")),
    *("*/login", "*/log[-_]in", "*/logout", "*/wp-login", "*/wp-admin", "*/unsubscribe"),
    *("*/signin", "*/signout", "*/signup", "*/sign[-_]in", "*/sign[-_]out", "*/sign[-_]up"),
    *("/password", "*/users/password", "*/reset[-_]password", "*/forgot[-_]password"),
    *("*/password[-_]reset", "*[?&_]token=*", "*[?&]s=*"),
    *("*/privacy-policy", "*/cookie-policy", "*/terms-of-*", "*/terms-and-conditions"),
    *("*/page/[0-9]", "*/page/[0-9][0-9]", "*/page/[0-9][0-9][0-9]"),
    *("*[?&]page=[0-9]*", "*[?&]paged=[0-9]*"),
}


def migrate(store: SiteStore) -> None:
    """Returns once the site is in this release's format, whichever process does the work."""
    while _format_of(store) < FORMAT:
        with store.jobs.lease("migration") as lease:
            if lease.taken and _format_of(store) < FORMAT:
                _tally(store)
                _to_format_2(store)
            else:
                time.sleep(0.1)
    _tally(store)


def _format_of(store: SiteStore) -> int:
    return store.keyspace.counters("format")[0] or 1


def _tally(store: SiteStore) -> None:
    """Counts each item's events afresh, if a release that kept no tallies has stored any."""
    space = store.keyspace
    events, tallied, items, revision = space.counters("events", "tallied", "items", "revision")
    if events == tallied:
        return
    pages = ([records for _, records in page] for page in _pages_of_histories(store))
    tallies = tallies_of(pages, items)
    # If a history has changed meanwhile, the totals stay apart and the next start tries again.
    if space.counters("revision") == [revision]:
        space.database.call_even_if_full("SET", f"{space.prefix}tallies", tallies.tobytes())
        space.set(tallied=events)


def _to_format_2(store: SiteStore) -> None:
    change_config(store.keyspace, _with_new_default_patterns)
    index_origins(store.keyspace, read_config(store.keyspace)[0].settings.allowed_origins)
    ids = list(store.items.ids(0, store.keyspace.counters("items")[0]))
    entries = dict(store.items.entries_since(0))
    _join_spellings(store, ids, entries)
    # One visitor's word was enough for these titles, so visitors must confirm them anew.
    titled = [
        number
        for number, entry in store.items.entries_since(0)
        if number < len(ids) and is_page(ids[number]) and entry.shown_title and not entry.listed
    ]
    _change(store, {n: {"said_title": None, "agreed_title": None} for n in titled})
    # Due at once: a recount, a purge of Redis's files and, with `auto_refit`, a refit.
    store.jobs.request_recount()
    store.jobs.mark_model_stale()
    store.keyspace.set(erased_at=1, tried_at=0)
    store.keyspace.set(format=2)


def _with_new_default_patterns(config: Config) -> Config:
    """A list that still holds all of the old defaults gets the new ones, beside the owner's own."""
    patterns = config.settings.exclude_patterns
    if not _FORMAT_1_PATTERNS.issubset(patterns):
        return config
    own = [pattern for pattern in patterns if pattern not in _FORMAT_1_PATTERNS]
    return config.with_settings({"exclude_patterns": [*DEFAULT_EXCLUDE_PATTERNS, *own]})


def _join_spellings(store: SiteStore, ids: list[str], entries: dict[int, Entry]) -> None:
    """Makes one item of those that differ only in percent-encoding or in a session's id."""
    pages: dict[str, list[int]] = defaultdict(list)
    for number, id in enumerate(ids):
        if is_page(id):
            pages[page_key(_canonical(id))].append(number)
    groups = [group for group in pages.values() if len(group) > 1]
    firsts = np.arange(len(ids), dtype=np.uint32)
    for group in groups:
        firsts[group] = group[0]
    _change(store, {group[0]: _joined(store, group, entries) for group in groups})
    if groups:
        _renumber(store, firsts)
    others = [number for group in groups for number in group[1:]]
    # What the owner said of these is now on the joined item, and must not keep them from going.
    cleared = dict.fromkeys(("listed", "hidden", "deleted", "boost"))
    _change(store, {number: cleared for number in others if number in entries})
    # They go, and so do the pages that erased users have left behind.
    store.histories.forget_unused([number for group in pages.values() for number in group])
    for number, id in enumerate(store.items.ids(0, len(ids))):
        if _canonical(id) != id:
            store.items.rename(number, _canonical(id))
    spelled = {n: e.spelling for n, e in entries.items() if e.spelling and n < len(ids)}
    _change(store, {n: {"spelling": _canonical(id)} for n, id in spelled.items()})


def _change(store: SiteStore, changes: Changes) -> None:
    store.items.change_many(changes, withdrawing=True)


def _canonical(id: str) -> str:
    with suppress(InvalidError):
        return item_id(id)
    return id


def _joined(store: SiteStore, group: list[int], entries: dict[int, Entry]) -> dict[str, Any]:
    entry = reduce(Entry.joined, (entries.get(number, Entry()) for number in group))
    text = next(filter(None, store.items.texts(group)), None)
    return msgspec.structs.asdict(entry) | {"text": text}


def _renumber(store: SiteStore, firsts: np.ndarray) -> None:
    """Moves every event to the item that its own has been joined to."""

    def moved(records: Records) -> Records:
        records = records.copy()
        known = records["item"] < len(firsts)
        records["item"][known] = firsts[records["item"][known]]
        return records

    for page in _pages_of_histories(store):
        if users := [user for user, held in page if moved(held).tobytes() != held.tobytes()]:
            store.histories.rewrite(users, lambda old: Rewrite(list(map(moved, old))))


def _pages_of_histories(store: SiteStore) -> Iterator[list[tuple[str, Records]]]:
    everyone = store.histories.scan()
    while page := list(islice(everyone, _USERS_PER_PAGE)):
        yield [(user, np.frombuffer(packed, RECORD)) for user, packed in page]
