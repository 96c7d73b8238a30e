"""Snapshots of the live counts, which keep the feed short."""

import time

from eigenlink.models.live import Counts
from eigenlink.site import Site
from eigenlink.site.counts import Snapshot, publish
from eigenlink.site.reading import SiteLog

REREAD_SECONDS = 3


def recount(site: Site) -> None:
    """Adds the feed to the last snapshot or, where the feed has dropped steps, counts afresh."""
    if not site.store.work.progress().feed_has_gap:
        site.look()
        if not site.store.work.progress().feed_has_gap:
            counts = site.counts
            publish(site.store, Snapshot(site.live.snapshot(), counts.feed_end, counts.steps_end))
            return
    count_afresh(site)


def count_afresh(site: Site) -> SiteLog:
    """Reads all histories, publishes their counts, and gives the events that models learn from.

    A user who is erased or merged during the read may be taken from the counts twice, so it is made
    again if that is quick. On a large site a count can then be one too low until the next refit.
    """
    deadline = time.monotonic() + REREAD_SECONDS
    while True:
        before = site.store.work.progress()
        read = site.read_log(before.sequence)
        if site.store.work.progress().rewrites == before.rewrites or time.monotonic() > deadline:
            break
    publish(site.store, Snapshot(Counts.of(read.log), before.feed_end, before.steps))
    # Pages that can never be shown, such as searches, would only take up room in a model.
    kept = ~site.catalogue.unshowable[read.log.items]
    return read if kept.all() else SiteLog(read.log.take(kept), read.users, read.sequences[kept])
