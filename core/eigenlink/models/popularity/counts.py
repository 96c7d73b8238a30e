"""Each item's visitors and decayed counts, and the transitions between items.

The clock is the number of first interactions, so an old log that is imported behaves as it did when
it was live. Dates matter only for interactions far behind the others, which decay by their age.
"""

from collections import deque
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from eigenlink.models.events import NO_ITEMS, Floats, Ints, Log
from eigenlink.models.graph import EdgeTable, Records
from eigenlink.models.linalg import top
from eigenlink.models.popularity.interactions import (
    VISITOR_ONLY,
    WITHDRAWN,
    first_interaction_rows,
    first_interactions,
    is_crawled,
)
from eigenlink.models.popularity.timeline import CLOCK_SKEW, DAY, HOUR, count_bygone
from eigenlink.models.popularity.transitions import Transitions, transition_table
from eigenlink.models.popularity.windows import VisitCalendar, VisitWindows

HALF_LIVES = np.array([10.0, 100.0, 1_000.0, 10_000.0, 100_000.0])  # in interactions
RECENT = 3  # which of the half-lives `recent_popularity` uses
TOP_ITEMS = (0, 20, 40, 40, 30)  # how many items trend, at each half-life
LATEST = 32  # the items of the latest interactions trend too, until the top items are updated
TOUCHED = 256  # the items of this many of the last interactions are remembered
TRANSITION_WINDOW = 2_000_000  # transitions are rebuilt from a log's last interactions
BACK_FILLED_AFTER = HOUR  # an interaction dated this far behind the site's time is back-filled
# Where interactions decay by their age, a month is worth the half-life of `recent_popularity`.
TICKS_A_SECOND = HALF_LIVES[RECENT] / (30 * DAY)
MOST_HALVINGS = 16  # by age, so that the oldest count for next to nothing but keep their order
AT_ONCE = 1_000_000  # interactions, which bounds the memory that counting takes
FEW = 100  # up to this many interactions, a loop is quicker than arrays


def decayed_totals(clock: int | Ints) -> Floats:
    """For each half-life, the sum of all items' decayed counts."""
    totals: Floats = (1 - np.exp2(-clock / HALF_LIVES)) / (1 - np.exp2(-1 / HALF_LIVES))
    return totals


@dataclass(frozen=True)
class FrozenCounts:
    """The live counts at one moment, in a form that processes can share."""

    clock: int
    visitors: Ints
    first_seen: Ints
    last_seen: Ints
    log_counts: Floats
    latest: Ints
    transitions: EdgeTable
    calendar: VisitCalendar

    @classmethod
    def empty(cls) -> Self:
        none, log_counts = np.zeros(0, np.int32), np.zeros((0, len(HALF_LIVES)))
        never = none.astype(np.uint32)
        return cls(
            0, none, never, never, log_counts, none, EdgeTable.empty(), VisitCalendar.empty()
        )

    @classmethod
    def of(cls, log: Log) -> FrozenCounts:
        crawled = is_crawled(log)
        if not crawled.any():
            return cls.after(first_interactions(log), log.n_items)
        counts = LiveCounts(cls.after(first_interactions(log.take(~crawled)), log.n_items))
        rows = first_interaction_rows(log)
        counts.count_visitors(log.items[rows[crawled[rows]]], log.times[rows[crawled[rows]]])
        return counts.frozen()

    @classmethod
    def after(cls, interactions: Records, n_items: int) -> FrozenCounts:
        """The counts once these interactions have happened."""
        counts, recent = LiveCounts(cls.empty()), interactions[-TRANSITION_WINDOW:]
        counts.grow(n_items)
        counts.now = int(interactions["time"].max(initial=0))
        bygone = count_bygone(interactions["time"])
        for start in range(0, len(interactions), AT_ONCE):
            some = interactions[start : start + AT_ONCE]
            counts._count_many(some, min(max(bygone - start, 0), len(some)))
        return replace(
            counts.frozen(),
            transitions=transition_table(recent["item"], recent["before"]),
            calendar=VisitCalendar.empty().plus(interactions["item"], interactions["time"]),
        )


class LiveCounts:
    """One process's view of the counts: frozen ones, and the interactions since.

    An item's decayed count is `Σ 2^((tick − clock) / half-life)` over its interactions. What is
    kept is the logarithm of `Σ 2^(tick / half-life)`, which changes only when the item is visited.
    This is forward decay (Cormode et al., 2009).
    """

    def __init__(self, frozen: FrozenCounts) -> None:
        self.clock = frozen.clock
        self.now = int(frozen.last_seen.max(initial=0))  # the site's time, never the wall's
        self.visitors = frozen.visitors.copy()
        self.first_seen = frozen.first_seen.copy()
        self.last_seen = frozen.last_seen.copy()
        self.transitions = Transitions(frozen.transitions)
        self.windows = VisitWindows(frozen.calendar)
        self.added = 0  # how many interactions `add` has been given
        self.touched: deque[int] = deque(maxlen=TOUCHED)  # the items of the last of those
        self._log_counts = frozen.log_counts.copy()
        self._size = len(self.visitors)
        self._latest: list[int] = frozen.latest.tolist()
        self._top_items = NO_ITEMS
        self._update_top_items(np.arange(self._size))

    def decayed(self, items: Ints) -> Floats:
        """Items by half-lives: the number of visitors, with the earlier ones counting less."""
        decayed: Floats = np.exp2(self._log_counts.take(items, 0) - self.clock / HALF_LIVES)
        return decayed

    def recent_popularity(self, items: Ints, pace: Floats | None = None) -> Floats:
        """How much each item is visited lately, in visitors.

        `pace` holds each half-life's share. Without it, one half-life serves, and on a young site
        only old visits decay.
        """
        if pace is not None:
            totals = decayed_totals(max(self.clock, 1))
            mixed: Floats = self.decayed(items) @ (pace / totals * totals[RECENT])
            return mixed
        half_life, log_counts = HALF_LIVES[RECENT], self._log_counts[items, RECENT]
        popularity: Floats = np.exp2(log_counts - self.clock / half_life)
        if youth := min(max(2 - 2 * self.clock / half_life, 0.0), 1.0):
            # Each interaction adds at least 1 to the kept sum, unless it has decayed by its age.
            undecayed = np.minimum(self.visitors[items], np.exp2(log_counts))
            popularity = youth * undecayed + (1 - youth) * popularity
        return popularity

    def trending(self) -> Ints:
        """The items with the highest decayed counts, and the last ones opened. Some come twice."""
        return np.concatenate((self._top_items, np.array(self._latest, np.intp)))

    def frozen(self) -> FrozenCounts:
        return FrozenCounts(
            clock=self.clock,
            visitors=self.visitors[: self._size].copy(),
            first_seen=self.first_seen[: self._size].copy(),
            last_seen=self.last_seen[: self._size].copy(),
            log_counts=self._log_counts[: self._size].copy(),
            latest=np.array(self._latest, np.int32),
            transitions=self.transitions.table(),
            calendar=self.windows.calendar(),
        )

    def add(self, interactions: Records) -> None:
        """Count these interactions, which may bring new items."""
        self.added += len(interactions)
        self.touched.extend(interactions["item"][-TOUCHED:].tolist())
        marks = interactions["before"][:, 0]
        if marks.min(initial=0) > VISITOR_ONLY:
            self._add(interactions)
        else:
            self._add(interactions[marks > VISITOR_ONLY])
            crawled = interactions[marks == VISITOR_ONLY]
            self.count_visitors(crawled["item"], crawled["time"])
            self.withdraw(interactions["item"][marks == WITHDRAWN])

    def count_visitors(self, items: Ints, times: Ints | Floats) -> None:
        """Count one more visitor of each item, and leave all else as it is."""
        np.add.at(self.visitors, items, np.int32(1))
        self.first_seen[items[self.first_seen[items] == 0]] = np.iinfo(np.uint32).max
        np.minimum.at(self.first_seen, items, times.astype(np.uint32))

    def withdraw(self, items: Ints) -> None:
        """Forget one visitor of each item, and an average visitor's share of its decayed counts."""
        items, gone = np.unique(items[items < self._size], return_counts=True)
        left = np.maximum(self.visitors[items] - gone, 0)
        with np.errstate(divide="ignore"):
            self._log_counts[items] += np.log2(left / np.maximum(self.visitors[items], 1))[:, None]
        self.visitors[items] = left
        self._latest = [item for item in self._latest if self.visitors[item]]
        self._update_top_items(items)

    def rewind(self, present: int) -> None:
        """Bring back any times that were counted while the machine's clock was ahead."""
        if self.now > present + CLOCK_SKEW:
            self.now = present
            np.minimum(self.first_seen, present, out=self.first_seen)
            np.minimum(self.last_seen, present, out=self.last_seen)

    def grow(self, n_items: int) -> None:
        """Make room for this many items."""
        if n_items > len(self.visitors):
            more = (0, max(n_items - len(self.visitors), len(self.visitors) // 4))
            self.visitors = np.pad(self.visitors, more)
            self.first_seen = np.pad(self.first_seen, more)
            self.last_seen = np.pad(self.last_seen, more)
            self._log_counts = np.pad(self._log_counts, (more, (0, 0)), constant_values=-np.inf)
        self._size = max(self._size, n_items)

    def _add(self, interactions: Records) -> None:
        self.windows.add(interactions["item"], interactions["time"])
        if len(interactions) > FEW:
            self._add_many(interactions)
        else:
            columns = (interactions[name].tolist() for name in ("item", "time", "before"))
            for item, time, before in zip(*columns, strict=True):
                self._add_one(item, time, before)

    def _add_one(self, item: int, time: int, before: list[int]) -> None:
        self.grow(max(item, *before) + 1)
        self.transitions.add_one(item, before)
        if self.now - time > BACK_FILLED_AFTER:
            self._count_back_filled(np.array([item]), np.array([time], np.uint32))
            return
        self.clock += 1
        self.now = max(self.now, time)
        self.visitors[item] += 1
        if not 0 < self.first_seen.item(item) <= time:
            self.first_seen[item] = time
        self.last_seen[item] = max(self.last_seen.item(item), time)
        log_counts = self._log_counts[item]
        np.logaddexp2(log_counts, self.clock / HALF_LIVES, log_counts)
        self._latest.append(item)
        del self._latest[:-LATEST]
        if self.clock % LATEST == 0:
            self._update_top_items(np.array(self._latest))

    def _add_many(self, interactions: Records) -> None:
        items, times, before = interactions["item"], interactions["time"], interactions["before"]
        self.grow(int(max(items.max(), before.max())) + 1)
        self.transitions.add_many(items, before)
        is_late = np.maximum.accumulate(np.maximum(times, self.now)) - times > BACK_FILLED_AFTER
        if not is_late.all():
            self._count_many(interactions[~is_late])
        if is_late.any():
            self._count_back_filled(items[is_late], times[is_late])

    def _count_many(self, interactions: Records, bygone: int = 0) -> None:
        """Count interactions in their order. The first `bygone` also decay by their age."""
        items, times = interactions["item"], interactions["time"]
        self.clock += len(items)
        self.now = max(self.now, int(times.max()))
        self._count(items, times, np.arange(len(items))[::-1], bygone)
        self._latest = (self._latest + items[bygone:][-LATEST:].tolist())[-LATEST:]

    def _count_back_filled(self, items: Ints, times: Ints) -> None:
        """The clock stands still for these, so that they wash no trend out."""
        self._count(items, times, np.zeros(len(items), np.intp), len(items))

    def _count(self, visited: Ints, times: Ints, ticks_ago: Ints, bygone: int) -> None:
        self.count_visitors(visited, times)
        np.maximum.at(self.last_seen, visited, times)
        items, which = np.unique(visited, return_inverse=True)
        ages = (self.now - times[:bygone]) * TICKS_A_SECOND
        for column, half_life in enumerate(HALF_LIVES):
            halvings = ticks_ago / half_life
            halvings[:bygone] += np.minimum(ages / half_life, MOST_HALVINGS)
            with np.errstate(divide="ignore"):
                added = np.log2(np.bincount(which, np.exp2(-halvings))) + self.clock / half_life
            self._log_counts[items, column] = np.logaddexp2(self._log_counts[items, column], added)
        self._update_top_items(np.append(items, np.array(self._latest, np.intp)))

    def _update_top_items(self, visited: Ints) -> None:
        """Decay keeps the items' order, so only one that has been visited can join the top."""
        pool = np.unique(np.append(self._top_items, visited))
        pool = pool[self.visitors[pool] > 0]
        columns = zip(self._log_counts[pool].T, TOP_ITEMS, strict=True)
        best = [top(log_counts, count) for log_counts, count in columns if count]
        self._top_items = pool[np.unique(np.concatenate(best))]
