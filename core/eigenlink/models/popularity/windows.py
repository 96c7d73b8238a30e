"""Each item's new visitors since a date, for lists of what is popular over some days."""

from collections import OrderedDict
from dataclasses import dataclass
from typing import Self

import numpy as np

from eigenlink.domain.times import MOST_DAYS
from eigenlink.models.events import Ints
from eigenlink.models.popularity.timeline import DAY, HOUR

HOURLY_FOR = 31 * DAY  # older visits are kept by the day
MOST_CELLS = 2_000_000
WINDOWS_KEPT = 8


@dataclass(frozen=True)
class VisitCalendar:
    """How many new visitors an item had in an hour or a day. The cells are in order of time."""

    times: Ints  # at which the hour or the day began
    items: Ints
    visitors: Ints

    @classmethod
    def of(cls, times: Ints, items: Ints, visitors: Ints) -> Self:
        ages = times.max(initial=0) - times
        kept = ages <= (MOST_DAYS + 1) * DAY
        starts = times - times % np.where(ages < HOURLY_FOR, HOUR, DAY)
        cells, which = np.unique(starts[kept] << 31 | items[kept], return_inverse=True)
        sums = np.bincount(which, visitors[kept]).astype(np.uint32)[-MOST_CELLS:]
        starts, items = np.divmod(cells[-MOST_CELLS:], 1 << 31)
        return cls(starts.astype(np.uint32), items.astype(np.int32), sums)

    @classmethod
    def empty(cls) -> Self:
        return cls.of(*np.zeros((3, 0), np.int64))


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
        old, (times, items) = self._calendar, self._pairs(0)
        visitors = np.append(old.visitors, np.ones(len(items), np.uint32))
        return VisitCalendar.of(np.append(old.times, times), np.append(old.items, items), visitors)

    def _stored_since(self, start: int) -> Ints:
        cells = slice(self._calendar.times.searchsorted(np.uint32(max(start, 0))), None)
        sums = np.bincount(self._calendar.items[cells], self._calendar.visitors[cells])
        return sums.astype(np.int32)

    def _pairs(self, first_byte: int) -> Ints:
        return np.frombuffer(self._added[first_byte:], np.uint32).reshape(-1, 2).T.astype(np.int64)
