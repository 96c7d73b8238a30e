"""The live counts that need all of a site's events, summed a block of users at a time."""

from dataclasses import replace

import numpy as np

from eigenlink.models.events import Log
from eigenlink.models.popularity.counts import FrozenCounts, LiveCounts
from eigenlink.models.popularity.interactions import first_interaction_rows, is_crawled
from eigenlink.models.popularity.windows import VisitCalendar


class Totals:
    def __init__(self, n_items: int) -> None:
        self._counts, self._calendar = LiveCounts(FrozenCounts.empty()), VisitCalendar.empty()
        self._counts.grow(n_items)

    def add(self, log: Log) -> None:
        """Count the whole histories of some more users."""
        rows, counts = first_interaction_rows(log), self._counts
        counts.count_visitors(log.items[rows], log.times[rows])
        rows = rows[~is_crawled(log)[rows]]
        items, times = log.items[rows], log.times[rows].astype(np.uint32)
        np.maximum.at(counts.last_seen, items, times)
        self._calendar = self._calendar.plus(items, times)

    def complete(self, latest: FrozenCounts) -> FrozenCounts:
        """The counts of the latest events, with these totals. Earlier ones have no trend left."""
        counts = self._counts
        return replace(
            latest,
            visitors=counts.visitors,
            first_seen=counts.first_seen,
            last_seen=counts.last_seen,
            calendar=self._calendar,
        )
