"""Statistics for days that were never served, such as the demo's."""

from collections.abc import Iterable

import numpy as np

from eigenlink.analytics.counts import GROUPS, Day, group_of, today
from eigenlink.operations.comparisons import running
from eigenlink.replica import SiteReplica


def write_day(
    site: SiteReplica,
    days_ago: int,
    events: int,
    lists: Iterable[tuple[str, str, bool]],
    redis_bytes: int = 0,
) -> None:
    """Replaces a day's statistics. Each list is its user, its placement, and if it was clicked.

    Users fall into arms by the site's `control_share`. The events
    that are stored by now are not put down to today.
    """
    counts: dict[str, tuple[int, int]] = {}
    trial = np.zeros((2 * GROUPS, 2), np.int64)
    for user, placement, was_clicked in lists:
        shown, clicked = counts.get(placement, (0, 0))
        counts[placement] = shown + 1, clicked + int(was_clicked)
        if (group := group_of(*site.signer.assign(user, site.settings.control_share))) >= 0:
            trial[group] += 1, was_clicked
    day = Day(today() - days_ago, events, redis_bytes, counts)
    site.store.stats.put_day(day, trial, running(site))
