"""Storing events."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from itertools import repeat
from typing import NamedTuple

import numpy as np

from eigenlink.catalogue.eligibility import Rules
from eigenlink.domain.events import Batch, Event, PageMetadata, Rejection, check_events
from eigenlink.domain.records import Records
from eigenlink.errors import InvalidError, OutdatedError, UnavailableError
from eigenlink.models.events import Bools
from eigenlink.operations.confirm import Confirmations
from eigenlink.operations.erase import remove_events
from eigenlink.operations.revenue import count_batch, count_purchases, note_clicks, purchases_in
from eigenlink.replica import SiteReplica
from eigenlink.storage.histories import Appended, Quota, Resolved

# Searches and outbound links are counted apart, so that they never keep a new article out.
NEW_ITEMS, UNSHOWABLE_ITEMS = Quota("items", 20_000), Quota("unshowable", 200_000)
_OVER_QUOTA = (
    f"the public key has added its {NEW_ITEMS.items:,} new items for the day, or its "
    f"{UNSHOWABLE_ITEMS.items:,} excluded and outbound pages"
)


class Recorded(NamedTuple):
    """Of a batch's events, those that had not been stored before."""

    events: int
    metadata: list[PageMetadata]
    refused: list[Rejection]  # those that were not stored, as their new items are over a quota


def check(site: SiteReplica, events: Sequence[Event | InvalidError], public: bool = False) -> Batch:
    batch = check_events(events, site.settings, site.config.types, public)
    batch.config_tag = site.config_tag
    return batch


def record(site: SiteReplica, batch: Batch, network: str = "") -> Recorded:
    """Store a batch durably. `network` is where a batch under the public key came from.

    Raises `OutdatedError`, having stored nothing, if the settings have changed since `check`.
    """
    if not batch.size:
        return Recorded(0, [], [])
    if batch.public:
        _mark_unverified(site, batch.items)
    state, skipped, refused, superseded = _append(site, batch)
    not_new = {*skipped, *refused}
    metadata = [each for each in batch.metadata if each.row not in not_new]
    # The events are safe now, and a page sends its title again with the next visit.
    with suppress(UnavailableError):
        site.adopt(state)
        if any(each.list for each in metadata):
            note_clicks(site, batch, metadata)
        count_batch(site, batch, not_new)
        Confirmations(site).learn(batch, network)
    for user in set(superseded.values()):  # if this fails, the caller's retry is told of them again
        _withdraw(site, user, list(superseded))
    return Recorded(
        batch.size - len(not_new),
        metadata,
        [Rejection(batch.index_of(row), _OVER_QUOTA) for row in refused],
    )


def _withdraw(site: SiteReplica, user: str, sequences: list[int]) -> None:
    """Remove a browser's report of an order, now that the back end has reported it."""

    def is_superseded(records: Records) -> Bools:
        return np.isin(records["sequence"], sequences)

    held = site.store.histories.read(user).records
    if remove_events(site, [user], is_superseded):
        held = held[is_superseded(held)]
        count_purchases(
            site, list(purchases_in(repeat(user), held["item"].tolist(), held)), sign=-1
        )


def _append(site: SiteReplica, batch: Batch) -> Appended:
    while True:
        items, known = site.catalogue.resolve(batch.items), _catalogue_state(site)
        if str in map(type, items):
            site.sync()  # another process may have just stored another spelling of a page
            if _catalogue_state(site) != known:
                items = site.catalogue.resolve(batch.items)
        catalogue, known = site.catalogue, _catalogue_state(site)
        quota_of = partial(_quota_of, catalogue.rules)
        resolved = Resolved(items, catalogue.aliases_of(items), catalogue.revision, quota_of)
        try:
            return site.store.histories.append(batch, resolved, batch.config_tag or site.config_tag)
        except OutdatedError:
            site.sync()  # if only the items' numbers were outdated, the batch still holds
            if batch.config_tag not in (None, site.config_tag) or _catalogue_state(site) == known:
                raise


def _catalogue_state(site: SiteReplica) -> tuple[str, int, int]:
    return site.config_tag, len(site.catalogue), site.catalogue.revision


def _quota_of(rules: Rules, item: str) -> Quota:
    return UNSHOWABLE_ITEMS if rules.is_foreign(item) or rules.patterns.covers(item) else NEW_ITEMS


def _mark_unverified(site: SiteReplica, items: Sequence[str]) -> None:
    """Mark the items that still lack visitors, so that anonymous visits alone can't publish them.

    The ingest script marks those that are new to the site.
    """

    def needs_mark(item: str) -> bool:
        number = site.catalogue.number(item)
        return number is None or (
            number not in site.catalogue.unverified
            and site.counts.visitors[number] < site.catalogue.min_visitors[number]
        )

    if doubtful := list(filter(needs_mark, set(items))):
        site.refresh()
        numbers = site.catalogue.numbers(filter(needs_mark, doubtful)).tolist()
        members = (each for number in numbers for each in site.catalogue.members(number))
        site.store.items.change_many({number: {"unverified": True} for number in members})
