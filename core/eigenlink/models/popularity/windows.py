"""Each item's new visitors since a date, for lists of what is popular over some days."""

from collections import OrderedDict
from dataclasses import dataclass
from typing import Self

import numpy as np

from eigenlink.domain.times import MOST_DAYS
from eigenlink.models.events import Ints
from eigenlink.models.grouping import run_starts
from eigenlink.models.popularity.timeline import DAY, HOUR

HOURLY_FOR = 31 * DAY  # older visits are kept by the day
KEPT_FOR = (MOST_DAYS + 2) * DAY
MOST_CELLS = 2_000_000
VISITS_AT_ONCE = 500_000
WINDOWS_KEPT = 8


@dataclass(frozen=True)
class VisitCalendar:
    """How many new visitors an item had in an hour or a day. The cells are in order of time."""

    times: Ints  # at which the hour or the day began
    items: Ints
    visitors: Ints

    @classmethod
    def empty(cls) -> Self:
        return cls(np.zeros(0, np.uint32), np.zeros(0, np.int32), np.zeros(0, np.uint32))

    def plus(self, items: Ints, times: Ints) -> VisitCalendar:
        """With one more visitor of each of these items."""
        calendar = self
        for start in reversed(range(0, len(items), VISITS_AT_ONCE)):
            some = slice(start, start + VISITS_AT_ONCE)
            is_kept = times[some] >= calendar._earliest()
            if is_kept.any():
                calendar = calendar._merged(items[some][is_kept], times[some][is_kept])
        return calendar

    def _earliest(self) -> int:
        """No earlier visit would be kept."""
        if len(self.times) == MOST_CELLS:
            return int(self.times[0])
        return max(int(self.times.max(initial=0)) - KEPT_FOR, 0)

    def _merged(self, items: Ints, times: Ints) -> VisitCalendar:
        cells = np.concatenate((self.times, times), dtype=np.int64)
        latest = int(cells.max())
        cells -= cells % np.where(cells > latest - HOURLY_FOR, np.int32(HOUR), np.int32(DAY))
        cells <<= 32
        cells |= np.concatenate((self.items, items), dtype=np.int32)
        order = cells.argsort()
        cells, visitors = cells[order], np.pad(self.visitors, (0, len(items)), constant_values=1)
        firsts = run_starts(cells)[-MOST_CELLS:]
        firsts = firsts[cells[firsts] >> 32 >= latest - KEPT_FOR]
        sums, cells = np.add.reduceat(visitors[order], firsts, dtype=np.uint32), cells[firsts]
        return VisitCalendar((cells >> 32).astype(np.uint32), cells.astype(np.int32), sums)


class VisitWindows:
    """A calendar, the visits since, and the totals of the windows that were last asked for."""

    def __init__(self, calendar: VisitCalendar) -> None:
        self._calendar = calendar
        self._added = bytearray()  # pairs of a time and an item
        self._totals: OrderedDict[int, tuple[Ints, int]] = OrderedDict()

    def add(self, items: Ints, times: Ints) -> None:
        pairs = np.empty((len(items), 2), np.uint32)
        pairs[:, 0], pairs[:, 1] = times, items
        self._added += pairs.tobytes()

    def since(self, start: int, present: int, n_items: int) -> Ints:
        """Every item's new visitors from the hour of `start` on, or from its day if long ago."""
        start -= start % (HOUR if present - start < HOURLY_FOR else DAY)
        totals, done = (
            self._totals.pop(start) if start in self._totals else (self._stored_since(start), 0)
        )
        if len(totals) < n_items:
            totals = np.pad(totals, (0, n_items - len(totals)))
        times, items = self._pairs(done)
        np.add.at(totals, items[times >= start], np.int32(1))
        self._totals[start] = totals, len(self._added)
        if len(self._totals) > WINDOWS_KEPT:
            self._totals.popitem(last=False)
        return totals

    def calendar(self) -> VisitCalendar:
        times, items = self._pairs(0)
        return self._calendar.plus(items, times)

    def _stored_since(self, start: int) -> Ints:
        cells = slice(self._calendar.times.searchsorted(np.uint32(max(start, 0))), None)
        sums = np.bincount(self._calendar.items[cells], self._calendar.visitors[cells])
        return sums.astype(np.int32)

    def _pairs(self, first_byte: int) -> Ints:
        return np.frombuffer(self._added[first_byte:], np.uint32).reshape(-1, 2).T.astype(np.int64)
