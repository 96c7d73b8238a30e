"""Merging one user's history into another's, as at a login."""

from contextlib import suppress

import numpy as np

from eigenlink.domain.events import IN_ORDER, UNDATED
from eigenlink.domain.records import NO_RECORDS, Records, identities
from eigenlink.errors import FullError, InvalidError
from eigenlink.operations.confirm import Confirmations
from eigenlink.operations.erase import distinct_items, lost_visitors
from eigenlink.replica.site import SiteReplica
from eigenlink.storage.histories import Rewrite


def merge(site: SiteReplica, source: str, target: str) -> int:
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
        Confirmations(site).withdraw(distinct_items(site, coming).tolist(), source, heir=target)
        is_told_by_time = coming["flags"] & (UNDATED | IN_ORDER) == 0
        repeated = is_told_by_time & np.isin(identities(coming), identities(held))
        both = np.concatenate((held, coming[~repeated]))
        new = [NO_RECORDS, both[both["sequence"].argsort()]]
        return Rewrite(new, lost_visitors(site, old, new))

    # With nothing to move, the account's history, which may be long, is not read.
    if site.store.histories.heads([source])[0].revision:
        with suppress(FullError):  # a merge works on a Redis that is full
            site.store.traces.copy_clicks(source, target)
        site.store.histories.rewrite([source, target], change)
        site.store.traces.erase(source)
    else:
        site.store.keyspace.shard.confirm()  # an earlier try may have reached the primary alone
    return moved
