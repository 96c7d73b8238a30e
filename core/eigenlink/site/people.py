"""Changes to stored histories: taking events back, merging, erasing and retention."""

import itertools
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from eigenlink.errors import InvalidError
from eigenlink.events import DWELL, UNDATED, VISIT
from eigenlink.ids import shown
from eigenlink.models.events import Bools, Ints
from eigenlink.site.counts import withdrawals
from eigenlink.site.site import Site
from eigenlink.store.histories import Rewrite
from eigenlink.store.records import NO_RECORDS, RECORD, Records, identities, millis_of
from eigenlink.times import DAY, now

_USERS_PER_REWRITE = 50


def erase(site: Site, user: str) -> int:
    """Removes all that is held of a user. Like the others here, it gives the events that went."""
    return _remove(site, [user], lambda records: np.ones(len(records), bool), overwrite=True)


def take_back(site: Site, user: str, item: str, type: str | None) -> int:
    """Removes a user's events on an item: all, or those of one type."""
    if type is not None and type not in site.config.types:
        raise InvalidError(f"type {shown(type)} is not one of {', '.join(site.config.types)}")
    # Time on a page is part of the visit.
    names = site.config.types if type is None else [type, "dwell"] if type == "visit" else [type]
    types, number = [site.config.types.index(name) for name in names], site.catalogue.number(item)
    return _remove(
        site,
        [user],
        lambda records: (
            (site.catalogue.merged(records["item"]) == number) & np.isin(records["type"], types)
        ),
    )


def merge(site: Site, source: str, target: str) -> int:
    """Moves one user's events to another, and gives how many it found to move.

    An event that arrives later stays with `source`, until the merge is repeated.
    """
    if source == target:
        raise InvalidError("from and into are the same user")
    moved = 0

    def change(old: list[Records]) -> Rewrite:
        nonlocal moved
        coming, held = old
        moved = len(coming)
        site.sync()
        site.confirmations.withdraw(_items(site, coming).tolist(), source, heir=target)
        repeated = (coming["flags"] & UNDATED == 0) & np.isin(identities(coming), identities(held))
        both = np.concatenate((held, coming[~repeated]))
        new = [NO_RECORDS, both[both["sequence"].argsort()]]
        return Rewrite(new, _lost_visitors(site, old, new))

    # With nothing to move, the account's history, which may be long, is not read.
    if site.store.histories.heads([source])[0].revision:
        site.store.histories.rewrite([source, target], change)
    else:
        site.store.space.shard.confirm()  # an earlier try may have reached the primary alone
    return moved


def prune(site: Site) -> int:
    """Removes the visits that are older than `retention_days`."""
    if site.settings.retention_days is None:
        return 0
    limit = now() - site.settings.retention_days * DAY
    site.look()
    _keep_ages(site, np.flatnonzero(site.live.first_seen[: len(site.catalogue)] < limit / 1000))
    is_old = partial(_is_expired, limit, last_old=_last_arrival_before(site, limit))
    everyone = site.store.histories.scan()
    due = (user for user, packed in everyone if is_old(np.frombuffer(packed, RECORD)).any())
    gone = 0
    while users := list(itertools.islice(due, _USERS_PER_REWRITE)):
        gone += _remove(site, users, is_old, spare_shown=True)
    return gone


def count_expired(site: Site, days: float) -> int:
    """How many events `retention_days` would remove now, if it were set to this."""
    limit, count = now() - days * DAY, 0
    everyone = (packed for _, packed in site.store.histories.scan())
    while packed := b"".join(itertools.islice(everyone, 1000)):
        count += int(_is_expired(limit, np.frombuffer(packed, RECORD)).sum())
    return count


def _last_arrival_before(site: Site, limit: float) -> int:
    """The sequence of the last event that was timed on arrival, before this limit."""
    last, everyone = 0, (packed for _, packed in site.store.histories.scan())
    while packed := b"".join(itertools.islice(everyone, 1000)):
        records = np.frombuffer(packed, RECORD)
        is_old = (records["flags"] & UNDATED > 0) & (millis_of(records) < limit)
        last = int(records["sequence"][is_old].max(initial=last))
    return last


def _is_expired(limit: float, records: Records, last_old: int = 0) -> Bools:
    """A visit that a wrong clock dated far ahead is old if it arrived before an old event."""
    is_visit = (records["type"] == VISIT) | (records["type"] == DWELL)
    times, came_early = millis_of(records), records["sequence"] < last_old
    expired: Bools = is_visit & ((times < limit) | (came_early & (times > now() + DAY)))
    return expired


def _remove(
    site: Site,
    users: Sequence[str],
    chosen: Callable[[Records], Bools],
    overwrite: bool = False,
    spare_shown: bool = False,
) -> int:
    """Removes the chosen events, with their users' votes and the items that have no other event.

    With `spare_shown`, an item that has ever been shown stays, since its address is no secret.
    """
    gone = 0

    def change(old: list[Records]) -> Rewrite:
        nonlocal gone
        site.look()
        catalogue, masks = site.catalogue, list(map(chosen, old))
        new = [records[~mask] for records, mask in zip(old, masks, strict=True)]
        removed = np.concatenate([records[mask] for records, mask in zip(old, masks, strict=True)])
        gone, items = len(removed), catalogue.merged(removed["item"])
        _keep_ages(site, np.unique(items[removed["seconds"] <= site.live.first_seen[items]]))
        left: set[int] = set()
        for user, before, after in zip(users, old, new, strict=True):
            numbers = np.setdiff1d(_items(site, before), _items(site, after)).tolist()
            site.confirmations.withdraw(numbers, user)
            left.update(numbers)
        orphans = [n for n in left if not (spare_shown and catalogue.entry(n).was_shown)]
        return Rewrite(new, _lost_visitors(site, old, new), list(map(catalogue.members, orphans)))

    site.store.histories.rewrite(users, change, overwrite)
    return gone


def _items(site: Site, records: Records) -> Ints:
    return np.unique(site.catalogue.merged(records["item"]))


def _keep_ages(site: Site, items: Ints) -> None:
    """Writes down when these items were first visited, before the events that say so are gone."""
    changes: dict[int | str, dict[str, int | bool]] = {}
    rows = items.tolist(), site.live.first_seen[items].tolist(), site.is_shown(items).tolist()
    for number, seconds, is_shown in zip(*rows, strict=True):
        entry = site.catalogue.entry(number)
        first_seen = min(1000 * seconds, entry.first_seen or 1000 * seconds)
        was_shown = is_shown or entry.was_shown
        if seconds and (first_seen, was_shown) != (entry.first_seen, entry.was_shown):
            changes[number] = {"first_seen": first_seen, "was_shown": was_shown}
    site.store.items.change_many(changes, withdrawing=True)


def _lost_visitors(site: Site, old: list[Records], new: list[Records]) -> bytes:
    """The steps that take from each item the visitors that it loses by a change of histories."""
    before, after = (
        Counter(item for records in each for item in site.reader.counted(records).tolist())
        for each in (old, new)
    )
    return withdrawals(np.array([*(before - after).elements()], np.intp))
