"""Applying `retention_days`."""

import itertools
from functools import partial

import numpy as np

from eigenlink.domain.events import DWELL, UNDATED, VISIT
from eigenlink.domain.records import RECORD, Records, millis_of
from eigenlink.domain.times import DAY, now
from eigenlink.models.events import Bools
from eigenlink.operations.erase import keep_ages, remove_events
from eigenlink.replica.site import SiteReplica

_USERS_PER_REWRITE = 50


def prune(site: SiteReplica) -> int:
    """Removes the visits that are older than `retention_days`."""
    if site.settings.retention_days is None:
        return 0
    limit = now() - site.settings.retention_days * DAY
    site.refresh()
    keep_ages(site, np.flatnonzero(site.counts.first_seen[: len(site.catalogue)] < limit / 1000))
    is_old = partial(_is_expired, limit, last_old=_last_arrival_before(site, limit))
    everyone = site.store.histories.scan()
    due = (user for user, packed in everyone if is_old(np.frombuffer(packed, RECORD)).any())
    gone = 0
    while users := list(itertools.islice(due, _USERS_PER_REWRITE)):
        gone += remove_events(site, users, is_old, spare_shown=True)
    return gone


def count_expired(site: SiteReplica, days: float) -> int:
    """How many events `retention_days` would remove now, if it were set to this."""
    limit, count = now() - days * DAY, 0
    everyone = (packed for _, packed in site.store.histories.scan())
    while packed := b"".join(itertools.islice(everyone, 1000)):
        count += int(_is_expired(limit, np.frombuffer(packed, RECORD)).sum())
    return count


def _last_arrival_before(site: SiteReplica, limit: float) -> int:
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
