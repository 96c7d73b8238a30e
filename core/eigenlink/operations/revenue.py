"""Putting purchases down to the placements that led to them, and to the arms of a comparison."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from eigenlink.analytics.counts import DAYS_KEPT, GROUPS, Sold, group_of, today
from eigenlink.domain.events import PUBLIC, Batch, PageMetadata
from eigenlink.domain.records import ROW, Records, millis_of
from eigenlink.domain.times import DAY
from eigenlink.operations.comparisons import running
from eigenlink.operations.count_stats import countable
from eigenlink.replica import SiteReplica
from eigenlink.storage.traces import Click

ATTRIBUTION = 7 * DAY  # from a click to the purchase of that item


class Purchase(NamedTuple):
    user: str
    item: int
    time: int  # in milliseconds
    value: float
    is_public: bool


def note_clicks(site: SiteReplica, batch: Batch, metadata: Sequence[PageMetadata]) -> None:
    """They are written before the answer, as the purchase may come with the very next call."""
    clicks, times = defaultdict(list), millis_of(np.frombuffer(batch.rows, ROW))
    for each in metadata:
        served, item = each.list and countable(site, each.list), site.catalogue.number(each.item)
        if served and item is not None:
            clicks[each.user].append(Click(item, int(times[each.row]), served.placement))
    for user, own in clicks.items():
        site.store.traces.add_clicks(user, own)


def count_batch(site: SiteReplica, batch: Batch, not_new: Collection[int]) -> None:
    table = np.frombuffer(batch.rows, ROW)
    if len(rows := (table["type"] == batch.purchase_type).nonzero()[0]):
        table = table[np.setdiff1d(rows, list(not_new)).astype(np.intp)]
        users = [batch.users[user] for user in table["user"].tolist()]
        items = [site.catalogue.number(batch.items[item]) or 0 for item in table["item"].tolist()]
        count_purchases(site, list(purchases_in(users, items, table)))


def purchases_in(users: Iterable[str], items: Iterable[int], events: Records) -> Iterator[Purchase]:
    """Of records or rows. By way of text, a value of 4.3 is not counted as 4.3000002."""
    values, is_public = events["value"].astype(str).astype(float), events["flags"] & PUBLIC > 0
    return map(
        Purchase,
        users,
        items,
        millis_of(events).tolist(),
        values.tolist(),
        is_public.tolist(),
        strict=False,
    )


def count_purchases(site: SiteReplica, purchases: Sequence[Purchase], sign: int = 1) -> None:
    """With a `sign` of -1, take back purchases that were counted."""
    purchases = [each for each in purchases if each.time // DAY > today() - DAYS_KEPT]
    traces, comparison = site.store.traces, running(site)
    users = list({each.user for each in purchases})
    clicks = {user: traces.clicks(user) for user in traces.users_with_clicks(users)}
    days: dict[tuple[int, str | None], list[float]] = defaultdict(lambda: [0.0] * len(Sold()))
    groups: dict[int, float] = defaultdict(float)
    for each in purchases:
        amounts = days[each.time // DAY, _placement(site, each, clicks.get(each.user, ()))]
        amounts[2 * each.is_public] += sign
        amounts[2 * each.is_public + 1] += sign * each.value
        if comparison and each.value and each.time >= comparison.start:
            group = group_of(*site.signer.assign(each.user, site.settings.control_share))
            groups[2 * GROUPS * each.is_public + group] += sign * each.value
    sold = {key: Sold._make(amounts) for key, amounts in days.items()}
    site.store.stats.count_sales(sold, groups, comparison.name if comparison else "")


def _placement(site: SiteReplica, purchase: Purchase, clicks: Sequence[Click]) -> str | None:
    """That of the last click on this item, or on another variant of it."""
    catalogue = site.catalogue
    recent = [
        c for c in clicks if 0 <= purchase.time - c.time <= ATTRIBUTION and c.item < len(catalogue)
    ]
    if not recent:
        return None
    bought, *clicked = catalogue.groups.of(
        catalogue.merged(np.array([purchase.item, *(c.item for c in recent)]))
    )
    own = [click for click, group in zip(recent, clicked, strict=True) if group == bought]
    return max(reversed(own), key=lambda click: click.time).placement if own else None
