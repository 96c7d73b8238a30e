"""Changes to stored histories: taking events back, merging, erasing and retention."""

import itertools
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from eigenlink.errors import InvalidError
from eigenlink.events import DWELL, UNDATED, VISIT
from eigenlink.ids import shown
from eigenlink.models.events import Bools
from eigenlink.site.counts import withdrawals
from eigenlink.site.site import Site
from eigenlink.store.records import NO_RECORDS, RECORD, Records, identities, millis_of
from eigenlink.times import DAY, now

_USERS_PER_REWRITE = 50


def erase(site: Site, user: str) -> int:
    """Removes all that is held of a user. Like the others here, it gives the events that went."""
    return _rewrite(site, [user], lambda old: [NO_RECORDS], overwrite=True)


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

    def change(old: list[Records]) -> list[Records]:
        nonlocal moved
        coming, held = old
        moved = len(coming)
        repeated = (coming["flags"] & UNDATED == 0) & np.isin(identities(coming), identities(held))
        both = np.concatenate((held, coming[~repeated]))
        return [NO_RECORDS, both[both["sequence"].argsort()]]

    # With nothing to move, the account's history, which may be long, is not read.
    if site.store.histories.heads([source])[0].revision:
        _rewrite(site, [source, target], change)
    else:
        site.store.space.shard.confirm()  # an earlier try may have reached the primary alone
    return moved


def prune(site: Site) -> int:
    """Removes the visits that are older than `retention_days`."""
    if site.settings.retention_days is None:
        return 0
    is_old = partial(_is_expired, now() - site.settings.retention_days * DAY)
    everyone = site.store.histories.scan()
    due = (user for user, packed in everyone if is_old(np.frombuffer(packed, RECORD)).any())
    gone = 0
    while users := list(itertools.islice(due, _USERS_PER_REWRITE)):
        gone += _remove(site, users, is_old)
    return gone


def count_expired(site: Site, days: float) -> int:
    """How many events `retention_days` would remove now, if it were set to this."""
    limit, count = now() - days * DAY, 0
    everyone = (packed for _, packed in site.store.histories.scan())
    while packed := b"".join(itertools.islice(everyone, 1000)):
        count += int(_is_expired(limit, np.frombuffer(packed, RECORD)).sum())
    return count


def _is_expired(limit: float, records: Records) -> Bools:
    is_visit = (records["type"] == VISIT) | (records["type"] == DWELL)
    expired: Bools = is_visit & (millis_of(records) < limit)
    return expired


def _remove(site: Site, users: Sequence[str], chosen: Callable[[Records], Bools]) -> int:
    return _rewrite(site, users, lambda old: [records[~chosen(records)] for records in old])


def _rewrite(
    site: Site,
    users: Sequence[str],
    change: Callable[[list[Records]], list[Records]],
    overwrite: bool = False,
) -> int:
    """Changes histories, and takes from each item the visitors that it loses by that."""
    gone = 0

    def with_withdrawals(old: list[Records]) -> tuple[list[Records], bytes]:
        nonlocal gone
        new = change(old)
        gone = sum(map(len, old)) - sum(map(len, new))
        before, after = (
            Counter(item for records in each for item in site.reader.counted(records).tolist())
            for each in (old, new)
        )
        return new, withdrawals(np.array([*(before - after).elements()], np.intp))

    site.store.histories.rewrite(users, with_withdrawals, overwrite)
    return gone
