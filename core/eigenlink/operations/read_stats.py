"""Reading a site's statistics."""

from contextlib import suppress

from eigenlink.analytics.counts import Rejected, today
from eigenlink.analytics.report import Report, report_of
from eigenlink.errors import FullError
from eigenlink.operations.comparisons import comparisons
from eigenlink.replica import SiteReplica


def report(site: SiteReplica, days: int) -> Report:
    stats = site.store.stats
    with suppress(FullError):
        stats.count_events()  # those that the outbox has not yet put down to today
    stored = [stats.day(day) for day in range(today() - days + 1, today() + 1)]
    return report_of(stored, next(iter(comparisons(site, days, most=1)), None), comparisons(site))


def recent_rejections(site: SiteReplica) -> list[Rejected]:
    """Why events were lately rejected, newest first."""
    return site.store.stats.rejections()
