"""Checkpoints of the live counts, which keep the stream short."""

import time

from eigenlink.models.packing import pack
from eigenlink.models.popularity.counts import FrozenCounts
from eigenlink.replica import SiteReplica
from eigenlink.replica.site_log import SiteLog, read_site_log
from eigenlink.replica.stream import Checkpoint

REREAD_SECONDS = 3


def recount(site: SiteReplica) -> None:
    """Add the stream to the last checkpoint or, if the stream has a gap, count afresh."""
    jobs, stream = site.store.jobs, site.stream
    if not jobs.counters().stream_has_gap:
        site.refresh()
        if not jobs.counters().stream_has_gap:
            _publish(site, Checkpoint(site.counts.frozen(), stream.position, stream.interactions))
            return
    count_afresh(site)


def count_afresh(site: SiteReplica) -> SiteLog:
    """Read all histories, publish their counts, and give the events that models learn from.

    A user who is erased or merged during the read may be taken from the counts twice, so it is made
    again if that is quick. On a large site a count can then be one too low until the next refit.
    """
    deadline = time.monotonic() + REREAD_SECONDS
    while True:
        before = site.store.jobs.counters()
        read = read_site_log(site, before.sequence)
        if site.store.jobs.counters().rewrites == before.rewrites or time.monotonic() > deadline:
            break
    counts = FrozenCounts.of(read.log)
    counts = read.totals.complete(counts) if read.totals else counts
    _publish(site, Checkpoint(counts, before.stream_end, before.interactions))
    return read._replace(totals=None).without(site.catalogue.is_unshowable)


def _publish(site: SiteReplica, checkpoint: Checkpoint) -> None:
    store = site.store
    name, old = store.counts.write(pack(checkpoint)), store.jobs.counters().counts
    store.counts.keep(name)
    store.jobs.use_counts(name, checkpoint.interactions)
    if old:
        store.counts.drop(old)
