"""Statistics for days that were never served, such as the demo's."""

from collections.abc import Iterable

import numpy as np

from eigenlink.lists.tokens import visitor_of
from eigenlink.site import Site
from eigenlink.stats.comparisons import running
from eigenlink.stats.counting import group_of
from eigenlink.store.stats import GROUPS, Day, today


def write_day(
    site: Site,
    days_ago: int,
    events: int,
    lists: Iterable[tuple[str, str, bool]],
    redis_bytes: int = 0,
) -> None:
    """Replaces a day's statistics. Each list is its user, its placement, and if it was clicked.

    Users fall into arms by the site's `control_share`, as `tokens.visitor_of` tells. The events
    that are stored by now are not put down to today.
    """
    counts: dict[str, tuple[int, int]] = {}
    trial = np.zeros((2 * GROUPS, 2), np.int64)
    for user, placement, was_clicked in lists:
        shown, clicked = counts.get(placement, (0, 0))
        counts[placement] = shown + 1, clicked + int(was_clicked)
        if (group := group_of(*visitor_of(site, user))) >= 0:
            trial[group] += 1, was_clicked
    day = Day(today() - days_ago, events, redis_bytes, counts)
    site.store.stats.put_day(day, trial, running(site))
