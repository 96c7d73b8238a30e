"""Snapshots of the live counts, which keep the feed short."""

from eigenlink.models.events import Log
from eigenlink.models.live import Counts
from eigenlink.site import Site
from eigenlink.site.counts import Snapshot, publish
from eigenlink.store.work import Progress


def recount(site: Site) -> None:
    """Adds the feed to the last snapshot or, where the feed has dropped steps, counts afresh."""
    before = site.store.work.progress()
    if not before.feed_has_gap:
        site.look()
        if not site.store.work.progress().feed_has_gap:
            counts = site.counts
            publish(site.store, Snapshot(site.live.snapshot(), counts.feed_end, counts.steps_end))
            return
    publish_counts(site, site.read_log(before.sequence).log, before)


def publish_counts(site: Site, log: Log, read_at: Progress) -> None:
    publish(site.store, Snapshot(Counts.of(log), read_at.feed_end, read_at.steps))
